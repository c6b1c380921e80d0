"""Vectors for entries, made in the background, and for queries. Only a Mind with `[embeddings]` imports this."""

import asyncio
import hashlib
import logging
import time
from collections.abc import Sequence
from pathlib import Path

from halfpi_mind.config import BudgetSettings
from halfpi_mind.search import limits, marks, pgvector, vectors
from halfpi_mind.search.embedders.interface import Embedder, EmbeddingError
from halfpi_mind.search.index import KINDS, Kind
from halfpi_mind.search.pgvector import PgvectorShelf
from halfpi_mind.search.settings import EmbeddingSettings
from halfpi_mind.search.shelf import Shelf, pack
from halfpi_mind.store.database import Database
from halfpi_mind.store.writer import StoreUnavailable
from halfpi_mind.tasks import Tasks

log = logging.getLogger(__name__)


def open_embedder(settings: EmbeddingSettings, folder: Path, database: Database, budget: BudgetSettings) -> Embedder:
    if settings.api == "local":
        from halfpi_mind.search.embedders.local import LocalEmbedder

        return LocalEmbedder(settings, folder)
    from halfpi_mind.search.embedders.endpoint import EndpointEmbedder

    return EndpointEmbedder(settings, folder, database, budget)


class Meanings:
    def __init__(self, settings: EmbeddingSettings, embedder: Embedder, database: Database, tasks: Tasks) -> None:
        self.settings, self._embedder, self._database, self._tasks = settings, embedder, database, tasks
        self.problem = ""
        """Why the model last failed, unless it has answered since."""
        self._identity = hashlib.sha256(f"{embedder.identity} {settings.text_prefix}".encode()).hexdigest()
        self._shelves: dict[str, Shelf | PgvectorShelf] = {}
        self._choosing = asyncio.Lock()
        self._queries: dict[bytes, bytes] = {}
        self._rest_until = 0.0
        self._adopting = asyncio.Lock()
        self._adopted = ""
        self._marks: dict[str, str] = {}

    async def nearest(self, text: str, kind: Kind, *, alike: bool) -> list[int]:
        """Entries that answer the text or, if `alike`, say much the same. Raises EmbeddingError."""
        floor, prefix = self.settings.min_similarity, self.settings.query_prefix
        if alike:
            floor, prefix = floor + (1 - floor) * limits.SIMILAR_MEANING, self.settings.text_prefix
        query = await self._query(prefix + text)
        try:
            return await (await self._shelf(kind)).nearest(query, floor)
        except StoreUnavailable as error:
            raise EmbeddingError(str(error)) from None

    async def run(self) -> None:
        mark, wait_s = None, limits.RETRY_S[0]
        try:
            while True:
                try:
                    await self._adopt(None)
                    mark = await self._database.pulse.past(mark)
                    await asyncio.sleep(limits.SETTLE_S)
                    while await self._embed_some():
                        wait_s = limits.RETRY_S[0]
                except (EmbeddingError, StoreUnavailable):
                    await asyncio.sleep(wait_s)
                    mark, wait_s = None, min(wait_s * 2, limits.RETRY_S[1])
        finally:
            await self._embedder.close()

    async def _shelf(self, kind: Kind) -> Shelf | PgvectorShelf:
        async with self._choosing:
            if not self._shelves:
                database = self._database
                schema = await database.write(pgvector.enable) if database.location.is_postgresql else None
                self._shelves = {k: PgvectorShelf(database, k, schema) if schema else Shelf(database, k) for k in KINDS}
        return self._shelves[kind]

    async def _query(self, text: str) -> bytes:
        """The model is not hurried when the wait ends: it may be loading, and then serves the next query."""
        key = hashlib.sha256(text.encode()).digest()
        if vector := self._queries.get(key):
            return vector
        if time.monotonic() < self._rest_until:
            raise EmbeddingError(self.problem)
        outcome: list[bytes | EmbeddingError] = []

        async def ask() -> None:
            try:
                outcome.extend(await self._embed([text], background=False))
            except (EmbeddingError, StoreUnavailable) as error:
                outcome.append(EmbeddingError(str(error)))

        await asyncio.wait([self._tasks.start(ask())], timeout=self.settings.timeout)
        if not outcome:
            waited = f"did not answer within {self.settings.timeout:g} s. It may still be loading."
            self._fail(slow := EmbeddingError(f"The embedding model {self.settings.model} {waited}"), rest=True)
            raise slow
        if isinstance(vector_or_error := outcome[0], EmbeddingError):
            raise vector_or_error
        if len(self._queries) >= limits.KEPT_QUERIES:
            del self._queries[next(iter(self._queries))]
        self._queries[key] = vector_or_error
        return vector_or_error

    async def _embed_some(self) -> bool:
        rows, now = await self._database.read(lambda r: (vectors.waiting(r, self._embedder.batch), marks.read(r)))
        for kind, shelf in self._shelves.items():
            if now.get(marks.REMOVAL + kind) != self._marks.get(marks.REMOVAL + kind):
                await shelf.clear()
        self._marks = now
        if not rows:
            return False
        made = await self._embed_each([self.settings.text_prefix + row.text for row in rows])
        by_entry = dict(zip((row.number for row in rows), made, strict=True))
        async with self._adopting:
            if all(self._name(len(vector)) == self._adopted for vector in made if vector):
                shelf = await self._shelf(rows[0].kind)
                await shelf.add(await self._database.write(lambda t: vectors.store(t, by_entry)))
        return True

    async def _embed_each(self, texts: Sequence[str]) -> Sequence[bytes | None]:
        """A text that the model refuses is left to its words, so that it does not hold up all the others."""
        try:
            return await self._embed(texts, background=True)
        except EmbeddingError as error:
            if not error.objection:
                raise
        await self._embed(["Hello"], background=True)  # if that fails too, no text is to blame
        half = len(texts) // 2
        return [*await self._embed_each(texts[:half]), *await self._embed_each(texts[half:])] if half else [None]

    async def _embed(self, texts: Sequence[str], *, background: bool) -> list[bytes]:
        cut = [text[: limits.EMBEDDED_CHARS] or "." for text in texts]
        try:
            made = list(map(pack, await self._embedder.embed(cut, background=background)))
        except EmbeddingError as error:
            self._fail(error, rest=not background)
            raise
        self.problem, self._rest_until = "", 0
        await self._adopt(len(made[0]))
        return made

    def _fail(self, error: EmbeddingError, *, rest: bool) -> None:
        if str(error) != self.problem:
            log.warning("Search goes by words alone. %s", error)
        self.problem = str(error)
        if rest:
            self._rest_until = time.monotonic() + limits.REST_S

    async def _adopt(self, size: int | None) -> None:
        """Drop the vectors of any other model, even one that a server has begun to serve under the same name."""
        async with self._adopting:
            self._adopted = self._adopted or (await self._database.read(marks.read)).get(marks.EMBEDDER, "")
            name = self._name(size)
            if self._adopted == name or (size is None and self._adopted.startswith(name)):
                return
            await self._database.write(lambda transaction: vectors.start_over(transaction, name))
            self._adopted = name
            self._queries.clear()
            for shelf in self._shelves.values():
                await shelf.clear()

    def _name(self, size: int | None) -> str:
        return f"{self._identity}/{size or ''}"
