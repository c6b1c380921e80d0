"""All that search knows of SQLite's FTS5. It is given finished terms, so it only splits at spaces."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Select, bindparam, column, table

from halfpi_mind.search.terms import Sought
from halfpi_mind.store.schema import search_entries
from halfpi_mind.store.transaction import Transaction


class Fts5:
    def __init__(self, name: str) -> None:
        self._name = name
        self._table = table(self._name, *map(column, ("rowid", "terms", "rank", self._name)))
        self._insert = self._table.insert().values(rowid=bindparam("entry"), terms=bindparam("words"))

    def add(self, transaction: Transaction, entry: int, terms: Sequence[str]) -> None:
        transaction.execute(self._insert, entry=entry, words=" ".join(terms))

    def drop(self, transaction: Transaction, entries: Sequence[int]) -> None:
        transaction.execute(self._table.delete().where(self._table.c.rowid.in_(entries)))

    def scrub(self, transaction: Transaction) -> None:
        transaction.execute(self._table.insert().values({self._name: "optimize"}))

    def matching(self, entries: Select[Any], sought: Sought) -> Select[Any]:
        quoted = ('"' + term.replace('"', '""') + '"' for term in sought.terms)
        match = self._table.c[self._name].match((" AND " if sought.every else " OR ").join(quoted))
        # With `+ 0` the index must be the outer loop, so the other conditions are tested only until the limit is met.
        return entries.where(match, search_entries.c.number == self._table.c.rowid + 0).order_by(self._table.c.rank)
