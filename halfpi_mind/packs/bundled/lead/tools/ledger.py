"""What is remembered between runs."""

import json
import sqlite3
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path

from halfpi_core.packkit import database

from . import limits

_SCHEMA = """
CREATE TABLE IF NOT EXISTS exported (
    domain TEXT, run TEXT, outcome TEXT, brief TEXT, at REAL, delivered INTEGER, PRIMARY KEY (domain, run));
CREATE TABLE IF NOT EXISTS redirects (domain TEXT PRIMARY KEY, goal TEXT, at REAL);
CREATE TABLE IF NOT EXISTS entries (url TEXT PRIMARY KEY, sites TEXT, at REAL);
"""


class Outcome(StrEnum):
    LEAD = "lead"
    NO_FIT = "no fit"
    SKIPPED = "skipped"
    UNREAD = "not read"


class Ledger:
    """Each write is durable by itself. An export counts only once Mind has said that its run completed."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._db = connection

    def settle(self, last_completed: str | None) -> None:
        """Every run starts with this, and runs never overlap, so at most one export is in doubt."""
        oldest = time.time() - limits.MEMORY_S
        with self._db as db:
            db.execute("UPDATE exported SET delivered = 1 WHERE run = ?", [last_completed])
            db.execute("DELETE FROM exported WHERE NOT delivered OR outcome != ? AND at < ?", [Outcome.LEAD, oldest])
            db.execute("DELETE FROM redirects WHERE at < ?", [oldest])
            db.execute("DELETE FROM entries WHERE at < ?", [oldest])

    def note_export(self, run: str, brief: str, outcomes: Iterable[tuple[str, Outcome]]) -> None:
        rows = [(domain, run, outcome, brief, time.time()) for domain, outcome in outcomes]
        with self._db as db:
            db.executemany("REPLACE INTO exported VALUES (?, ?, ?, ?, ?, 0)", rows)

    def has_seen(self, domain: str, brief: str) -> bool:
        """A company that did not fit one brief may fit another."""
        query = "SELECT outcome, brief FROM exported WHERE domain = ? AND delivered"
        return any(
            outcome in (Outcome.LEAD, Outcome.SKIPPED) or (outcome, judged_by) == (Outcome.NO_FIT, brief)
            for outcome, judged_by in self._db.execute(query, [domain])
        )

    def last_failed_at(self, domain: str) -> float:
        query = "SELECT max(at) FROM exported WHERE domain = ? AND outcome = ?"
        return self._db.execute(query, [domain, Outcome.UNREAD]).fetchone()[0] or 0

    def note_redirect(self, domain: str, goal: str) -> None:
        with self._db as db:
            db.execute("REPLACE INTO redirects VALUES (?, ?, ?)", [domain, goal, time.time()])

    def names_of(self, domain: str) -> set[str]:
        """The domain, and all that redirects are known to join it with, in either direction."""
        query = """WITH RECURSIVE joined(name) AS (SELECT ? UNION
            SELECT iif(domain = name, goal, domain) FROM redirects JOIN joined ON name IN (domain, goal))
            SELECT name FROM joined"""
        return {name for (name,) in self._db.execute(query, [domain])}

    def note_entry(self, url: str, sites: list[str]) -> None:
        with self._db as db:
            db.execute("REPLACE INTO entries VALUES (?, ?, ?)", [url, json.dumps(sites), time.time()])

    def entry(self, url: str) -> list[str] | None:
        row = self._db.execute("SELECT sites FROM entries WHERE url = ?", [url]).fetchone()
        return json.loads(row[0]) if row else None


@contextmanager
def opened(folder: Path) -> Iterator[Ledger]:
    advice = "Check the disk. If the file is damaged, delete it, and name the earlier leads in `exclude_file`."
    with database(folder / "ledger.db", _SCHEMA, advice) as connection:
        yield Ledger(connection)
