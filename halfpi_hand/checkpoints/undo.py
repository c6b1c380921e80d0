"""An undo. Its plan is durable before any file is touched, so a restarted Hand can finish it and say what it did."""

import errno
import os
import stat
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from threading import Event

from gateway_core.wire import Outcome, RunStatus
from halfpi_core import counted, crash_point
from halfpi_core.tools import Place, UndoArguments, Workspace, shown
from halfpi_hand.checkpoints import limits, restore
from halfpi_hand.checkpoints.capture import look
from halfpi_hand.checkpoints.entries import Change, Entry, Kind, is_folder, same
from halfpi_hand.checkpoints.plan import Kept, plan_undo
from halfpi_hand.checkpoints.recorder import Recorder, fence_of
from halfpi_hand.checkpoints.records import Actor, Record
from halfpi_hand.checkpoints.scan import Abandoned
from halfpi_hand.checkpoints.store import Store

_Action = Callable[[Change, Entry | None], None]
"""Takes a step, given what is at its path now."""

_EDITED = "edited since"
_FORBIDDEN = (
    "The Hand restarted in the middle of this undo, and its policy no longer allows it, so it was not finished."
)


class Undo:
    """In a step, `before` is how the turn left the path and `after` how it is to be."""

    def __init__(self, recorder: Recorder, workspace: Workspace, leaving: Event) -> None:
        self._store, self._records, self._workspace = recorder.store, recorder.records, workspace
        self._fence, self._leaving = fence_of(workspace), leaving
        self._kept: Kept = {}
        self._links: tuple[str, ...] = ()

    def begin(self, run: str, turn: str | None, args: UndoArguments) -> Record:
        """Decide what to do, and record it. Raises `ToolFailed`."""
        record = Record(run, turn, Actor.UNDO, str(self._workspace.root))
        steps: list[Change] = []
        plan = plan_undo(self._records, record.root, args)
        self._links = _links_among(step for step, _ in plan)
        sealed: tuple[str, ...] = ()
        for step, objection in plan:
            if not step.path.startswith(sealed):
                self._attempt(step, partial(self._admit, steps, objection))
            elif objection:
                self._keep(step, objection)
            else:
                steps.append(step)  # it cannot be seen yet, and is checked when it is taken
            if steps and steps[-1].path == step.path and _lacks(steps[-1].before, stat.S_IRUSR | stat.S_IXUSR):
                sealed += (f"{step.path}/",)
        steps = sorted([*steps, *self._read_only_parents(steps)], key=lambda step: step.path)
        record.kept = self._store.put_json(self._kept)
        self._records.begin(record, steps)
        crash_point("hand.undo_planned")
        return record

    def finish(self, record: Record, *, allowed: bool = True, resumed: bool = False) -> None:
        """Take the steps that are still to take, and record those that were taken."""
        steps, self._kept = self._records.changes(record), self._store.get_json(record.kept)
        self._links = _links_among(steps)
        folders = [self._place(path) for path in {step.path.rpartition("/")[0] for step in steps}]
        for folder in folders if resumed else ():
            restore.tidy(record.run, folder)
        if allowed:
            self._take(record.run, steps)
        for folder in folders:
            restore.tidy(record.run, folder)
        taken = []
        for step in reversed(steps):  # once a folder is closed, what is in it may be out of sight
            if allowed and (is_folder(step.after) or _lacks(step.before, stat.S_IRWXU)):
                self._attempt(step, self._lock)
            if not same(step.before, step.after) and (done := self._as_taken(step)):
                taken.append(done)
        record.kept, record.problem = self._store.put_json(self._kept), "" if allowed else _FORBIDDEN
        self._records.end(record, taken[::-1])
        crash_point("hand.undone")

    def _admit(self, steps: list[Change], objection: str, step: Change, present: Entry | None) -> None:
        if same(present, step.after):
            return
        if not objection and (same(present, step.before) or (is_folder(present) and is_folder(step.before))):
            if same(present, step.before) or not is_folder(step.after):
                steps.append(step._replace(before=present))
        else:
            self._keep(step, objection or (_EDITED if present else "deleted since"))

    def _read_only_parents(self, steps: list[Change]) -> Iterator[Change]:
        """Steps that only open a folder and close it again. As part of the plan, its mode outlasts a crash."""
        for path in {step.path.rpartition("/")[0] or "." for step in steps} - {step.path for step in steps}:
            with suppress(OSError):
                folder = look(self._store, self._place(path))
                if folder and _lacks(folder, stat.S_IWUSR) and folder.user == os.geteuid():
                    yield Change(path, folder, folder)

    def _take(self, run: str, steps: list[Change]) -> None:
        """Folders are opened first; what has to go, goes before what has to come."""
        phases: list[tuple[_Action, list[Change]]] = [
            (self._unlock, [step for step in steps if is_folder(step.after) or _lacks(step.before, stat.S_IRWXU)]),
            (self._clear, [step for step in reversed(steps) if _clears(step)]),
            (partial(self._put, run), [step for step in steps if step.after]),
        ]
        for action, some in phases:
            for step in some:
                if step.path not in self._kept:
                    self._attempt(step, action)

    def _unlock(self, step: Change, present: Entry | None) -> None:
        if present and is_folder(present):
            restore.open_up(self._place(step.path), present)

    def _clear(self, step: Change, present: Entry | None) -> None:
        if present and (same(present, step.before) or (is_folder(present) and is_folder(step.before))):
            restore.remove(self._place(step.path), present)
        elif present and not (same(present, step.after) or (is_folder(present) and is_folder(step.after))):
            self._keep(step, _EDITED)

    def _put(self, run: str, step: Change, present: Entry | None) -> None:
        if step.after is None or same(present, step.after):
            return
        if is_folder(step.after):
            restore.open_up(self._place(step.path), step.after)
        elif same(present, None if _clears(step) else step.before):
            restore.write(self._store, run, self._place(step.path), present, step.after)
        else:
            self._keep(step, _EDITED)

    def _lock(self, step: Change, present: Entry | None) -> None:
        """A folder that was to go, and could not, gets back the mode that it had."""
        if (wanted := step.after if is_folder(step.after) else step.before) and is_folder(present):
            restore.set_mode(self._place(step.path), wanted)

    def _attempt(self, step: Change, action: _Action) -> None:
        if self._leaving.is_set():
            raise Abandoned
        place = self._place(step.path)
        if reason := self._fence.against_reading(place.path, folder=not any(step.files)):
            return self._keep(step, f"it {reason}")
        if any(map(place.path.is_relative_to, self._workspace.read_only)):
            return self._keep(step, "it is part of the running Half-Pi installation")
        try:
            return action(step, self._present(step))
        except OSError as error:
            return self._keep(step, _explain(error))

    def _present(self, step: Change) -> Entry | None:
        """Nothing counts as being behind a link that the turn swapped with a folder. Any other link is an error."""
        try:
            return look(self._store, self._place(step.path))
        except OSError as error:
            if error.errno == errno.ELOOP and step.path.startswith(self._links):
                return None
            raise

    def _as_taken(self, step: Change) -> Change | None:
        """Judged from the disk, since an earlier daemon may have taken it, or half of it."""
        try:
            present = self._present(step)
        except OSError:
            return None
        if present is None and _clears(step):
            return step._replace(after=None) if step.before else None
        return step if same(present, step.after) else None

    def _keep(self, step: Change, reason: str) -> None:
        if any(step.files):
            self._kept[step.path] = reason

    def _place(self, path: str) -> Place:
        return Place(self._workspace.root, tuple(path.split("/")) if path else (), self._fence)


