"""Posting to one URL, over connections that are kept alive.

httpx's client and pool take longer over a request than all the rest of a model's step, and that grows with the square
of the calls under way. So they serve only where a proxy is set. Responses and errors are httpx's either way.
"""

import asyncio
import time
from collections import deque
from collections.abc import AsyncIterator, Mapping
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from urllib.request import getproxies

import httpx

from gateway_core import connect_tcp, is_loopback
from halfpi_mind.last_check import Confirm, as_extensions
from halfpi_mind.models import limits
from halfpi_mind.models.openai.connection import Connection

_HEADERS = {"Content-Type": "application/json", "Accept-Encoding": "identity", "User-Agent": "halfpi"}


def client_for(url: str, confirm: Confirm | None = None) -> "Direct | Proxied":
    proxied = getproxies().keys() & {"http", "https", "all"} and not is_loopback(url)  # a proxy has another loopback
    return (Proxied if proxied else Direct)(httpx.URL(url), confirm)


class Direct:
    def __init__(self, url: httpx.URL, confirm: Confirm | None) -> None:
        self._confirm = confirm
        self._tls = httpx.create_ssl_context() if url.scheme == "https" else None
        self._address = url.raw_host.decode(), url.port or (443 if self._tls else 80)
        self._target, self._headers = url.raw_path, {"Host": url.netloc.decode(), "Accept": "*/*", **_HEADERS}
        self._idle: deque[tuple[Connection, float]] = deque()
        """Each with the time at which it is too old, the oldest first."""

    @asynccontextmanager
    async def post(self, headers: Mapping[str, str], body: bytes) -> AsyncIterator[httpx.Response]:
        """The response, whose body is still to be read. Leaving before its end closes the connection."""
        connection = self._reusable() or await self._connect()
        try:
            if self._confirm:
                await self._confirm()
            yield await connection.post(self._target, {**self._headers, **headers}, body)
        finally:
            if connection.recycle():
                self._idle.append((connection, time.monotonic() + limits.IDLE_CONNECTION_S))
            self._trim()

    async def close(self) -> None:
        while self._idle:
            self._idle.pop()[0].close()

    def _reusable(self) -> Connection | None:
        self._trim()
        while self._idle:
            if (connection := self._idle.pop()[0]).is_quiet:
                return connection
            connection.close()
        return None

    def _trim(self) -> None:
        while len(self._idle) > limits.IDLE_CONNECTIONS_MAX or (self._idle and self._idle[0][1] < time.monotonic()):
            self._idle.popleft()[0].close()

    async def _connect(self) -> Connection:
        name = self._address[0] if self._tls else None
        try:
            async with asyncio.timeout(limits.CONNECT_TIMEOUT_S):
                _, connection = await asyncio.get_running_loop().create_connection(
                    Connection, sock=await connect_tcp(*self._address), ssl=self._tls, server_hostname=name
                )
        except TimeoutError:
            raise httpx.ConnectTimeout("") from None
        except (OSError, UnicodeError) as error:
            raise httpx.ConnectError(str(error)) from error
        return connection


class Proxied:
    def __init__(self, url: httpx.URL, confirm: Confirm | None) -> None:
        self._url, self._extensions = url, as_extensions(confirm)
        self._client = httpx.AsyncClient(
            headers=_HEADERS,
            timeout=httpx.Timeout(None, connect=limits.CONNECT_TIMEOUT_S),
            limits=httpx.Limits(
                max_connections=None,
                max_keepalive_connections=limits.IDLE_CONNECTIONS_MAX,
                keepalive_expiry=limits.IDLE_CONNECTION_S,
            ),
        )

    def post(self, headers: Mapping[str, str], body: bytes) -> AbstractAsyncContextManager[httpx.Response]:
        return self._client.stream("POST", self._url, content=body, headers=headers, extensions=self._extensions)

    async def close(self) -> None:
        await self._client.aclose()
