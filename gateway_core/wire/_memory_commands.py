"""A Face's commands about memory."""

import re
from typing import Annotated, Literal

from pydantic import AfterValidator, Field, StringConstraints

from gateway_core.wire._base import Record
from gateway_core.wire._memory import Awaiting, FoundMemories, MemoryInfo, MemoryStatus
from gateway_core.wire._requests import Command, _Count, _Name
from gateway_core.wire._words import Role


def _pack_name(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}", name):
        raise ValueError("a pack's name has up to 64 letters, digits, dots and dashes")
    return name


_Text = Annotated[str, StringConstraints(max_length=100_000)]
_Pack = Annotated[str, AfterValidator(_pack_name)]
_Replaced = Annotated[tuple[_Name, ...], Field(max_length=20)]


class MemoryTerms(Record, extra="forbid"):
    """What a person decides about a memory besides its text. What is not given stays as it is."""

    project: _Name | None = None
    pinned: bool | None = None
    roles: Annotated[tuple[Role, ...], Field(max_length=3)] | None = None
    packs: Annotated[tuple[_Pack, ...], Field(max_length=50)] | None = None
    holds_s: Annotated[float, Field(gt=0, le=100 * 366 * 86400)] | None = None
    """It expires this long from now."""
    clear: Annotated[tuple[Literal["project", "packs", "expiry"], ...], Field(max_length=3)] = ()
    """Makes it personal, readable by every pack, or lasting."""


class ListMemories(Command[list[MemoryInfo]]):
    """The newest first. With `project`, that project's and the personal ones; with `personal`, only those."""

    op = "memories"
    project: _Name | None = None
    personal: bool = False
    statuses: Annotated[tuple[MemoryStatus, ...], Field(max_length=6)] = ()
    """None stands for proposed and confirmed."""
    pinned: bool | None = None
    similar: bool = False
    before: _Name | None = None
    """The last id of the page before."""
    limit: _Count = 200


class ShowMemory(Command[MemoryInfo]):
    op = "memory"
    memory: _Name


class SearchMemory(Command[FoundMemories]):
    """Confirmed memory, the best match first."""

    op = "search_memory"
    query: Annotated[str, StringConstraints(min_length=1, max_length=2000)]
    project: _Name | None = None
    personal: bool = False
    as_agent: bool = False
    """Only what an agent may read, whatever this Face's role."""
    limit: Annotated[int, Field(ge=1, le=100)] = 10


class CountAwaiting(Command[Awaiting]):
    op = "awaiting"


class AddMemory(Command[MemoryInfo]):
    """An operator's is confirmed, unless it only asks to `propose`. An agent's is a proposal."""

    op = "add_memory"
    changes = True
    text: _Text
    terms: MemoryTerms = MemoryTerms()
    replaces: _Replaced = ()
    propose: bool = False


class ConfirmMemory(Command[MemoryInfo]):
    op = "confirm_memory"
    changes = True
    memory: _Name
    text: _Text | None = None
    terms: MemoryTerms = MemoryTerms()
    replaces: _Replaced = ()


class EditMemory(Command[MemoryInfo]):
    """New text for a confirmed memory makes a new memory, which supersedes it and is the answer."""

    op = "edit_memory"
    changes = True
    memory: _Name
    text: _Text | None = None
    terms: MemoryTerms = MemoryTerms()


class RejectMemory(Command[MemoryInfo]):
    op = "reject_memory"
    changes = True
    memory: _Name


class ForgetMemory(Command[MemoryInfo]):
    op = "forget_memory"
    changes = True
    memory: _Name
