"""Requests and replies as files in the run's scratch folder.

Unix sockets do not work in every sandbox at `network`, and a port would be open to every user of the machine.
"""

import fcntl
import json
import time
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any, NamedTuple

from halfpi_core.packkit import Failure, Result

from . import limits

_LOCK, _CAUSE = "serving", "cause"
_GONE = "The browser was stopped or has crashed. Run the pack again."


class Request(NamedTuple):
    path: Path
    action: str
    args: Mapping[str, Any]

    def reply(self, result: Result) -> None:
        _put(self.path.with_suffix(".reply"), json.dumps(asdict(result), default=str))


@contextmanager
def serving(scratch: Path) -> Iterator[None]:
    """Hold a lock for as long as requests are answered. Those who ask afterwards get the `Failure` that ended it."""
    draft = scratch / f"{_LOCK}.part"
    with draft.open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        draft.replace(scratch / _LOCK)
        try:
            yield
        except Failure as failure:
            _put(scratch / _CAUSE, told(failure))
            raise


def take(scratch: Path) -> Request | None:
    """The oldest request. Each is given once."""
    if (path := min(scratch.glob("*.request"), default=None)) is None:
        return None
    action, args = json.loads(path.read_text())
    path.unlink()
    return Request(path, action, args)


def ask(scratch: Path, action: str, args: Mapping[str, Any]) -> Result:
    """Wait for the reply. Raises a `Failure` that ends the run if nobody is there to give one."""
    path = scratch / f"{time.time_ns()}-{uuid.uuid4().hex}.request"
    _put(path, json.dumps([action, dict(args)]))
    reply, deadline = path.with_suffix(".reply"), time.monotonic() + limits.START_S
    while True:
        cause = _why_gone(scratch, overdue=time.monotonic() > deadline)  # first, since a reply may come before the end
        if reply.exists():
            fields = json.loads(reply.read_text())
            reply.unlink()
            return Result(**fields | {"images": [Path(image) for image in fields["images"]]})
        if cause:
            raise Failure(cause, done=True)
        time.sleep(limits.POLL_S)


def told(failure: Failure) -> str:
    return f"{failure} {failure.advice}".strip()


def _why_gone(scratch: Path, *, overdue: bool) -> str | None:
    try:
        with (scratch / _LOCK).open() as lock:
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except BlockingIOError:
        return None
    except FileNotFoundError:
        return "The browser did not start. The run's card has the log of `serve`." if overdue else None
    return (scratch / _CAUSE).read_text() if (scratch / _CAUSE).exists() else _GONE


def _put(path: Path, text: str) -> None:
    draft = path.with_name(f"{path.name}.part")
    draft.write_text(text, errors="replace")
    draft.replace(path)
