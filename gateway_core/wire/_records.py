"""What Mind tells a Face. Times named `…_at` are Mind's own, for display; nothing is decided by comparing them."""

from datetime import date, datetime
from typing import Literal

from gateway_core.wire._base import JsonObject, Record
from gateway_core.wire._hand import AgentInfo, WorkspaceInfo
from gateway_core.wire._memory import Given, MemoryInfo
from gateway_core.wire._usage import Usage
from gateway_core.wire._words import Access, Kind, Mode, Refuser, Role, RunStatus, TurnStatus


class DeviceInfo(Record):
    id: str
    name: str
    kind: Kind
    role: Role
    online: bool
    version: str
    joined_at: datetime


class HandInfo(Record):
    """A Hand, with what it last advertised. One that has never connected has advertised nothing."""

    id: str
    name: str
    online: bool
    last_heard_at: datetime | None = None
    version: str = ""
    description: str = ""
    os: str = ""
    workspaces: tuple[WorkspaceInfo, ...] = ()
    tools: tuple[str, ...] = ()
    max_access: Access | None = None
    sandbox: str | None = None
    host_commands: tuple[str, ...] = ()
    approvers: tuple[str, ...] = ()
    public_key: str = ""
    journal: str | None = None
    agents: tuple[AgentInfo, ...] = ()


class Invitation(Record):
    ticket: str
    name: str
    kind: Kind
    url: str
    expires_in_s: float
    command: str
    """The line to paste on the new device."""
    install: tuple[str, ...]
    """Lines that say how to install Half-Pi there, from the source that Mind was installed from."""
    warnings: tuple[str, ...] = ()
    web_url: str | None = None
    """Where a browser reaches the web Face, if Mind knows. Only a Face's invitation has it."""


class ConversationInfo(Record):
    id: str
    name: str | None
    mode: Mode
    hand: str | None
    workspace: str | None
    project: str | None = None
    seq: int
    updated_at: datetime
    title: str = ""
    """The start of its first request."""
    match: str = ""
    """In a search, the text around what was found."""
    model: str | None = None
    """The name of its table in mind.toml."""
    context_tokens: int = 0
    """As of its last model call."""
    context_window: int | None = None
    tokens: int = 0
    cost_usd: float | None = None
    """None if any of its calls had no known price."""
    busy: bool = False
    last_status: TurnStatus | None = None
    """Of the latest of its turns that have ended."""
    agent: str | None = None
    """The coding agent that takes its turns, if not Mind's model."""
    worktree: str | None = None


class ModelInfo(Record):
    name: str
    """Of its table in mind.toml."""
    model: str
    """As its provider knows it."""
    default: bool
    context_window: int
    images: bool
    fallback: str | None


class Accepted(Record):
    """A turn is on disk and will be carried out."""

    turn: str
    conversation: str
    after: int
    """The cursor from which the conversation's events cover this turn."""
    runs: tuple[str, ...] = ()
    """For a turn that a person typed, with no model."""


class RunInfo(Record):
    id: str
    turn: str
    conversation: str
    hand: str | None
    workspace: str | None
    tool: str
    subject: str
    """The command, path or pattern, shortened to one line."""
    access: Access | None
    background: bool
    status: RunStatus
    exit_code: int | None
    refused_by: Refuser | None
    remark: str
    """Why it ended as it did, or what it is waiting for."""
    last_heard_at: datetime | None
    """When its Hand was last heard of, if the run is unfinished and the Hand is offline."""
    notes: tuple[str, ...]
    """Reports that came after it had ended."""
    created_at: datetime
    ended_at: datetime | None
    parent: str | None = None
    """For a coding agent's step, the delegation. Such a step is on the agent's word."""


class CardFile(Record):
    hand: str
    path: str
    change: Literal["added", "modified", "deleted"]
    workspace: str | None = None
    uncertain: bool = False
    warning: str = ""


class Verification(Record):
    status: Literal["passed", "failed", "not_run"] = "not_run"
    command: str | None = None
    exit_code: int | None = None
    run: str | None = None
    remark: str = ""
    """Why it was not run, or how it ended if not by exiting."""
    logs_tail: str = ""
    changed_files: tuple[CardFile, ...] = ()
    """What the verify command itself changed. Undo covers these too."""


class Spending(Record):
    """One model's calls on one day."""

    day: date
    model: str
    calls: int
    estimated_calls: int
    """Those that are in flight or were interrupted, whose tokens are estimates."""
    usage: Usage
    cost_usd: float | None
    """None if any had no known price."""


class Budget(Record):
    daily_tokens: int | None = None
    daily_usd: float | None = None
    turn_tokens: int | None = None
    turn_usd: float | None = None


class UsageReport(Record):
    today: date
    tokens: int
    cost_usd: float | None
    """These two are today's."""
    resets_in_s: float
    budget: Budget
    days: tuple[Spending, ...]
    """The newest first."""


class Origin(Record):
    """The meeting that a turn read, or the one whose action item it was started from."""

    meeting: str
    title: str
    item: str | None = None
    text: str | None = None
    """The action item's."""


