"""The web Face's HTTP server."""

import asyncio
import socket

import uvicorn
from starlette.types import Receive, Scope, Send

from halfpi_core import HttpServer, Stopping
from halfpi_face._web import limits
from halfpi_face._web.app import make_app
from halfpi_face._web.certificates import Certificate
from halfpi_face._web.connections import TimedHttp
from halfpi_face._web.links import Links
from halfpi_face._web.minds import ServedMind
from halfpi_face._web.site import Site


async def serve_port(
    listener: socket.socket, site: Site, mind: ServedMind, certificate: Certificate | None, stop: Stopping
) -> None:
    """Serve until asked to stop. Changes under way get their answers, and closing the links then ends every stream."""
    links, changing = Links(mind), 0
    app = make_app(site, links)

    async def counted(scope: Scope, receive: Receive, send: Send) -> None:
        nonlocal changing
        changing += (changes := scope["method"] not in ("GET", "HEAD"))
        try:
            await app(scope, receive, send)
        finally:
            changing -= changes

    config = uvicorn.Config(
        counted,
        http=TimedHttp,
        ws="none",
        lifespan="off",
        log_config=None,
        access_log=False,
        server_header=False,
        proxy_headers=False,
        h11_max_incomplete_event_size=limits.HEAD_BYTES,
        timeout_keep_alive=int(limits.HEAD_S),
        timeout_graceful_shutdown=limits.DRAIN_S + 2 * limits.STOP_S,
    )
    config.load()
    config.ssl = certificate.context if certificate else None
    server = HttpServer(config)
    async with asyncio.TaskGroup() as tasks:
        serving = tasks.create_task(server.serve([listener]))
        await stop.asked.wait()
        server.should_exit = True
        await stop.wait_for(lambda: not changing, limits.DRAIN_S)
        await links.close()
        await asyncio.wait([serving], timeout=limits.STOP_S)
        for connection in list(server.server_state.connections):  # slow senders, and readers that have gone
            connection.transport.abort()
