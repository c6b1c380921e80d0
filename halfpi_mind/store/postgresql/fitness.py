"""Whether a database can hold a store. This is asked before anything is created in it."""

import logging
from typing import Any

import psycopg

from halfpi_core import HalfPiError
from halfpi_mind.store.location import Location

log = logging.getLogger(__name__)

OLDEST = 14
_MAY_BEGIN = "SELECT to_regclass('commit_receipts') IS NOT NULL OR has_schema_privilege(current_schema(), 'CREATE')"
_FOREIGN_TABLE = """
SELECT min(relname) FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
WHERE nspname = current_schema() AND relkind IN ('r', 'p') AND relname <> 'lease'
    AND to_regclass('commit_receipts') IS NULL
    AND NOT EXISTS (SELECT FROM pg_depend WHERE objid = pg_class.oid AND deptype = 'e')
"""


def check(location: Location, connection: psycopg.Connection[Any]) -> None:
    require(location, connection)
    if not syncs(connection):
        log.warning("%s runs with fsync off, so a power cut can lose or repeat work.", location)


def syncs(connection: psycopg.Connection[Any]) -> bool:
    return connection.execute("SHOW fsync").fetchone() != ("off",)


def require(location: Location, connection: psycopg.Connection[Any]) -> None:
    if (version := connection.info.server_version // 10_000) < OLDEST:
        raise HalfPiError(f"{location} runs PostgreSQL {version}.", f"Half-Pi needs {OLDEST} or later.")
    if (encoding := connection.info.parameter_status("server_encoding")) != "UTF8":
        advice = "Create the database with `createdb --encoding UTF8 --template template0`."
        raise HalfPiError(f"{location} has the encoding {encoding}, and Half-Pi needs UTF8.", advice)
    if table := connection.execute(_FOREIGN_TABLE).fetchall()[0][0]:
        advice = "Give Mind a database or a schema of its own."
        raise HalfPiError(f"{location} is not empty: it has another program's tables, such as {table!r}.", advice)
    if not connection.execute(_MAY_BEGIN).fetchall()[0][0]:
        advice = (
            "Use the database's owner, or have it run `GRANT USAGE, CREATE ON SCHEMA public TO user` there. "
            "A schema that `search_path` names must exist, and needs the same grant."
        )
        raise HalfPiError(f"{location} has no schema in which this user may create tables.", advice)
