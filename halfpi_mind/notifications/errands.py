"""Runs Apprise in a process of its own, which can be ended at any moment and has none of Mind's secrets."""

import asyncio
import json
import os
import sys
from contextlib import suppress
from typing import NamedTuple

from halfpi_mind.last_check import Confirm
from halfpi_mind.notifications import limits

_PASSED_ON = {"PATH", "LANG", "TZ", "PYTHONPATH", "LD_LIBRARY_PATH", "SSL_CERT_FILE", "SSL_CERT_DIR"}
_PROXIES = {"HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"}

MAY_I = b"?\n"
"""What the process asks before each write to the network, if it was told to. An empty line says yes."""


class Part(NamedTuple):
    text: str
    link: str | None


class Message(NamedTuple):
    title: str
    parts: list[Part]


class Answer(NamedTuple):
    problem: str = ""
    """Why it failed, with no piece of the URL."""
    scheme: str = ""
    service: str = ""


async def run(url: str, message: Message | None, confirm: Confirm | None = None) -> Answer:
    """Check the URL, and send the message if there is one. Cancelling leaves open whether it was sent."""
    try:
        process = await asyncio.create_subprocess_exec(
            *(sys.executable, "-P", "-m", f"{__package__}.messenger"),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            stderr=asyncio.subprocess.DEVNULL,
            env=_environment(),
            start_new_session=True,
        )
    except OSError as error:
        return Answer(f"Mind cannot start Apprise: {error.strerror}.")
    try:
        async with asyncio.timeout(limits.SEND_S):
            output = await _converse(process, json.dumps([url, message, confirm is not None]), confirm)
        return Answer(*json.loads(output))
    except TimeoutError:
        return Answer(f"There was no answer within {limits.SEND_S} s.")
    except ValueError:
        return Answer(f"Apprise ended with the status {process.returncode}, and no answer.")
    finally:
        with suppress(ProcessLookupError):
            process.kill()
        await process.wait()


async def _converse(process: asyncio.subprocess.Process, errand: str, confirm: Confirm | None) -> bytes:
    assert process.stdin and process.stdout
    process.stdin.write(f"{errand}\n".encode())
    while (line := await process.stdout.readline()) == MAY_I and confirm:
        await confirm()
        process.stdin.write(b"\n")
    await process.communicate(b"")
    return line


def _environment() -> dict[str, str]:
    kept = {name: value for name, value in os.environ.items() if name in _PASSED_ON or name.upper() in _PROXIES}
    if authorities := os.environ.get("SSL_CERT_FILE"):
        kept["REQUESTS_CA_BUNDLE"] = authorities
    return kept | {"NETRC": os.devnull}  # or `requests` reads the user's ~/.netrc, and sends what it finds
