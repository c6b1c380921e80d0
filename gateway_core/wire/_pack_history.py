"""What a pack's runs add up to, and the files that they made."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from gateway_core.wire._base import Record
from gateway_core.wire._packs import PackTrigger
from gateway_core.wire._requests import Command, _Name

_Size = Annotated[int, Field(ge=0, lt=2**62)]
_Path = Annotated[str, StringConstraints(min_length=1, max_length=4400, pattern=r"^[^\x00]*$")]


class PackSkip(Record):
    """An automatic start that was refused or missed."""

    trigger: PackTrigger
    reason: str
    count: int
    at: datetime
    """The last time."""


class PackStats(Record):
    """Over the runs that are still kept."""

    runs: int
    completed: int
    failed: int
    cancelled: int
    success_rate: float | None
    """The share of completed runs among those that completed or failed."""
    waited: int
    """How many of the ended runs waited for a person. The next two are over those."""
    mean_approval_wait_s: float | None
    longest_approval_wait_s: float | None
    tokens: int
    cost_usd: float | None
    """None if a price is unknown."""
    skips: tuple[PackSkip, ...] = ()
    """The newest first."""


class PackFile(Record):
    name: _Path
    """What to ask for: its path, after `output/` or `workspace/`."""
    origin: Literal["output", "workspace"]
    hand: str = ""
    size: _Size | None = None
    """Not known of a file in a workspace."""


class PackFiles(Record):
    files: tuple[PackFile, ...] = ()
    remarks: tuple[Annotated[str, StringConstraints(max_length=2000)], ...] = ()
    """What is missing from the list, and why."""


class PackFilePiece(Record):
    size: _Size
    """Of the whole file."""
    stamp: _Name
    sha256: Annotated[str, StringConstraints(pattern=r"^([0-9a-f]{64})?$")] = ""
    """Of the whole file, if no `stamp` was asked for."""
    data: str = Field(default="", repr=False)
    """In base64."""


class ShowPackStats(Command[PackStats]):
    op = "pack_stats"
    pack: _Name


class ListPackFiles(Command[PackFiles]):
    op = "pack_files"
    run: _Name


class ReadPackFile(Command[PackFilePiece]):
    op = "read_pack_file"
    run: _Name
    name: _Path
    offset: _Size = 0
    stamp: _Name | None = None
    """From the first piece, so that all are of the same file."""
