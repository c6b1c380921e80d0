"""The lease that makes one Mind the active one: a single row, timed by the database's clock.

Its table is no part of the schema. It must exist before a migration may run, and every version must be able to read it.
"""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import psycopg
from psycopg import errors

from gateway_core import elapsed_s
from halfpi_mind import limits
from halfpi_mind.store.location import Location
from halfpi_mind.store.migrate import HEAD
from halfpi_mind.store.postgresql import fitness
from halfpi_mind.store.postgresql.connecting import WRITERS_LOCK, connect
from halfpi_mind.store.postgresql.failures import explained
from halfpi_mind.store.term import TAKEN, Sockets, Term
from halfpi_mind.store.writer import StoreUnavailable

_CREATE = """
CREATE TABLE lease (
    single boolean PRIMARY KEY DEFAULT true CHECK (single),
    token bigint NOT NULL, expires_at timestamptz NOT NULL,
    holder text NOT NULL, seat text NOT NULL, mind_key text NOT NULL, revision text NOT NULL
);
INSERT INTO lease VALUES (true, 0, 'epoch', '', '', '', '')
"""
_LOOK = "SELECT token, expires_at, expires_at > clock_timestamp(), holder, seat, mind_key, revision FROM lease"
_FROM_NOW = f"clock_timestamp() + interval '{limits.LEASE_S} s'"
# A token is at least the time in microseconds, so that tokens also rise across a move, a restore or a failover.
_TAKE = f"""
UPDATE lease SET token = greatest(token + 1, (extract(epoch FROM clock_timestamp()) * 1e6)::bigint),
    expires_at = {_FROM_NOW}, holder = %(name)s, seat = %(seat)s, mind_key = %(mind_key)s, revision = %(revision)s
WHERE token = %(seen)s AND (expires_at <= clock_timestamp() OR seat = %(seat)s)
RETURNING token
"""
_RENEW = f"UPDATE lease SET expires_at = {_FROM_NOW} WHERE token = %s"
_RELEASE = "UPDATE lease SET expires_at = 'epoch' WHERE token = %s"
# The last term's, and any earlier one's that wants the writers' lock. Others may be those of another schema's store.
_END_SESSIONS = f"""
SELECT pg_terminate_backend(pid)
FROM pg_stat_activity, CAST(substring(application_name FROM '^halfpi.* #([0-9]{{1,18}})$') AS bigint) AS token
WHERE datname = current_database() AND usename = current_user AND token <= %(seen)s AND (
    token = %(seen)s
    OR pid IN (SELECT pid FROM pg_locks WHERE locktype = 'advisory' AND (classid::int, objid::int) = ({WRITERS_LOCK}))
)
"""
_STANDBY = "halfpi standby"
_ANY_STANDBY = f"SELECT FROM pg_stat_activity WHERE datname = current_database() AND application_name = '{_STANDBY}'"


@dataclass(frozen=True)
class Claimant:
    name: str
    """For people."""
    seat: str
    """Something that only one living process can have. Whoever has it now need not wait for one who had it before."""
    mind_key: str = ""


@dataclass(frozen=True)
class Holder:
    """The latest, who may be gone."""

    token: int
    expires_at: datetime
    live: bool
    name: str
    seat: str
    mind_key: str
    revision: str
    """Of the schema that its program has."""


def first_row(connection: psycopg.Connection[Any], query: str) -> tuple[Any, ...] | None:
    """Of a query on the store, which may have no tables yet."""
    with suppress(errors.UndefinedTable):
        return connection.execute(query).fetchone()
    return None


def last_holder(connection: psycopg.Connection[Any]) -> Holder | None:
    """Unlike `Lease.look`, it creates nothing."""
    return Holder(*row) if (row := first_row(connection, _LOOK)) else None


