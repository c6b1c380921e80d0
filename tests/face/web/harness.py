"""The web Face inside the test's own process, where its limits can be lowered."""

import asyncio
from contextlib import asynccontextmanager
from unittest.mock import patch

import httpx

from halfpi_core import Stopping
from halfpi_core.listening import listen
from halfpi_face._web.minds import ServedMind
from halfpi_face._web.port import serve_port
from halfpi_face._web.site import Site
from tests.support.world import PATIENCE_S


@asynccontextmanager
async def served(home, *, url=None, mind=None):
    """Yields a client of it."""
    listener, address = listen("127.0.0.1", 0, "")
    with patch("signal.signal"):  # the signals stay pytest's
        stop = Stopping(asyncio.get_running_loop(), PATIENCE_S)
    serving = asyncio.create_task(serve_port(listener, Site(url), ServedMind(home, mind, adopts=True), None, stop))
    try:
        async with httpx.AsyncClient(base_url=f"http://{address}", timeout=PATIENCE_S, trust_env=False) as client:
            yield client
    finally:
        stop.asked.set()
        await serving


def bearer(token):
    return {"Authorization": f"Bearer {token}"}


def refusal(response):
    error = response.json()["error"]
    return response.status_code, f"{error['message']} {error['advice']}"


def event_ids(lines):
    return (int(line[3:]) for line in lines if line.startswith("id:"))
