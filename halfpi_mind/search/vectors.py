"""The stored vectors. An entry is `embedded` once it has one, or once the model has refused its text."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Row, false, func, select, true

from halfpi_mind.search import limits, marks
from halfpi_mind.search.index import KINDS, Kind
from halfpi_mind.store.schema import search_entries as entries
from halfpi_mind.store.schema import search_vectors as vectors
from halfpi_mind.store.transaction import Reader, Transaction

_WAITING = entries.c.embedded == false()


def waiting(reader: Reader, most: int) -> Sequence[Row[Any]]:
    """Entries of one kind that need a vector: memories before all else, and the newest first."""
    for kind in KINDS:
        these = select(entries.c.number, entries.c.kind, entries.c.text).where(_WAITING, entries.c.kind == kind)
        if rows := reader.all(these.order_by(entries.c.number.desc()).limit(most)):
            return rows
    return ()


def count_waiting(reader: Reader, kinds: Sequence[Kind]) -> int:
    return int(reader.all(select(func.count()).where(_WAITING, entries.c.kind.in_(kinds)))[0][0])


def store(transaction: Transaction, made: dict[int, bytes | None]) -> dict[int, bytes]:
    """Returns those that were kept, since an entry may have been removed while its vector was made."""
    still_there = entries.update().where(entries.c.number.in_(made), _WAITING).values(embedded=True)
    numbers = [row.number for row in transaction.all(still_there.returning(entries.c.number))]
    if kept := {number: vector for number in numbers if (vector := made[number])}:
        transaction.insert_all(vectors, [{"entry": number, "vector": vector} for number, vector in kept.items()])
    return kept


def page(reader: Reader, kind: str, after: int) -> Sequence[Row[Any]]:
    these = entries.c.embedded == true(), entries.c.kind == kind, entries.c.number > after
    statement = select(entries.c.number, vectors.c.vector).join_from(entries, vectors).where(*these)
    return reader.all(statement.order_by(entries.c.number).limit(limits.SHELF_ROWS))


def start_over(transaction: Transaction, embedder: str) -> None:
    transaction.execute(vectors.delete())
    transaction.execute(entries.update().where(entries.c.embedded == true()).values(embedded=False))
    marks.put(transaction, marks.EMBEDDER, embedder)
