"""Full text, on real SQLite."""

import asyncio

import pytest
from hypothesis import given, settings, strategies
from sqlalchemy import select

from halfpi_mind.search import index, limits, terms
from halfpi_mind.search.finder import Finder
from halfpi_mind.search.upkeep import Upkeep
from halfpi_mind.store.database import open_database
from halfpi_mind.store.schema import people
from halfpi_mind.tasks import Tasks
from tests.support.postgresql import sqlite_only, store_at
from tests.support.world import until

TEXTS = {
    "deploy": "Deploys go to the host named osprey-7.",
    "staging": "Staging is on osprey-12, where logs go too.",
    "snake": "Call load_user_profile before renderHeader.",
    "cafe": "Meet Søren at the Café Müller on the Hauptstraße.",
    "cpp": "The engine is C++; the editor isn't.",
    "band": "To be or not to be",
    "it": "Ask IT for a laptop.",
    "备份": "数据库每天凌晨三点备份到NAS上。",
    "猫": "猫的名字是咪咪。",
    "部门": "财务部门在五楼。",
    "繁": "伺服器的密碼放在保險箱裡。",
    "ja": "東京のサーバーは毎晩再起動します。",
    "ko": "서울에서 회의를 합니다.",
    "hi": "बैठक सोमवार को है",
    "wide": "型号是ＡＢＣ１２３。",
}


@pytest.fixture
async def database(tmp_path):
    async with open_database(store_at(tmp_path)) as opened:
        yield opened


async def put(database, texts, kind="memory", project=None):
    await database.write(lambda tx: [index.put(tx, kind, id, project, text) for id, text in texts.items()])


async def found(database, query, **options):
    return [hit.id for hit in await Finder(database).find(query, "memory", **{"projects": None, "limit": 5} | options)]


def stored(folder):
    return b"".join(path.read_bytes() for path in folder.glob("mind.db*"))


async def test_each_query_finds_its_text_first(database):
    await put(database, TEXTS)
    wanted = {
        "deploy": ["where do deploys go", "deploying", "osprey-7", "OSPREY7", "osprey 7", "the host's name"],
        "staging": ["osprey-12", "ｓｔａｇｉｎｇ"],
        "snake": ["load_user_profile", "user profile", "loadUserProfile", "renderheader", "render_header"],
        "cafe": ["cafe", "MULLER", "Cafe\u0301", "soren", "hauptstrasse"],
        "cpp": ["c++", "is it in C++?"],
        "band": ["to be or not to be", "not to be"],
        "it": ["who is in IT"],
        "备份": ["备份", "数据库什么时候备份？", "nas", "备份到nas", "库"],
        "猫": ["猫", "咪咪", "我的猫叫什么", "猫在哪"],
        "繁": ["密碼", "保險箱在哪裡"],
        "ja": ["サーバー", "ｻｰﾊﾞｰ", "再起動"],
        "ko": ["서울", "회의"],
        "hi": ["सोमवार"],
        "wide": ["abc123"],
    }
    first = {query: (await found(database, query))[:1] for queries in wanted.values() for query in queries}
    assert first == {query: [id] for id, queries in wanted.items() for query in queries}


@pytest.mark.slow
async def test_stop_words_and_shared_characters_do_not_make_a_match(database):
    await put(database, TEXTS)
    for query in ("what is the weather", "部署", "天气", "红楼梦的作者", "名人在哪里吃饭的", "C#", "", "?!", "सोना"):
        assert await found(database, query) == [], query


async def test_no_query_is_read_as_syntax(database):
    await put(database, TEXTS)
    for query in ('"deploys', "NOT deploys", "deploys AND", "terms: deploys*", "NEAR(deploys", "-deploys\0\ud800 ^"):
        assert await found(database, query) == ["deploy"], query


@pytest.mark.slow
@settings(derandomize=True, deadline=None, max_examples=300)
@given(strategies.text())
def test_terms_are_whole_tokens_and_a_text_has_all_that_it_would_seek(text):
    indexed = terms.of_text(text)
    assert all(term and all(c.isalnum() or c in "+#" for c in term if c.isascii()) for term in indexed)
    assert all(set(sought.terms) <= set(indexed) for sought in terms.of_query(text))


async def test_what_may_not_be_found_takes_no_place_among_the_hits(database):
    await put(database, {f"other{n}": "heron heron" for n in range(300)}, project="other")
    await put(database, {"own": "A long text that names a heron only once."}, project="own")
    await put(database, {"personal": "Another long text that names a heron only once."})
    await database.write(lambda tx: tx.insert(people, id="personal", created_at=0))
    assert await found(database, "heron", projects=["own"], limit=1) == ["own"]
    assert await found(database, "heron", projects=["own", None]) == ["own", "personal"]
    assert await found(database, "heron", projects=[]) == []
    assert await found(database, "heron", allowed=select(people.c.id), limit=1) == ["personal"]


async def test_putting_again_moves_or_replaces_an_entry(database):
    await put(database, {"a": "heron"})
    await put(database, {"a": "heron"}, project="p")
    assert [await found(database, "heron", projects=[project]) for project in ("p", None)] == [["a"], []]
    await put(database, {"a": "stork"})
    assert [await found(database, word) for word in ("heron", "stork")] == [[], ["a"]]


async def test_a_similar_text_shares_more_than_a_word(database):
    await put(database, TEXTS)
    for text, ids in {
        "Deploys go to heron-2.": ["deploy"],
        "数据库改为每天晚上十点备份。": ["备份"],
        "The host of the party brings cake and music.": [],
    }.items():
        assert [hit.id for hit in await Finder(database).similar(text, "memory", projects=None, limit=5)] == ids


@pytest.mark.parametrize("kind", index.KINDS)
@sqlite_only
async def test_removed_words_leave_the_file(database, tmp_path, kind):
    for n in range(40):
        await put(database, {f"{n}-{m}": f"filler{n} word{m} text" for m in range(10)} | {"gone": "qzxwvu 饕餮"}, kind)
    assert b"zxwvu" in stored(tmp_path)
    await database.write(lambda tx: index.remove(tx, kind, ["gone", "unknown"]))
    await database.flush_log()
    assert b"zxwvu" not in stored(tmp_path) and "餮".encode() not in stored(tmp_path)


@sqlite_only
async def test_among_many_passages_removed_words_leave_in_the_background(database, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "SCRUB_AT_ONCE_ENTRIES", 0)
    await put(database, {"kept": "heron", "gone": "qzxwvu"}, "passage")
    await database.write(lambda tx: index.remove(tx, "passage", ["gone"]))
    await database.flush_log()
    assert b"zxwvu" in stored(tmp_path)
    async with Tasks() as tasks:
        tasks.start(Upkeep(database).run())
        await asyncio.to_thread(until, lambda: b"zxwvu" not in stored(tmp_path))
