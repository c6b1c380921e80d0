"""Reading from the event loop, through a pool of asynchronous connections."""

import asyncio
from collections.abc import Callable
from typing import Any, TypeVar

from sqlalchemy import Engine
from sqlalchemy.util import greenlet_spawn

from halfpi_mind.store.transaction import Reader

T = TypeVar("T")


class PooledReaders:
    def __init__(self, engine: Engine) -> None:
        """Its driver is an asynchronous one. SQLAlchemy's AsyncEngine would do the same, but imports the whole ORM."""
        self._engine = engine
        self._reading: set[asyncio.Task[Any]] = set()

    async def read(self, query: Callable[[Reader], T]) -> T:
        # Shielded, because SQLAlchemy throws away a connection whose user is cancelled.
        task: asyncio.Task[T] = asyncio.create_task(greenlet_spawn(self._read, query))
        self._reading.add(task)
        task.add_done_callback(self._forget)
        return await asyncio.shield(task)

    async def glance(self, query: Callable[[Reader], T]) -> T:
        return await self.read(query)

    async def close(self) -> None:
        await asyncio.gather(*self._reading, return_exceptions=True)
        await greenlet_spawn(self._engine.dispose)

    def _read(self, query: Callable[[Reader], T]) -> T:
        with self._engine.begin() as connection:  # psycopg forgets its prepared statements at a rollback
            return query(Reader(connection))

    def _forget(self, task: asyncio.Task[Any]) -> None:
        self._reading.discard(task)
        if not task.cancelled():
            task.exception()  # its caller has it, or has gone
