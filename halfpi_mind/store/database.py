"""Opening the store, on SQLite or on PostgreSQL."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, closing, contextmanager
from typing import TypeVar

from sqlalchemy import Connection

from halfpi_core import HalfPiError
from halfpi_mind.last_check import Confirm
from halfpi_mind.store.backend import Backend, Readers
from halfpi_mind.store.location import Location
from halfpi_mind.store.migrate import migrate
from halfpi_mind.store.pulse import Pulse
from halfpi_mind.store.schema import stores
from halfpi_mind.store.sqlite import Sqlite
from halfpi_mind.store.term import Term
from halfpi_mind.store.transaction import Reader, Transaction, new_id
from halfpi_mind.store.writer import Writer

T = TypeVar("T")


class Database:
    def __init__(self, location: Location, writer: Writer, readers: Readers, epoch: str, term: Term | None) -> None:
        self.flush_log, self.pulse, self.term = writer.flush_log, writer.pulse, term
        self.location, self.epoch, self._topics = location, epoch, writer.topics
        self._writer, self._readers = writer, readers
        self.confirm: Confirm | None = term.confirm if term else None
        """Await it before an effect that does not follow straight on a read or a write."""

    def pulse_of(self, topic: str) -> Pulse:
        """Beats after each commit that named it among its `topics`."""
        return self._topics[topic]

    async def read(self, query: Callable[[Reader], T]) -> T:
        """Run a query function on one snapshot. It runs on the event loop, between its statements.

        While PostgreSQL is away this waits, and then calls the function again.
        """
        reading = self._readers.read(query)
        return await (self.term.within(reading) if self.term else reading)

    async def write(self, change: Callable[[Transaction], T]) -> T:
        """See `Writer.write`. Like `read`, it returns only to a Mind that is still the active one."""
        writing = self._writer.write(change)
        return await (self.term.within(writing) if self.term else writing)

    async def glance(self, query: Callable[[Reader], T]) -> T:
        """As `read`, for a bounded number of rows that are found by their keys.

        SQLite answers those at once on the event loop, in a tenth of the time that the way through a thread takes.
        """
        reading = self._readers.glance(query)
        return await (self.term.within(reading) if self.term else reading)


@asynccontextmanager
async def open_database(
    location: Location, finish: Callable[[Transaction], None] = lambda _: None, term: Term | None = None
) -> AsyncIterator[Database]:
    """Open the store, creating or migrating it first. With a `term`, nothing is done once that has ended."""
    backend = backend_of(location, term)
    epoch = await asyncio.to_thread(_prepare, location, term)
    with closing(backend.committer()) as committer:
        readers, writer = backend.readers(), Writer(committer, finish)
        try:
            yield Database(location, writer, readers, epoch, term)
        finally:
            await readers.close()  # first: SQLite's last connection to close checkpoints, and only the writer may
            await writer.close()


@contextmanager
def inspecting(location: Location) -> Iterator[Reader]:
    """One snapshot of the store, for a process other than Mind. It neither writes nor checkpoints."""
    with backend_of(location).snapshot() as connection:
        yield Reader(connection)


@contextmanager
def rewriting(location: Location, term: Term | None = None) -> Iterator[Connection]:
    """One write transaction on the store, whose tables are created or migrated in it. It adds no row."""
    with backend_of(location, term).alone() as connection:
        migrate(connection, location)
        yield connection


def backend_of(location: Location, term: Term | None = None) -> Backend:
    if location.path:
        return Sqlite(location.path)
    try:
        import psycopg  # noqa: F401
    except ImportError:
        advice = 'Install the extra `postgresql`: in Half-Pi\'s source folder, `pip install ".[postgresql]"`.'
        raise HalfPiError(f"The store is in {location}, but the PostgreSQL driver is not installed.", advice) from None
    from halfpi_mind.store.postgresql.backend import Postgresql

    return Postgresql(location, term)


def _prepare(location: Location, term: Term | None) -> str:
    with rewriting(location, term) as connection:
        transaction = Transaction(connection)
        if row := transaction.first(stores.select()):
            return str(row.epoch)
        transaction.insert(
            stores, id=new_id("store"), epoch=(epoch := new_id("epoch")), audit_seq=0, audit_head="", audit_seal=""
        )
        return epoch
