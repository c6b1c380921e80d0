"""Comparing vectors inside PostgreSQL, where it has pgvector, so that Mind holds none of them in memory.

They are mirrored from `search_vectors`, so the extension can come and go, and a store can move. Every one is compared:
an approximate index would miss hits, most of all for a reader who may see few of the entries.
"""

import asyncio
import logging
import struct
from functools import partial

from sqlalchemy import text
from sqlalchemy.exc import DBAPIError

from halfpi_mind.search import limits
from halfpi_mind.store.database import Database
from halfpi_mind.store.transaction import Reader, Transaction

log = logging.getLogger(__name__)

_SCHEMA = text("SELECT CAST(CAST(extnamespace AS regnamespace) AS text) FROM pg_extension WHERE extname = 'vector'")
_AVAILABLE = text("SELECT 1 FROM pg_available_extensions WHERE name = 'vector'")
_TABLE = """
CREATE TABLE IF NOT EXISTS search_pgvectors (
    entry bigint PRIMARY KEY REFERENCES search_vectors ON DELETE CASCADE,
    kind text NOT NULL, vector {schema}.vector NOT NULL
)
"""
_WITHOUT_COLUMN = text("""
SELECT 1 FROM pg_class WHERE oid = to_regclass('search_pgvectors')
AND NOT EXISTS (SELECT FROM pg_attribute WHERE attrelid = pg_class.oid AND attname = 'vector')
""")
_UNMIRRORED = text("""
SELECT entry, vector FROM search_vectors JOIN search_entries ON number = entry
WHERE kind = :kind AND entry > :after AND NOT EXISTS (SELECT FROM search_pgvectors AS m WHERE m.entry = number)
ORDER BY entry LIMIT :most
""")
_MIRROR = """
INSERT INTO search_pgvectors SELECT entry, :kind, CAST(:numbers AS {schema}.vector) FROM search_vectors
WHERE entry = :entry AND vector = :packed ON CONFLICT DO NOTHING
"""
_NEAREST = """
WITH scored AS MATERIALIZED (
    SELECT entry, -(vector OPERATOR({schema}.<#>) CAST(:query AS {schema}.vector)) AS score
    FROM search_pgvectors WHERE kind = :kind AND {schema}.vector_dims(vector) = :size
)
SELECT array_agg(entry ORDER BY score DESC, entry) FROM scored WHERE score > :floor
"""


def enable(transaction: Transaction) -> str | None:
    """The extension's schema, as SQL, once the mirror exists. None if it is not there, or not for this user."""
    try:
        with transaction.connection.begin_nested():
            if not transaction.first(_SCHEMA) and transaction.first(_AVAILABLE):
                transaction.connection.execute(text("CREATE EXTENSION vector"))
            if not (found := transaction.first(_SCHEMA)):
                return None
            if transaction.first(_WITHOUT_COLUMN):  # it went with the extension, which has been installed again
                transaction.connection.execute(text("DROP TABLE search_pgvectors"))
            transaction.connection.execute(text(_TABLE.format(schema=found[0])))
            transaction.first(text(f"SELECT CAST('[1]' AS {found[0]}.vector)"))
            log.info("Vectors are compared by pgvector.")
            return str(found[0])
    except DBAPIError as error:
        if error.connection_invalidated:
            raise
        log.info("Mind cannot use pgvector (%s). A superuser can run `CREATE EXTENSION vector`.", error.orig)
        return None


class PgvectorShelf:
    def __init__(self, database: Database, kind: str, schema: str) -> None:
        self._database, self._kind = database, kind
        self._mirror, self._nearest = (text(sql.format(schema=schema)) for sql in (_MIRROR, _NEAREST))
        self._whole = False
        self._changing = asyncio.Lock()

    async def nearest(self, query: bytes, floor: float) -> list[int]:
        async with self._changing:
            await self._catch_up()
        values = {"query": _written(query), "size": len(query) // 4, "kind": self._kind, "floor": floor}
        return (await self._database.read(lambda reader: reader.all(self._nearest, **values)))[0][0] or []

    async def add(self, stored: dict[int, bytes]) -> None:
        async with self._changing:
            was_whole, self._whole = self._whole, False
            await self._database.write(partial(self._store, stored))
            self._whole = was_whole

    async def clear(self) -> None:
        """A vector's mirror is deleted with it, in the same transaction."""

    async def _catch_up(self) -> None:
        after = 0
        while not self._whole:
            if missing := await self._database.read(partial(self._unmirrored, after)):
                await self._database.write(partial(self._store, missing))
                after = max(missing)
            self._whole = not missing

    def _unmirrored(self, after: int, reader: Reader) -> dict[int, bytes]:
        rows = reader.all(_UNMIRRORED, kind=self._kind, after=after, most=limits.BATCH_ENTRIES)
        return {row.entry: row.vector for row in rows}

    def _store(self, vectors: dict[int, bytes], transaction: Transaction) -> None:
        rows = [
            {"entry": entry, "kind": self._kind, "packed": packed, "numbers": _written(packed)}
            for entry, packed in vectors.items()
        ]
        if rows:
            transaction.connection.execute(self._mirror, rows)


def _written(packed: bytes) -> str:
    """Nine digits give back the same 32 bits."""
    return f"[{','.join(f'{number:.9g}' for number in struct.unpack(f'<{len(packed) // 4}f', packed))}]"
