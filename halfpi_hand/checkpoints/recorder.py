"""The checkpoints before and after a run. All of this blocks."""

import os
import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from threading import Event

from gateway_core.wire import Access, Outcome, RunStatus
from halfpi_core import crash_point
from halfpi_core.tools import Fence, FileChange, Workspace, locate, staged_name
from halfpi_hand.checkpoints import blame, limits, report
from halfpi_hand.checkpoints.capture import look
from halfpi_hand.checkpoints.compare import Comparison
from halfpi_hand.checkpoints.diffs import Mask
from halfpi_hand.checkpoints.entries import Change, Entry, Kind, is_folder
from halfpi_hand.checkpoints.records import Actor, Record, Records
from halfpi_hand.checkpoints.scan import Abandoned, Scan, TooLarge
from halfpi_hand.checkpoints.snapshots import Snapshot
from halfpi_hand.checkpoints.store import Store


@dataclass(frozen=True)
class Ending:
    """How a run ended, and what the present policy says about looking at its files."""

    outcome: Outcome
    workspace_at: Callable[[Path], Workspace]
    mask: Mask
    ended_ns: int | None = None
    """When it ended, if the daemon may not have been there. Zero if nobody knows."""


def fence_of(workspace: Workspace) -> Fence:
    return Fence(workspace.root, workspace.deny, workspace.protected, ())


class Recorder:
    def __init__(self, store: Store, leaving: Event) -> None:
        self.store, self.records, self._leaving = store, Records(store), leaving
        self._too_large_until: dict[Path, float] = {}

    def before_command(
        self, run: str, turn: str | None, workspace: Workspace, access: Access, halted: Callable[[], bool]
    ) -> None:
        try:
            snapshot = self._scan(workspace, fence_of(workspace), None, halted)
        except Abandoned:
            return  # the command will not start
        record = Record(run, turn, Actor.COMMAND, str(workspace.root), snapshot=snapshot.digest)
        record.unconfined = access is Access.HOST
        record.uncovered += report.OUTSIDE.get(access, [])
        self.records.begin(record, [])
        crash_point("hand.checkpointed")

    def before_file(self, run: str, turn: str | None, workspace: Workspace, intended: FileChange) -> None:
        """The new content is staged, so both sides are known, whatever else happens to the file."""
        place = locate(workspace, intended.path)
        depth, path = place.existing_depth(), "/".join(place.parts)
        new = look(self.store, replace(place, parts=(*place.parts[:depth], staged_name(run))), copy=True)
        changes = [Change(path, look(self.store, place, copy=True), new)]
        unmade = Entry(Kind.FOLDER, 0o40755)
        changes += [Change("/".join(place.parts[:end]), None, unmade) for end in range(depth + 1, len(place.parts))]
        self.records.begin(Record(run, turn, Actor.FILE_TOOL, str(workspace.root)), changes)
        crash_point("hand.checkpointed")

    def after(self, record: Record, ending: Ending) -> Outcome:
        """The outcome with the run's changes. They are found once; asking again gives the same."""
        if record.ended is None:
            find = self._by_command if record.actor == Actor.COMMAND else self._by_file_tool
            self.records.end(record, changes := find(record, ending))
            crash_point("hand.compared")
        else:
            changes = self.records.changes(record)
        return report.with_changes(ending.outcome, self.store, changes, record.uncovered, ending.mask)

    def _by_command(self, record: Record, ending: Ending) -> list[Change]:
        workspace = ending.workspace_at(Path(record.root))
        workspace.root = Path(record.root)  # even if the command has put a link in its place
        before, fence = Snapshot.load(self.store, record.snapshot), fence_of(workspace)
        after = self._scan(workspace, fence, before)
        found = Comparison(self.store, workspace.root, fence, before, after)
        record.blind = not (before.whole and after.whole)
        record.uncovered += [report.TOO_LARGE] * record.blind + report.gap_sentences(found.gaps)
        changes = blame.without_others(self.records, record, found.changes)
        return changes if ending.ended_ns is None else blame.doubt_the_late(workspace.root, changes, ending.ended_ns)

    def _by_file_tool(self, record: Record, ending: Ending) -> list[Change]:
        changes = self.records.changes(record)
        if ending.outcome.status is RunStatus.LOST:
            return [change._replace(doubt=blame.UNWATCHED) for change in changes]
        if not ending.outcome.changed:
            return []
        for at, change in enumerate(changes):  # only now is it known which mode its folders got
            if is_folder(change.after) and os.path.isdir(folder := Path(record.root, change.path)):  # noqa: PTH112
                changes[at] = change._replace(after=Entry.of(Kind.FOLDER, folder.stat()))
        return changes

    def _scan(
        self, workspace: Workspace, fence: Fence, before: Snapshot | None, halted: Callable[[], bool] = lambda: False
    ) -> Snapshot:
        def unwanted() -> bool:
            return self._leaving.is_set() or halted()

        root = workspace.root
        if before.whole if before else time.monotonic() >= self._too_large_until.get(root, 0):
            try:
                return Scan(self.store, workspace, fence, unwanted, before).take()
            except TooLarge:
                if not before:
                    self._too_large_until[root] = time.monotonic() + limits.RETRY_AFTER_S
        return Scan(self.store, workspace, fence, unwanted, before).take(whole=False)
