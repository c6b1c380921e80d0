"""Writing over a connection that may break at any moment, even between a COMMIT and its answer.

Each transaction that wrote also stores its number in this writer's row of `commit_receipts`. After a break, that row
says whether it was committed. pg_xact_status cannot: after a crash or a failover, another transaction may have its id.
"""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

from sqlalchemy import Connection

from halfpi_mind import limits
from halfpi_mind.errors import OverLimit
from halfpi_mind.store.location import Location
from halfpi_mind.store.postgresql.connecting import BEGIN_WRITING, engine_for
from halfpi_mind.store.postgresql.failures import ERRORS, code, is_lost, reason
from halfpi_mind.store.term import Term
from halfpi_mind.store.transaction import new_id
from halfpi_mind.store.writer import OutcomeUnknown, StoreUnavailable

log = logging.getLogger(__name__)
T = TypeVar("T")

_SIGN = """
INSERT INTO commit_receipts SELECT %s, %s, now() WHERE pg_current_xact_id_if_assigned() IS NOT NULL
ON CONFLICT (writer) DO UPDATE SET number = excluded.number, at = excluded.at
"""
_SIGNED = "UPDATE commit_receipts SET at = now() WHERE writer = %s RETURNING number"
"""It writes, so that it waits for a synchronous replica as the commit in doubt would have."""
_PRUNE = "DELETE FROM commit_receipts WHERE at < now() - interval '1 year'"
_END_EARLIER_SESSIONS = """
SELECT pg_terminate_backend(pid) FROM pg_stat_activity
WHERE application_name = current_setting('application_name') AND usename = current_user AND pid <> pg_backend_pid()
"""
_PASSING = ("25006", "40", "42501", "42P01", "53", "55", "57", "58", "XX")
"""Codes that blame the server and not the statement: read only, a deadlock, a right or table gone, a full disk."""


class PostgresqlCommitter:
    def __init__(self, location: Location, term: Term | None = None) -> None:
        self._id, self._number = new_id("writer"), 0
        self._engine = engine_for(location, BEGIN_WRITING, f"halfpi {self._id}", term)
        self._term = term
        self._connection: Connection | None = None
        self._away_since: float | None = None
        self._stopping = threading.Event()

    def commit(self, work: Callable[[Connection], T]) -> T:
        for _ in range(limits.POSTGRESQL_ATTEMPTS):
            connection, signed = self._connected(), False
            self._number += 1
            try:
                with connection.begin():
                    result = work(connection)
                    if self._number == 1:
                        connection.exec_driver_sql(_PRUNE)
                    signed = connection.exec_driver_sql(_SIGN, (self._id, self._number)).rowcount > 0
                return result
            except ERRORS as error:
                why = reason(error)
                if not signed and not is_lost(error):
                    self._refuse(error)
                    raise
                self._drop(error)
                if signed and self._was_committed():
                    return result
        raise StoreUnavailable(f"Mind cannot write to PostgreSQL ({why}). Check that server.")

    def flush(self) -> None:
        """PostgreSQL's log is its own, and its administrator's."""

    def stop_waiting(self) -> None:
        self._stopping.set()

    def close(self) -> None:
        connection, self._connection = self._connection, None
        if connection:
            with suppress(*ERRORS):
                connection.close()

    def _refuse(self, error: Exception) -> None:
        """Raise what the caller should see, unless the statement itself is at fault."""
        if code(error).startswith("54"):
            raise OverLimit(f"That is more than PostgreSQL can store ({reason(error)}). Make it shorter.") from None
        if code(error).startswith(_PASSING):
            log.error("The store cannot be written: %s", reason(error))
            self.close()  # the next connection may reach a server that can
            raise StoreUnavailable(f"Mind cannot write to PostgreSQL ({reason(error)}). Check that server.") from None

    def _connected(self) -> Connection:
        while self._connection is None:
            try:
                self._connection = self._connect()
            except ERRORS as error:
                if self._drop(error) > limits.POSTGRESQL_OUTAGE_S or self._stopping.wait(limits.POSTGRESQL_REDIAL_S):
                    raise StoreUnavailable(f"Mind cannot reach PostgreSQL ({reason(error)}).") from None
        if self._away_since is not None:
            self._away_since = None
            log.info("PostgreSQL is back.")
        return self._connection

    def _connect(self) -> Connection:
        connection = self._engine.connect()
        try:
            cursor = connection.connection.cursor()  # outside a transaction: an earlier session may hold the lock
            cursor.execute(_END_EARLIER_SESSIONS)
            cursor.execute(f"SET idle_in_transaction_session_timeout = '{limits.POSTGRESQL_IDLE_WRITER_S}s'")
        except ERRORS:
            connection.invalidate()
            raise
        return connection

    def _drop(self, error: Exception) -> float:
        """Returns how long the server has been away."""
        self.close()
        if self._away_since is None:
            self._away_since = time.monotonic()
            if self._term is None or self._term.lasts:  # or it was cut on purpose
                log.warning("The connection to PostgreSQL broke (%s). Mind is trying again.", reason(error))
        return time.monotonic() - self._away_since

    def _was_committed(self) -> bool:
        """Waits as long as it takes. Once it has the writers' lock, the transaction in doubt has ended."""
        while True:
            try:
                with (connection := self._connected()).begin():
                    return bool(connection.exec_driver_sql(_SIGNED, (self._id,)).scalar() == self._number)
            except StoreUnavailable:
                pass
            except ERRORS as error:
                self._drop(error)
            if self._stopping.wait(limits.POSTGRESQL_REDIAL_S):
                raise OutcomeUnknown(
                    "Mind lost PostgreSQL while it was storing this, which may or may not have been stored. "
                    "Repeat it with the same request id."
                )
