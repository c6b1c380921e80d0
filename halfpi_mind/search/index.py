"""Putting text into the index and taking it out, within the transaction that stores or erases that text."""

from collections.abc import Iterable, Sequence
from typing import Literal, get_args

from sqlalchemy import bindparam, func, select

from halfpi_mind.search import limits, marks, terms
from halfpi_mind.search.fulltext import full_text
from halfpi_mind.store.schema import search_entries as entries
from halfpi_mind.store.schema import search_vectors as vectors
from halfpi_mind.store.transaction import Transaction, new_id

Kind = Literal["memory", "passage", "message"]
KINDS: tuple[Kind, ...] = get_args(Kind)

_ENTRY = entries.select().where(entries.c.kind == bindparam("kind"), entries.c.id == bindparam("id"))
_INSERT = entries.insert().returning(entries.c.number)


def put(
    transaction: Transaction, kind: Kind, id: str, project: str | None, text: str, *, turn: str | None = None
) -> None:
    """Add an entry, or replace the one with that id. Its words are found at once; its vector follows."""
    if old := transaction.first(_ENTRY, kind=kind, id=id):
        if old.text == text:
            transaction.update(entries, id, {"project": project}, where=("kind", kind))
            return
        remove(transaction, kind, [id])
    values = {"kind": kind, "id": id, "project": project, "turn": turn, "text": text, "tokeniser": terms.VERSION}
    number = transaction.all(_INSERT, **values, embedded=False)[0].number
    full_text(transaction, kind).add(transaction, number, terms.of_text(text))


def remove(transaction: Transaction, kind: Kind, ids: Iterable[str]) -> None:
    """Erase entries, with their words and vectors. Unknown ids are ignored.

    Each call that finds any rewrites that kind's index, so give it all the ids at once. `Database.flush_log` then
    clears the write-ahead log.
    """
    wanted, removed = list(ids), False
    for start in range(0, len(wanted), limits.BATCH_ENTRIES):
        these = entries.c.kind == kind, entries.c.id.in_(wanted[start : start + limits.BATCH_ENTRIES])
        if numbers := [row.number for row in transaction.all(select(entries.c.number).where(*these))]:
            _drop(transaction, kind, numbers)
            removed = True
    if not removed:
        return
    marks.put(transaction, marks.REMOVAL + kind, new_id("removal"))
    if kind == "passage" and _has_many(transaction, kind):
        marks.put(transaction, marks.UNSCRUBBED, "yes")  # a changed folder must not cost one rewrite for each file
    else:
        full_text(transaction, kind).scrub(transaction)


def tokenise_again(transaction: Transaction, numbers: Sequence[int]) -> None:
    these = entries.c.number.in_(numbers)
    for row in transaction.all(entries.select().where(these)):
        full_text(transaction, row.kind).drop(transaction, [row.number])
        full_text(transaction, row.kind).add(transaction, row.number, terms.of_text(row.text))
    transaction.execute(entries.update().where(these).values(tokeniser=terms.VERSION))


def _drop(transaction: Transaction, kind: Kind, numbers: Sequence[int]) -> None:
    full_text(transaction, kind).drop(transaction, numbers)
    transaction.execute(vectors.delete().where(vectors.c.entry.in_(numbers)))
    transaction.execute(entries.delete().where(entries.c.number.in_(numbers)))


def _has_many(transaction: Transaction, kind: Kind) -> bool:
    count: int = transaction.all(select(func.count()).where(entries.c.kind == kind))[0][0]
    return count > limits.SCRUB_AT_ONCE_ENTRIES
