"""A world's store from the outside, on either database."""

import re
import sqlite3
from contextlib import closing, contextmanager

from halfpi_mind.store.copying import copy_store
from halfpi_mind.store.database import inspecting, rewriting
from halfpi_mind.store.location import Location


@contextmanager
def connected(world):
    """A connection that takes SQLite's placeholders. What it has changed is committed by the end of the block."""
    if world.database:
        import psycopg

        with psycopg.connect(world.database, autocommit=True) as connection:
            yield _AsSqlite(connection)
    else:
        with closing(sqlite3.connect(world.mind.location.path, timeout=60, isolation_level=None)) as connection:
            yield connection


def sql(world, statement, values=()):
    """The rows of one statement."""
    with connected(world) as store:
        cursor = store.execute(statement, values)
        return cursor.fetchall() if cursor.description else []


def tables(world):
    """Each table's rows, as text."""
    listing = "SELECT tablename FROM pg_tables WHERE schemaname = 'public' AND tablename <> 'lease'"
    with connected(world) as store:
        names = store.execute(listing if world.database else "SELECT name FROM sqlite_master WHERE type = 'table'")
        return {name: repr(store.execute(f'SELECT * FROM "{name}"').fetchall()) for (name,) in names.fetchall()}


def dump(world):
    return "".join(tables(world).values())


def stored(world):
    """All the bytes of SQLite's files. Of PostgreSQL, which keeps what was erased for a while, only the live rows."""
    if world.database:
        return dump(world).encode()
    return b"".join(path.read_bytes() for path in world.mind.folder.glob("mind.db*"))


def copy_into(world, path):
    """A SQLite file with all that the store holds now."""
    with inspecting(world.mind.location) as source, rewriting(Location(path)) as target:
        copy_store(source, target)
    return Location(path)


class _AsSqlite:
    def __init__(self, connection):
        self._connection = connection

    def execute(self, statement, values=()):
        return self._connection.execute(_translated(statement), values)

    def executemany(self, statement, rows):
        (cursor := self._connection.cursor()).executemany(_translated(statement), rows)
        return cursor


def _translated(statement):
    return re.sub(r" :(\w+)", r" %(\1)s", statement.replace("%", "%%").replace("?", "%s"))
