"""Whether a database can hold a store. This is asked before anything is created in it."""

import logging
from typing import Any

import psycopg

from halfpi_core import HalfPiError
from halfpi_mind.store.location import Location

log = logging.getLogger(__name__)

OLDEST = 14
_SERVER = "SELECT current_setting('server_encoding'), current_setting('fsync')"
_FOREIGN_TABLE = """
SELECT min(relname) FROM pg_class JOIN pg_namespace ON pg_namespace.oid = relnamespace
WHERE nspname = current_schema() AND relkind IN ('r', 'p') AND relname <> 'lease'
    AND to_regclass('commit_receipts') IS NULL
    AND NOT EXISTS (SELECT FROM pg_depend WHERE objid = pg_class.oid AND deptype = 'e')
"""


def check(location: Location, connection: psycopg.Connection[Any]) -> None:
    if (version := connection.info.server_version // 10_000) < OLDEST:
        raise HalfPiError(f"{location} runs PostgreSQL {version}.", f"Half-Pi needs {OLDEST} or later.")
    encoding, fsync = connection.execute(_SERVER).fetchall()[0]
    if encoding != "UTF8":
        advice = "Create the database with `createdb --encoding UTF8 --template template0`."
        raise HalfPiError(f"{location} has the encoding {encoding}, and Half-Pi needs UTF8.", advice)
    if table := connection.execute(_FOREIGN_TABLE).fetchall()[0][0]:
        advice = "Give Mind a database or a schema of its own."
        raise HalfPiError(f"{location} is not empty: it has another program's tables, such as {table!r}.", advice)
    if fsync == "off":
        log.warning("%s runs with fsync off, so a power cut can lose or repeat work.", location)
