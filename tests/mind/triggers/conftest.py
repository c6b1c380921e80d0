import pytest

from tests.support.pack_store import pack_store


@pytest.fixture
async def store(tmp_path, monkeypatch):
    async with pack_store(tmp_path, monkeypatch) as opened:
        yield opened
