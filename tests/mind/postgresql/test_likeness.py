"""Both databases are given the same, and must give back the same."""

import asyncio
import random
import traceback
from contextlib import AsyncExitStack

import pytest
from sqlalchemy import func, select
from sqlalchemy.exc import IntegrityError

from halfpi_mind.backup.snapshot import load_snapshot
from halfpi_mind.errors import OverLimit
from halfpi_mind.search import index, vectors
from halfpi_mind.search.finder import by_words
from halfpi_mind.search.pgvector import PgvectorShelf, enable
from halfpi_mind.search.shelf import Shelf, pack
from halfpi_mind.store.database import open_database
from halfpi_mind.store.location import Location
from halfpi_mind.store.schema import catalogue_stock, metadata, people
from tests.support.postgresql import lacking

pytestmark = pytest.mark.slow

AWKWARD = [
    "",
    "a\0b",
    "\0",
    "\1",
    "\1\0\1\2",
    "\2",
    "a",
    "B",
    "_",
    "a b",
    "a/b",
    "a0",
    "é",
    "Ω",
    "猫",
    "😀",
    "\uffff",
    "%\\'",
]


@pytest.fixture
async def both(postgresql, tmp_path):
    async with AsyncExitStack() as stack:
        places = Location(tmp_path / "mind.db"), Location(url=postgresql.create_database())
        yield [await stack.enter_async_context(open_database(place)) for place in places]


async def alike(both, query):
    on_sqlite, on_postgresql = [await database.read(query) for database in both]
    assert repr(on_sqlite) == repr(on_postgresql)
    return on_sqlite


async def test_text_and_numbers_are_kept_ordered_matched_and_summed_alike(both):
    s, times = catalogue_stock.c, [0.1 + 0.2, 1e-300, 1798279831.123456789, 5]
    rows = [
        {"id": text, "name": text, "listing": "", "size": 2**40 + at, "stocked_at": times[at % 4], "data": b"\0\1\xff"}
        for at, text in enumerate(AWKWARD)
    ]
    for database in both:
        await database.write(lambda tx: tx.insert_all(catalogue_stock, rows))
        with pytest.raises(UnicodeEncodeError):
            await database.write(lambda tx: tx.insert(people, id="\ud800", created_at=0))
    ordered = await alike(both, lambda reader: reader.all(catalogue_stock.select().order_by(s.name)))
    assert [row.id for row in ordered] == sorted(AWKWARD)
    assert all(await alike(both, lambda reader: [reader.get(catalogue_stock, text) for text in AWKWARD]))
    conditions = [s.name.icontains(text, autoescape=True) for text in ("b", "É", "ω", "%", "\\", "_")]
    for condition in (*conditions, s.size > 2**40 + 3, s.name.between("a/", "a0")):
        query = select(s.id).where(condition, s.id != "a\0b").order_by(s.id)  # SQLite's LIKE stops at a NUL
        await alike(both, lambda reader, query=query: reader.all(query))
    assert await alike(both, lambda reader: reader.first(select(func.sum(s.size)))) == (sum(r["size"] for r in rows),)


async def test_a_path_of_any_length_can_be_indexed(both):
    chance, postgresql = random.Random(1), both[1]
    path = "".join(chr(chance.randrange(0x20000, 0x2A000)) for _ in range(4096))
    blank = {str: "x", int: 0, float: 0, bool: False}

    def insert(tx, name, column):
        table = metadata.tables[name]
        tx.connection.exec_driver_sql(f"CREATE TEMPORARY TABLE {name} (LIKE {name} INCLUDING ALL)")  # has no references
        tx.insert(table, **{each.name: blank[each.type.python_type] for each in table.c} | {column: path})
        return tx.first(select(func.count()).where(table.c[column] == path))[0]

    for place in ("changes.lookup", "documents.path", "source_files.path", "pack_subscriptions.pattern"):
        assert await postgresql.write(lambda tx, place=place: insert(tx, *place.split("."))) == 1
    with pytest.raises(OverLimit):
        await postgresql.write(lambda tx: tx.insert(people, id=path, created_at=0))


async def test_an_error_quotes_no_stored_value(both):
    secret = "quince"
    for database in both:
        with pytest.raises(IntegrityError) as caught:
            await database.write(lambda tx: tx.insert(people, id=secret, created_at=None))
        assert secret not in "".join(traceback.format_exception(caught.value))


async def test_words_find_the_same_entries_in_the_same_order(both):
    chance = random.Random(2)
    words = [
        *[
            "deploy",
            "deploying",
            "host",
            "osprey-7",
            "c++",
            "c#",
            "Müller",
            "load_user",
            "the",
            "of",
            "数据库",
            "备份",
            "猫",
            "凌晨三点",
            "서울",
            "बैठक",
            "it's",
        ]
    ]
    words += [f"w{number}x" for number in range(40)]
    weights = [1 / rank for rank in range(1, len(words) + 1)]
    texts = [" ".join(chance.choices(words, weights, k=chance.randint(1, 40))) for _ in range(150)]
    texts += ["", "…", "host " * 300, " ".join(f"{number:064}" for number in range(16_000))]
    for database in both:
        await database.write(lambda tx: [index.put(tx, "memory", str(n), "ab"[n % 2], t) for n, t in enumerate(texts)])
    queries = [" ".join(chance.sample(words, chance.randint(1, 4))) for _ in range(40)]
    queries += ["the of", "库", "a' | !b:* & \\", "\0"]

    def find(reader):
        scopes = None, ["a"]
        return [by_words(reader, query, "memory", projects=scope, limit=20) for query in queries for scope in scopes]

    assert sum(map(bool, await alike(both, find))) > 80


async def test_pgvector_finds_what_numpy_does_and_forgets_with_the_entry(both, postgresql):
    database, chance = both[1], random.Random(3)
    assert await database.write(enable) is None  # this user may not install it
    if not postgresql.has_pgvector:
        lacking("pgvector", required_by="HALFPI_TEST_PGVECTOR")
    made = {number: pack([chance.gauss(0, 1) for _ in range(24)]) for number in range(1, 251)}
    early, late = dict(list(made.items())[:230]), dict(list(made.items())[230:])
    await database.write(lambda tx: [index.put(tx, "memory", str(number), None, "text") for number in made])
    await database.write(lambda tx: vectors.store(tx, early))
    for _ in range(2):
        postgresql.execute('CREATE SCHEMA IF NOT EXISTS "Odd one" AUTHORIZATION halfpi', database.location.url)
        again = 'DROP EXTENSION IF EXISTS vector CASCADE; CREATE EXTENSION vector SCHEMA "Odd one"'
        postgresql.execute(again, database.location.url)
        shelf = PgvectorShelf(database, "memory", await database.write(enable))
        assert (await shelf.nearest(made[1], 0.2))[0] == 1
    await shelf.add(await database.write(lambda tx: vectors.store(tx, late)))
    await database.write(lambda tx: index.remove(tx, "memory", ["7"]))
    for query in (made[7], made[240]):
        found, expected = await asyncio.gather(*(s.nearest(query, 0.2) for s in (shelf, Shelf(database, "memory"))))
        assert found == expected and len(found) > 10 and 7 not in found
    load_snapshot(both[0].location.path, database.location, lambda _: None)  # a restore
    assert await shelf.nearest(made[1], -1) == []
