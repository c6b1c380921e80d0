"""Mind's store with packs in it, in this process and on a clock that the test sets. No run makes progress."""

import json
from contextlib import asynccontextmanager
from datetime import datetime
from types import SimpleNamespace

from sqlalchemy import func, select

from gateway_core import Identity
from gateway_core.wire import ListPacks, PackRunStatus
from halfpi_core.packs import read_bundle
from halfpi_mind.audit.chain import Chain
from halfpi_mind.devices.records import ensure_owner
from halfpi_mind.faces.requests import Asker
from halfpi_mind.packs import lifecycle, records, skips
from halfpi_mind.packs.proposals import propose
from halfpi_mind.packs.records import PackRun
from halfpi_mind.packs.triggers import causes, clock, dispatcher, scheduler
from halfpi_mind.store import transaction
from halfpi_mind.store.database import open_database
from halfpi_mind.store.schema import audit, pack_runs
from tests.support.pack_folders import write_pack
from tests.support.postgresql import store_at


def on(type, pattern, priority=0):
    return f'[[hand.triggers.events]]\ntype = "{type}"\npattern = {json.dumps(pattern)}\npriority = {priority}\n'


def cron(pattern, zone="UTC", missed="once", priority=0):
    return f'[hand.triggers]\ntimezone = "{zone}"\nmissed = "{missed}"\n{on("schedule.cron", pattern, priority)}'


def rate(count, seconds):
    return f"[hand.rate_limit]\nmax_requests = {count}\nwindow_seconds = {seconds}\n"


@asynccontextmanager
async def pack_store(folder, monkeypatch):
    identity = Identity.load_or_create(folder / "key")
    async with open_database(store_at(folder), Chain.of(identity).extend) as database:
        store = PackStore(database, folder)
        for module in (transaction, clock):
            monkeypatch.setattr(module, "time", SimpleNamespace(time=lambda: store.now))
        owner = await database.write(lambda tx: ensure_owner(tx, identity))
        store.asker = Asker(owner.id, owner.name, owner.role, ListPacks(), None)
        yield store


class PackStore:
    def __init__(self, database, folder):
        self.database, self.folder = database, folder
        self.set_clock("2027-01-04T00:00Z")

    def set_clock(self, at):
        self.now = datetime.fromisoformat(at).timestamp()

    async def install(self, name, tables="", slots=100):
        bundle = read_bundle(write_pack(self.folder, name, top=f"max_concurrent = {slots}", tables=tables, requires=()))
        return await self.database.write(
            lambda tx: lifecycle.install(tx, propose(tx, records.named(tx, name), bundle, {}), self.asker, "", None)
        )

    async def change(self, name, change):
        return await self.database.write(lambda tx: change(tx, records.find_pack(tx, name)))

    async def pause(self, name):
        await self.change(name, lambda tx, pack: lifecycle.pause(tx, pack, by="mind"))

    async def enable(self, name):
        await self.change(
            name, lambda tx, pack: lifecycle.enable(tx, pack, propose(tx, pack, pack.bundle(tx), {}), self.asker, None)
        )

    async def configure(self, name, **patch):
        await self.change(
            name, lambda tx, pack: lifecycle.configure(tx, pack, propose(tx, pack, pack.bundle(tx), patch), self.asker)
        )

    async def look(self, at=None):
        """One round of the scheduler and the dispatcher."""
        if at:
            self.set_clock(at)
        for survey, step in ((scheduler.survey, scheduler.fire), (dispatcher.survey, dispatcher.dispatch)):
            for pack in (await self.database.read(survey))[0]:
                await self.database.write(lambda tx, step=step, pack=pack: step(tx, pack))

    async def end(self, run, state="completed", **values):
        def end(tx):
            (fresh := PackRun.referred_to(tx, run.id)).update(tx, state=PackRunStatus(state), **values)
            causes.pack_run_ended(tx, fresh)

        await self.database.write(end)
        await self.look()

    async def runs(self, name=None):
        """In the order of their admission."""

        def read(reader):
            pack = name and records.find_pack(reader, name).id
            admitted = select(func.min(audit.c.seq)).where(audit.c.conversation == pack_runs.c.conversation)
            rows = reader.all(pack_runs.select().order_by(admitted.scalar_subquery()))
            return [PackRun.of(row) for row in rows if pack in (None, row.pack)]

        return await self.database.read(read)

    async def details(self, name):
        return [run.detail for run in await self.runs(name)]

    async def skips(self, name):
        listed = await self.database.read(lambda reader: skips.listed(reader, records.find_pack(reader, name).id))
        return [skip.reason for skip in reversed(listed)]