class Card(Record):
    """A turn's result, built from records."""

    turn: str
    conversation: str
    conversation_name: str | None
    status: TurnStatus
    text: str
    error: str | None
    runs: tuple[RunInfo, ...]
    changed_files: tuple[CardFile, ...]
    verification: Verification
    logs_tail: str
    mode: Mode
    model: str | None
    usage: Usage
    cost_usd: float | None = None
    """None if the model's price is unknown."""
    project: str | None = None
    changed_folders: tuple[CardFile, ...] = ()
    """Those with no changed file in them. Their paths end in `/`."""
    uncovered: tuple[str, ...] = ()
    """What the turn may have changed that `changed_files` and undo do not cover."""
    given: tuple[Given, ...] = ()
    """What its model had in context, from earlier turns too."""
    proposals: tuple[MemoryInfo, ...] = ()
    """The memories that it proposed, as they are now."""
    undoes: str | None = None
    """For an undo, the turn that it takes back."""
    agent: str | None = None
    """The coding agent that did the work."""
    worktree: str | None = None
    """The name of the git worktree that it worked in. Its branch is `halfpi/NAME`."""
    origin: Origin | None = None


class FileDiff(Record):
    """What one run did to one file. `diff` is empty if it was past a quota, or has expired."""

    run: str
    hand: str
    workspace: str | None
    path: str
    change: Literal["added", "modified", "deleted"]
    diff: str
    expired: bool = False


class ApprovalInfo(Record):
    id: str
    turn: str
    conversation: str
    run: str
    hand: str
    workspace: str | None
    tool: str
    access: Access
    args: JsonObject
    expires_in_s: float
    statement: str | None = None
    """If the Hand wants a signature: the bytes to sign. Show the call from these, not from the fields above."""
    approvers: tuple[str, ...] = ()
    agent: str | None = None
    """The coding agent that asks. If `tool` is `ask_user`, allowing needs `answers`."""


class RuleInfo(Record):
    id: str
    hand: str
    workspace: str | None
    kind: str
    """`call`, `prefix`, `turn`, `verify` or `pack`."""
    tool: str | None
    access: Access
    subject: str
    created_by: str
    created_at: datetime
    expires_in_s: float | None = None
    signed: bool = False


class Event(Record):
    """One entry of a conversation's log. Ignore a `type` that you don't know.

    | type | fields besides `seq`, `at` and `turn` |
    |---|---|
    | `turn.accepted` | `by`, `mode`, `text`, `images` (how many) |
    | `steering` | `by`, `text`: a message sent into the turn |
    | `steering.delivered` | none: the model's next request holds all steering so far |
    | `compacted` | `text`: the summary that now stands for the older history |
    | `conversation.changed` | `by`: its name or a setting; this has no `turn` |
    | `conversation.deleted` | `by`; this has no `turn` |
    | `turn.status` | `status` |
    | `turn.ended` | `status`, `error` |
    | `reply` | `text` |
    | `run.created` | `run`, `hand` (none for Mind's own tools), `tool`, `subject`, `access`, `status`, `parent` |
    | `run.status` | `run`, `status` |
    | `run.waiting` | `run`, `hand`: the run waits for that Hand to come online, or for what `remark` says |
    | `run.ended` | `run`, `status`, `exit_code`, `refused_by`, `remark`, `output` (its end only) |
    | `approval.requested` | `approval`, `run` |
    | `approval.ended` | `approval`, `run`, `status` (`approved`, `denied`, `expired`, `withdrawn`), `by` |
    | `note` | `run`, `text`: a background task ended, a report came late, or (no `run`) Mind did something |
    """

    seq: int
    type: str
    at: datetime
    turn: str | None = None
    run: str | None = None
    parent: str | None = None
    approval: str | None = None
    status: str | None = None
    by: str | None = None
    mode: Mode | None = None
    hand: str | None = None
    tool: str | None = None
    subject: str | None = None
    access: Access | None = None
    images: int | None = None
    steerable: bool | None = None
    exit_code: int | None = None
    refused_by: Refuser | None = None
    text: str | None = None
    output: str | None = None
    remark: str | None = None
    error: str | None = None


class Delta(Record):
    """Progress, which is not stored and may be dropped. Ignore a `type` that you don't know.

    | type | `text` is |
    |---|---|
    | `text` | more of the model's reply, `offset` characters in; the `reply` event has it whole |
    | `thinking` | more of its reasoning |
    | `status` | what Mind is doing before it asks the model, such as compacting |
    | `retry` | why the model is being asked again; the reply so far is void |
    | `output` | more output of the command `run`, `offset` bytes into its log |
    """

    type: str
    after: int
    """The `seq` of the event that it follows."""
    turn: str
    run: str | None = None
    offset: int = 0
    text: str


class Page(Record):
    """The next stretch of a conversation."""

    conversation: str
    events: tuple[Event, ...]
    deltas: tuple[Delta, ...]
    live: int
    """The cursor for deltas, to pass back."""
    more: bool
    """Further events are stored already."""
