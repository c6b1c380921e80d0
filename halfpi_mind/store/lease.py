"""Having a store to oneself, for a command that replaces or moves it."""

import os
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

from sqlalchemy import Connection

from halfpi_core import HalfPiError
from halfpi_mind import limits
from halfpi_mind.store.database import backend_of
from halfpi_mind.store.location import Location
from halfpi_mind.store.transaction import new_id

Fence = Callable[[Connection], None]
"""To be called first in a write transaction. If it passes, no Mind opens the store before that has ended."""


@contextmanager
def held_alone(location: Location) -> Iterator[Fence]:
    """Hold a PostgreSQL store's lease, or refuse because a Mind is active. A dead Mind's lease is waited out.

    A SQLite store has no lease: the lock of its folder, which the caller must hold, does the same.
    """
    if not location.is_postgresql:
        yield lambda _: None
        return
    backend_of(location)  # says so if the driver is missing
    from halfpi_mind.store.postgresql.lease import Claimant, Lease

    claimant = Claimant(f"a `halfpi-mind` command on {socket.gethostname()} (process {os.getpid()})", new_id("seat"))
    with closing(Lease(location, claimant)) as lease:
        first = holder = lease.look()
        while holder.live or (tenancy := lease.take(holder)) is None:
            time.sleep(limits.LEASE_POLL_S)
            if (holder := lease.look()).live and holder.expires_at != first.expires_at:
                raise HalfPiError(f"{location} is in use by {holder.name}.", "Stop every Mind on it, standbys first.")

    def fence(connection: Connection) -> None:
        if connection.exec_driver_sql("SELECT token FROM lease").scalar() != tenancy.term.token:
            cause = f"A Mind took over {location} while this command was held up, so nothing was changed."
            raise HalfPiError(cause, "Stop every Mind on it, standbys first, and run this again.")

    try:
        yield fence
    finally:
        tenancy.release()
