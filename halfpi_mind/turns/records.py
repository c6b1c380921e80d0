"""A turn's row."""

from enum import StrEnum, auto

from sqlalchemy import bindparam, true

from gateway_core.wire import Mode, TurnStatus
from halfpi_mind.errors import NotFound
from halfpi_mind.store.rows import Stored
from halfpi_mind.store.schema import turns
from halfpi_mind.store.transaction import Reader, Transaction

_IS_OPEN = turns.c.open == true()
_OPEN = turns.select().where(_IS_OPEN, turns.c.conversation == bindparam("conversation")).order_by(turns.c.seq)


class TurnKind(StrEnum):
    MODEL = auto()
    COMPACTION = auto()
    DIRECT = auto()
    """Calls that a person typed."""
    CALL = auto()
    """One call that a Face made in a model's place."""
    AGENT = auto()
    """A request that a coding agent takes."""
    EXTRACTION = auto()
    """The model reads a meeting, and proposes items."""


class Turn(Stored):
    table = turns

    conversation: str
    seq: int
    kind: TurnKind
    state: TurnStatus = TurnStatus.QUEUED
    open: bool = True
    asked_by: str
    mode: Mode
    hand: str | None
    workspace: str | None
    project: str | None = None
    undoes: str | None = None
    meeting: str | None = None
    """The one that it reads, or that its action item is from. It may have been removed since."""
    action: str | None = None
    pack_run: str | None = None
    verification: str | None = None
    """The verify command's run. Once there is one, the model has finished."""
    verify_command: str | None = None
    diff_bytes: int = 0
    request: str
    answer: str | None = None
    error: str | None = None
    steps: int = 0
    attempts: int = 0
    """How often the next model call has been begun. More than once means that Mind died during it."""
    model: str | None = None
    chosen_model: str | None = None
    """The table in mind.toml, if not the default. `model` is the provider's name for the one that answered last."""
    agent: str | None = None
    timezone: str | None = None
    """The asker's, unchecked."""
    offered: str = ""
    """The ids of the packs that its model may start, with spaces between."""
    failures: str = "{}"
    """How often each call has failed, by its fingerprint."""
    created_at: float
    ended_at: float | None = None


def open_turns(reader: Reader, conversation: str) -> list[Turn]:
    return [Turn.of(row) for row in reader.all(_OPEN, conversation=conversation)]


def find_turn(reader: Reader, id: str) -> Turn:
    if (turn := Turn.get(reader, id)) is None:
        raise NotFound(f"There is no turn {id!r}. `halfpi events CONVERSATION` shows a conversation's turns.")
    return turn


def forgive_attempts(transaction: Transaction) -> None:
    """At an orderly stop, or after a lost lease: the model calls that were interrupted did not crash Mind.

    A real crash ends its process, and a new process forgives nothing in its first term, so crashes still add up.
    """
    transaction.execute(turns.update().where(_IS_OPEN).values(attempts=0))
