"""The pack's state. Each statement is on disk when it returns."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from halfpi_core.packkit import Failure

_SCHEMA = """
PRAGMA synchronous = EXTRA;
CREATE TABLE IF NOT EXISTS login (keys TEXT PRIMARY KEY, id TEXT NOT NULL, username TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS allowances (
    keys TEXT, endpoint TEXT, window TEXT, remaining INTEGER NOT NULL, reset REAL NOT NULL,
    PRIMARY KEY (keys, endpoint, window));
CREATE TABLE IF NOT EXISTS threads (
    account TEXT, label TEXT, reply_to TEXT NOT NULL, posts TEXT NOT NULL, run TEXT NOT NULL, at REAL NOT NULL,
    PRIMARY KEY (account, label));
CREATE TABLE IF NOT EXISTS posts (
    account TEXT, parent TEXT, essence TEXT, text TEXT NOT NULL, label TEXT NOT NULL, run TEXT NOT NULL,
    sent REAL NOT NULL, ended REAL NOT NULL, id TEXT,
    PRIMARY KEY (account, parent, essence));
CREATE TABLE IF NOT EXISTS cursors (account TEXT PRIMARY KEY, since INTEGER NOT NULL, until INTEGER);
CREATE TABLE IF NOT EXISTS mentions (
    account TEXT, id INTEGER, author TEXT NOT NULL, text TEXT NOT NULL, offered_after TEXT,
    done INTEGER NOT NULL DEFAULT 0, PRIMARY KEY (account, id));
"""


@contextmanager
def opened(state: Path) -> Iterator[sqlite3.Connection]:
    """Holds the state for this process alone, so no request is in flight while another call looks for its post."""
    try:
        with closing(sqlite3.connect(state / "x.db", isolation_level=None, timeout=120)) as db:
            db.row_factory = sqlite3.Row
            db.executescript(f"BEGIN EXCLUSIVE; PRAGMA locking_mode = EXCLUSIVE; COMMIT; {_SCHEMA}")
            yield db
    except sqlite3.Error as error:
        advice = "Nothing is posted without it. Check the Hand's disk, and run the pack again."
        raise Failure(f"The record of posts in {state} cannot be used: {error}.", advice, done=True) from None
