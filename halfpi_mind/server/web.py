"""Mind's port, which serves the gateway, the packs' webhooks and a health check."""

import asyncio
import socket
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import Self

import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.routing import Route
from starlette.types import ASGIApp, Receive, Scope, Send

from gateway_core import MAX_FRAME_BYTES, Hub
from halfpi_core import HttpServer
from halfpi_mind.server.strangers import TimedHttp


async def _health(request: Request) -> PlainTextResponse:
    return PlainTextResponse("ok\n")


_STANDING_BY = PlainTextResponse("standby\n", 503, {"Retry-After": "1"})


class Port:
    """Open for the life of the process. Unless Mind is `serving`, it answers everything with 503."""

    def __init__(self, listener: socket.socket) -> None:
        async def application(scope: Scope, receive: Receive, send: Send) -> None:
            await (self._gateway if scope["type"] == "websocket" else self._pages)(scope, receive, send)

        config = uvicorn.Config(
            application,
            http=TimedHttp,
            ws="websockets-sansio",
            ws_max_size=MAX_FRAME_BYTES,
            ws_per_message_deflate=False,
            ws_ping_interval=None,
            lifespan="off",
            log_config=None,
            access_log=False,
            server_header=False,
            timeout_graceful_shutdown=2,
        )
        self._listener, self._server = listener, HttpServer(config)
        self._task: asyncio.Task[None] | None = None
        self._gateway: ASGIApp = _STANDING_BY
        self._pages: ASGIApp = _STANDING_BY

    def open(self) -> None:
        """Until this is called, connections wait in the listener's queue, so a starting Mind turns nobody away."""
        self._task = self._task or asyncio.create_task(self._server.serve([self._listener]))

    @asynccontextmanager
    async def serving(self, hub: Hub, routes: Sequence[Route]) -> AsyncIterator[None]:
        """Leaving closes every link."""
        self._gateway, self._pages = hub.asgi, Starlette(routes=[*routes, Route("/{prefix:path}healthz", _health)])
        self.open()
        try:
            yield
        finally:
            self.refuse()
            await hub.close()

    def refuse(self) -> None:
        """Answer newcomers with 503. Links and requests that are open go on."""
        self._gateway = self._pages = _STANDING_BY

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self._server.should_exit = True
        if self._task:
            await self._task
