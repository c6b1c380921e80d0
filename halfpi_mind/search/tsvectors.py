"""All that search knows of PostgreSQL's text search. Terms bypass its parser, which splits no Chinese."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from sqlalchemy import BigInteger, Double, Select, bindparam, column, table, text

from halfpi_mind.search.terms import Sought
from halfpi_mind.store.schema import search_entries
from halfpi_mind.store.transaction import Transaction

_POSITIONS = 255
"""The most that a tsvector keeps for a lexeme. Only their number is used, and BM25 has levelled off long before."""
_VECTOR_BYTES = 1_000_000
"""A tsvector holds under 1 MiB. No text that Mind indexes in one piece comes near it."""

# ts_rank ignores how rare a word is. This is BM25 with the constants of FTS5, so that the order is SQLite's too.
_SCORES = """
WITH whole AS MATERIALIZED (SELECT count(*)::float8 AS entries, avg(length)::float8 AS length FROM {table}),
found AS (
    SELECT entry, length, lexeme, cardinality(positions)::float8 AS times,
        count(*) OVER (PARTITION BY lexeme) AS holders
    FROM {table}, unnest(ts_filter(setweight(terms, 'A', string_to_array(:lexemes, ' ')), '{{a}}'))
    WHERE terms @@ CAST(:any_lexeme AS tsquery)
)
SELECT entry, sum(
    greatest(ln((entries - holders + 0.5) / (holders + 0.5)), 1e-6)
    * times * 2.2 / (times + 1.2 * (0.25 + 0.75 * found.length / whole.length))
    ORDER BY lexeme
) AS score
FROM found, whole GROUP BY entry HAVING count(*) >= :least
"""


class TsVectors:
    def __init__(self, name: str) -> None:
        self._table = table(name, column("entry", BigInteger))
        self._insert = text(f"INSERT INTO {name} VALUES (:entry, :length, CAST(:terms AS tsvector))")
        self._scores = text(_SCORES.format(table=name))

    def add(self, transaction: Transaction, entry: int, terms: Sequence[str]) -> None:
        transaction.execute(self._insert, entry=entry, length=len(terms), terms=_vector(terms))

    def drop(self, transaction: Transaction, entries: Sequence[int]) -> None:
        transaction.execute(self._table.delete().where(self._table.c.entry.in_(entries)))

    def scrub(self, transaction: Transaction) -> None:
        """That is autovacuum's work."""

    def matching(self, entries: Select[Any], sought: Sought) -> Select[Any]:
        asked = self._scores.bindparams(
            bindparam("lexemes", " ".join(sought.terms)),
            bindparam("any_lexeme", " | ".join(map(_quoted, sought.terms))),
            bindparam("least", len(sought.terms) if sought.every else 1),
        )
        # Materialised, or a planner that expects few entries would work the scores out again for each of them.
        scores = asked.columns(entry=BigInteger, score=Double).cte("scores").prefix_with("MATERIALIZED")
        return entries.where(search_entries.c.number == scores.c.entry).order_by(scores.c.score.desc(), scores.c.entry)


def _vector(terms: Sequence[str]) -> str:
    lexemes, size = [], 0
    for term, times in Counter(terms).items():
        positions = range(1, min(times, _POSITIONS) + 1)
        if (size := size + len(term.encode()) + 2 * len(positions) + 3) > _VECTOR_BYTES:
            break
        lexemes.append(f"{_quoted(term)}:{','.join(map(str, positions))}")
    return " ".join(lexemes)


def _quoted(term: str) -> str:
    return "'" + term.replace("\\", "\\\\").replace("'", "''") + "'"
