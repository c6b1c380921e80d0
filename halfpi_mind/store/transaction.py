"""What a query function is given: a connection, with the few statements that every feature needs."""

import os
import time
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from functools import cache
from typing import Any

from sqlalchemy import Connection, Executable, Row, Table, bindparam

from halfpi_mind.store import prepared

_BASE32 = b"abcdefghijklmnopqrstuvwxyz234567" * 8


def new_id(prefix: str) -> str:
    """A permanent id with 70 random bits."""
    return f"{prefix}_{os.urandom(14).translate(_BASE32).decode()}"


def instant(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, UTC)


class StaleRow(Exception):
    """A conditional update found its row in another state. The transaction is rolled back."""


class Reader:
    """One consistent view of the store."""

    def __init__(self, connection: Connection) -> None:
        self.connection = connection
        self.now = time.time()

    def all(self, statement: Executable, /, **values: object) -> Sequence[Row[Any]]:
        return prepared.fetch(self.connection, statement, values)

    def first(self, statement: Executable, /, **values: object) -> Row[Any] | None:
        rows = prepared.fetch(self.connection, statement, values, one=True)
        return rows[0] if rows else None

    def get(self, table: Table, id: str) -> Row[Any] | None:
        return self.first(_select(table), id=id)


class Transaction(Reader):
    """A write. Its function may be rolled back and called again, so it must touch nothing but the store."""

    def __init__(self, connection: Connection) -> None:
        super().__init__(connection)
        self.on_commit: list[Callable[[], None]] = []
        """Called on the event loop once the transaction is durable, even if its caller has gone."""
        self.digests: dict[str, str] = {}
        """Of the content that it has stored."""
        self.audited: list[dict[str, object]] = []
        """Its entries for the audit trail."""
        self.topics: set[str] = set()
        """What it has changed, for those who wait on `Database.pulse_of`."""
        self.wrote = False

    def execute(self, statement: Executable, /, **values: object) -> int:
        rows = prepared.change(self.connection, statement, [values])
        self.wrote |= rows != 0
        return rows

    def insert(self, table: Table, /, **values: object) -> None:
        self.insert_all(table, [values])

    def insert_all(self, table: Table, rows: list[dict[str, object]]) -> None:
        prepared.change(self.connection, _insert(table), rows)
        self.wrote = True

    def update(self, table: Table, id: str, values: dict[str, Any], *, where: tuple[str, object] | None = None) -> None:
        """Change one row, provided that the column named in `where` still has that value."""
        column, expected = where or ("id", id)
        if self.execute(_update(table, column), **values, _id=id, _expected=expected) != 1:
            raise StaleRow(f"{table.name} {id}: {column} is no longer {expected}")


# Building a statement costs more than running it, so each is built once.


@cache
def _select(table: Table) -> Executable:
    return table.select().where(table.c.id == bindparam("id"))


@cache
def _insert(table: Table) -> Executable:
    return table.insert()


@cache
def _update(table: Table, column: str) -> Executable:
    return table.update().where(table.c.id == bindparam("_id"), table.c[column] == bindparam("_expected"))
