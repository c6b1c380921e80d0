"""The official SDK's server over Streamable HTTP, and in the stateless protocol."""

import asyncio
import json
import os
import shlex
import socket
import subprocess
from contextlib import asynccontextmanager, suppress

import pytest

from halfpi_hand.mcp.connection import _ENVELOPE, STATELESS_VERSION, Declined, ServerError
from halfpi_hand.mcp.launch import Endpoint, Program
from halfpi_hand.mcp.server import Server
from tests.support.mcp_tables import SDK
from tests.support.world import PATIENCE_S, spare_port, until


@asynccontextmanager
async def kept(launch):
    server = Server("notes", launch, str)
    task = asyncio.create_task(server.keep())
    try:
        yield server
    finally:
        task.cancel()
        await asyncio.wait([task])


async def use(server, tool, **arguments):
    return await (await server.connection()).request("tools/call", {"name": tool, "arguments": arguments})


def listens(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False


@pytest.mark.slow
async def test_a_server_at_a_url_is_called_cancelled_and_missed(tmp_path):
    port = spare_port()
    async with kept(Endpoint(f"http://127.0.0.1:{port}/mcp", None, "", PATIENCE_S)) as server:
        with pytest.raises(Declined, match="cannot be reached"):
            await server.connection()
        with subprocess.Popen([*SDK, str(port)], cwd=tmp_path, env={}) as process:
            try:
                await asyncio.to_thread(until, lambda: listens(port))
                assert (await use(server, "add", a=2, b=3))["structuredContent"] == {"result": 5}
                waiting = asyncio.create_task(use(server, "wait"))
                await asyncio.to_thread(until, (tmp_path / "waiting").exists)
                waiting.cancel()
                await asyncio.wait([waiting])
                await (await server.connection()).recall()
                await asyncio.to_thread(until, (tmp_path / "told").exists)
                (tmp_path / "waiting").unlink()
                waiting = asyncio.create_task(use(server, "wait"))
                await asyncio.to_thread(until, (tmp_path / "waiting").exists)
            finally:
                process.kill()
        with pytest.raises(ServerError, match="broke off") as lost:
            await waiting
        assert not isinstance(lost.value, Declined)


async def test_a_server_that_refuses_the_handshake_gets_the_stateless_protocol(tmp_path):
    opening = json.dumps({"jsonrpc": "2.0", "id": "first", "method": "server/discover", "params": {"_meta": _ENVELOPE}})
    line = f"(echo {shlex.quote(opening)}; cat) | {shlex.join(SDK)}"  # its first request fixes the SDK's protocol
    async with kept(Program(("sh", "-c", line), str(tmp_path), {"PATH": os.defpath}, PATIENCE_S)) as server:
        assert (await use(server, "add", a=2, b=3))["structuredContent"] == {"result": 5}
        assert (await server.connection()).version == STATELESS_VERSION
