"""The Memory Pack: the file of a project's confirmed memory on each of its Hands."""

from typing import Literal

from gateway_core.wire._base import Record
from gateway_core.wire._requests import Command, _Name


class MemoryFileInfo(Record):
    project: str
    hand: str
    workspace: str
    path: str
    state: Literal["up_to_date", "waiting", "refused", "empty", "off"]
    """With `empty` and `off` there is no file, and none is due."""
    reason: str = ""
    """What it waits for, or who refused and why."""
    memories: int = 0
    """How many the file should hold."""
    approval: str | None = None
    """The one that it waits for."""
    busy: bool = False
    """It waits for nothing but Mind or an online Hand, so its state will change in a moment."""


class ListMemoryFiles(Command[list[MemoryFileInfo]]):
    """One for each place, and one for each file that has yet to be removed from a former place."""

    op = "memory_files"
    project: _Name | None = None


class SyncMemoryFiles(Command[None]):
    """Write the files again, whatever their state. It returns once that is recorded."""

    op = "sync_memory_files"
    changes = True
    project: _Name | None = None
