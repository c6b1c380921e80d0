"""A SOCKS5 proxy (RFC 1928) that is Chromium's only way out.

It decides on connections, so it needs no knowledge of what caused one: a redirect, a worker or a WebSocket.
"""

import asyncio
import socket
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, closing, suppress
from ipaddress import ip_address

from halfpi_core.fetching import Guard

from . import limits
from .domains import Domains

_NO_AUTHENTICATION, _CONNECT_BY_NAME = b"\5\0", b"\5\1\0\3"
_GRANTED, _REFUSED = (bytes([5, code, 0, 1, 0, 0, 0, 0, 0, 0]) for code in (0, 2))
_PIECE_BYTES = 65536
_Streams = tuple[asyncio.StreamReader, asyncio.StreamWriter]


class Gate:
    def __init__(self, domains: Domains, note: Callable[[str], None] = lambda _: None) -> None:
        self._domains, self._guard, self._note = domains, Guard(domains.hosts), note
        self._tasks: set[asyncio.Task[None]] = set()
        self.refused: dict[str, None] = {}
        """The first hosts that were asked for and are not allowed."""

    @asynccontextmanager
    async def listening(self) -> AsyncIterator[str]:
        """Gives the proxy's URL."""
        with closing(await asyncio.start_server(self._accept, "127.0.0.1", 0)) as server:
            try:
                yield f"socks5://127.0.0.1:{server.sockets[0].getsockname()[1]}"
            finally:
                for task in self._tasks:
                    task.cancel()
                await asyncio.gather(*self._tasks, return_exceptions=True)

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._tasks.add(task := asyncio.create_task(self._carry(reader, writer)))
        task.add_done_callback(self._tasks.discard)

    async def _carry(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(OSError, EOFError):
            async with asyncio.timeout(limits.CONNECT_S):
                target = await _target(reader, writer)
            far = await self._dial(*target) if target else None
            writer.write(_GRANTED if far else _REFUSED)
            if far:
                await asyncio.gather(_copy(reader, far[1]), _copy(far[0], writer))

    async def _dial(self, host: str, port: int) -> _Streams | None:
        name = host if port in (80, 443) else f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
        if not self._domains.allow(host, port):
            if len(self.refused) < limits.LISTED:
                self.refused[name] = None
            self._note(f"Blocked {name}: it is not an allowed domain.")
            return None
        try:
            return await self._connect(host, port)
        except (OSError, UnicodeError) as error:
            self._note(f"{name} cannot be reached: {_cause(error)}.")
            return None

    async def _connect(self, host: str, port: int) -> _Streams:
        """The address that was checked is the one that is dialled."""
        problem = OSError("its address is private, so allowed_domains must have that exact name")
        for *_, address in await asyncio.get_running_loop().getaddrinfo(host, port, type=socket.SOCK_STREAM):
            if self._guard.permits(host, ip_address(address[0])):
                try:
                    return await asyncio.wait_for(asyncio.open_connection(str(address[0]), port), limits.CONNECT_S)
                except OSError as error:
                    problem = error
        raise problem


def _cause(error: Exception) -> str:
    if isinstance(error, socket.gaierror | UnicodeError):
        return "its name was not found"
    if isinstance(error, ConnectionRefusedError):
        return "it refused the connection"
    return str(error) or "it did not answer"


async def _target(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> tuple[str, int] | None:
    """Chromium always sends a name, even for an IP address."""
    _, methods = await reader.readexactly(2)
    await reader.readexactly(methods)
    writer.write(_NO_AUTHENTICATION)
    if await reader.readexactly(4) != _CONNECT_BY_NAME:
        return None
    (length,) = await reader.readexactly(1)
    host = await reader.readexactly(length)
    return host.decode("ascii", "replace"), int.from_bytes(await reader.readexactly(2))


async def _copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with closing(writer), suppress(OSError):
        while piece := await reader.read(_PIECE_BYTES):
            writer.write(piece)
            await writer.drain()
