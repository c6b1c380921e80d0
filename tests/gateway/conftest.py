import asyncio
import logging
import os
import socket

import pytest

from tests.gateway.stage import Stage, listening
from tests.support.relay import Relay


@pytest.fixture(autouse=True)
def no_proxy_settings(monkeypatch):
    for name in list(os.environ):
        if name.lower().endswith("_proxy") or name.startswith("SSL_CERT_"):
            monkeypatch.delenv(name)


@pytest.fixture
async def stage(caplog):
    """A Hub on loopback. The test fails if it leaves a task behind, or an error in the log."""
    before = asyncio.all_tasks()
    stage = Stage()
    async with listening(stage.hub.asgi) as stage.port:
        stage.url = f"ws://127.0.0.1:{stage.port}"
        yield stage
        await stage.close()
    if left := asyncio.all_tasks() - before - {asyncio.current_task()}:
        assert not (await asyncio.wait(left, timeout=10))[1]
    assert [record.getMessage() for record in caplog.get_records("call") if record.levelno >= logging.ERROR] == []


@pytest.fixture
def relay(stage):
    with Relay(stage.port) as relay:
        yield relay


@pytest.fixture
def closed_port():
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]
