"""Checkpoints, as the rest of the daemon uses them. One thread does the work, so runs have one order."""

import asyncio
import errno
import logging
import shutil
import sqlite3
from collections.abc import Callable, Collection, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from threading import Event
from typing import TypeVar

from gateway_core.wire import Access, Outcome, RunStatus
from halfpi_core import ToolFailed
from halfpi_core.tools import FileChange, UndoArguments, Workspace
from halfpi_hand.checkpoints import limits, report
from halfpi_hand.checkpoints.arrivals import Arrival, keep_only, record_arrivals
from halfpi_hand.checkpoints.pruning import prune
from halfpi_hand.checkpoints.recorder import Ending, Recorder
from halfpi_hand.checkpoints.records import Actor, Record, Records
from halfpi_hand.checkpoints.scan import Abandoned
from halfpi_hand.checkpoints.store import DamagedContent, Store
from halfpi_hand.checkpoints.undo import Undo, outcome_of
from halfpi_hand.disk import free_bytes
from halfpi_hand.files import HandFiles
from halfpi_hand.journal.database import is_damage

log = logging.getLogger(__name__)
T = TypeVar("T")


class Unavailable(Exception):
    """The store cannot do it. The text says so as a card would."""


class Checkpoints:
    """A checkpoint that cannot be made stops no run. Cancelling any call is as harmless as a crash."""

    def __init__(self, files: HandFiles) -> None:
        self._folder = files.checkpoints
        self._thread, self._leaving = ThreadPoolExecutor(1, "checkpoints"), Event()
        self._recorder: Recorder | None = None
        self._missed: dict[str, list[str]] = {}
        self._swept_at_bytes = -1

    @property
    def unpruned_bytes(self) -> int:
        return self._recorder.store.written_bytes - self._swept_at_bytes if self._recorder else 0

    async def before_command(
        self,
        run: str,
        turn: str | None,
        workspace: Workspace,
        access: Access,
        halted: Callable[[], bool] = lambda: False,
    ) -> None:
        """Durable when it returns, unless the run is `halted` by then."""
        try:
            await self._do(
                lambda recorder: recorder.before_command(run, turn, workspace, access, halted), needs_room=True
            )
        except Unavailable as error:
            self._missed[run] = [str(error), *report.OUTSIDE.get(access, [])]

    async def before_file(self, run: str, turn: str | None, workspace: Workspace, change: FileChange) -> None:
        """For a file tool whose change is staged. Durable when it returns."""
        try:
            await self._do(lambda recorder: recorder.before_file(run, turn, workspace, change), needs_room=True)
        except Unavailable as error:
            self._missed[run] = [str(error)]

    async def before_files(self, run: str, turn: str | None, workspace: Workspace, arrivals: Iterable[Arrival]) -> None:
        """For a copy whose files are staged. Durable when it returns."""
        try:
            await self._do(lambda recorder: record_arrivals(recorder, run, turn, workspace, arrivals), needs_room=True)
        except Unavailable as error:
            self._missed[run] = [str(error)]

    async def keep_only(self, run: str, paths: Collection[str]) -> None:
        """Drop a copy's other changes, which were not made."""
        with suppress(Unavailable):
            await self._do(lambda recorder: keep_only(recorder, run, paths))

    async def after(self, run: str, ending: Ending, *, expected: bool = False) -> Outcome:
        """The outcome with what the run changed. `expected` says that it must have had a checkpoint."""

        def work(recorder: Recorder) -> Outcome:
            if (record := recorder.records.find(run)) is None:
                return report.with_uncovered(ending.outcome, [report.NO_CHECKPOINT] * expected, ending.mask)
            return (
                _report_undo(recorder, record, ending) if record.actor == Actor.UNDO else recorder.after(record, ending)
            )

        if missed := self._missed.pop(run, None):
            return report.with_uncovered(ending.outcome, missed, ending.mask)
        try:
            return await self._do(work)
        except Unavailable as error:
            return report.with_uncovered(ending.outcome, [str(error)], ending.mask)

    async def forget(self, run: str) -> None:
        """For a run that turned out never to have started."""
        self._missed.pop(run, None)
        with suppress(Unavailable):
            await self._do(lambda recorder: recorder.records.forget(run))

    async def undo(self, run: str, turn: str | None, workspace: Workspace, args: UndoArguments) -> Outcome:
        """Carry it out; `after` then tells what it did. Raises `ToolFailed`."""

        def work(recorder: Recorder) -> None:
            undo = Undo(recorder, workspace, self._leaving)
            undo.finish(undo.begin(run, turn, args))

        try:
            await self._do(work)
        except Unavailable as error:
            advice = "Free some space on the Hand's disk if it is full, and undo again."
            raise ToolFailed(f"The undo was not finished: {error.__cause__}.", advice) from None
        return Outcome(status=RunStatus.SUCCEEDED)

    async def resume_undo(self, run: str, workspace_at: Callable[[Path], Workspace], allowed: Collection[Path]) -> bool:
        """Finish an undo that an earlier daemon began, if its folder is `allowed`. False if this run is none."""

        def work(recorder: Recorder) -> bool:
            record = recorder.records.find(run)
            if record and record.actor == Actor.UNDO and record.ended is None:
                undo = Undo(recorder, workspace_at(Path(record.root)), self._leaving)
                undo.finish(record, allowed=Path(record.root) in allowed, resumed=True)
            return bool(record and record.actor == Actor.UNDO)

        try:
            return Store.exists(self._folder) and await self._do(work)
        except Unavailable:
            return False

    async def consult(self, query: Callable[[Records], T]) -> T | None:
        """None if there are no records to be had."""
        with suppress(Unavailable):
            if Store.exists(self._folder):
                return await self._do(lambda recorder: query(recorder.records))
        return None

    async def prune(self, now: float, active: Collection[str]) -> None:
        def work(recorder: Recorder) -> None:
            grown = recorder.store.written_bytes != self._swept_at_bytes
            self._swept_at_bytes = recorder.store.written_bytes
            prune(recorder.store, recorder.records, now, active, grown=grown)

        with suppress(Unavailable):
            if Store.exists(self._folder):
                await self._do(work)

    def close(self) -> None:
        """Long work stops at its next step, and is left as a crash would leave it."""
        if not self._leaving.is_set():
            self._leaving.set()
            self._thread.submit(self._close_store)
        self._thread.shutdown()

    async def _do(self, work: Callable[[Recorder], T], *, needs_room: bool = False) -> T:
        return await asyncio.wrap_future(self._thread.submit(self._guarded, work, needs_room))

    def _guarded(self, work: Callable[[Recorder], T], needs_room: bool) -> T:
        try:
            if needs_room and self._is_cramped():
                raise OSError(errno.ENOSPC, "the disk is full")
            if not (self._recorder and Store.exists(self._folder)):
                self._close_store()
                self._recorder = Recorder(Store(self._folder), self._leaving)
            return work(self._recorder)
        except (ToolFailed, Abandoned):
            raise
        except Exception as error:
            if self._recorder:
                with suppress(sqlite3.Error):
                    self._recorder.store.db.rollback()
            raise Unavailable(self._diagnose(error)) from error

    def _diagnose(self, error: Exception) -> str:
        if isinstance(error, DamagedContent) or (isinstance(error, sqlite3.Error) and is_damage(error)):
            log.warning("The checkpoints in %s are damaged (%s), and are started anew.", self._folder, error)
            self._close_store()
            shutil.rmtree(self._folder, ignore_errors=True)
        elif self._is_cramped():
            return report.NO_ROOM
        else:
            log.warning("A checkpoint failed: %r", error, exc_info=not isinstance(error, OSError | sqlite3.Error))
        return report.NO_CHECKPOINT

    def _is_cramped(self) -> bool:
        with suppress(OSError):
            return free_bytes(self._folder.parent) < limits.NEEDS_FREE_BYTES
        return False

    def _close_store(self) -> None:
        if self._recorder:
            self._recorder.store.db.close()
        self._recorder, self._swept_at_bytes = None, -1


def _report_undo(recorder: Recorder, record: Record, ending: Ending) -> Outcome:
    if record.ended is None:  # the store failed halfway, and the outcome says so
        return ending.outcome
    restored = sum(any(change.files) for change in recorder.records.changes(record))
    outcome = outcome_of(recorder.store, record, restored)
    masked = {"remark": ending.mask(outcome.remark), "output": ending.mask(outcome.output)}
    return recorder.after(record, replace(ending, outcome=outcome.model_copy(update=masked)))
