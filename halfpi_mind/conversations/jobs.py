"""What a conversation needs done outside the store. Equal jobs are the same job, and are started once."""

from dataclasses import dataclass, field

from gateway_core.wire import Access, AgentAnswer, Dispatch, Halt, JsonObject, TurnStatus
from halfpi_mind.conversations.desk import Desk
from halfpi_mind.hands.presence import HandLink
from halfpi_mind.models.interface import ToolSpec
from halfpi_mind.turns.records import Turn


@dataclass(frozen=True)
class Briefing:
    """Where to ask for a workspace's instructions."""

    hand: str
    link: HandLink | None
    """None if the Hand is offline, or doesn't let its files be read."""
    workspace: str | None
    folder: str
    known_digest: str


@dataclass(frozen=True)
class Outfit:
    """The fixed part of a turn's requests, and their limits."""

    system: str
    tools: tuple[ToolSpec, ...]
    tokens: int
    """The size of those two."""
    turn_tokens: int | None = None
    reply_tokens: int | None = None
    temperature: float | None = None


@dataclass(frozen=True)
class Think:
    """Ask the model for a turn's next reply."""

    conversation: str
    turn: str
    step: int
    crashes: int = field(default=0, compare=False)
    model: str | None = field(default=None, compare=False)
    briefing: Briefing | None = field(default=None, compare=False)
    outfit: Outfit | None = field(default=None, compare=False)
    """Set for a pack's turn."""
    focus: str | None = field(default=None, compare=False)
    """Set for a turn that only compacts."""
    meeting: str | None = field(default=None, compare=False)
    """Set for a turn that only reads that meeting."""

    def turn_if_waiting(self, desk: Desk) -> Turn | None:
        """The job's turn, unless it has been cancelled or has moved on."""
        turn = desk.turn(self.turn)
        return turn if turn.state is TurnStatus.RUNNING and turn.steps == self.step else None


@dataclass(frozen=True)
class Send:
    """Tell a Hand about a run, or answer an agent's step, once on each link."""

    run: str
    link: HandLink
    halt: bool
    message: Dispatch | Halt | AgentAnswer | None = field(default=None, compare=False)


@dataclass(frozen=True)
class UseOwnTool:
    conversation: str
    turn: str
    run: str
    tool: str
    access: Access
    args: JsonObject = field(default_factory=dict, compare=False)


@dataclass(frozen=True)
class Follow:
    """Pull a delegation's notes, on one link."""

    conversation: str
    run: str
    link: HandLink


Job = Think | Send | UseOwnTool | Follow


@dataclass
class Agenda:
    """A conversation's next step: a function of its rows, the time, and which Hands are online."""

    jobs: list[Job] = field(default_factory=list)
    hands: set[str] = field(default_factory=set)
    """Those whose coming or going would change it."""
    runs: dict[str, tuple[str, str]] = field(default_factory=dict)
    """The Hand and the turn of each run that a Hand holds."""
    review_in_s: float | None = None
    """When time alone would change it."""

    def review_within(self, seconds: float) -> None:
        self.review_in_s = seconds if self.review_in_s is None else min(seconds, self.review_in_s)

    @property
    def idle(self) -> bool:
        return not self.jobs and not self.hands and self.review_in_s is None
