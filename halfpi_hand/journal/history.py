"""The journal as its owner reads it, whether or not the daemon runs."""

import json
import sqlite3
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from gateway_core.wire import JsonObject
from halfpi_core import HalfPiError
from halfpi_hand.journal.database import JournalDamaged, is_damage, version_of

_QUERY = """
SELECT received_at, ended_at, id, tool, workspace, access, subject, coalesce(status, 'unfinished'), exit_code, remark,
       asked_by, approved_by, signed_by, arguments
FROM runs WHERE received_at IS NOT NULL AND NOT (
    coalesce(status, '') IN ('succeeded', 'failed') AND coalesce(tool, '') IN (SELECT value FROM json_each(?))
) ORDER BY seq DESC LIMIT ?
"""


@dataclass(frozen=True)
class LoggedCall:
    received_at: datetime
    ended_at: datetime | None
    run: str
    tool: str | None
    workspace: str | None
    access: str | None
    subject: str | None
    status: str
    exit_code: int | None
    remark: str | None
    asked_by: str | None
    approved_by: str | None
    signed_by: str | None
    args: JsonObject | None


def read_history(path: Path, last: int | None, routine: Sequence[str] = ()) -> list[LoggedCall]:
    """The calls, oldest first. Those of the `routine` tools are left out once they have run."""
    return [_call(*row) for row in reversed(_rows(path, _QUERY, json.dumps(routine), last or -1))]


def busy_workspaces(path: Path) -> set[str]:
    """Those with a run that has not ended."""
    return {workspace for (workspace,) in _rows(path, "SELECT workspace FROM runs WHERE NOT acked AND status IS NULL")}


def _rows(path: Path, query: str, *values: object) -> list[Any]:
    if not path.exists():
        return []
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as connection:
            return connection.execute(query, values).fetchall() if version_of(connection, path) else []
    except sqlite3.Error as error:
        kind = JournalDamaged if is_damage(error) else HalfPiError
        raise kind(f"Cannot read the journal {path}: {error}.") from None


def _call(began: float, ended: float | None, *rest: Any) -> LoggedCall:
    *columns, arguments = rest
    fields: list[Any] = [*columns, json.loads(arguments) if arguments else None]
    return LoggedCall(_local(began), _local(ended) if ended else None, *fields)


def _local(timestamp: float) -> datetime:
    return datetime.fromtimestamp(timestamp).astimezone()
