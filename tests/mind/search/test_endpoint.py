"""Vectors from an OpenAI-compatible endpoint: Mind's own parts on real SQLite, around a strict server."""

import asyncio
import tomllib
from contextlib import asynccontextmanager, closing

import pytest
from pydantic import ValidationError

from halfpi_mind.config import MindConfig
from halfpi_mind.search import index, limits, vectors
from halfpi_mind.search.opening import open_library
from halfpi_mind.spending import ledger
from halfpi_mind.store.database import open_database
from halfpi_mind.store.schema import search_vectors
from halfpi_mind.tasks import Tasks
from tests.support.embedding_server import KEY, EmbeddingServer
from tests.support.postgresql import store_at
from tests.support.world import PATIENCE_S

TEXTS = {"car": "red car", "doctor": "kind doctor"}


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("EMBED_KEY", KEY)
    for name, value in {"SETTLE_S": 0, "RETRY_S": (0.02, 0.02), "REST_S": 0}.items():
        monkeypatch.setattr(limits, name, value)
    with closing(EmbeddingServer()) as started:
        yield started
    assert not started.violations


class Running:
    def __init__(self, library, config):
        self.database, self.finder, self.config = library.database, library.finder, config

    async def put(self, texts, project=None):
        await self.database.write(lambda tx: [index.put(tx, "memory", id, project, t) for id, t in texts.items()])

    async def until(self, query):
        async with asyncio.timeout(PATIENCE_S):
            while not await self.database.read(query):
                await asyncio.sleep(0.01)

    async def embedded(self):
        await self.until(lambda reader: not vectors.count_waiting(reader, ["memory"]))

    async def problem(self):
        await self.until(lambda _: self.finder.meanings.problem)
        return self.finder.meanings.problem

    async def find(self, query, projects=None):
        hits = await self.finder.find(query, "memory", projects=projects, limit=5)
        return [hit.id for hit in hits], hits.note

    async def usage(self):
        return await self.database.read(lambda reader: ledger.report(reader, self.config.budget, 1))


@asynccontextmanager
async def running(folder, toml):
    config = MindConfig.model_validate(tomllib.loads(toml))
    async with open_database(store_at(folder)) as database, Tasks() as tasks:
        yield Running(open_library(config, folder, database, tasks), config)


async def test_meaning_finds_what_words_miss_and_its_tokens_are_counted(server, tmp_path):
    async with running(tmp_path, server.table(more="price = 1000")) as mind:
        await mind.put(TEXTS)
        await mind.embedded()
        assert await mind.find("automobile") == (["car"], "")
        assert await mind.find("weather") == ([], "")
        await mind.put({"new": "old automobile"})
        await mind.embedded()
        assert await mind.find("automobile") == (["new", "car"], "")
        usage = await mind.usage()
        assert (usage.tokens, usage.cost_usd) == (server.tokens, pytest.approx(server.tokens / 1000))
        assert server.texts.count("automobile") == 1


@pytest.mark.slow
async def test_nearer_texts_of_another_project_take_no_place(server, tmp_path):
    async with running(tmp_path, server.table()) as mind:
        await mind.put({f"other{n}": "car" for n in range(150)}, "other")
        await mind.put(TEXTS, "own")
        await mind.embedded()
        assert await mind.find("automobile", ["own"]) == (["car"], "")


@pytest.mark.slow
async def test_a_removed_text_loses_its_vector_even_while_that_is_being_made(server, tmp_path):
    async with running(tmp_path, server.table()) as mind:
        await mind.put({"car": "red car"})
        await mind.embedded()
        assert (await mind.find("automobile"))[0] == ["car"]
        spent = (await mind.usage()).tokens
        server.open.clear()
        await mind.put({"doctor": "kind doctor"})
        await mind.until(lambda reader: ledger.report(reader, mind.config.budget, 1).tokens > spent)
        await mind.database.write(lambda tx: index.remove(tx, "memory", TEXTS))
        await mind.put({"new": "blue sky"})
        server.open.set()
        await mind.embedded()
        assert (await mind.find("automobile physician"))[0] == []
        assert len(await mind.database.read(lambda reader: reader.all(search_vectors.select()))) == 1


