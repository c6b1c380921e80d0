"""A term that ends after a request was decided on, while it connects. A real Term, whose clock the test moves."""

import asyncio
import socket
from contextlib import suppress

import pytest

from halfpi_core import HalfPiError
from halfpi_mind import limits
from halfpi_mind.config import BudgetSettings
from halfpi_mind.models.interface import ModelError, Prompt, UserMessage
from halfpi_mind.models.providers import open_model
from halfpi_mind.models.settings import ModelSettings
from halfpi_mind.notifications import errands
from halfpi_mind.notifications import limits as notifying
from halfpi_mind.search.embedders.endpoint import EndpointEmbedder
from halfpi_mind.search.embedders.interface import EmbeddingError
from halfpi_mind.search.settings import EmbeddingSettings
from halfpi_mind.store import term as terms
from halfpi_mind.store.database import open_database
from halfpi_mind.store.location import Location
from halfpi_mind.store.writer import StoreUnavailable
from halfpi_mind.web.settings import WebSettings
from halfpi_mind.web.tools import Fetch, Search, Web
from tests.support.inboxes import Mail, Ntfy
from tests.support.world import PATIENCE_S, until

pytestmark = pytest.mark.slow

MESSAGE = errands.Message("A test", [errands.Part("Hello", None)])


async def ask(api, url, database, folder):
    settings = ModelSettings(api=api, name="m", base_url=url, api_key_env="KEY", context_window=9000, retries=0)
    model = open_model(settings, folder, database.confirm)
    try:
        await model.reply(Prompt("", (), [UserMessage(text="Hello")]), lambda *_: None)
    finally:
        await model.close()


async def embed(url, database, folder):
    settings = EmbeddingSettings(api="openai", name="m", base_url=url, api_key_env="KEY")
    embedder = EndpointEmbedder(settings, folder, database, BudgetSettings())
    try:
        await embedder.embed(["Hello"], background=False)
    finally:
        await embedder.close()


def web(url, database, folder):
    return Web(WebSettings(allow_private=["127.0.0.1"], search="searxng", search_url=url), folder, database)


SENDERS = {
    "openai": lambda *where: ask("openai", *where),
    "openai through a proxy": lambda _, *where: ask("openai", "http://model.invalid", *where),
    "anthropic": lambda *where: ask("anthropic", *where),
    "embeddings": embed,
    "web_fetch": lambda url, *where: web(url, *where).fetch(Fetch(url=url), "conversation"),
    "web_search": lambda *where: web(*where).search(Search(query="Hello"), "conversation"),
}


@pytest.mark.parametrize("deposed", [False, True])
@pytest.mark.parametrize("sender", [pytest.param(s, marks=[pytest.mark.slow] * (s == "anthropic")) for s in SENDERS])
async def test_a_request_does_not_leave_if_the_term_ran_out_while_it_connected(sender, deposed, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "DEPOSED_WAIT_S", 0)
    monkeypatch.setenv("KEY", "key")
    term, connect, first_byte = terms.Term(1, 10**9), socket.socket.connect, asyncio.Future()

    def freeze_and_connect(*args):
        if deposed:
            monkeypatch.setattr(terms, "elapsed_s", lambda: 2 * 10**9)
        connect(*args)

    async def listen(reader, writer):
        first_byte.set_result(await reader.read(1))
        writer.close()

    server = await asyncio.start_server(listen, "127.0.0.1", 0)
    url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
    for name in ("http_proxy", "https_proxy", "all_proxy", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
        monkeypatch.delenv(name.upper(), raising=False)
    if "proxy" in sender:
        monkeypatch.setenv("http_proxy", url)
    async with server, open_database(Location.of(None, tmp_path), term=term) as database:
        monkeypatch.setattr(socket.socket, "connect", freeze_and_connect)
        with suppress(ModelError, EmbeddingError, HalfPiError, StoreUnavailable):  # there is no answer either way
            await SENDERS[sender](url, database, tmp_path)
        assert bool(await asyncio.wait_for(first_byte, PATIENCE_S)) != deposed
    term.end("the test is over")


@pytest.mark.parametrize("service", [Ntfy, pytest.param(Mail, marks=pytest.mark.slow)])
async def test_a_notification_needs_minds_word_for_its_last_write_too(service):
    asked, with_text, last = 0, None, None

    async def confirm():
        nonlocal asked, with_text
        asked += 1
        if not inbox.received:
            with_text = asked
        if asked == last:
            raise LookupError

    with service() as inbox:
        assert not (await errands.run(inbox.url, MESSAGE, confirm)).problem
        assert len(inbox.received) == 1 and with_text > 2  # connecting, the head, and the text
        asked, last = 0, with_text
        with pytest.raises(LookupError):
            await errands.run(inbox.url, MESSAGE, confirm)
        if service is Ntfy:
            until(lambda: inbox.violations)  # a head, and no body
            inbox.violations.clear()
        assert len(inbox.received) == 1


async def test_a_word_that_a_freeze_held_up_is_asked_for_again():
    async def times_asked(delays):
        async def confirm():
            asked.append(await asyncio.sleep(delays.pop() if delays else 0))

        asked = []
        assert not (await errands.run(inbox.url, MESSAGE, confirm)).problem
        return len(asked)

    with Ntfy() as inbox:
        assert await times_asked([notifying.CONFIRMED_S] * 3) > await times_asked([])
