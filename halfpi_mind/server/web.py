"""Mind's port, which serves the gateway, the packs' webhooks and a health check."""

import asyncio
import socket
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.routing import Route
from starlette.types import Receive, Scope, Send

from gateway_core import MAX_FRAME_BYTES, Hub
from halfpi_mind.server.strangers import TimedHttp


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        yield  # the process decides when to stop


async def _health(request: Request) -> PlainTextResponse:
    return PlainTextResponse("ok\n")


async def serve_port(listener: socket.socket, hub: Hub, webhooks: Route, stop: asyncio.Event) -> None:
    """Serve until `stop` is set, then close every link."""
    pages = Starlette(routes=[webhooks, Route("/{prefix:path}healthz", _health)])

    async def application(scope: Scope, receive: Receive, send: Send) -> None:
        await (hub.asgi if scope["type"] == "websocket" else pages)(scope, receive, send)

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
    server = _Server(config)
    async with asyncio.TaskGroup() as tasks:
        tasks.create_task(server.serve([listener]))
        await stop.wait()
        server.should_exit = True
        await hub.close()
