"""What the store keeps of each changing run."""

import json
import time
from collections.abc import Iterator
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from pathlib import Path

from halfpi_hand.checkpoints.entries import Change
from halfpi_hand.checkpoints.store import Store


class Actor(StrEnum):
    COMMAND = "command"
    FILE_TOOL = "file tool"
    UNDO = "undo"


@dataclass
class Record:
    run: str
    turn: str | None
    actor: str
    root: str
    began: int = 0
    ended: int | None = None
    snapshot: str = ""
    """Of the workspace before a command, until that has ended."""
    changes: str = ""
    """The stored list. Until a file tool or an undo has ended, they are what it means to do."""
    unconfined: bool = False
    """It is a command that can write outside its workspace."""
    blind: bool = False
    """It may have changed more in the workspace than is known."""
    uncovered: list[str] = field(default_factory=list)
    kept: str = ""
    """The stored list of the paths that an undo leaves alone, each with the reason."""
    problem: str = ""
    """Why an undo stopped short."""


class Records:
    def __init__(self, store: Store) -> None:
        self._store = store
        (latest,) = store.db.execute("SELECT max(coalesce(ended, began)) FROM runs").fetchone()
        self._latest: int = latest or 0

    def now(self) -> int:
        """The time, except that it always moves on, so that it orders runs even if the clock is set back."""
        self._latest = max(time.time_ns(), self._latest + 1)
        return self._latest

    def find(self, run: str) -> Record | None:
        return next(self._select("id = ?", run), None)

    def of_turn(self, turn: str) -> list[Record]:
        return list(self._select("turn = ? AND ended IS NOT NULL AND NOT empty", turn))

    def unfinished(self) -> list[Record]:
        return list(self._select("ended IS NULL"))

    def all(self) -> Iterator[Record]:
        return self._select("ended IS NULL OR NOT empty")

    def since(self, time_ns: int) -> list[Record]:
        """The runs that had not ended by then, in the order in which they began."""
        return list(self._select("ended IS NULL OR ended > ? ORDER BY began", time_ns))

    def overlapping(self, record: Record) -> list[Record]:
        """The other runs that may have changed its files since it began, in the order in which they began."""
        root = Path(record.root)
        others = self._select("(ended IS NULL OR ended > ?) AND NOT empty AND id != ?", record.began, record.run)
        nested = (other for other in others if root.is_relative_to(other.root) or Path(other.root).is_relative_to(root))
        return sorted(nested, key=lambda other: other.began)

    def changes(self, record: Record) -> list[Change]:
        return list(map(Change.parse, self._store.get_json(record.changes))) if record.changes else []

    def begin(self, record: Record, changes: list[Change]) -> None:
        """Durable, with all that it refers to."""
        record.began = self.now()
        self._save(record, changes)

    def end(self, record: Record, changes: list[Change]) -> None:
        """Durable if anything changed."""
        record.ended, record.snapshot = self.now(), ""
        self._save(record, changes)

    def forget(self, run: str) -> None:
        self._store.db.execute("DELETE FROM runs WHERE id = ?", (run,))
        self._store.commit()

    def _save(self, record: Record, changes: list[Change]) -> None:
        record.changes = self._store.put_json(changes) if changes else ""
        empty = record.ended is not None and not (changes or record.blind or record.kept)
        row = record.run, record.turn, record.began, record.ended, empty, json.dumps(asdict(record))
        self._store.db.execute("REPLACE INTO runs VALUES (?, ?, ?, ?, ?, ?)", row)
        self._store.commit(durable=not empty)

    def _select(self, condition: str, *values: object) -> Iterator[Record]:
        rows = self._store.db.execute(f"SELECT record FROM runs WHERE {condition}", values).fetchall()
        return (Record(**json.loads(text)) for (text,) in rows)
