"""A store as one SQLite file, whichever database it is in and whichever schema it has."""

import errno
import os
import sqlite3
from contextlib import closing
from pathlib import Path

from sqlalchemy import Connection, column, create_engine, inspect, select, table
from sqlalchemy.exc import DatabaseError

from halfpi_core import HalfPiError
from halfpi_mind.backup import limits
from halfpi_mind.backup.archive import BadBackup
from halfpi_mind.search.fulltext import PREFIX
from halfpi_mind.store import migrate
from halfpi_mind.store.copying import copy_store
from halfpi_mind.store.database import inspecting, rewriting
from halfpi_mind.store.lease import Fence
from halfpi_mind.store.location import Location
from halfpi_mind.store.schema import metadata, stores

UNINDEXED = ""
"""As an entry's tokeniser: its words are not in the snapshot, since PostgreSQL keeps them in another form."""

_NO_ROOM = sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_SHMSIZE
_CODE = "SELECT name FROM sqlite_master WHERE type IN ('trigger', 'view')"


def take_snapshot(location: Location, copy: Path) -> str:
    """Copy it as it is at one moment. Returns the revision of its schema."""
    try:
        with inspecting(location) as reader:
            revision = migrate.existing_revision(reader.connection, location)
            copy.touch(mode=0o600)
            if location.is_postgresql:
                _copy_rows(reader.connection, revision, copy)
            else:
                _copy_pages(reader.connection, copy)
        with closing(sqlite3.connect(copy)) as written:
            if (verdict := written.execute("PRAGMA quick_check(1)").fetchone()[0]) != "ok":
                raise sqlite3.DatabaseError(f"it is damaged ({' '.join(verdict.split())})")
    except (DatabaseError, sqlite3.Error) as error:
        cause = getattr(error, "orig", error)
        if getattr(cause, "sqlite_errorcode", None) in _NO_ROOM:  # for the copy: nothing is wrong with the store
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(copy)) from None
        advice = "If the store is damaged, restore an earlier backup."
        raise HalfPiError(f"Cannot copy {location}: {cause}.", advice) from None
    return revision


def _copy_pages(source: Connection, copy: Path) -> None:
    """In one step, so that Mind's writing neither waits for it nor makes it start again."""
    with closing(sqlite3.connect(copy)) as target:
        source.connection.dbapi_connection.backup(target)  # type: ignore[union-attr]
        target.execute("PRAGMA journal_mode = DELETE")


def _copy_rows(source: Connection, revision: str, copy: Path) -> None:
    """The migrations up to that revision say which tables there are, as today's schema cannot."""
    engine = create_engine("sqlite://", creator=lambda: sqlite3.connect(copy), hide_parameters=True)
    try:
        with engine.begin() as target:
            target.exec_driver_sql("BEGIN")
            migrate.upgrade(target, revision)
            for name in (shape := inspect(target)).get_table_names():
                if name == "alembic_version" or name.startswith(PREFIX):
                    continue
                plain = table(name, *(column(each["name"]) for each in shape.get_columns(name)))
                target.execute(plain.delete())
                rows = source.execute(plain.select().execution_options(yield_per=limits.ROWS_AT_ONCE))
                for page in rows.partitions():
                    target.execute(plain.insert(), [row._asdict() for row in page])
            target.execute(table("search_entries", column("tokeniser")).update().values(tokeniser=UNINDEXED))
    finally:
        engine.dispose()


def check_snapshot(path: Path) -> str:
    """Of a file from anywhere. Returns the revision that it claims."""
    try:
        with closing(sqlite3.connect(path)) as store:
            store.executescript("PRAGMA trusted_schema = OFF; PRAGMA cell_size_check = ON")
            if store.execute(_CODE).fetchone():
                raise BadBackup("The backup's store has triggers or views, which Half-Pi never makes.")
            if store.execute("PRAGMA integrity_check(1)").fetchone()[0] != "ok":
                raise BadBackup("The backup's store fails its integrity check.")
            ((revision,),) = store.execute("SELECT version_num FROM alembic_version LIMIT 2")
    except (sqlite3.Error, ValueError):
        raise BadBackup("The backup's store is not a Half-Pi database.") from None
    return str(revision)


def epoch_of(location: Location) -> str | None:
    """None if there is no store."""
    with inspecting(location) as reader:
        row = reader.first(select(stores.c.epoch)) if inspect(reader.connection).has_table(stores.name) else None
        return row.epoch if row else None


def load_snapshot(path: Path, location: Location, fence: Fence) -> None:
    """Replace all that a PostgreSQL store holds, in one transaction."""
    with inspecting(Location(path=path)) as source, rewriting(location) as target:
        fence(target)
        words = [name for name in inspect(target).get_table_names() if name.startswith(PREFIX)]
        names = map(target.dialect.identifier_preparer.quote, [*metadata.tables, *words])
        target.exec_driver_sql(f"TRUNCATE {', '.join(names)} CASCADE")  # to pgvector's mirror
        copy_store(source, target)
