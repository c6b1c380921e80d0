"""Serving one Hand's link about packs: the bundles that it asks for, and word of what it may delete."""

import asyncio
import base64
from contextlib import suppress
from itertools import islice

from sqlalchemy import ColumnElement, Table, select

from gateway_core import GatewayError, Link
from gateway_core.wire import FetchBundle, FetchedBundle, HeldPacks, PackRunStatus, ReleasedPacks
from halfpi_mind.packs import bundles
from halfpi_mind.packs.records import TOPIC, PackRun
from halfpi_mind.runs.records import Run
from halfpi_mind.store.database import Database
from halfpi_mind.store.schema import pack_runs, packs
from halfpi_mind.store.transaction import Reader
from halfpi_mind.tasks import Tasks
from halfpi_mind.turns.records import Turn

_IDS_PER_QUERY = 900
_OPEN = pack_runs.c.state.in_([status.value for status in PackRunStatus if not status.ended])


class Supplier:
    def __init__(self, database: Database, hand: str, link: Link, tasks: Tasks) -> None:
        self._database, self._hand, self._link, self._tasks = database, hand, link, tasks
        self._watching: asyncio.Task[None] | None = None

    async def take(self, message: FetchBundle | HeldPacks) -> None:
        """Bundles go one at a time, so a Hand that asks for many only holds up its own link."""
        if isinstance(message, FetchBundle):
            data = await self._database.read(lambda reader: _bundle_for(reader, self._hand, message.run))
            await self._link.send(
                FetchedBundle(run=message.run, data=base64.b64encode(data).decode() if data else None)
            )
            return
        if self._watching:
            self._watching.cancel()
        self._watching = self._tasks.start(self._watch(message))

    async def _watch(self, held: HeldPacks) -> None:
        pulse, mark, told = self._database.pulse_of(TOPIC), None, ReleasedPacks()
        with suppress(GatewayError):
            while True:
                mark = await pulse.past(mark)
                if (over := await self._database.read(lambda reader: _over(reader, held))) != told:
                    await self._link.send(told := over)


def _bundle_for(reader: Reader, hand: str, id: str) -> bytes | None:
    run = Run.get(reader, id)
    if run is None or run.hand != hand or run.state.ended:
        return None
    pack_run = Turn.referred_to(reader, run.turn).pack_run
    return bundles.data_of(reader, PackRun.referred_to(reader, pack_run).digest) if pack_run else None


def _over(reader: Reader, held: HeldPacks) -> ReleasedPacks:
    def lacking(ids: tuple[str, ...], table: Table, alive: ColumnElement[bool]) -> tuple[str, ...]:
        found: set[str] = set()
        rest = iter(ids)
        while batch := list(islice(rest, _IDS_PER_QUERY)):
            found.update(row.id for row in reader.all(select(table.c.id).where(table.c.id.in_(batch), alive)))
        return tuple(id for id in ids if id not in found)

    return ReleasedPacks(
        packs=lacking(held.packs, packs, packs.c.removed_at.is_(None)),
        running=lacking(held.running, pack_runs, _OPEN),
        outputs=lacking(held.outputs, pack_runs, ~pack_runs.c.expired),
    )
