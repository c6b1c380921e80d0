"""What Mind's timeline tool gives."""

from datetime import datetime

from pydantic import BaseModel


class Linked(BaseModel, frozen=True):
    link: str | None


class Turn(Linked, frozen=True):
    id: str
    at: datetime
    project: str | None
    pack: str | None
    request: str | None
    answer: str | None
    error: str | None


class Approval(Linked, frozen=True):
    at: datetime
    turn: str
    hand: str | None
    tool: str
    subject: str | None


class PackTally(Linked, frozen=True):
    name: str
    done: int
    failed: int
    tokens: int


class Counts(BaseModel, frozen=True):
    done: int
    failed: int
    waiting: int


class Spent(Linked, frozen=True):
    tokens: int
    cost_usd: float | None


class Account(Linked, frozen=True):
    since: datetime
    until: datetime
    done: list[Turn]
    failed: list[Turn]
    waiting: list[Approval]
    packs: list[PackTally]
    counts: Counts
    spent: Spent

    @property
    def requests_done(self) -> int:
        """Not counting the runs of packs."""
        return self.counts.done - sum(pack.done for pack in self.packs)

    @property
    def quiet(self) -> bool:
        """Packs that ran as they should are routine."""
        return not (self.requests_done or self.counts.failed or self.counts.waiting)
