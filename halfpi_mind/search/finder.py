"""Finding entries by their words and, with an embedding model, by their meaning too."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from sqlalchemy import Select, or_, select

from halfpi_mind.search import limits, terms, vectors
from halfpi_mind.search.embedders.interface import EmbeddingError
from halfpi_mind.search.fulltext import full_text
from halfpi_mind.search.index import Kind
from halfpi_mind.store.database import Database
from halfpi_mind.store.schema import search_entries as entries
from halfpi_mind.store.transaction import Reader

if TYPE_CHECKING:
    from halfpi_mind.search.meanings import Meanings

Scope = Collection[str | None] | None
"""Ids of projects, among which None stands for what belongs to none. None instead of them all means everywhere."""


@dataclass(frozen=True)
class Hit:
    id: str
    score: float


class Hits(list[Hit]):
    """Best first."""

    note: str = ""
    """What kept the embedding model from helping in full. Show it with the hits."""


class Finder:
    def __init__(self, database: Database, meanings: "Meanings | None" = None) -> None:
        self._database, self.meanings = database, meanings

    async def find(
        self, query: str, kind: Kind, *, projects: Scope, allowed: Select[Any] | None = None, limit: int
    ) -> Hits:
        """`allowed` selects the ids that may be found, as its first column. It is applied before the limit."""
        return await self._find(query, kind, _among(projects, allowed), limit, alike=False)

    async def similar(
        self, text: str, kind: Kind, *, projects: Scope, allowed: Select[Any] | None = None, limit: int
    ) -> Hits:
        """Entries that say much the same as the text, which is more than sharing a word with it."""
        return await self._find(text, kind, _among(projects, allowed), limit, alike=True)

    async def _find(self, text: str, kind: Kind, among: Select[Any], limit: int, *, alike: bool) -> Hits:
        text = text[: limits.EMBEDDED_CHARS].encode(errors="replace").decode()
        nearest, note, most = [], "", max(limit, limits.CANDIDATES)
        if self.meanings and any(map(str.isalnum, text)):
            try:
                nearest = await self.meanings.nearest(text, kind, alike=alike)
            except EmbeddingError as error:
                note = f"Searched by words alone. {error}"

        def look(reader: Reader) -> Hits:
            worded = _by_words(reader, text, kind, among, most, alike)
            hits = Hits(_fused(worded, _permitted(reader, nearest, among, most))[:limit])
            hits.note = note or self._progress(reader, kind)
            return hits

        return await self._database.read(look)

    def _progress(self, reader: Reader, kind: Kind) -> str:
        if self.meanings and vectors.count_waiting(reader, [kind]) > (
            0 if self.meanings.problem else limits.FEW_WAITING
        ):
            return f"Some texts have no vector yet, and were searched by words alone. {self.meanings.problem}".strip()
        return ""


def by_words(
    reader: Reader, query: str, kind: Kind, *, projects: Scope, allowed: Select[Any] | None = None, limit: int
) -> Hits:
    """`Finder.find` for within a transaction, which cannot wait for a model."""
    return Hits(_fused(_by_words(reader, query, kind, _among(projects, allowed), limit, alike=False)))


def _among(projects: Scope, allowed: Select[Any] | None) -> Select[Any]:
    among = select(entries.c.id)
    if projects is not None:
        named = entries.c.project.in_([project for project in projects if project])
        among = among.where(or_(named, entries.c.project.is_(None)) if None in projects else named)
    if allowed is not None:
        among = among.where(allowed.where(allowed.selected_columns[0] == entries.c.id).exists())
    return among


def _by_words(reader: Reader, text: str, kind: Kind, among: Select[Any], most: int, alike: bool) -> list[str]:
    for sought in terms.of_query(text):
        if rows := reader.all(full_text(reader, kind).matching(among.add_columns(entries.c.text), sought).limit(most)):
            return [row.id for row in rows if not alike or terms.overlap(text, row.text) >= limits.SIMILAR_WORDS]
    return []


def _permitted(reader: Reader, numbers: list[int], among: Select[Any], most: int) -> list[str]:
    """The first of those entries that may be found."""
    found: list[str] = []
    start, size = 0, 2 * most
    while start < len(numbers) and len(found) < most:
        part = numbers[start : start + size]
        rows = reader.all(among.add_columns(entries.c.number).where(entries.c.number.in_(part)))
        ids = {row.number: row.id for row in rows}
        found += (ids[number] for number in part if number in ids)
        start, size = start + size, limits.SHELF_ROWS
    return found[:most]


def _fused(*rankings: Sequence[str]) -> list[Hit]:
    """Reciprocal rank fusion. A tie goes to the first ranking."""
    scores: dict[str, float] = defaultdict(float)
    for ranking in rankings:
        for rank, id in enumerate(ranking, 1):
            scores[id] += 1 / (limits.FUSION_K + rank)
    return [Hit(id, score) for id, score in sorted(scores.items(), key=lambda item: -item[1])]
