"""Copying a whole store, between any two databases. Rows pass through in batches, so memory stays flat."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Row, Table, select, text

from halfpi_core import HalfPiError
from halfpi_mind import limits
from halfpi_mind.search import terms
from halfpi_mind.search.fulltext import full_text
from halfpi_mind.store.schema import metadata, search_entries
from halfpi_mind.store.transaction import Reader, Transaction

_NUMBER_ON = text("SELECT setval(pg_get_serial_sequence('search_entries', 'number'), max(number)) FROM search_entries")


def copy_store(source: Reader, target: Connection) -> int:
    """Copy every row into a migrated store that has none, read them back to compare, and return their number.

    It all happens in the target's open transaction. The index of words is made anew, as each database has its own.
    """
    if not is_empty(target):
        raise HalfPiError("The store to copy into is not empty.", "Use a new database.")
    transaction, total = Transaction(target), 0
    for table in _tables():
        sent = _Tally()
        for rows in _batches(source.connection, table):
            target.execute(table.insert(), [row._asdict() for row in rows])
            sent.add(rows)
            for row in rows if table is search_entries else ():
                full_text(transaction, row.kind).add(transaction, row.number, terms.of_text(row.text))
        if sent != _Tally.of(target, table):
            raise HalfPiError(f"The copy of the table {table.name} differs from the original, so it was not kept.")
        total += sent.rows
    if target.dialect.name == "postgresql":
        target.execute(_NUMBER_ON)
        target.exec_driver_sql("ANALYZE")  # or the first queries are planned as if the tables were empty
    return total


def is_empty(store: Connection) -> bool:
    return not any(store.scalar(select(table.select().exists())) for table in _tables())


def are_equal(one: Connection, other: Connection) -> bool:
    return all(_Tally.of(one, table) == _Tally.of(other, table) for table in _tables())


def _tables() -> list[Table]:
    """Each comes after those that it refers to."""
    return metadata.sorted_tables


def _batches(connection: Connection, table: Table) -> Iterator[Sequence[Row[Any]]]:
    with connection.execute(table.select(), execution_options={"yield_per": limits.COPY_ROWS}) as result:
        yield from result.partitions()


@dataclass
class _Tally:
    """Stands for a table's rows, in whatever order they come."""

    rows: int = 0
    digest: int = 0

    @classmethod
    def of(cls, connection: Connection, table: Table) -> "_Tally":
        tally = cls()
        for rows in _batches(connection, table):
            tally.add(rows)
        return tally

    def add(self, rows: Sequence[Row[Any]]) -> None:
        self.rows += len(rows)
        self.digest += sum(int.from_bytes(hashlib.sha256(repr(tuple(row)).encode()).digest()) for row in rows)
