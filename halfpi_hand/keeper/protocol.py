"""What the daemon asks of a keeper, and what a keeper records. A daemon may meet keepers of an older release."""

from enum import StrEnum
from typing import Any, NamedTuple

VERSION = 1
RUN_VARIABLE = "HALFPI_RUN"
"""Names the spool folder in a command's environment, so that its processes can be recognised without their keeper."""


class Request(NamedTuple):
    """One command. It travels as JSON over a socket, and never reaches the disk, since it holds secrets."""

    spool: str
    argv: list[str]
    cwd: str
    environment: dict[str, str]
    timeout_s: float
    secrets: list[str]
    mask: str
    excerpt_bytes: int
    sandbox: dict[str, Any] | None = None
    """The fields of a `Plan`."""
    raw: bool = False
    """Its spool folder has channels for the command's own bytes."""
    notes: bool = False
    """It is a delegation's driver: its input comes from a channel, and its stdout is kept apart from the log."""
    stdin: str = ""


class Streams(NamedTuple):
    """The descriptors that a command gets as 0, 1 and 2."""

    stdin: int
    stdout: int
    stderr: int


class End(StrEnum):
    """Why a command ended."""

    EXITED = "exited"
    UNSTARTABLE = "unstartable"
    TIMED_OUT = "timed_out"
    CANCELLED = "cancelled"
    STOPPED = "stopped"
    """By the device's owner."""
    SIGNALLED = "signalled"
    """The keeper itself was asked to end, as at a shutdown."""


class Identity(NamedTuple):
    """A process. Its start time tells it from a later one with the same pid."""

    pid: int
    started_s: float


class Result(NamedTuple):
    end: End
    exit_code: int | None = None
    """Negative for a signal."""
    error: str = ""
    left_behind: int = 0
    """Processes that were still running when the shell exited."""
    survivors: int = 0
    """Processes that could not be ended."""
    size: int = 0
    head: bytes = b""
    tail: bytes = b""
    removed: int = 0
    """Files that the sandbox forbids, which the command had made."""
