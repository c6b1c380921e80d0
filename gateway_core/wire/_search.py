"""Searching documents and past conversations."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from gateway_core.wire._base import Record
from gateway_core.wire._documents import PassageInfo
from gateway_core.wire._requests import Command, _Name

SearchPlace = Literal["documents", "conversations"]
_Query = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=2000)]


class PassageHit(Record):
    passage: PassageInfo
    excerpt: str


class MessageHit(Record):
    """A request or a reply."""

    conversation: str
    title: str
    """The conversation's name, or else how it began."""
    project: str | None = None
    turn: str
    seq: int
    by: str | None = None
    """The Face that asked. A reply has none."""
    at: datetime
    text: str
    """The part of the message that matched."""
    excerpt: str


class SearchResults(Record):
    """Each best first."""

    documents: tuple[PassageHit, ...] = ()
    conversations: tuple[MessageHit, ...] = ()
    notes: tuple[str, ...] = ()
    """Why something may have been missed."""


class SearchStatus(Record):
    memories: int
    passages: int
    messages: int
    model: str | None = None
    """The embedding model, if there is one."""
    waiting: int = 0
    """How many of the indexed texts it has yet to read."""
    problem: str = ""


class Search(Command[SearchResults]):
    op = "search"
    query: _Query
    project: _Name | None = None
    within: SearchPlace | None = None
    limit: Annotated[int, Field(ge=1, le=50)] = 10


class ShowSearchStatus(Command[SearchStatus]):
    op = "search_status"
