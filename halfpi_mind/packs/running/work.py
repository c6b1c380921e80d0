"""A pack run under way: its rows, opened for one transaction."""

import json
from dataclasses import dataclass
from enum import StrEnum, auto
from typing import Self

from sqlalchemy import bindparam, func, select

from gateway_core.wire import JsonObject, PackRunStatus
from halfpi_core.packs import Manifest
from halfpi_mind.conversations.desk import Desk
from halfpi_mind.packs.records import PackRun
from halfpi_mind.store.rows import Stored
from halfpi_mind.store.schema import pack_progress, pack_runs
from halfpi_mind.store.transaction import Reader, Transaction
from halfpi_mind.turns.records import Turn

START_PACK = "start_pack"
"""The tool of Mind's own whose call is the approval before a run."""

_r = pack_runs.c
_LAST_COMPLETED = (
    select(_r.started_at, _r.ended_at)
    .where(_r.pack == bindparam("pack"), _r.state == PackRunStatus.COMPLETED.value)
    .where(func.coalesce(_r.ended_at, 0) <= bindparam("before"))
    .order_by(_r.created_at.desc())
    .limit(1)
)


class Stage(StrEnum):
    """In their order."""

    APPROVAL = auto()
    DEVICE = auto()
    PREPARING = auto()
    THINKING = auto()


class Doing(StrEnum):
    WORK = auto()
    WAITING_FOR_PERSON = auto()
    WAITING_FOR_DEVICE = auto()


class Progress(Stored):
    """It has its pack run's id, and is deleted when that ends."""

    table = pack_progress

    stage: Stage = Stage.APPROVAL
    found_offline: bool = False
    steps: int = 0
    """How many prepare steps have been begun."""
    reminded: bool = False
    """The model has been told that its words do not complete the run."""
    doing: Doing = Doing.WAITING_FOR_DEVICE
    since: float
    worked_s: float = 0
    """Up to `since`."""

    def delete(self, tx: Transaction) -> None:
        tx.execute(pack_progress.delete().where(pack_progress.c.id == self.id))


@dataclass(frozen=True)
class Work:
    desk: Desk
    turn: Turn
    run: PackRun
    manifest: Manifest
    progress: Progress

    @classmethod
    def of(cls, desk: Desk, turn: Turn) -> Self:
        """The same rows for all who ask in one transaction, so that each sees the others' changes."""
        if not isinstance(work := desk.opened.get(turn.id), cls):
            run = pack_run_of(desk.tx, turn)
            work = cls(desk, turn, run, run.manifest(desk.tx), Progress.referred_to(desk.tx, run.id))
            desk.opened[turn.id] = work
        return work

    @property
    def model(self) -> str | None:
        """Its name in mind.toml. None is the default."""
        models, wanted = self.desk.outbox.config.models, self.manifest.agent.model
        return self.turn.chosen_model or next((name for name, each in models.items() if each.name == wanted), None)

    @property
    def inputs(self) -> JsonObject:
        inputs: JsonObject = json.loads(self.run.inputs or "{}")
        return inputs


def pack_run_of(reader: Reader, turn: Turn) -> PackRun:
    return PackRun.referred_to(reader, turn.pack_run or "")


def last_completed(reader: Reader, run: PackRun) -> tuple[float, float] | None:
    """When the last run to complete before this one started had itself started and ended."""
    row = reader.first(_LAST_COMPLETED, pack=run.pack, before=run.started_at or reader.now)
    return (row.started_at, row.ended_at) if row else None
