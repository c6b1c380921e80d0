"""The journal's file: its schema, its version, and what happens when it is damaged."""

import logging
import os
import secrets
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from halfpi_core import HalfPiError

log = logging.getLogger(__name__)

UPGRADES: tuple[str, ...] = ()
"""The SQL that takes `_SCHEMA`, which is version 1, to each later version.

The version stands for the whole folder, since the daemon opens the journal before all else. So any file there that
changes in a way that an older Hand would misread needs an entry too, if only an empty one.
"""
_SCHEMA = """
CREATE TABLE journal (id TEXT NOT NULL);
CREATE TABLE runs (
    seq INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    received_at REAL,           -- NULL once only the id, the digest and the end are kept
    digest TEXT,                -- NULL for a run that was cancelled before its call arrived
    tool TEXT,
    workspace TEXT,
    access TEXT,
    subject TEXT,
    arguments TEXT,             -- as JSON; a long text is there as its start and its SHA-256
    asked_by TEXT,              -- these two on Mind's word
    approved_by TEXT,
    signed_by TEXT,             -- the key whose signature this Hand checked, and the grant if it was one
    spooled INTEGER NOT NULL,   -- whether it has a spool folder
    change TEXT,                -- the file change that it was about to make
    status TEXT,                -- NULL until it ends
    exit_code INTEGER,
    remark TEXT,
    ended_at REAL,
    acked INTEGER NOT NULL DEFAULT 0,
    outcome TEXT
);
CREATE INDEX unacked ON runs (seq) WHERE NOT acked;
CREATE INDEX detailed ON runs (seq) WHERE received_at IS NOT NULL;
CREATE INDEX with_outcome ON runs (seq) WHERE outcome IS NOT NULL;
"""


class JournalDamaged(HalfPiError):
    advice = "`halfpi-hand run` sets it aside and starts a new one."


def is_damage(error: sqlite3.Error) -> bool:
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


def open_journal(path: Path) -> tuple[sqlite3.Connection, str]:
    """The writer's connection and the journal's id. A missing or damaged journal gives way to one with a new id."""
    try:
        return _open(path)
    except JournalDamaged as error:
        set_aside(path, error)
        return _open(path)


def set_aside(path: Path, cause: JournalDamaged) -> None:
    aside = path.with_name(f"{path.name}.damaged")
    log.warning("%s It is kept as %s. The runs that it held will be reported as lost.", cause, aside)
    for suffix in ("", "-wal", "-shm"):
        Path(f"{aside}{suffix}").unlink(missing_ok=True)
        with suppress(FileNotFoundError):
            Path(f"{path}{suffix}").rename(f"{aside}{suffix}")


def version_of(connection: sqlite3.Connection, path: Path) -> int:
    """0 if it has no tables yet."""
    (version,) = connection.execute("PRAGMA user_version").fetchone()
    if version > len(UPGRADES) + 1:
        raise HalfPiError(f"{path} was written by a newer Half-Pi.", "Upgrade Half-Pi on this device.")
    return int(version)


def _open(path: Path) -> tuple[sqlite3.Connection, str]:
    os.close(os.open(path, os.O_RDWR | os.O_CREAT, 0o600))
    connection = sqlite3.connect(path, isolation_level=None, check_same_thread=False)
    try:
        return connection, _prepare(connection, path)
    except Exception as error:
        connection.close()
        if isinstance(error, sqlite3.Error) and (is_damage(error) or error.sqlite_errorcode == sqlite3.SQLITE_ERROR):
            raise JournalDamaged(f"The journal {path} is damaged ({error}).") from None
        raise


def _prepare(connection: sqlite3.Connection, path: Path) -> str:
    version = version_of(connection, path)
    connection.executescript(
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;"
        "PRAGMA wal_autocheckpoint = 256; PRAGMA journal_size_limit = 2097152; PRAGMA cache_size = -512;"
    )
    if not version:
        connection.executescript(
            f"BEGIN; {_SCHEMA} INSERT INTO journal VALUES ('j_{secrets.token_hex(16)}'); {_upgrades_from(1)} COMMIT;"
        )
    (verdict,) = connection.execute("PRAGMA quick_check(1)").fetchone()
    ids = connection.execute("SELECT id FROM journal").fetchall()
    if verdict != "ok" or len(ids) != 1:
        raise JournalDamaged(f"The journal {path} fails its integrity check.")
    if 0 < version <= len(UPGRADES):
        _upgrade(connection, path, version)
    return str(ids[0][0])


def _upgrade(connection: sqlite3.Connection, path: Path, version: int) -> None:
    """A failure is no damage: the journal stays as it is, for the older version."""
    copy = path.with_name(f"{path.name}.version-{version}")
    try:
        os.close(os.open(copy, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600))
        with closing(sqlite3.connect(copy)) as kept:
            connection.backup(kept)
        connection.executescript(f"BEGIN; {_upgrades_from(version)} COMMIT;")
    except (OSError, sqlite3.Error) as error:
        advice = "Free some space if the disk is full, or go back to the version of Half-Pi that ran here before."
        raise HalfPiError(f"Cannot upgrade {path}, so it is unchanged: {error}.", advice) from None


def _upgrades_from(version: int) -> str:
    return "".join(f"{script};" for script in UPGRADES[version - 1 :]) + f"PRAGMA user_version = {len(UPGRADES) + 1};"
