"""Copying files: what a Face asks for, and is told."""

from typing import Annotated

from pydantic import ConfigDict, StringConstraints

from gateway_core.wire._base import ONE_LINE, Record
from gateway_core.wire._pulls import CopySummary, Sha256
from gateway_core.wire._records import Accepted
from gateway_core.wire._requests import Command

_Name = Annotated[str, StringConstraints(min_length=1, max_length=200, pattern=ONE_LINE)]
_Path = Annotated[str, StringConstraints(max_length=4096)]


class RemotePath(Record):
    model_config = ConfigDict(extra="forbid")

    hand: _Name
    path: _Path
    workspace: _Name | None = None


class CopyProgress(Record):
    done: int = 0
    total: int = 0
    waiting: str = ""
    """Why it stands still, if it does."""
    summary: CopySummary | None = None
    """Once a Hand has received it all."""


class StartCopy(Command[Accepted]):
    """The side that is left out is the Face itself."""

    op = "start_copy"
    changes = True
    source: RemotePath | None = None
    destination: RemotePath | None = None
    name: _Path = ""
    sha256: Sha256 | None = None
    """For an upload: the source's own name, and the digest of its listing."""
    conversation: _Name | None = None


class ShowCopy(Command[CopyProgress]):
    op = "copy"
    run: _Name