class Lease:
    """One claimant's connection to it. All calls block, and raise HalfPiError when the database fails them."""

    def __init__(self, location: Location, claimant: Claimant) -> None:
        self.location, self.claimant = location, claimant
        self._connection: psycopg.Connection[Any] | None = None
        self._sockets = Sockets()

    def look(self) -> Holder:
        with self._session() as connection:
            try:
                return Holder(*connection.execute(_LOOK).fetchall()[0])
            except errors.UndefinedTable:
                fitness.check(self.location, connection)
                with suppress(errors.DuplicateTable, errors.DuplicateObject, errors.UniqueViolation):  # by a rival
                    connection.execute(_CREATE)
                return Holder(*connection.execute(_LOOK).fetchall()[0])

    def peek(self, query: str) -> tuple[Any, ...] | None:
        with self._session() as connection:
            return first_row(connection, query)

    def is_free(self, holder: Holder) -> bool:
        return not holder.live or holder.seat == self.claimant.seat

    def take(self, holder: Holder) -> "Tenancy | None":
        """None if the holder has renewed it after all, or a rival was quicker."""
        with self._session() as connection:
            asked_at, values = elapsed_s(), vars(self.claimant) | {"revision": HEAD, "seen": holder.token}
            if (taken := connection.execute(_TAKE, values).fetchone()) is None:
                return None
            connection.execute(_END_SESSIONS, values)  # frozen, they would keep their locks
        return Tenancy(self.location, Term(taken[0], asked_at))

    def interrupt(self) -> None:
        """From another thread: make the call that is waiting for the database fail."""
        self._sockets.cut()

    def close(self) -> None:
        connection, self._connection = self._connection, None
        if connection:
            connection.close()
        self._sockets.cut()

    @contextmanager
    def _session(self) -> Iterator[psycopg.Connection[Any]]:
        try:
            self._connection = self._connection or connect(self.location, _STANDBY, self._sockets)
            yield self._connection
        except psycopg.Error as error:
            self.close()
            raise explained(self.location, error) from None


class Tenancy:
    """Renews a lease from a thread of its own, so that a busy event loop or a long transaction does not lose it."""

    def __init__(self, location: Location, term: Term) -> None:
        self.term = term
        self.is_hung: Callable[[], bool] = lambda: False
        self.abdicated = False
        self._location = location
        self._leaving = threading.Event()
        self._thread = threading.Thread(target=self._keep, name="lease", daemon=True)
        self._thread.start()

    def release(self) -> None:
        """Let another take it at once. Call it when all the term's work has stopped. It blocks for a lease at most."""
        self._leaving.set()
        self._thread.join(limits.LEASE_S)
        self.term.end("it gave up its lease")

    def _keep(self) -> None:
        while self.term.lasts:
            with suppress(psycopg.Error, StoreUnavailable):
                with connect(self._location, "halfpi lease", self.term) as connection:
                    self._renew_until_leaving(connection)
                    connection.execute(_RELEASE, [self.term.token])
                return
            if self._leaving.wait(limits.POSTGRESQL_REDIAL_S):
                return

    def _renew_until_leaving(self, connection: psycopg.Connection[Any]) -> None:
        while self.term.lasts and not self._leaving.is_set():
            if self.is_hung() and connection.execute(_ANY_STANDBY).rowcount:  # with none, it is best left to recover
                self._abdicate()
                return
            asked_at = elapsed_s()
            if connection.execute(_RENEW, [self.term.token]).rowcount:
                self.term.renewed(asked_at)
            else:
                self.term.end(TAKEN)
            self._leaving.wait(asked_at + limits.LEASE_RENEWAL_S - elapsed_s())

    def _abdicate(self) -> None:
        """Ending the term stops its work as a lapse would, so nobody need wait for one. It cuts its connections too."""
        self.abdicated = True
        self.term.end(f"it did nothing for {limits.HUNG_S} s")
        with connect(self._location, "halfpi lease") as connection:
            connection.execute(_RELEASE, [self.term.token])
