"""Meetings, and the decisions, action items and risks that are read from them."""

import datetime as dt
from enum import StrEnum, auto
from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from gateway_core.wire._base import ONE_LINE, Record
from gateway_core.wire._requests import Command, _Count, _Name
from gateway_core.wire._words import TurnStatus

MEETING_BYTES = 5 * 1024 * 1024
"""The largest file of notes or transcript."""

_Line = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=200, pattern=ONE_LINE)]
_Owner = Annotated[str, StringConstraints(strip_whitespace=True, max_length=200, pattern=ONE_LINE)]
_Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=2000)]


class ItemKind(StrEnum):
    DECISION = auto()
    ACTION = auto()
    RISK = auto()


class ItemTurn(Record):
    """A turn that was started from an action item."""

    turn: str
    conversation: str
    status: TurnStatus
    verification: Literal["passed", "failed", "not_run"]


class MeetingItem(Record):
    id: str
    kind: ItemKind
    status: str
    """Of a decision, its memory's. Otherwise `proposed`, `open`, `done` or `rejected`."""
    text: str
    """A decision has none once its memory is forgotten."""
    quote: str
    """The transcript's own words."""
    meeting: str
    meeting_title: str
    project: str
    passage: str
    """The one in which the quotation starts."""
    place: str
    speaker: str | None = None
    memory: str | None = None
    owner: str | None = None
    due: dt.date | None = None
    decided_by: str | None = None
    turns: tuple[ItemTurn, ...] = ()


class MeetingInfo(Record):
    id: str
    title: str
    project: str
    date: dt.date
    participants: tuple[str, ...]
    document: str
    file_name: str
    added_by: str
    added_at: dt.datetime
    conversation: str
    turn: str
    """The latest that read it. `status` and `error` are that turn's."""
    status: TurnStatus
    error: str | None = None
    proposed: int = 0
    """Items that wait for a person."""
    confirmed: int = 0
    dropped: int = 0
    """Items that the model gave with no real quotation, or that were malformed."""


class QuoteMark(Record):
    """Where an item's quotation lies in a passage's text, in characters."""

    item: str
    start: int
    end: int


class MeetingPassage(Record):
    id: str
    place: str
    speaker: str | None
    text: str
    marks: tuple[QuoteMark, ...] = ()


class MeetingDetail(Record):
    meeting: MeetingInfo
    items: tuple[MeetingItem, ...]
    passages: tuple[MeetingPassage, ...] = ()


class MeetingFile(Record):
    file_name: str
    data: str
    """In base64."""


class AddMeeting(Command[MeetingInfo]):
    """Keep notes or a transcript, and start the turn that reads them."""

    op = "add_meeting"
    changes = True
    project: _Name
    data: Annotated[str, StringConstraints(max_length=-(-MEETING_BYTES // 3) * 4)] = Field(repr=False)
    """The file's bytes, in base64."""
    file_name: _Line | None = None
    title: _Line | None = None
    date: dt.date | None = None
    participants: Annotated[tuple[_Line, ...], Field(max_length=200)] = ()
    model: _Name | None = None


class ListMeetings(Command[list[MeetingInfo]]):
    """The latest first."""

    op = "meetings"
    project: _Name | None = None
    limit: _Count = 100


class ShowMeeting(Command[MeetingDetail]):
    op = "meeting"
    meeting: _Name
    transcript: bool = False


class FetchMeeting(Command[MeetingFile]):
    """The file as it was added."""

    op = "meeting_file"
    meeting: _Name


class ReadMeeting(Command[MeetingInfo]):
    """Have the model go on where it stopped, or read it all again. No item is proposed twice."""

    op = "read_meeting"
    changes = True
    meeting: _Name
    model: _Name | None = None


class RemoveMeeting(Command[None]):
    op = "remove_meeting"
    changes = True
    meeting: _Name


class ListItems(Command[list[MeetingItem]]):
    """Across meetings: those that are due first, then the latest meeting's."""

    op = "items"
    kinds: Annotated[tuple[ItemKind, ...], Field(max_length=3)] = ()
    statuses: Annotated[tuple[Literal["proposed", "open", "done", "rejected"], ...], Field(max_length=4)] = ()
    project: _Name | None = None
    meeting: _Name | None = None
    owner: _Name | None = None
    due_by: dt.date | None = None
    limit: _Count = 200


class ShowItem(Command[MeetingItem]):
    op = "item"
    item: _Name


class ChangeItem(Command[MeetingItem]):
    """Edit an item, and then take the `step`. An empty `owner` or `due` takes it away."""

    op = "change_item"
    changes = True
    item: _Name
    step: Literal["confirm", "reject", "finish", "reopen"] | None = None
    text: _Text | None = None
    owner: _Owner | None = None
    due: dt.date | Literal[""] | None = None
