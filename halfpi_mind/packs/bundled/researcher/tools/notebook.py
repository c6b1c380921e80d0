"""What one run has planned, read and written. Calls may overlap or be killed, so it is in SQLite."""

import hashlib
import re
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import date
from typing import NamedTuple
from urllib.parse import unquote

from halfpi_core.packkit import Call, Failure, words_of

from . import limits

_TRACKING = re.compile(r"(?i)(?:utm_\w+|fbclid|gclid|msclkid|srsltid|mc_[ce]id)=")
_SCHEMA = """
CREATE TABLE IF NOT EXISTS parts (number INTEGER PRIMARY KEY, question, text, unanswered);
CREATE TABLE IF NOT EXISTS sources (number INTEGER PRIMARY KEY, url, title, day, cut, digest UNIQUE, text);
CREATE TABLE IF NOT EXISTS addresses (address PRIMARY KEY, source);
CREATE TABLE IF NOT EXISTS misses (url PRIMARY KEY, cause);
"""


class Part(NamedTuple):
    number: int
    question: str
    text: str
    unanswered: bool


class Source(NamedTuple):
    number: int
    url: str
    title: str
    day: str
    cut: bool


class Notebook:
    def __init__(self, store: sqlite3.Connection, question: str, depth: str) -> None:
        self._store, self.question = store, question
        self.depth_name, self.depth = depth, limits.DEPTHS[depth]

    def parts(self) -> list[Part]:
        return [Part(*row) for row in self._store.execute("SELECT * FROM parts ORDER BY number")]

    def planned(self) -> list[Part]:
        if not (parts := self.parts()):
            raise Failure("There is no plan yet.", "Call plan first.")
        return parts

    def replan(self, questions: Sequence[str]) -> None:
        """A part whose question stays keeps its text."""
        with self.locked():
            kept = {part.question: part[2:] for part in self.parts()}
            rows = [(number, each, *kept.get(each, ("", False))) for number, each in enumerate(questions, 1)]
            self._store.execute("DELETE FROM parts")
            self._store.executemany("INSERT INTO parts VALUES (?, ?, ?, ?)", rows)

    def write(self, part: Part) -> None:
        change = "UPDATE parts SET text = :text, unanswered = :unanswered WHERE question = :question"
        self._store.execute(change, part._asdict())

    def sources(self) -> dict[int, Source]:
        rows = self._store.execute("SELECT number, url, title, day, cut FROM sources ORDER BY number")
        return {row[0]: Source(*row) for row in rows}

    def text_of(self, source: int) -> str:
        return str(self._store.execute("SELECT text FROM sources WHERE number = ?", [source]).fetchone()[0])

    def source_at(self, url: str) -> int | None:
        row = self._store.execute("SELECT source FROM addresses WHERE address = ?", [_address(url)]).fetchone()
        return row[0] if row else None

    def check_room(self) -> None:
        if len(self.sources()) >= self.depth.max_read:
            raise Failure(
                f"A {self.depth_name} report reads at most {self.depth.max_read} sources.", "Write from those you have."
            )

    def keep(self, asked: str, url: str, title: str, text: str, *, cut: bool = False) -> int:
        """The source's number. The same page, or the same text at another address, is one source."""
        digest = hashlib.sha256(" ".join(words_of(text)).encode()).hexdigest()  # a copy's links lead elsewhere
        with self.locked():
            twin = self._store.execute("SELECT number FROM sources WHERE digest = ?", [digest]).fetchone()
            number = self.source_at(url) or (twin[0] if twin else None)
            if number is None:
                self.check_room()
                number = len(self.sources()) + 1
                row = (number, url, title, date.today().isoformat(), cut, digest, text)
                self._store.execute("INSERT INTO sources VALUES (?, ?, ?, ?, ?, ?, ?)", row)
            rows = [(_address(each), number) for each in (asked, url)]
            self._store.executemany("INSERT OR IGNORE INTO addresses VALUES (?, ?)", rows)
            self._store.execute("DELETE FROM misses WHERE url = ?", [asked])
        return number

    def miss(self, url: str, cause: str) -> None:
        self._store.execute("INSERT OR REPLACE INTO misses VALUES (?, ?)", [url, cause])

    def misses(self) -> dict[str, str]:
        return dict(self._store.execute("SELECT url, cause FROM misses"))

    @contextmanager
    def locked(self) -> Iterator[None]:
        """No other call changes anything meanwhile."""
        with self._store:
            self._store.execute("BEGIN IMMEDIATE")
            yield


@contextmanager
def notebook_of(call: Call) -> Iterator[Notebook]:
    with closing(sqlite3.connect(call.scratch / "notebook.db", timeout=30, isolation_level=None)) as store:
        store.executescript(_SCHEMA)
        yield Notebook(store, **call.steps["brief"])


def _address(url: str) -> str:
    """The same for the spellings of one page's URL."""
    place, _, query = re.sub(r"(?i)^(?:https?://)?(?:www\.)?", "", url.strip()).partition("#")[0].partition("?")
    host, _, path = place.partition("/")
    kept = "&".join(pair for pair in query.split("&") if not _TRACKING.match(pair))
    return unquote(f"{host.lower()}/{path.rstrip('/')}?{kept}")
