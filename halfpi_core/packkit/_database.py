"""A pack's SQLite file."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from halfpi_core.packkit._call import Failure

if TYPE_CHECKING:
    from sqlite3 import Connection


@contextmanager
def database(path: Path, schema: str, advice: str) -> Iterator["Connection"]:
    """An error of SQLite's, also while it is open, ends the run with that advice."""
    import sqlite3

    try:
        with closing(sqlite3.connect(path)) as connection:
            connection.executescript(schema)
            yield connection
    except sqlite3.DatabaseError as error:
        raise Failure(f"{path} cannot be used: {error}.", advice, done=True) from None
