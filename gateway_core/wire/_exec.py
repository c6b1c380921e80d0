"""A Face's commands for raw runs."""

from gateway_core.wire._base import Record
from gateway_core.wire._raw import RawInput, _Base64, _Name, _Offset
from gateway_core.wire._records import Accepted, RunInfo
from gateway_core.wire._requests import Command
from gateway_core.wire._words import Access


class ExecAccepted(Accepted):
    needs_approval: bool = False


class RawPage(Record):
    data: _Base64 = ""
    away: bool = False
    """The Hand is offline, and the run waits for it."""
    run: RunInfo | None = None
    """Set on the last page, which has no data."""
    complete: bool = False
    """On the last page: the command wrote nothing past the offset asked for."""


class Exec(Command[ExecAccepted]):
    """Start a raw run, in a conversation of its own that is not listed."""

    op = "exec"
    changes = True
    command: str
    hand: _Name
    workspace: _Name | None = None
    access: Access = Access.WRITE
    timeout_s: float | None = None
    stdin: bool = False


class ReadRaw(Command[RawPage]):
    """Answered once there is output past `offset`, an end, or a change in `away`."""

    op = "read_raw"
    run: _Name
    offset: _Offset = 0
    away: bool = False


class WriteRaw(Command[bool]):
    """Answered once the Hand has the input; with false if the command takes no more."""

    op = "write_raw"
    run: _Name
    input: RawInput


class DiscardRaw(Command[None]):
    """Have the Hand, if it is online, delete what it holds of the run's input and output."""

    op = "discard_raw"
    run: _Name
