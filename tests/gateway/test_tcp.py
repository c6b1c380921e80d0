import asyncio
import os
import socket
from unittest.mock import patch

import pytest

from gateway_core import connect_tcp
from gateway_core._websocket import open_socket
from halfpi_mind.models.openai.clients import client_for


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0), backlog=128) as listener:
        yield listener.getsockname()


@pytest.fixture
async def resolving(monkeypatch):
    """Makes every name stand for the given addresses."""

    def to(*addresses):
        async def resolve(*_, **__):
            return [(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP, "", each) for each in addresses]

        monkeypatch.setattr(loop, "getaddrinfo", resolve)

    loop = asyncio.get_running_loop()
    return to


@pytest.fixture
async def dialled(monkeypatch):
    """Each socket is held here, so the garbage collector closes none. One that dials port 0 hears nothing."""
    loop, sockets = asyncio.get_running_loop(), []
    real = loop.sock_connect

    async def sock_connect(sock, address):
        sockets.append(sock)
        await (real(sock, address) if address[1] else loop.create_future())

    monkeypatch.setattr(loop, "sock_connect", sock_connect)
    return sockets


async def still_open(sockets):
    for _ in range(10):
        await asyncio.sleep(0)
    return [each for each in sockets if each.fileno() >= 0]


async def ask_a_model(host):
    async with client_for(f"http://{host}/").post({}, b"{}"):
        pass


async def dial_through_a_proxy(host):
    with patch.dict(os.environ, {"HTTP_PROXY": f"http://{host}"}, clear=True):
        await open_socket("ws://mind.test")


@pytest.mark.parametrize("addresses", [1, 3])
@pytest.mark.parametrize(
    "dial",
    [lambda host: open_socket(f"ws://{host}"), dial_through_a_proxy, ask_a_model],
    ids=["Mind", "proxy", "model"],
)
async def test_a_dial_that_is_cancelled_at_any_step_leaves_nothing_open(
    listener, resolving, dialled, monkeypatch, dial, addresses
):
    monkeypatch.setattr("gateway_core._tcp.NEXT_ADDRESS_S", 0)
    resolving(*[listener] * addresses)
    for steps in range(20):
        task = asyncio.create_task(dial("localhost"))
        for _ in range(steps):
            await asyncio.sleep(0)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task
        assert await still_open(dialled) == [], steps
    assert dialled


async def test_a_silent_address_and_a_closed_one_do_not_hide_the_next(listener, resolving, dialled, closed_port):
    resolving(("127.0.0.1", 0), ("127.0.0.1", closed_port), listener)
    with await connect_tcp("localhost", 1) as connection:
        assert connection.getpeername() == listener
        assert (len(dialled), await still_open(dialled)) == (3, [connection])


async def test_when_every_address_refuses_the_error_is_a_plain_one(resolving, closed_port):
    resolving(*[("127.0.0.1", closed_port)] * 2)
    with pytest.raises(ConnectionRefusedError):
        await connect_tcp("localhost", 1)
