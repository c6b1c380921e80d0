"""What the timeline and `why` cost on a large store: `python -m benchmarks.timeline`.

The rows are made up and inserted directly. Each turn has an approved edit of two files and a verify run. The
oldest 100 are in the project `small`, and the rest in `large`. It prints medians of processor time.
"""

import argparse
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path

from sqlalchemy import Table, Text

from gateway_core.wire import ReadTimeline, Role, ShowWhy, TimelineKind
from halfpi_mind.memory.audience import Audience
from halfpi_mind.store import schema
from halfpi_mind.store.location import Location
from halfpi_mind.store.migrate import migrate
from halfpi_mind.store.sqlite import writing_engine
from halfpi_mind.store.transaction import Reader, Transaction
from halfpi_mind.timeline import paging
from halfpi_mind.timeline.why import Inquiry

START = 1_700_000_000
TURNS_PER_CONVERSATION = TURNS_PER_FILE = 20


def rows_of(number: int, project: str) -> Iterator[tuple[Table, dict[str, object]]]:
    at, turn, conversation = START + number * 60, f"turn_{number}", f"conv_{number // TURNS_PER_CONVERSATION}"
    ours = {"conversation": conversation, "project": project, "created_at": at, "ended_at": at + 9}
    place = {"hand": "hand", "workspace": "work", "seq": number, "state": "succeeded"}
    if number % TURNS_PER_CONVERSATION == 0:
        yield schema.conversations, {"id": conversation}
    yield schema.contents, {"id": turn, "conversation": conversation, "shown": '{"text": "Do the next thing."}'}
    asked = {"kind": "model", "mode": "normal", "asked_by": "face", "request": turn, "verification": f"check_{number}"}
    yield schema.turns, {"id": turn, **ours, **place, **asked}
    edit = f"edit_{number}"
    yield schema.runs, {"id": edit, "turn": turn, **ours, **place, "diffs": "kept", "approved_by": "face"}
    yield schema.runs, {"id": f"check_{number}", "turn": turn, **ours, **place, "diffs": None, "approved_by": "face"}
    yield schema.approvals, {"id": f"appr_{number}", "run": edit, **ours, "state": "approved", "decided_by": "face"}
    for position, path in enumerate((f"src/{number // TURNS_PER_FILE}.py", "CHANGES.md")):
        yield schema.changes, {"run": edit, "position": position, "path": path, "lookup": path, "change": "modified"}


def insert(transaction: Transaction, table: Table, rows: list[dict[str, object]]) -> None:
    blank = {it.name: "" if isinstance(it.type, Text) else 0 for it in table.c if not it.nullable}
    transaction.insert_all(table, [blank | row for row in rows])


@contextmanager
def store_of(turns: int, folder: Path) -> Iterator[Reader]:
    engine = writing_engine(path := folder / f"{turns}.db")
    tables: dict[Table, list[dict[str, object]]] = {
        schema.people: [{"id": "owner"}],
        schema.devices: [
            {"id": kind, "name": kind, "kind": kind, "public_key": kind, "person": "owner", "role": "operator"}
            for kind in ("face", "hand")
        ],
        schema.projects: [{"id": name, "name": name, "saved_by": "face"} for name in ("small", "large")],
    }
    for number in range(turns):
        for table, row in rows_of(number, "small" if number < 100 else "large"):
            tables.setdefault(table, []).append(row)
    try:
        with engine.begin() as connection:
            migrate(connection, Location(path))
            for table, rows in tables.items():
                insert(Transaction(connection), table, rows)
        with engine.connect() as connection:
            yield Reader(connection)
    finally:
        engine.dispose()


def timeline(project: str | None, command: ReadTimeline) -> Callable[[Reader], int]:
    return lambda reader: len(paging.page(reader, command, Audience(Role.OPERATOR, project)).entries)


def why(path: str, project: str | None = None) -> Callable[[Reader], int]:
    return lambda reader: len(Inquiry(reader, ShowWhy(path=path), project, Role.OPERATOR).answer().places[0].turns)


BOUNDED = {
    "timeline of everything": timeline(None, ReadTimeline()),
    "timeline of the large project": timeline("large", ReadTimeline()),
    "timeline of the small project": timeline("small", ReadTimeline()),
    "timeline, far back": timeline("large", ReadTimeline(before=f"{START + 200 * 60}-0-x")),
    "timeline, until long ago": timeline(None, ReadTimeline(until=datetime.fromtimestamp(START + 200 * 60, UTC))),
    "timeline of a kind with no entries": timeline("large", ReadTimeline(kinds=(TimelineKind.UNDO,))),
    "why, a file with 20 changes": why("src/7.py"),
    "why, the same in its project": why("src/7.py", "large"),
}
"""Each gives how much it found. Their cost does not grow with the store."""
GROWING = {"why, a file that every turn changed": why("CHANGES.md"), "why, the whole workspace": why(".")}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=100_000)
    with tempfile.TemporaryDirectory() as folder, store_of(parser.parse_args().turns, Path(folder)) as reader:
        for name, query in (BOUNDED | GROWING).items():
            times = []
            for _ in range(7):
                began, found = time.process_time(), query(reader)
                times.append(time.process_time() - began)
            print(f"{name:<40}{statistics.median(times) * 1000:8.1f} ms  ({found} found)")


if __name__ == "__main__":
    main()
