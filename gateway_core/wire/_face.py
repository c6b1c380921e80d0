"""A Face's commands for devices, conversations, turns, approvals and runs."""

from typing import Annotated

from pydantic import Field, StringConstraints

from gateway_core.wire._hand import Image, LogPage, Proof
from gateway_core.wire._records import (
    Accepted,
    ApprovalInfo,
    Card,
    ConversationInfo,
    DeviceInfo,
    FileDiff,
    HandInfo,
    Invitation,
    ModelInfo,
    Page,
    RuleInfo,
    RunInfo,
    UsageReport,
)
from gateway_core.wire._requests import Command, _Count, _Cursor, _Name
from gateway_core.wire._words import Access, Kind, Mode, Role


class AwaitChange(Command[int]):
    """Answered with a new mark once Mind has stored anything, or a device has come or gone. Deltas do not count."""

    op = "await_change"
    after: _Cursor | None = None
    """The mark of the last answer. With none, or one that is stale, the answer comes at once."""


class ListDevices(Command[list[DeviceInfo]]):
    op = "devices"


class ListHands(Command[list[HandInfo]]):
    op = "hands"


class Invite(Command[Invitation]):
    op = "invite"
    changes = True
    kind: Kind
    name: _Name
    role: Role = Role.OPERATOR
    url: Annotated[str, StringConstraints(max_length=2000)] | None = None
    replace: bool = False


class Revoke(Command[None]):
    op = "revoke"
    changes = True
    name: _Name


class ListConversations(Command[list[ConversationInfo]]):
    """The most recently used first."""

    op = "conversations"
    limit: _Count = 100
    search: _Name | None = None
    """Only those with this text in their name, a request or a reply, in any letter case."""


class ShowConversation(Command[ConversationInfo]):
    op = "conversation"
    conversation: _Name


class ChangeConversation(Command[ConversationInfo]):
    """Rename it, or change what its next turn gets. An unknown name is created, and none means a new one."""

    op = "change_conversation"
    changes = True
    conversation: _Name | None = None
    name: _Name | None = None
    hand: _Name | None = None
    workspace: _Name | None = None
    mode: Mode | None = None
    project: _Name | None = None
    model: _Name | None = None
    agent: _Name | None = None
    """A coding agent on the Hand, or `mind` for Mind's own model."""


class DeleteConversation(Command[None]):
    """Erase all that was said and produced in it. It must have nothing unfinished."""

    op = "delete_conversation"
    changes = True
    conversation: _Name


class Compact(Command[Accepted]):
    """Have the model summarise the history, in a turn of its own."""

    op = "compact"
    changes = True
    conversation: _Name
    focus: Annotated[str, StringConstraints(max_length=2000)] = ""


class Steer(Command[Accepted]):
    """Send a message into the running turn, for after its current batch. With none running, it starts a turn."""

    op = "steer"
    changes = True
    conversation: _Name
    text: Annotated[str, StringConstraints(max_length=1_000_000)]
    timezone: _Name | None = None


class ListModels(Command[list[ModelInfo]]):
    op = "models"


class ShowUsage(Command[UsageReport]):
    op = "usage"
    days: Annotated[int, Field(ge=1, le=366)] = 7


class ListFolder(Command[list[str]]):
    """The names in one folder of a workspace, for completion. Those of folders end in `/`."""

    op = "folder"
    hand: _Name
    workspace: _Name | None = None
    path: Annotated[str, StringConstraints(max_length=4096)] = ""


class Ask(Command[Accepted]):
    op = "ask"
    changes = True
    text: Annotated[str, StringConstraints(max_length=1_000_000)]
    conversation: _Name | None = None
    hand: _Name | None = None
    workspace: _Name | None = None
    mode: Mode | None = None
    project: _Name | None = None
    model: _Name | None = None
    images: Annotated[tuple[Image, ...], Field(max_length=8)] = ()
    agent: _Name | None = None
    """A coding agent on the Hand, or `mind` for Mind's own model."""
    worktree: bool = False
    """Give the conversation a git worktree and a branch of its own, if it has none."""
    action: _Name | None = None
    """An open action item to carry out, in its project. `text` then adds to it, and may be empty."""
    timezone: _Name | None = None
    """The person's own, for a pack that the turn drafts."""


class StartTask(Command[Accepted]):
    """Start a command with no model. An operator's command is its own approval."""

    op = "start_task"
    changes = True
    command: str
    hand: _Name
    workspace: _Name | None = None
    access: Access = Access.WRITE
    timeout_s: float | None = None
    conversation: _Name | None = None
    foreground: bool = False
    """Its turn lasts until it ends, and the model is shown its output."""


class ShowTurn(Command[Card]):
    op = "turn"
    turn: _Name
    wait: bool = False
    """Answer once the turn has ended."""


class Cancel(Command[None]):
    """Cancel a turn or one run. It is answered once recorded, which is before the processes are gone."""

    op = "cancel"
    changes = True
    id: _Name


class ReadEvents(Command[Page]):
    op = "events"
    conversation: _Name
    after: _Cursor = 0
    live: _Cursor | None = None
    """Also send the deltas past this cursor; start with 0."""
    wait: bool = False
    """Answer once there is something to send."""


class ListApprovals(Command[list[ApprovalInfo]]):
    """The pending ones, oldest first."""

    op = "approvals"
    id: _Name | None = None


class Decide(Command[None]):
    op = "decide"
    changes = True
    approval: _Name
    allow: bool
    always: bool = False
    """Also make a rule for exactly this call."""
    prefix: Annotated[tuple[str, ...], Field(max_length=64)] | None = None
    """Also make a rule for simple commands that begin with these words."""
    rest_of_turn: Access | None = None
    """Also allow this turn's other calls in that workspace, up to this level."""
    reason: Annotated[str, StringConstraints(max_length=2000)] = ""
    signature: _Name | None = None
    """This Face's, of the approval's `statement`."""
    grant: Proof | None = None
    """For a Hand that wants signatures: the signed form of the rule."""
    answers: Annotated[tuple[Annotated[str, StringConstraints(max_length=2000)], ...], Field(max_length=20)] = ()
    """To a coding agent's questions. A signature is then of the statement with these as `answers` in its `args`."""


class ListRules(Command[list[RuleInfo]]):
    op = "rules"


class RemoveRule(Command[None]):
    op = "remove_rule"
    changes = True
    rule: _Name


class ListRuns(Command[list[RunInfo]]):
    """The newest first: unfinished runs and background tasks, or with `all` every run on a Hand."""

    op = "runs"
    conversation: _Name | None = None
    all: bool = False
    limit: _Count = 50


class ShowRun(Command[RunInfo]):
    op = "run"
    run: _Name
    wait: bool = False
    """Answer once the run has ended."""


class ReadLog(Command[LogPage]):
    """A page of a command's output, from its Hand."""

    op = "log"
    run: _Name
    offset: Annotated[int, Field(gt=-(2**62), lt=2**62)] = 0
    """A negative offset counts from the end."""
    wait: bool = False
    """Answer once there is more output or the run has ended, riding out a Hand's absence."""


class ShowDiff(Command[list[FileDiff]]):
    """A turn's changes, run by run. Mind keeps them, so the Hand need not be online."""

    op = "diff"
    turn: _Name


class Undo(Command[Accepted]):
    """Take back a turn's changes, in a new turn that can be undone likewise. An operator's is its own approval."""

    op = "undo"
    changes = True
    turn: _Name
    uncertain: bool = False
    """Also those that overlapped another run."""
