"""What surrounds a part while it runs: its saved variables, its exit status, and its restart after an upgrade."""

import json
import os
import shutil
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import IntEnum
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

from gateway_core import DeviceRevoked, NotPaired, Replaced
from halfpi_core._errors import HalfPiError
from halfpi_core._home import home
from halfpi_core.console import warn
from halfpi_core.supervision import _limits as limits
from halfpi_core.supervision._parts import Part

if TYPE_CHECKING:
    from halfpi_core.supervision._upgrades import UpgradeWatch

MANAGER_VARIABLE = "HALFPI_SERVICE"
"""A unit sets it to `systemd` or `launchd`."""
SERVICE_FILE = "service.json"
SERVICE_LOG = "service.log"
_RESTARTED = "HALFPI_RESTARTED"

_watches: "list[UpgradeWatch]" = []


class Exit(IntEnum):
    """What a service tells its manager, in the numbers of sysexits.h."""

    UPGRADED = 75
    DISMISSED = 78


@contextmanager
def supervised(part: Part) -> Iterator[None]:
    """Around the whole of a part's foreground command, which must end in order on SIGTERM."""
    from halfpi_core.supervision._files import Files
    from halfpi_core.supervision._upgrades import UpgradeWatch

    if sys.platform == "win32":  # which replaces no file that is in use
        yield
        return
    if manager := os.environ.pop(MANAGER_VARIABLE, ""):
        folder = home() / part.folder
        os.environ.update((read_service_file(folder) or {}).get("variables", {}))
        _trim(folder / SERVICE_LOG)
    if os.environ.pop(_RESTARTED, ""):
        _reap_older_children()
    restart = partial(os._exit, Exit.UPGRADED) if manager else partial(_become_new, part, dict(os.environ))
    _watches.append(watch := UpgradeWatch(Files(part), restart))
    try:
        with watch:
            yield
    except (DeviceRevoked, Replaced, NotPaired) as error:
        if not manager:
            raise
        warn(f"Error: {error}\n{error.advice}\nThe service stays stopped until `{part.program} install-service`.")
        sys.exit(0 if manager == "launchd" else Exit.DISMISSED)  # launchd restarts after any other status
    finally:
        _watches.remove(watch)
    if watch.upgraded and not watch.stopped:
        restart()


def restart_if_upgraded() -> None:
    """Call it before starting a child that loads our files and must match this process."""
    for watch in _watches:
        watch.still_ours()


def read_service_file(folder: Path) -> dict[str, Any] | None:
    """Its `variables` are fit for an environment. An error quotes nothing of it."""
    path = folder / SERVICE_FILE
    if not path.exists():
        return None
    with suppress(ValueError, RecursionError):
        usable = path.is_file() and path.stat().st_size <= limits.SERVICE_FILE_BYTES
        match json.loads(path.read_bytes() if usable else b""):
            case {"variables": dict(variables)} as fields if all(map(_is_variable, variables.items())):
                return dict(fields)
    raise HalfPiError(f"{path} is damaged.", "Delete it, and run `install-service` again.")


def _is_variable(pair: tuple[str, object]) -> bool:
    return pair[0].isidentifier() and isinstance(pair[1], str) and b"\0" not in os.fsencode(pair[1])


def _become_new(part: Part, environment: dict[str, str]) -> NoReturn:
    words = sys.argv[1:] if sys.argv[1:2] == [part.command] else [part.command]  # `join --run` must not join again
    with suppress(OSError, ValueError):
        sys.stdout.flush()
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    os.execve(sys.executable, part.argv(*words), environment | {_RESTARTED: "1"})


def _reap_older_children() -> None:
    """Those from before the restart are still ours, but nothing else here knows them."""
    import psutil

    def reap(pid: int) -> None:
        with suppress(ChildProcessError):
            os.waitpid(pid, 0)

    for child in psutil.Process().children():
        threading.Thread(target=reap, args=(child.pid,), daemon=True).start()


def _trim(log: Path) -> None:
    """launchd holds the file open for appending, and never shortens it."""
    with suppress(OSError):
        if log.stat().st_size > limits.SERVICE_LOG_BYTES:
            shutil.copy(log, log.with_suffix(".log.old"))
            os.truncate(log, 0)
