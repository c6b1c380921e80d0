"""The server's connection to Mind. It is made when it is needed, and follows the pairing when that changes."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import TypeVar

from gateway_core import Caller, GatewayError, Pairing, Unreachable
from gateway_core.wire import Role
from halfpi_face._client.face import Face
from halfpi_face._errors import ConnectionFailed, NotPaired, as_face_errors
from halfpi_face._mcp import limits, pairing

T = TypeVar("T")


@dataclass(frozen=True)
class _Connection:
    pairing: Pairing
    caller: Caller
    face: Face


class Link:
    def __init__(self, ticket: str | None) -> None:
        self.outage: GatewayError | None = None
        self._ticket = ticket
        self._connection: _Connection | None = None
        self._refreshing: asyncio.Task[_Connection] | None = None

    async def ready(self) -> Pairing:
        """The server's pairing, once Mind answers. Otherwise this soon says why not."""
        connection = await self._refresh()
        if self.outage:
            try:
                async with asyncio.timeout(limits.CONNECT_S):
                    await self.run(lambda face: face.await_change())
            except TimeoutError:
                cause = f"Cannot reach Mind at {connection.pairing.address}, so nothing was done."
                raise ConnectionFailed(cause, Unreachable.advice) from None
        return connection.pairing

    async def run(self, request: Callable[[Face], Awaitable[T]]) -> T:
        """Make a request, however long Mind is away. If Mind moves it is made again, so a change needs a request id."""
        while True:
            used = self._connection or await self._refresh()
            answer = asyncio.ensure_future(request(used.face))
            try:
                while not (await asyncio.wait([answer], timeout=limits.LOOK_S))[0]:
                    if self.outage:
                        with suppress(ConnectionFailed):
                            await self._refresh()
                return answer.result()
            except ConnectionFailed:
                if (now := self._connection) is None or now is used or now.pairing.device != used.pairing.device:
                    raise
            finally:
                answer.cancel()
                await asyncio.gather(answer, return_exceptions=True)

    async def close(self) -> None:
        if self._refreshing:
            self._refreshing.cancel()
            await asyncio.gather(self._refreshing, return_exceptions=True)
        if self._connection:
            await self._connection.caller.__aexit__()

    async def _refresh(self) -> _Connection:
        """Callers share one attempt, and none of them can cancel it."""
        if self._refreshing is None or self._refreshing.done():
            self._refreshing = asyncio.create_task(self._connect())
            self._refreshing.add_done_callback(lambda task: task.cancelled() or task.exception())
        return await asyncio.shield(self._refreshing)

    async def _connect(self) -> _Connection:
        if self._ticket:
            await pairing.redeem(self._ticket)
            self._ticket = None
        (found, folder), old = await pairing.find(), self._connection
        if old and (old.pairing.device, old.pairing.url) == (found.device, found.url):
            return old
        caller = Caller(found, connect_s=0, patience_s=None, on_state=self._note, book=pairing.book_for(found, folder))
        with as_face_errors():
            await caller.__aenter__()
        if caller.welcome.role is Role.OPERATOR:
            await caller.__aexit__()
            raise NotPaired(f"{folder} holds an operator's key, which the MCP server never uses.", "Remove it.")
        self._connection, self.outage = _Connection(found, caller, Face(caller, found, folder)), None
        if old:
            await old.caller.__aexit__()
        return self._connection

    def _note(self, outage: GatewayError | None) -> None:
        self.outage = outage
