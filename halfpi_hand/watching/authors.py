"""Whose runs made a change, from the checkpoints' records. All of this blocks."""

from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from halfpi_core.tools import is_in_worktrees, origin_of
from halfpi_hand.checkpoints.blame import UNWATCHED
from halfpi_hand.checkpoints.entries import Change
from halfpi_hand.checkpoints.limits import COARSE_TICK_NS, FINE_TICK_NS
from halfpi_hand.checkpoints.records import Actor, Record, Records
from halfpi_hand.watching.look import Mark


@dataclass(frozen=True)
class _Run:
    record: Record
    changes: dict[Path, Change]

    def may_have_changed(self, path: Path) -> bool:
        root = Path(self.record.root)
        if self.record.actor != Actor.COMMAND:
            return path in self.changes
        if path.is_relative_to(root):
            return not is_in_worktrees(str(path.relative_to(root)))
        origin = origin_of(root)
        return self.record.unconfined and not (origin and path.is_relative_to(origin))

    def left(self, path: Path, now: Mark | None, at_ns: int) -> bool:
        """Whether it left the file as it is now, which it has been since `at_ns`."""
        record, change = self.record, self.changes.get(path)
        if change and change.doubt == UNWATCHED:
            return False
        if change and (change.after and change.after.stamp) == (now and now.stamp):
            return True
        tick = FINE_TICK_NS if at_ns % 10**9 else COARSE_TICK_NS
        began_before = record.began - tick <= at_ns or bool(change and now)  # moving a folder leaves its files' times
        return began_before and (record.ended is None or at_ns <= record.ended)


class Authors:
    """A file tool's changes are known exactly. Whatever changes while a command may write counts as the command's."""

    def __init__(self, records: Records, since_ns: int, known_at_ns: int) -> None:
        """The changes were made after `since_ns`, to files that were last seen no later than `known_at_ns`."""
        self._known_at_ns = known_at_ns
        self._runs = [
            _Run(record, {Path(record.root, change.path): change for change in records.changes(record)})
            for record in records.since(since_ns)
        ]

    def of(self, path: Path, known: Mark | None, now: Mark | None) -> tuple[str, ...]:
        """Their turns. None at all if someone else had a part in it."""
        suspects = [run for run in self._runs if run.may_have_changed(path)]
        if not suspects or self._found_changed(suspects[0], path, known):
            return ()
        at_ns = now.ctime_ns if now else _gone_by_ns(path)
        authors = [run.record for run in suspects if run.left(path, now, at_ns)]
        exact = [record for record in authors if record.actor != Actor.COMMAND]
        return tuple(sorted({record.turn for record in exact or authors if record.turn}))

    def _found_changed(self, first: _Run, path: Path, known: Mark | None) -> bool:
        change = first.changes.get(path)
        if change is None or first.record.began <= self._known_at_ns:
            return False
        return (change.before and change.before.stamp) != (known and known.stamp)


def _gone_by_ns(path: Path) -> int:
    """A deletion shows in the nearest folder that is left."""
    for folder in path.parents:
        with suppress(OSError):
            return folder.lstat().st_ctime_ns
    return 0
