"""One spell of holding the lease, as its holder knows it. Once it has ended it never resumes."""

import asyncio
import os
import socket
import threading
from collections.abc import Awaitable, Callable
from contextlib import suppress
from typing import Protocol, TypeVar

from sqlalchemy import Connection

from gateway_core import elapsed_s
from halfpi_mind import limits
from halfpi_mind.store.writer import StoreUnavailable

T = TypeVar("T")

TAKEN = "another process has taken the lease"
_RAN_OUT = f"it could not renew its lease within {limits.LEASE_S} s"


class _Driver(Protocol):
    @property
    def closed(self) -> bool: ...

    def fileno(self) -> int: ...


class Sockets:
    """Those of some connections, so that any thread can end a wait for a server that has gone silent."""

    def __init__(self) -> None:
        self._copies: dict[_Driver, socket.socket] = {}  # a driver's own descriptor may be closed and reused
        self._lock = threading.Lock()

    def adopt(self, connection: _Driver) -> None:
        with self._lock:
            for old in [old for old in self._copies if old.closed]:
                self._copies.pop(old).close()
            self._copies[connection] = socket.socket(fileno=os.dup(connection.fileno()))

    def cut(self) -> None:
        with self._lock:
            while self._copies:
                with self._copies.popitem()[1] as copy, suppress(OSError):
                    copy.shutdown(socket.SHUT_RDWR)


class Term:
    """Safe to use from any thread."""

    def __init__(self, token: int, asked_at: float) -> None:
        self.token = token
        self.why_ended = ""
        self.is_comeback = False
        """This process has outlived an earlier term, whose end was none of its work's doing."""
        self._until = asked_at + limits.LEASE_S
        self._sockets = Sockets()
        self._lock = threading.RLock()
        self._on_end: list[Callable[[], None]] = []
        self._ended = threading.Event()
        threading.Thread(target=self._keep_time, name="lease-timer", daemon=True).start()

    @property
    def lasts(self) -> bool:
        """It is counted from before the database was asked, so it ends here no later than it does there."""
        if elapsed_s() >= self._until:
            self.end(_RAN_OUT)
        return not self.why_ended

    def renewed(self, asked_at: float) -> None:
        if self.lasts:
            self._until = asked_at + limits.LEASE_S

    def end(self, why: str) -> None:
        with self._lock:
            if not self.why_ended:
                self.why_ended = why
                self._ended.set()
                while self._on_end:
                    self._on_end.pop()()
            self._sockets.cut()

    def on_end(self, callback: Callable[[], object]) -> None:
        """Have it called on the running event loop, when the term ends or if it has."""
        loop = asyncio.get_running_loop()

        def call() -> None:
            with suppress(RuntimeError):  # the loop has closed
                loop.call_soon_threadsafe(callback)

        with self._lock:
            if self.why_ended:
                call()
            else:
                self._on_end.append(call)

    def adopt(self, connection: _Driver) -> None:
        """Have a new connection end with the term."""
        self._sockets.adopt(connection)
        if not self.lasts:
            self._sockets.cut()

    def require(self) -> None:
        if not self.lasts:
            raise StoreUnavailable(f"This Mind is no longer the active one: {self.why_ended}.")

    def fence(self, connection: Connection) -> None:
        """Call it in each write transaction, once that has the writers' lock.

        A successor takes that lock before it reads anything. So a transaction that passes comes before all its work.
        """
        if self.lasts and connection.exec_driver_sql("SELECT token FROM lease").scalar() != self.token:
            self.end(TAKEN)
        self.require()

    async def confirm(self) -> None:
        """Return only while the term lasts.

        After that the caller is held until it is cancelled with the rest of the term's work. So it neither acts on
        what it knew, nor takes the loss for a fault of its own. One that nobody cancels gets StoreUnavailable.
        """
        if not self.lasts and (task := asyncio.current_task()) and not task.cancelling():
            await asyncio.sleep(limits.DEPOSED_WAIT_S)
        self.require()

    async def within(self, work: Awaitable[T]) -> T:
        """Pass on the work's result or failure, once the term is confirmed."""
        try:
            result = await work
        except Exception:
            await self.confirm()
            raise
        await self.confirm()
        return result

    def _keep_time(self) -> None:
        while self.lasts:
            self._ended.wait(min(self._until - elapsed_s(), limits.LEASE_RENEWAL_S))  # a wait ignores a suspend
