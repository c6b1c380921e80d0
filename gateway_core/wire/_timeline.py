"""A project's timeline, and why a file is as it is. Both are read from Mind's records, and hold no model's claim."""

import datetime as dt
from datetime import datetime
from enum import StrEnum, auto
from typing import Annotated, Literal

from pydantic import AwareDatetime, Field, StringConstraints

from gateway_core.wire._base import Record
from gateway_core.wire._records import CardFile, Verification
from gateway_core.wire._requests import Command, _Name
from gateway_core.wire._words import Mode, TurnStatus

_Path = Annotated[str, StringConstraints(min_length=1, max_length=4400, pattern=r"^[^\x00]*$")]


class TimelineKind(StrEnum):
    """Entries of the same instant come in this order."""

    MEETING = auto()
    DECISION = auto()
    ACTION = auto()
    RISK = auto()
    MEMORY = auto()
    TURN = auto()
    APPROVAL = auto()
    CHANGE = auto()
    UNDO = auto()
    VERIFICATION = auto()


class TimelineEntry(Record):
    """One thing that happened. Ignore a `kind` that you don't know."""

    kind: str
    id: str
    """Of its record. That of a `change` or a `verification` is a run, and that of an `undo` a turn."""
    at: datetime
    project: str | None
    by: str | None
    """The Face that asked, decided, confirmed or added. For a change or a verification, the one that asked."""
    text: str = ""
    """The start of the title, statement, request or call."""
    status: str | None = None
    """What happened, such as `confirmed`, `denied` or `passed`. Of a turn or an undo, its status now."""
    status_now: str | None = None
    """Of a decision, a memory or an item, if it has moved on since."""
    hidden: Literal["erased", "withheld"] | None = None
    """Why it has no text: that was erased, or this Face may not read it."""
    turn: str | None = None
    request: str = ""
    """The start of that turn's request."""
    conversation: str | None = None
    run: str | None = None
    tool: str | None = None
    hand: str | None = None
    workspace: str | None = None
    agent: str | None = None
    pack: str | None = None
    pack_run: str | None = None
    trigger: str | None = None
    """These three are of a pack run's turn. `by` is None if it started by itself."""
    files: tuple[CardFile, ...] = ()
    """The first of `file_count`."""
    file_count: int = 0
    undoes: str | None = None
    meeting: str | None = None
    item: str | None = None
    """The action item that started the turn."""
    memory: str | None = None
    owner: str | None = None
    date: dt.date | None = None
    """The day on which a meeting was held. `at` is when it was added."""
    participants: tuple[str, ...] = ()


class TimelinePage(Record):
    entries: tuple[TimelineEntry, ...]
    """The newest that match, oldest first."""
    older: str | None
    """If more match: pass it as `before`."""


class ReadTimeline(Command[TimelinePage]):
    op = "timeline"
    project: _Name | None = None
    """None stands for every project, and for work outside any."""
    kinds: Annotated[tuple[TimelineKind, ...], Field(max_length=50)] = ()
    since: AwareDatetime | None = None
    until: AwareDatetime | None = None
    before: _Name | None = None
    limit: Annotated[int, Field(ge=1, le=500)] = 50


class Authority(Record):
    """What let a call run.

    | kind | |
    |---|---|
    | `person` | `by` answered the `approval` |
    | `typed` | `by` typed the call |
    | `rule` | the `rule` that `by` made covered it |
    | `project` | it is the verify command, which `by` saved |
    | `pack` | it is among the rights that `by` granted the turn's pack |
    | `mode` | the turn's mode asked nobody |
    """

    kind: str
    by: str | None = None
    approval: str | None = None
    rule: str | None = None
    rule_kind: str | None = None
    signed: bool = False
    """The approval, or the rule's grant, carried the signature of `by`."""


class ApprovedStep(Record):
    """A coding agent's step that a person or a rule allowed. What it did is on the agent's word."""

    run: str
    tool: str
    subject: str
    authority: Authority


