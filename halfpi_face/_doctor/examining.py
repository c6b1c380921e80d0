"""Checks whichever parts this home has. Mind and a Hand are checked by their own commands."""

import http.client
import os
import subprocess
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlsplit

from pydantic import ValidationError

from gateway_core import VERSION, Pairing
from gateway_core.wire import Check, Kind
from halfpi_core import running_web_process, running_web_url
from halfpi_core.checkup import (
    Report,
    Subject,
    announce_spending,
    ask_mind,
    check_link,
    check_permissions,
    check_process,
)
from halfpi_core.supervision import HAND, MIND, SERVICE_FILE, WEB, Part
from halfpi_face._doctor import limits
from halfpi_face._up.programs import ProgramFailed

_FACE, _WEB = Subject("face"), Subject("web")


def examine(home: Path, *, try_models: bool) -> list[Check]:
    has_mind = _holds(home / "mind", "mind.toml", "mind.key", "mind.db")
    has_hand, has_face = _holds(home / "hand", "hand.toml", "pairing.json"), _holds(home / "face", "pairing.json")
    if try_models and (has_mind or has_face):
        announce_spending()
    with ThreadPoolExecutor() as pool:
        mind = pool.submit(_report_of, MIND, *["--no-model"] * (not try_models)) if has_mind else None
        hand = pool.submit(_report_of, HAND, "--all") if has_hand else None
        face, pairing = _face(home / "face") if has_face else ([], None)
        checks = [*(mind.result().checks if mind else ())]
        if pairing and not (mind and mind.result().mind_key == pairing.mind_key):
            through_face = ask_mind(pairing, try_models=try_models)
            checks += map(_as_remote, through_face) if mind else through_face
        checks += [*(hand.result().checks if hand else ()), *face]
    checks += _WEB.probe("process", lambda: _web(home / "face"), "Restart the web Face.")
    fix = "Run `halfpi up`, or paste the line that `invite` prints on Mind. For another home, set HALFPI_HOME."
    return checks or [Subject("home").failed("parts", f"{home} holds no Mind, Hand or Face.", fix)]


def _holds(folder: Path, *names: str) -> bool:
    """A folder that cannot be entered counts, so that its checks say so."""
    is_closed = os.path.lexists(folder) and not os.access(folder, os.X_OK)
    return is_closed or any(os.path.lexists(folder / name) for name in names)


def _report_of(part: Part, *options: str) -> Report:
    line, argv = f"`{part.program} doctor`", part.argv("doctor", "--json", *options)
    try:
        done = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, timeout=limits.PART_S)
        return Report.model_validate_json(done.stdout)
    except subprocess.TimeoutExpired:
        cause, fix = f"{line} did not finish in {limits.PART_S} s.", "Check the disk that holds this home."
    except ValidationError:
        cause, fix = str(ProgramFailed(f"{line} failed", done.stderr)), "Install Half-Pi again."
    return Report(ok=False, version=VERSION, tokens=0, checks=(Subject(part.name).failed("doctor", cause, fix),))


def _as_remote(check: Check) -> Check:
    return check.model_copy(update={"subject": "the Face's mind"}) if check.subject == "mind" else check


def _face(folder: Path) -> tuple[list[Check], Pairing | None]:
    """With the pairing, if Mind has accepted it."""
    loaded: list[Pairing] = []

    def link() -> Iterator[Check]:
        loaded.append(Pairing.load(folder, Kind.FACE))
        yield from check_link(_FACE, loaded[0])

    checks = _FACE.probe("permissions", lambda: check_permissions(_FACE, folder), f"Check that you can read {folder}.")
    linked = _FACE.probe("link", link, "Check the network.")
    return checks + linked, loaded[0] if linked[0].status == "ok" else None


def _web(folder: Path) -> Iterator[Check]:
    """It is optional, so one that neither runs nor has a service is not missed."""
    if (pid := running_web_process()) or os.path.lexists(folder / SERVICE_FILE):
        yield from check_process(_WEB, WEB, pid)
    if url := running_web_url():
        parts = urlsplit(url)
        kind = http.client.HTTPSConnection if parts.scheme == "https" else http.client.HTTPConnection
        connection = kind(parts.netloc, timeout=limits.WEB_S)
        fix = "Check its log, and any proxy or certificate in front of it: see docs/phone.md."
        try:
            connection.request("GET", "/pair")
            if (status := connection.getresponse().status) == 200:
                yield _WEB.ok("address", f"It answers at {url}.")
            else:
                yield _WEB.warning("address", f"{url} answered with HTTP {status}.", fix)
        except (OSError, http.client.HTTPException) as error:
            yield _WEB.warning("address", f"{url} did not answer from here: {error}.", fix)
        finally:
            connection.close()
