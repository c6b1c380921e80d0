"""A run's row: Mind's record of one tool call, on a Hand (a remote run) or on Mind itself."""

import json

from sqlalchemy import bindparam, select, true

from gateway_core.wire import Access, JsonObject, Outcome, Refuser, Role
from halfpi_core import FrozenCall
from halfpi_core.tools import DELEGATE_TOOL, PACK_PROGRAMS
from halfpi_mind.delegations import briefing
from halfpi_mind.delegations.briefing import Briefing
from halfpi_mind.errors import NotFound
from halfpi_mind.runs.states import State
from halfpi_mind.store import contents
from halfpi_mind.store.rows import Stored
from halfpi_mind.store.schema import runs
from halfpi_mind.store.transaction import Reader, Transaction

_OPEN = (
    runs.select().where(runs.c.open == true(), runs.c.conversation == bindparam("conversation")).order_by(runs.c.seq)
)
_CLAIM = (
    select(runs.c.id)
    .where(runs.c.id.in_(bindparam("ids", expanding=True)), runs.c.state == State.QUEUED)
    .with_for_update(skip_locked=True)
)


class Run(Stored):
    table = runs

    conversation: str
    turn: str
    seq: int
    call: str | None
    """The model's id for the call."""
    own: bool
    """One of Mind's own tools, which no Hand sees."""
    hand: str | None
    workspace: str | None
    tool: str
    args: str
    fingerprint: str
    """The same for equal calls of one turn."""
    project: str | None = None
    """Its turn's."""
    approved_by: str | None = None
    rule: str | None = None
    rule_kind: str | None = None
    """The rule that stood in for a person. It may have been removed since; `approved_by` made it."""
    signed_for: str | None = None
    """The journal named in the statement that its approver signs, if its Hand wants a signature."""
    signature: str | None = None
    grant: str | None = None
    access: Access | None
    background: bool
    timeout_s: float
    state: State
    open: bool = True
    """Until it has both ended and been answered; and again while a lost run's cancel is on its way."""
    answered: bool = False
    """The model has its result, or has been told that the result will come later."""
    journal: str | None = None
    started: bool = False
    cancel_wanted: bool = False
    refused_by: Refuser | None = None
    exit_code: int | None = None
    outcome: str | None = None
    late_outcome: str | None = None
    diffs: str | None = None
    parent: str | None = None
    """For a coding agent's step, the delegation. `answered` then means that the agent waits for nothing from Mind."""
    step: str | None = None
    """The agent's id for the step; or, with no `parent`, the id of the pack's prepare step that made the call."""
    answers: str | None = None
    created_at: float
    waiting_since: float | None = None
    queued_behind: str | None = None
    """What it waits for on its Hand, in words."""
    sent_at: float | None = None
    ended_at: float | None = None

    @property
    def settled(self) -> bool:
        """Its turn can go on."""
        return self.state.ended or (self.background and self.started)

    @property
    def is_delegation(self) -> bool:
        return self.tool == DELEGATE_TOOL and self.parent is None

    def arguments(self, reader: Reader) -> JsonObject:
        args: JsonObject = json.loads(contents.body(reader, self.args))
        if self._is_briefed(args):
            args |= briefing.worded(reader, self.turn, Briefing.model_validate(args.pop(briefing.KEY)))
        return args

    def result(self, reader: Reader) -> Outcome | None:
        """None until it has ended."""
        return Outcome.model_validate_json(contents.body(reader, self.outcome)) if self.outcome else None

    def is_open_to(self, reader: Reader, role: Role) -> bool:
        """Whether that role may read all the memory in its arguments."""
        args = json.loads(contents.body(reader, self.args)) if self.is_delegation else {}
        if not self._is_briefed(args):
            return True
        return briefing.is_open_to(reader, self.turn, Briefing.model_validate(args[briefing.KEY]), role)

    def _is_briefed(self, args: JsonObject) -> bool:
        return self.is_delegation and self.access is not None and briefing.KEY in args

    def frozen(self, reader: Reader) -> FrozenCall:
        """The call as it was admitted."""
        if self.access is None:
            raise LookupError(f"{self.id} was not a valid call")
        args_json = contents.body(reader, self.args)
        if self.is_delegation:
            args_json = json.dumps(self.arguments(reader), sort_keys=True, ensure_ascii=False, separators=(",", ":"))
        return FrozenCall(self.tool, args_json, self.workspace, self.access, self.tool in PACK_PROGRAMS)


def open_runs(reader: Reader, conversation: str) -> list[Run]:
    return [Run.of(row) for row in reader.all(_OPEN, conversation=conversation)]


def claim(transaction: Transaction, queued: list[Run]) -> set[str]:
    """Lock queued runs for sending, and return their ids. One that another session has locked is left out.

    Waiting for it would hold up the one writer, and so every conversation. In SQLite the writer has the only lock.
    """
    ids = [run.id for run in queued]
    if not ids or transaction.connection.dialect.name == "sqlite":
        return set(ids)
    return {row.id for row in transaction.all(_CLAIM, ids=ids)}


def find_run(reader: Reader, id: str) -> Run:
    run = Run.get(reader, id) if id.isprintable() else None
    if run is None or run.own:
        raise NotFound(f"There is no run {id[:80]!r}. `halfpi runs --all` lists them.")
    return run


def lost_runs(reader: Reader, turn: str) -> list[str]:
    lost = select(runs.c.id).where(runs.c.turn == turn, runs.c.state == State.LOST, runs.c.parent.is_(None))
    return [row.id for row in reader.all(lost)]
