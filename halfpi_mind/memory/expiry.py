"""Ending memories when their time is up, or their project is removed."""

import logging

from sqlalchemy import func, select

from halfpi_mind.limits import STUCK_RETRY_S
from halfpi_mind.memory import changes, lifecycle, limits, records
from halfpi_mind.memory.states import Cause, State
from halfpi_mind.store.database import Database
from halfpi_mind.store.schema import memories
from halfpi_mind.store.transaction import Reader, Transaction

log = logging.getLogger(__name__)
_m = memories.c
_CONFIRMED = _m.state == State.CONFIRMED


async def keep_time(database: Database) -> None:
    """Until cancelled. No reader waits for it, since an audience compares the time itself."""
    pulse = database.pulse_of(changes.TOPIC)
    while True:
        mark = await pulse.past(None)
        try:
            if (pause := await database.read(_time_left)) is not None and pause <= 0:
                await database.write(_expire)
                continue
        except Exception:
            log.exception("Memories that are due cannot be expired")
            pause = STUCK_RETRY_S
        await pulse.wait(mark, pause and min(pause, limits.LONGEST_SLEEP_S))


def project_removed(tx: Transaction, project: str, *, by: str) -> None:
    """Its memories expire, so a person can still renew them elsewhere, and its proposals are rejected."""
    for state, cause in ((State.CONFIRMED, Cause.EXPIRED), (State.PROPOSED, Cause.REJECTED)):
        for memory in records.where(tx, _m.project == project, _m.state == state):
            lifecycle.move(tx, memory, cause, by)


def _time_left(reader: Reader) -> float | None:
    soonest: float | None = reader.all(select(func.min(_m.expires_at)).where(_CONFIRMED))[0][0]
    return None if soonest is None else soonest - reader.now


def _expire(tx: Transaction) -> None:
    for memory in records.where(tx, _CONFIRMED, _m.expires_at <= tx.now):
        lifecycle.expire_if_due(tx, memory)
