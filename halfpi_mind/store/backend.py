"""What the store needs of a database. `sqlite.py` and `postgresql/` each provide it."""

from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Protocol, TypeVar

from sqlalchemy import Connection

from halfpi_mind.store.transaction import Reader

T = TypeVar("T")


class Committer(Protocol):
    """The one connection that writes. Only `stop_waiting` may be called while another thread uses it."""

    def commit(self, work: Callable[[Connection], T]) -> T:
        """Run it in a transaction, and return once that is durable. It may be rolled back and called again.

        Nothing is stored if this raises anything but `OutcomeUnknown`.
        """

    def flush(self) -> None:
        """Clear what was erased out of the database's log, where that can be done."""

    def stop_waiting(self) -> None:
        """From now on, fail at once while the database is away."""

    def close(self) -> None: ...


class Readers(Protocol):
    async def read(self, query: Callable[[Reader], T]) -> T:
        """Run it on one snapshot. It may be called again."""

    async def glance(self, query: Callable[[Reader], T]) -> T:
        """As `read`, for a query so small that it may hold up the event loop."""

    async def close(self) -> None: ...


class Backend(Protocol):
    def committer(self) -> Committer: ...

    def readers(self) -> Readers: ...

    def snapshot(self) -> AbstractContextManager[Connection]:
        """For reading, from a process other than Mind."""

    def alone(self) -> AbstractContextManager[Connection]:
        """One write transaction of any length, which creates the store's file if need be."""
