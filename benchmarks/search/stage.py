"""The labelled set, and a real Mind that holds given memories."""

import asyncio
import time
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import select

from halfpi_mind.audit.chain import Chain
from halfpi_mind.memory import lifecycle
from halfpi_mind.memory.records import Source
from halfpi_mind.memory.text import fingerprint
from halfpi_mind.search import index
from halfpi_mind.server import files
from halfpi_mind.store.database import open_database
from halfpi_mind.store.location import Location
from halfpi_mind.store.schema import devices, memories
from halfpi_mind.store.transaction import new_id
from tests.support.world import World


def rows(name, columns):
    lines = Path(__file__).with_name(name).read_text(encoding="utf-8").splitlines()
    return [line.split(" ", columns - 1) for line in lines if not line.startswith("#")]


MEMORIES = dict(rows("memories.txt", 2))
QUESTIONS = rows("questions.txt", 4)


@contextmanager
def mind_with(texts):
    with World() as world:
        world.start(hand=False)
        world.mind.kill()
        asyncio.run(_confirm(world.mind.folder, texts))
        world.mind.start()
        yield world


def use(world, table, environment=None):
    """Restart Mind with that `[embeddings]` table, and wait for its vectors."""
    world.mind.configure(tables=table)
    world.mind.restart(env=environment)
    while (status := world.call("search_status")).waiting:
        if status.problem:
            raise SystemExit(status.problem)
        time.sleep(1)


async def _confirm(folder, texts):
    def add(transaction):
        by = transaction.all(select(devices.c.id).where(devices.c.name == "laptop"))[0].id
        first, *others = texts
        model = lifecycle.add(transaction, first, project=None, source=Source(), by=by).__dict__
        copies = [model | {"id": new_id("mem"), "text": text, "fingerprint": fingerprint(text)} for text in others]
        transaction.insert_all(memories, copies)  # far quicker than confirming each
        for copy in copies:
            index.put(transaction, "memory", copy["id"], None, copy["text"])

    async with open_database(Location.of(None, folder), Chain.of(files.mind_identity(folder)).extend) as database:
        await database.write(add)
