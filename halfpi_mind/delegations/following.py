"""Pulling a delegation's notes from the Hand that keeps them."""

import asyncio
import logging
from dataclasses import dataclass
from functools import partial

from gateway_core import GatewayError
from gateway_core.wire import FetchedNotes, FetchNotes
from halfpi_mind import limits
from halfpi_mind.conversations.actors import Actors
from halfpi_mind.conversations.jobs import Follow
from halfpi_mind.delegations import notes
from halfpi_mind.delegations.records import Delegation
from halfpi_mind.hands.presence import HandLink
from halfpi_mind.store.database import Database

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Follower:
    """Both methods may run at once, and be cancelled anywhere: the stored cursor decides what counts."""

    database: Database
    actors: Actors

    async def follow(self, job: Follow) -> None:
        """Store notes as they come, until the run or the link ends."""
        cursor = await self._cursor(job.run) or 0
        while True:
            try:
                page = await _fetch(job.link, job.run, cursor, limits.NOTES_WAIT_S)
            except GatewayError:
                return  # the next link brings a new job
            if page and page.next > cursor:
                cursor = await self._store(job, cursor, page)
            else:
                await asyncio.sleep(limits.NOTES_PAUSE_S)
            if page and page.ended:
                return

    async def drain(self, job: Follow) -> None:
        """Store the rest of an ended run's notes, if it is a delegation. Raises GatewayError if the link ends."""
        cursor, silences = await self._cursor(job.run), 0
        while cursor is not None:
            page = await _fetch(job.link, job.run, cursor, 0)
            if page and page.next > cursor:
                cursor = await self._store(job, cursor, page)
            elif page and page.ended:
                return
            elif (silences := silences + 1) < limits.NOTES_ATTEMPTS:
                await asyncio.sleep(limits.NOTES_PAUSE_S)
            else:
                log.warning(
                    "The Hand did not give the last notes, so some steps may be missing.", extra={"run": job.run}
                )
                return

    async def _cursor(self, run: str) -> int | None:
        delegation = await self.database.glance(lambda reader: Delegation.get(reader, run))
        return delegation.cursor if delegation else None

    async def _store(self, job: Follow, after: int, page: FetchedNotes) -> int:
        store = partial(notes.store, run_id=job.run, after=after, page=page)
        return await self.actors.insist(job.conversation, store, "notes")


async def _fetch(here: HandLink, run: str, after: int, wait_s: float) -> FetchedNotes | None:
    """None if the Hand doesn't answer in time."""
    return await here.fetch(here.notes, FetchNotes(query=0, run=run, after=after, wait_s=wait_s))