@pytest.mark.slow
async def test_vectors_outlast_a_restart_and_are_made_again_for_another_model(server, tmp_path):
    for name, times in (("embed-1", 1), ("embed-1", 1), ("embed-2", 2)):
        async with running(tmp_path, server.table(name)) as mind:
            await mind.put(TEXTS)
            await mind.find("anything")
            await mind.embedded()
            assert (await mind.find("physician"))[0] == ["doctor"]
            assert server.texts.count("red car") == times


async def test_a_server_that_swaps_its_model_for_one_of_another_size_is_noticed(server, tmp_path):
    async with running(tmp_path, server.table()) as mind:
        await mind.put(TEXTS)
        await mind.embedded()
        server.size = 100
        await mind.find("automobile")
        await mind.embedded()
        assert await mind.find("automobile") == (["car"], "")


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        ((401, {"error": {"message": f"Incorrect API key provided: {KEY}"}}), "HTTP 401: Incorrect API key"),
        ((400, {"error": {"message": "No such dimensions"}}), "No such dimensions"),
        ((200, {"data": []}), "one vector"),
        ((200, {"data": [{"embedding": [float("nan")]}]}), "other than vectors"),
    ],
)
async def test_while_the_model_fails_words_still_find_and_say_why_and_then_it_catches_up(
    server, tmp_path, answer, said
):
    server.answer = lambda texts: answer
    async with running(tmp_path, server.table()) as mind:
        await mind.put(TEXTS)
        assert said in await mind.problem()
        ids, note = await mind.find("red")
        assert ids == ["car"] and "words alone" in note and said in note and KEY[-12:] not in note
        server.answer = lambda texts: None
        await mind.embedded()
        assert await mind.find("automobile") == (["car"], "")
        assert (await mind.usage()).tokens == server.tokens


async def test_a_slow_model_is_not_waited_for(server, tmp_path):
    server.open.clear()
    async with running(tmp_path, server.table(more="timeout = 0.05")) as mind:
        await mind.put(TEXTS)
        ids, note = await mind.find("red")
        assert ids == ["car"] and "within 0.05 s" in note


async def test_a_text_that_the_model_refuses_holds_up_no_other(server, tmp_path):
    server.answer = lambda texts: "odd one" in texts and (400, {"error": {"message": "maximum context length"}})
    async with running(tmp_path, server.table()) as mind:
        await mind.put(TEXTS | {"odd": "odd one", "long": "word " * 5000})
        await mind.embedded()
        assert [await mind.find(query) for query in ("automobile", "odd")] == [(["car"], ""), (["odd"], "")]


async def test_indexing_leaves_half_of_the_budget_and_a_query_stops_at_all_of_it(server, tmp_path):
    async with running(tmp_path, server.table(more="[budget]\ndaily_tokens = 100")) as mind:
        await mind.put({"long": "word " * 60})
        assert "50% of the daily budget" in await mind.problem()
        assert "daily budget does not cover" in (await mind.find("other " * 200))[1]
        await mind.find("short")
        assert server.texts == ["short"]


async def test_a_missing_key_is_named(server, tmp_path, monkeypatch):
    monkeypatch.delenv("EMBED_KEY")
    async with running(tmp_path, server.table()) as mind:
        assert "EMBED_KEY is not set" in (await mind.find("red"))[1]


@pytest.mark.parametrize(
    ("table", "complaint"),
    [
        ({"api": "openai"}, "needs the `name`"),
        ({"base_url": "http://127.0.0.1/v1"}, 'is for api = "openai"'),
        ({"name": "a/b", "folder": "c"}, "not both"),
        ({"api": "openai", "name": "a", "base_url": "nas:8080"}, "http://"),
        ({"api": "openai", "name": "a", "api_key_env": KEY}, "not the key itself"),
    ],
)
def test_settings_that_cannot_work_are_refused(table, complaint):
    with pytest.raises(ValidationError, match=complaint):
        MindConfig.model_validate({"embeddings": table})