def outcome_of(store: Store, record: Record, restored: int) -> Outcome:
    by_reason: defaultdict[str, list[str]] = defaultdict(list)
    for path, reason in sorted(store.get_json(record.kept).items()):
        by_reason[reason].append(shown(path))
    first = f"Restored {counted(restored, 'file')}."
    if not restored and record.changes:
        first = "Restored only folders."
    elif not (restored or by_reason):
        first = "There was nothing to restore: the files are already as they were before."
    lines = [record.problem or first, *(f"Kept ({why}): {', '.join(paths)}" for why, paths in by_reason.items())]
    remark, output = "\n".join(lines), ""
    if len(remark) > limits.UNDO_REMARK_CHARS:
        count = sum(map(len, by_reason.values()))
        start = remark[: limits.UNDO_REMARK_CHARS].rpartition(", ")[0] or lines[0]
        remark = f"{start} …\nIn all, {count:,} files were kept. The run's output lists them."
        output = "".join(f"{path}: {why}\n" for why, paths in by_reason.items() for path in paths)
    status = RunStatus.FAILED if record.problem else RunStatus.SUCCEEDED
    return Outcome(status=status, remark=remark, output=output[: limits.UNDO_OUTPUT_CHARS])


def _links_among(steps: Iterable[Change]) -> tuple[str, ...]:
    swaps = (step for step in steps if is_folder(step.before) != is_folder(step.after))
    return tuple(f"{step.path}/" for step in swaps if any(side and side.kind is Kind.LINK for side in step.files))


def _lacks(entry: Entry | None, rights: int) -> bool:
    """Whether it is a folder that withholds some of those rights."""
    return entry is not None and is_folder(entry) and entry.mode & rights != rights


def _clears(step: Change) -> bool:
    """Whether what is there must go first. A file replaces another in one step."""
    return step.before is not None and (step.after is None or is_folder(step.before) != is_folder(step.after))


def _explain(error: OSError) -> str:
    reasons = {
        errno.ELOOP: "a folder on the way to it is now a symbolic link",
        errno.ENOTEMPTY: "the folder in its place has other files in it",
        errno.ENOTDIR: "a file is now in the place of its folder",
    }
    return reasons.get(error.errno or 0, f"it could not be restored: {error.strerror}")
