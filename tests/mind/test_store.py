"""The store, on real SQLite and PostgreSQL."""

import asyncio
import sqlite3
import threading
from contextlib import closing, suppress

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from alembic.script import ScriptDirectory
from sqlalchemy import event, text
from sqlalchemy.exc import DBAPIError

from halfpi_core import HalfPiError
from halfpi_mind.search import fulltext
from halfpi_mind.store import migrate
from halfpi_mind.store.database import open_database, rewriting
from halfpi_mind.store.location import Location
from halfpi_mind.store.schema import metadata, people
from halfpi_mind.store.transaction import StaleRow
from halfpi_mind.store.writer import StoreUnavailable

on_sqlite, on_postgresql = (pytest.mark.parametrize("location", [it], indirect=True) for it in ("sqlite", "postgresql"))


@pytest.fixture(params=["sqlite", "postgresql"])
def location(request, tmp_path):
    if request.param == "sqlite":
        return Location(tmp_path / "odd ?#% name.db")
    return Location(url=request.getfixturevalue("postgresql").create_database())


@pytest.fixture
async def database(location):
    async with open_database(location) as opened:
        yield opened


def add(id):
    return lambda transaction: transaction.insert(people, id=id, created_at=0)


async def names(database):
    return sorted(row.id for row in await database.read(lambda reader: reader.all(people.select())))


@pytest.mark.slow
async def test_the_migrations_build_the_schema_that_the_code_uses(database):
    assert ScriptDirectory(str(migrate.SCRIPTS)).get_current_head() == migrate.HEAD
    undeclared = (fulltext.PREFIX,)
    if database.location.is_postgresql:  # its own table, and its indexes for long paths
        undeclared += ("commit_receipts", "source_files_by", "pack_subscriptions_by", "documents_by_path")
    declared = {"include_name": lambda name, *_: not (name or "").startswith(undeclared)}

    def differences(transaction):
        return compare_metadata(MigrationContext.configure(transaction.connection, opts=declared), metadata)

    found = {each[1].name for each in await database.write(differences)}
    assert found == ({"changes_by_path", "documents_by_file"} if database.location.is_postgresql else set())


@on_sqlite
async def test_commits_are_synced(database):
    pragmas = [text(f"PRAGMA {name}") for name in ("journal_mode", "synchronous")]
    assert await database.write(lambda tx: [tx.all(pragma)[0][0] for pragma in pragmas]) == ["wal", 2]


async def test_readers_cannot_write(database):
    with pytest.raises(DBAPIError, match=r"read-?only"):
        await database.read(lambda reader: reader.connection.execute(people.delete()))


async def test_a_read_sees_one_snapshot(database):
    def twice(reader):
        before = reader.all(people.select())
        with rewriting(database.location) as other:
            other.execute(people.insert().values(id="a", created_at=0))
        return before, reader.all(people.select())

    assert (await database.read(twice), await names(database)) == (([], []), ["a"])


@on_postgresql
async def test_a_change_that_swallows_a_failed_statement_is_not_reported_as_stored(database):
    def careless(transaction):
        add("a")(transaction)
        with suppress(DBAPIError):
            add("a")(transaction)

    with pytest.raises(DBAPIError, match="aborted"):
        await database.write(careless)
    assert await names(database) == []


async def queue_up(database, changes):
    """Hand the changes to a writer that is busy, so that they wait together. Also counts the commits."""
    busy, commits = threading.Event(), []

    def occupy(transaction):
        event.listen(transaction.connection, "commit", commits.append)
        busy.wait(60)

    writing = [asyncio.create_task(database.write(change)) for change in (occupy, *changes)]
    await asyncio.sleep(0)
    busy.set()
    return (await asyncio.gather(*writing, return_exceptions=True))[1:], len(commits)


async def test_waiting_changes_share_a_commit(database):
    _, commits = await queue_up(database, [add(str(n)) for n in range(30)])
    assert commits <= 2 and len(await names(database)) == 30


async def test_a_change_that_fails_leaves_nothing_and_takes_no_other_with_it(database):
    told = []

    def good(transaction):
        add("a")(transaction)
        transaction.on_commit.append(lambda: told.append("good"))

    def bad(transaction):
        add("b")(transaction)
        transaction.on_commit.append(lambda: told.append("bad"))
        transaction.update(people, "a", {"created_at": 2}, where=("created_at", 1))

    answers, _ = await queue_up(database, [good, bad, add("c")])
    assert [type(answer) for answer in answers] == [type(None), StaleRow, type(None)]
    assert (await names(database), told) == (["a", "c"], ["good"])


@on_sqlite
async def test_a_full_store_refuses_a_change_and_takes_the_next_once_there_is_room(database):
    def allow(pages):
        return database.write(lambda transaction: transaction.all(text(f"PRAGMA max_page_count={pages}")))

    await allow(1)
    with pytest.raises(StoreUnavailable, match="full"):
        await database.write(add("x" * 100_000))
    await allow(100_000)
    await database.write(add("fits"))
    assert await names(database) == ["fits"]


async def test_the_epoch_lasts_and_a_newer_or_damaged_store_is_left_alone(tmp_path):
    path, epochs = tmp_path / "mind.db", []
    for _ in range(2):
        async with open_database(Location(path)) as database:
            epochs.append(database.epoch)
    assert epochs[0] == epochs[1]
    with closing(sqlite3.connect(path)) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
    for content, reason in [(path.read_bytes(), "newer Half-Pi"), (b"garbage " * 100, "not a database")]:
        path.write_bytes(content)
        with pytest.raises(HalfPiError, match=reason):
            async with open_database(Location(path)):
                pass
        assert path.read_bytes() == content
