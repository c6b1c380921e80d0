"""Erases pack runs when their time is up."""

import asyncio
import logging
from contextlib import suppress

from sqlalchemy import func, select

from halfpi_mind.conversations.actors import Actors
from halfpi_mind.limits import STUCK_RETRY_S
from halfpi_mind.packs import limits, records
from halfpi_mind.packs.history import keeping
from halfpi_mind.store.database import Database
from halfpi_mind.store.schema import pack_runs
from halfpi_mind.store.transaction import Reader
from halfpi_mind.store.writer import StoreUnavailable

log = logging.getLogger(__name__)
_r = pack_runs.c


async def sweep(database: Database, actors: Actors) -> None:
    """Until cancelled."""
    pulse = database.pulse_of(records.TOPIC)
    while True:
        mark = await pulse.past(None)
        try:
            due, pause = await database.read(_due)
            await asyncio.gather(*(actors.change(conversation, keeping.erase_due, "erasure") for conversation in due))
        except Exception:
            log.exception("Pack runs that are due cannot be erased")
            await asyncio.sleep(STUCK_RETRY_S)
            continue
        await pulse.wait(mark, pause)


async def flush(database: Database) -> None:
    """Until cancelled: after each erasure, and for one that a crash followed, take its text out of the log's file."""
    pulse, mark = database.pulse_of(keeping.TOPIC), None
    while True:
        mark = await pulse.past(mark)
        with suppress(StoreUnavailable):
            await database.flush_log()
        await asyncio.sleep(limits.FLUSH_EVERY_S)


def _due(reader: Reader) -> tuple[set[str], float]:
    """Some conversations to erase now, and how long to wait before looking again."""
    due: set[str] = set()
    pause = float(limits.LONGEST_SWEEP_SLEEP_S)
    for at in (_r.expires_at, _r.erase_at):
        due.update(
            id for (id,) in reader.all(select(_r.conversation).where(at <= reader.now).limit(limits.ERASED_AT_ONCE))
        )
        ((soonest,),) = reader.all(select(func.min(at)).where(at.is_not(None)))
        pause = pause if soonest is None else min(pause, max(0, soonest - reader.now))
    return due, pause
