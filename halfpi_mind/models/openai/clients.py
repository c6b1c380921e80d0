"""Kept-alive connections to one server, each in an httpx client of its own.

httpx's own pool looks over all of its connections for each request, and hands the same idle one to every request
that waits, so its cost grows with the square of the calls under way.
"""

from collections import deque
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from functools import partial

import httpx

from gateway_core import is_loopback
from halfpi_mind.models import limits


class Clients:
    def __init__(self, url: str) -> None:
        self._new = partial(
            httpx.AsyncClient,
            headers={"Content-Type": "application/json", "Accept-Encoding": "identity", "User-Agent": "halfpi"},
            timeout=httpx.Timeout(None, connect=limits.CONNECT_TIMEOUT_S),
            limits=httpx.Limits(keepalive_expiry=limits.IDLE_CONNECTION_S),
            verify=httpx.create_ssl_context(),
            trust_env=not is_loopback(url),  # a proxy has another loopback
        )
        self._idle = deque([self._new()])  # so that a bad proxy setting shows now

    @asynccontextmanager
    async def post(self, url: httpx.URL, headers: Mapping[str, str], body: bytes) -> AsyncIterator[httpx.Response]:
        """The response, whose body is still to be read."""
        client = self._idle.pop() if self._idle else self._new()
        try:
            async with client.stream("POST", url, content=body, headers=headers) as response:
                yield response
        finally:
            self._idle.append(client)
        if len(self._idle) > limits.IDLE_CONNECTIONS_MAX:
            await self._idle.popleft().aclose()

    async def close(self) -> None:
        while self._idle:
            await self._idle.pop().aclose()