class WhyChange(Record):
    """What one run did to the path."""

    run: str
    at: datetime
    through: Literal["tool", "command", "agent", "copy", "verify", "undo"]
    tool: str
    subject: str
    files: tuple[CardFile, ...]
    """The first of `file_count`."""
    file_count: int
    uncertain: bool
    """Any of them is."""
    authority: Authority
    steps: tuple[ApprovedStep, ...] = ()
    """Of `step_count`, those that name a changed file first. No record ties a change to one step."""
    step_count: int = 0


class WhyUndo(Record):
    """An undo of the turn."""

    turn: str
    by: str
    at: datetime
    restored: int
    """How many of the turn's files under the path it took back."""
    reverted: bool
    """It has itself been undone for all of those."""


class Words(Record):
    by: str
    text: str


class WhyMemory(Record):
    id: str
    text: str
    status: str
    """As it is now."""
    hidden: Literal["erased", "withheld"] | None = None
    confirmed_by: str | None = None
    meeting: str | None = None
    """For a decision: this, and the transcript's words and their place."""
    quote: str = ""
    place: str = ""
    turn: str | None = None
    """The turn that was given it, if one was."""


class WhyAction(Record):
    """The action item from which `turn` was started."""

    item: str
    meeting: str | None
    turn: str
    hidden: Literal["erased", "withheld"] | None = None
    """If its meeting was removed, or it was rejected since and this Face is no operator. It then has only ids."""
    text: str = ""
    status: str = ""
    owner: str | None = None
    confirmed_by: str | None = None
    """None once it is rejected."""
    meeting_title: str = ""
    date: dt.date | None = None
    quote: str = ""
    place: str = ""
    decisions: tuple[WhyMemory, ...] = ()
    """The first of `decision_count` that a person confirmed from that meeting. No record ties one to the item."""
    decision_count: int = 0


class WhyTurn(Record):
    turn: str
    conversation: str
    conversation_name: str | None
    project: str | None
    at: datetime
    status: TurnStatus
    mode: Mode
    agent: str | None
    asked: Words
    steering: tuple[Words, ...]
    """The last messages that were sent into it before its last change to the path."""
    undoes: str | None
    changes: tuple[WhyChange, ...]
    """The last of `change_count`, oldest first."""
    change_count: int
    verification: Verification
    """Without its log and files. `remark` says if it cannot have seen these changes."""
    undone: Literal["no", "partly", "yes"]
    undos: tuple[WhyUndo, ...]
    action: WhyAction | None
    """A recorded link if its `turn` is this one. Otherwise this turn only followed that one in its conversation."""
    memories: tuple[WhyMemory, ...]
    """The first of `memory_count` that this turn was given, then earlier ones of its conversation. It is context."""
    memory_count: int


class WhyPlace(Record):
    hand: str
    hand_removed: bool
    workspace: str
    worktree: str | None
    path: str
    """In the workspace. Empty for all of it."""
    turns: tuple[WhyTurn, ...]
    """The one with the newest change first."""
    older: str | None
    """If more turns changed it: pass it as `before`, with this Hand and workspace."""


class WhyAnswer(Record):
    places: tuple[WhyPlace, ...]
    """The one with the newest change first."""
    remark: str = ""
    """Where Mind looked, if it found nothing; or what it left out."""


class LocalFile(Record):
    """What a path means on the Face's own machine, if that has a Hand."""

    hand: _Name
    """Its id."""
    path: _Path
    """Absolute."""
    exists: bool


class ShowWhy(Command[WhyAnswer]):
    op = "why"
    path: _Path
    local: LocalFile | None = None
    project: _Name | None = None
    hand: _Name | None = None
    workspace: _Name | None = None
    before: _Name | None = None
    limit: Annotated[int, Field(ge=1, le=100)] = 10
    """Turns for each place."""
