"""Reading from the event loop, through a pool of asynchronous connections."""

import asyncio
from collections.abc import Callable
from typing import Any, TypeVar

from sqlalchemy.ext.asyncio import AsyncEngine

from halfpi_mind.store.transaction import Reader

T = TypeVar("T")


class PooledReaders:
    def __init__(self, engine: AsyncEngine) -> None:
        self._engine = engine
        self._reading: set[asyncio.Task[Any]] = set()

    async def read(self, query: Callable[[Reader], T]) -> T:
        # Shielded, because SQLAlchemy throws away a connection whose user is cancelled.
        task = asyncio.create_task(self._read(query))
        self._reading.add(task)
        task.add_done_callback(self._forget)
        return await asyncio.shield(task)

    async def close(self) -> None:
        await asyncio.gather(*self._reading, return_exceptions=True)
        await self._engine.dispose()

    async def _read(self, query: Callable[[Reader], T]) -> T:
        async with self._engine.begin() as connection:  # psycopg forgets its prepared statements at a rollback
            return await connection.run_sync(lambda plain: query(Reader(plain)))

    def _forget(self, task: asyncio.Task[Any]) -> None:
        self._reading.discard(task)
        if not task.cancelled():
            task.exception()  # its caller has it, or has gone
