"""The store in a file: SQLite in WAL mode, with one connection that writes and a few that read."""

import logging
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar

from sqlalchemy import URL, Connection, Engine, NullPool, StaticPool, create_engine, event
from sqlalchemy.exc import DatabaseError, OperationalError

from halfpi_core import HalfPiError
from halfpi_mind import limits
from halfpi_mind.store import prepared
from halfpi_mind.store.backend import Committer, Readers
from halfpi_mind.store.reading import PooledReaders
from halfpi_mind.store.reserve import Reserve
from halfpi_mind.store.transaction import Reader
from halfpi_mind.store.writer import StoreUnavailable

log = logging.getLogger(__name__)
T = TypeVar("T")


class Sqlite:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._reserve = Reserve(path.with_suffix(".reserve"))

    def committer(self) -> Committer:
        return _Committer(writing_engine(self._path), self._reserve)

    def readers(self) -> Readers:
        return _Readers(self._path)

    @contextmanager
    def snapshot(self) -> Iterator[Connection]:
        """It neither writes nor checkpoints."""
        uri = f"{self._path.absolute().as_uri()}?mode=ro"
        engine = create_engine("sqlite://", creator=lambda: sqlite3.connect(uri, uri=True), hide_parameters=True)
        _configure(engine, "BEGIN")
        try:
            with engine.connect() as connection:
                yield connection
        finally:
            engine.dispose()

    @contextmanager
    def alone(self) -> Iterator[Connection]:
        engine = writing_engine(self._path)
        self._reserve.make_room()
        try:
            self._path.touch(mode=0o600)
            with engine.begin() as connection:
                yield connection
        except DatabaseError as error:
            advice = "Free some space if the disk is full. If the file is damaged, put a copy of it back."
            raise HalfPiError(f"Cannot open {self._path}: {error.orig}.", advice) from None
        finally:
            engine.dispose()


class _Readers(PooledReaders):
    """In WAL mode no reader waits for the writer, so one more connection can serve the event loop directly."""

    def __init__(self, path: Path) -> None:
        pool = {"pool_size": limits.READ_CONNECTIONS, "max_overflow": 0, "pool_timeout": None}
        pooled = create_engine(URL.create("sqlite+aiosqlite", database=str(path)), hide_parameters=True, **pool)
        direct = create_engine(URL.create("sqlite", database=str(path)), poolclass=NullPool, hide_parameters=True)
        for engine in (pooled, direct):
            _configure(engine, "BEGIN", "query_only=ON")
        super().__init__(pooled)
        self._direct = direct.connect()

    async def glance(self, query: Callable[[Reader], T]) -> T:
        with self._direct.begin():
            return query(Reader(self._direct))

    async def close(self) -> None:
        await super().close()
        self._direct.close()


class _Committer:
    def __init__(self, engine: Engine, reserve: Reserve) -> None:
        self._connection, self._reserve = engine.connect(), reserve
        reserve.restore()

    def commit(self, work: Callable[[Connection], T]) -> T:
        self._reserve.restore()
        while True:
            try:
                with self._connection.begin():
                    return work(self._connection)
            except OperationalError as error:
                log.error("The store cannot be written: %s", error.orig)
                self._connection.connection.rollback()  # a COMMIT that failed may have left the transaction open
                if not self._reserve.make_room():
                    raise StoreUnavailable(f"Mind cannot write to its store ({error.orig}). Check its disk.") from None

    def flush(self) -> None:
        with suppress(sqlite3.Error):
            self._connection.connection.cursor().execute("PRAGMA wal_checkpoint(TRUNCATE)").close()

    def stop_waiting(self) -> None:
        """A file is never waited for."""

    def close(self) -> None:
        self._connection.close()
        self._connection.engine.dispose()


def writing_engine(path: Path) -> Engine:
    url = URL.create("sqlite", database=str(path))
    engine = create_engine(url, poolclass=StaticPool, hide_parameters=True, connect_args={"check_same_thread": False})
    durable = "journal_mode=WAL", "synchronous=FULL", "fullfsync=ON"
    _configure(
        engine,
        "BEGIN IMMEDIATE",
        *durable,
        "foreign_keys=ON",
        "secure_delete=ON",
        f"journal_size_limit={limits.WAL_KEPT_BYTES}",
    )
    return engine


def _configure(engine: Engine, begin: str, *pragmas: str) -> None:
    @event.listens_for(engine, "connect")
    def set_pragmas(connection: Any, _: object) -> None:
        connection.isolation_level = None  # or the driver begins only at the first write, after what was read
        cursor = connection.cursor()
        for pragma in pragmas:
            cursor.execute(f"PRAGMA {pragma}")
        cursor.close()

    @event.listens_for(engine, "begin")
    def begin_at_once(connection: Connection) -> None:
        prepared.on_cursor(connection, begin, [()], lambda _: None)
