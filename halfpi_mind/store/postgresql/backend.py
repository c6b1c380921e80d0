"""PostgreSQL as the store's database."""

import asyncio
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar, cast

from sqlalchemy import Connection

from halfpi_mind import limits
from halfpi_mind.store.backend import Committer, Readers
from halfpi_mind.store.location import Location
from halfpi_mind.store.postgresql import fitness
from halfpi_mind.store.postgresql.committing import PostgresqlCommitter
from halfpi_mind.store.postgresql.connecting import BEGIN_READING, BEGIN_WRITING, engine_for, reading_pool
from halfpi_mind.store.postgresql.failures import ERRORS, code, explained, is_lost, reason
from halfpi_mind.store.reading import PooledReaders
from halfpi_mind.store.term import Term
from halfpi_mind.store.transaction import Reader
from halfpi_mind.store.writer import StoreUnavailable

log = logging.getLogger(__name__)
T = TypeVar("T")

_INTERRUPTED = ("40001", "40P01", "57014")


class Postgresql:
    def __init__(self, location: Location, term: Term | None = None) -> None:
        self._location, self._term = location, term

    def committer(self) -> Committer:
        return PostgresqlCommitter(self._location, self._term)

    def readers(self) -> Readers:
        return _PatientReaders(PooledReaders(reading_pool(self._location, self._term).sync_engine), self._term)

    @contextmanager
    def snapshot(self) -> Iterator[Connection]:
        with self._transaction(BEGIN_READING) as connection:
            yield connection

    @contextmanager
    def alone(self) -> Iterator[Connection]:
        with self._transaction(BEGIN_WRITING) as connection:
            fitness.check(self._location, cast("Any", connection.connection.driver_connection))
            yield connection

    @contextmanager
    def _transaction(self, begin: str) -> Iterator[Connection]:
        try:
            with engine_for(self._location, begin, term=self._term).begin() as connection:
                yield connection
        except ERRORS as error:
            if not type(getattr(error, "orig", error)).__module__.startswith("psycopg"):
                raise  # from a SQLite store that is open beside this one
            raise explained(self._location, error) from None


class _PatientReaders:
    """A read waits for a server that is away, since nothing that reads could do better than try again."""

    def __init__(self, readers: Readers, term: Term | None) -> None:
        self._readers, self._term = readers, term
        self._closed = self._warned = False

    async def read(self, query: Callable[[Reader], T]) -> T:
        pause_s = 0.0
        while True:
            try:
                result = await self._readers.read(query)
            except ERRORS as error:
                if not is_lost(error) and code(error) not in _INTERRUPTED:
                    raise
                if pause_s:  # once is only a pooled connection that had gone stale
                    self._warn(error)
                await asyncio.sleep(pause_s)
                pause_s = min(pause_s + limits.POSTGRESQL_REDIAL_S, limits.STORE_RETRY_S)
                if self._closed:
                    raise StoreUnavailable(f"Mind cannot reach PostgreSQL ({reason(error)}).") from None
            else:
                if pause_s and self._warned:
                    self._warned = False
                    log.info("Reads from PostgreSQL work again.")
                return result

    def _warn(self, error: Exception) -> None:
        """Once for each outage, and not if the connections were cut on purpose."""
        if not (self._warned or self._closed) and (self._term is None or self._term.lasts):
            self._warned = True
            log.warning("Mind cannot read from PostgreSQL (%s), and is trying again.", reason(error))

    async def glance(self, query: Callable[[Reader], T]) -> T:
        return await self.read(query)

    async def close(self) -> None:
        self._closed = True
        await self._readers.close()
