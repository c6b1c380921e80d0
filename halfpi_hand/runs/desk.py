"""Takes each run to one recorded end, however often and in whatever order Mind's messages about it arrive."""

import asyncio
import logging
from contextlib import suppress
from pathlib import Path

from gateway_core.wire import Access, Dispatch, Halt, Outcome, Report, RunStatus, Started
from halfpi_core import crash_point
from halfpi_hand import limits
from halfpi_hand.journal.database import JournalDamaged
from halfpi_hand.journal.journal import Entry, Heading, Journal
from halfpi_hand.keeper.protocol import End
from halfpi_hand.keeper.spool import Spool, unfinished
from halfpi_hand.runs import outcomes
from halfpi_hand.runs.active import ActiveRun
from halfpi_hand.runs.executor import Executor
from halfpi_hand.runs.heading import digest_of
from halfpi_hand.runs.uplink import Uplink
from halfpi_hand.transfers.transfers import COPY_TOOLS

log = logging.getLogger(__name__)


class RunDesk:
    """Each run has at most one task, in `tasks`. Cancelling those is as harmless as a crash."""

    def __init__(self, root: Path, journal: Journal, executor: Executor, uplink: Uplink, tasks: asyncio.TaskGroup):
        self.active: dict[str, ActiveRun] = {}
        self._root, self._journal, self._executor, self._uplink, self._tasks = root, journal, executor, uplink, tasks
        self._room = asyncio.Event()
        self._workers: set[asyncio.Task[None]] = set()
        self._unrecorded: dict[str, tuple[Heading, Outcome]] = {}
        self._stopping = self._leaving = False

    async def recover(self) -> None:
        """Take up what an earlier daemon left unfinished."""
        left = await asyncio.to_thread(lambda: [spool.folder.name for spool in unfinished(self._root)])
        for id in (*await self._journal.unacknowledged(ended=False), *left):
            self._take(id)

    async def receive(self, message: Dispatch | Halt) -> None:
        crash_point("hand.received")
        if self._leaving and message.run not in self.active:
            return
        while len(self._workers) >= limits.PENDING_RUNS and message.run not in self.active:
            self._room.clear()
            await self._room.wait()
        run = self._take(message.run)
        run.known_started |= message.started
        run.for_other_journal |= message.journal != self._journal.id
        if isinstance(message, Halt):
            run.halt(End.CANCELLED)
        elif run.call is None:
            run.call = message.call
        elif digest_of(run.call) != digest_of(message.call):
            await self._uplink.send(Report(run=run.id, outcome=outcomes.ANOTHER_CALL))

    async def catch_up(self) -> None:
        """Tell a new link what is running, and what has ended unacknowledged."""
        for id in [run.id for run in self.active.values() if run.running]:
            await self._uplink.send(Started(run=id))
        for id in [*self._unrecorded, *await self._journal.unacknowledged(ended=True)]:
            if (entry := await self._find(id)) and entry.outcome:
                await self._report(id, entry.outcome)

    async def acknowledge(self, id: str) -> None:
        crash_point("hand.acking")
        with suppress(OSError):  # it is only reported once more
            await self._journal.acknowledge(id)
        crash_point("hand.acked")

    async def stop(self) -> None:
        """End every run, and any that arrives later. Returns once their ends are recorded."""
        self._stopping = True
        for run in self.active.values():
            run.halt(End.STOPPED)
        if self._workers:
            await asyncio.wait(self._workers)

    def take_no_more(self) -> None:
        """Mind sends what is ignored again, to the next daemon."""
        self._leaving = True

    @property
    def is_with_keepers(self) -> bool:
        """Whether the next daemon could pick up every run where it is."""
        return all(run.running for run in self.active.values())

    async def record_late(self) -> None:
        """Try again to record the ends that the disk would not take."""
        for id, (heading, outcome) in list(self._unrecorded.items()):
            await self._record(id, heading, outcome)

    async def has_ended(self, id: str) -> bool:
        entry = await self._find(id)
        return bool(entry and entry.outcome)

    def spool(self, id: str) -> Spool:
        return Spool(self._root / id)

    def _take(self, id: str) -> ActiveRun:
        if id not in self.active:
            self.active[id] = ActiveRun(id, self.spool(id), halted=End.STOPPED if self._stopping else None)
            worker = self._tasks.create_task(self._work_on(self.active[id]), name=f"run {id}")
            self._workers.add(worker)
            worker.add_done_callback(self._workers.discard)
            worker.add_done_callback(lambda _: self._room.set())
        return self.active[id]

    async def _work_on(self, run: ActiveRun) -> None:
        try:
            outcome = await self._conclude(run)
        except JournalDamaged:
            raise
        except Exception as error:  # or Mind, by resending it, would bring down one daemon after another
            log.exception("A run could not be followed", extra={"run": run.id})
            run.spool.cancel(End.CANCELLED)
            outcome = outcomes.broken(error)
            await self._record(run.id, Heading(), outcome)
        finally:
            del self.active[run.id]
            run.announce()
        if outcome:
            await self._report(run.id, outcome)

    async def _conclude(self, run: ActiveRun) -> Outcome | None:
        """The answer to all that was said of the run so far. None while only Mind can start it."""
        entry = await self._find(run.id)
        if entry and entry.outcome:
            outcome: Outcome | None = entry.outcome
            if run.id not in self._unrecorded:
                run.spool.retire()
        else:
            outcome = await (self._executor.resume(run, entry) if entry else self._executor.disown(run))
            if outcome := outcome or _without_executing(run, entry):
                await self._record(run.id, self._executor.describe(run.call), outcome)
            elif run.call and not _is_another_call(run, entry):
                heading, outcome = await self._executor.execute(run, run.call)
                await self._record(run.id, heading, outcome, durable=not _is_a_finished_read(heading, outcome))
        return outcomes.ANOTHER_CALL if _is_another_call(run, entry) else outcome

    async def _find(self, id: str) -> Entry | None:
        if id in self._unrecorded:
            heading, outcome = self._unrecorded[id]
            return Entry(heading.digest, heading.spooled, None, outcome)
        return await self._journal.find(id)

    async def _record(self, id: str, heading: Heading, outcome: Outcome, *, durable: bool = True) -> None:
        """If even the reserve does not help, the end is kept in memory, so that Mind still hears of it."""
        try:
            await self._journal.finish(id, heading, outcome, durable=durable)
        except OSError as error:
            if id not in self._unrecorded:
                log.warning("The end of a run is not recorded yet: %s.", error, extra={"run": id})
            self._unrecorded[id] = heading, outcome
            if len(self._unrecorded) > limits.UNRECORDED_OUTCOMES:
                del self._unrecorded[next(iter(self._unrecorded))]
            return
        crash_point("hand.finished")
        self._unrecorded.pop(id, None)
        facts = {"run": id, "tool": heading.tool, "status": outcome.status, "exit_code": outcome.exit_code}
        log.log(logging.INFO if durable else logging.DEBUG, "Run ended.", extra={"event": "run.ended", **facts})
        self.spool(id).retire()

    async def _report(self, id: str, outcome: Outcome) -> None:
        await self._uplink.send(Report(run=id, outcome=outcome))
        crash_point("hand.reported")


def _without_executing(run: ActiveRun, entry: Entry | None) -> Outcome | None:
    """The end of a run that shows no trace of having started here, if it must not start now."""
    if run.for_other_journal:
        return outcomes.OTHER_JOURNAL
    if run.known_started and not (entry and entry.tool in COPY_TOOLS):  # a copy goes on where it was
        return outcomes.FORGOTTEN
    return outcomes.halted(run.halted) if run.halted else None


def _is_a_finished_read(heading: Heading, outcome: Outcome) -> bool:
    finished = outcome.status in (RunStatus.SUCCEEDED, RunStatus.FAILED)
    return finished and heading.access is Access.READ and not heading.spooled


def _is_another_call(run: ActiveRun, entry: Entry | None) -> bool:
    return bool(run.call and entry and entry.digest and entry.digest != digest_of(run.call))
