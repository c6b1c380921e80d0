"""The SQLite file. News is written with the items that it is about, and stays until a run has delivered it."""

import json
import sqlite3
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import asdict, astuple, dataclass
from enum import StrEnum, auto
from pathlib import Path

from halfpi_core.packkit import database

from . import limits
from .items import Item
from .sources import Source

_SCHEMA = """
CREATE TABLE IF NOT EXISTS sources (
    entry TEXT PRIMARY KEY, kind, title, etag, modified, checked_at, failures, problem, alerted, not_before
);
CREATE TABLE IF NOT EXISTS items (row INTEGER PRIMARY KEY, source, seen_at, id, link, title, text, published);
CREATE INDEX IF NOT EXISTS items_by_source ON items (source, seen_at);
CREATE TABLE IF NOT EXISTS news (row INTEGER PRIMARY KEY, source, what, run, body);
"""


class What(StrEnum):
    NEW = auto()
    CHANGED = auto()
    FAILING = auto()
    RECOVERED = auto()


@dataclass(frozen=True)
class News:
    source: str
    what: What
    title: str = ""
    link: str = ""
    text: str = ""
    changes: Sequence[tuple[str, str]] = ()
    """The first of them, each as it was and as it is."""
    change_count: int = 0


class Store:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection

    def transaction(self) -> sqlite3.Connection:
        return self._db

    def sources(self, entries: Sequence[str]) -> list[Source]:
        known = {row[0]: Source(*row) for row in self._db.execute("SELECT * FROM sources")}
        return [known.get(entry, Source(entry)) for entry in entries]

    def keep_only(self, entries: Sequence[str]) -> None:
        """Of the other sources, only undelivered items stay."""
        others, listed = "NOT IN (SELECT value FROM json_each(?))", [json.dumps(entries)]
        self._db.execute(f"DELETE FROM sources WHERE entry {others}", listed)
        self._db.execute(f"DELETE FROM items WHERE source {others}", listed)
        self._db.execute(f"DELETE FROM news WHERE source {others} AND what = ?", [*listed, What.FAILING])

    def save(self, source: Source) -> None:
        self._db.execute("REPLACE INTO sources VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", astuple(source))

    def items(self, source: Source) -> dict[int, Item]:
        """The last seen come last."""
        query = "SELECT row, id, link, title, text, published FROM items WHERE source = ? ORDER BY seen_at"
        return {row: Item(*fields) for row, *fields in self._db.execute(query, [source.entry])}

    def save_items(self, source: Source, items: Sequence[Item], rows: Mapping[Item, int]) -> None:
        values = ((rows.get(item), source.entry, source.checked_at, *astuple(item)) for item in items)
        self._db.executemany("REPLACE INTO items VALUES (?, ?, ?, ?, ?, ?, ?, ?)", values)
        oldest = "SELECT row FROM items WHERE source = ? ORDER BY seen_at DESC LIMIT -1 OFFSET ?"
        self._db.execute(f"DELETE FROM items WHERE row IN ({oldest})", [source.entry, limits.ITEMS_KEPT])

    def add(self, news: News) -> None:
        values = news.source, news.what, json.dumps(asdict(news))
        self._db.execute("INSERT INTO news (source, what, body) VALUES (?, ?, ?)", values)

    def withdraw(self, source: Source, what: What) -> bool:
        """Whether there was such news."""
        return self._db.execute("DELETE FROM news WHERE source = ? AND what = ?", [source.entry, what]).rowcount > 0

    def delivered(self, run: str | None) -> None:
        self._db.execute("DELETE FROM news WHERE run = ?", [run])

    def is_full(self) -> bool:
        return bool(self._db.execute("SELECT count(*) >= ? FROM news", [limits.UNDELIVERED]).fetchone()[0])

    def news_for(self, run: str) -> list[News]:
        """All that waits. It is now that run's to deliver."""
        with self._db:
            self._db.execute("UPDATE news SET run = ?", [run])
        bodies = (json.loads(body) for (body,) in self._db.execute("SELECT body FROM news ORDER BY row"))
        return [News(**body | {"what": What(body["what"])}) for body in bodies]


@contextmanager
def opened(folder: Path) -> Iterator[Store]:
    advice = "Check the disk. If the file is damaged, delete it, and the next run is a new baseline."
    with database(folder / "collector.db", _SCHEMA, advice) as connection:
        yield Store(connection)
