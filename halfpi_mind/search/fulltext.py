"""The index of words. It is given finished terms, so both databases find the same entries and rank them by BM25."""

from collections.abc import Sequence
from functools import cache
from typing import Any, Protocol

from sqlalchemy import Select

from halfpi_mind.search.terms import Sought
from halfpi_mind.store.transaction import Reader, Transaction

PREFIX = "search_terms_"
"""Of its tables. Each kind has its own, so that a word's rarity is judged among its like."""


class FullText(Protocol):
    def add(self, transaction: Transaction, entry: int, terms: Sequence[str]) -> None: ...

    def drop(self, transaction: Transaction, entries: Sequence[int]) -> None:
        """Their terms may stay on disk, marked as deleted, until `scrub`."""

    def scrub(self, transaction: Transaction) -> None:
        """Rewrite the index without what was dropped, where the database lets us."""

    def matching(self, entries: Select[Any], sought: Sought) -> Select[Any]:
        """Those of the entries that match, best first."""


def full_text(reader: Reader, kind: str) -> FullText:
    return _full_text(reader.connection.dialect.name, kind)


@cache
def _full_text(dialect: str, kind: str) -> FullText:
    if dialect == "postgresql":
        from halfpi_mind.search.tsvectors import TsVectors

        return TsVectors(PREFIX + kind)
    from halfpi_mind.search.fts5 import Fts5

    return Fts5(PREFIX + kind)
