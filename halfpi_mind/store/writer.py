"""The one thread that writes. It commits the transactions that are waiting together, for one fsync."""

import asyncio
import queue
import threading
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

from sqlalchemy import Connection

from halfpi_mind import limits
from halfpi_mind.errors import Unavailable
from halfpi_mind.store.backend import Committer
from halfpi_mind.store.pulse import Pulse
from halfpi_mind.store.transaction import Transaction

T = TypeVar("T")


class StoreUnavailable(Unavailable):
    """The store could not commit, as on a full disk. Nothing was changed."""


class OutcomeUnknown(Unavailable):
    """The store was closed before it could learn whether a commit had reached PostgreSQL."""


@dataclass
class _Job:
    change: Callable[[Transaction], Any]
    future: asyncio.Future[Any]
    result: Any = None
    error: Exception | None = None
    on_commit: list[Callable[[], None]] = field(default_factory=list)


class Writer:
    def __init__(self, committer: Committer, finish: Callable[[Transaction], None]) -> None:
        """`finish` is called on each transaction, after its change."""
        self._committer, self._finish = committer, finish
        self.pulse = Pulse()
        """Beats after each commit that changed a row."""
        self.topics: defaultdict[str, Pulse] = defaultdict(Pulse)
        self._loop = asyncio.get_running_loop()
        self._waiting: queue.SimpleQueue[_Job | None] = queue.SimpleQueue()  # bounded by its callers, who each wait
        self._flush, self._is_closed = threading.Event(), False
        self._thread = threading.Thread(target=self._serve, name="store-writer", daemon=True)
        self._thread.start()

    async def write(self, change: Callable[[Transaction], T]) -> T:
        """Return once the change is durable. If it raises anything but OutcomeUnknown, none of it is stored.

        Cancelling the wait does not withdraw the change.
        """
        if self._is_closed:  # a request to Mind's port can outlive the store
            raise StoreUnavailable("Mind has closed its store.")
        future: asyncio.Future[T] = self._loop.create_future()
        self._waiting.put(_Job(change, future))
        return await future

    async def flush_log(self) -> None:
        """Empty the write-ahead log into the database, so that what was erased is in neither file."""
        await self.write(lambda _: self._flush.set())

    async def close(self) -> None:
        """Commit what is waiting, and stop."""
        self._is_closed = True
        self._committer.stop_waiting()
        self._waiting.put(None)
        await asyncio.to_thread(self._thread.join)

    def _beat(self, topics: set[str]) -> None:
        for pulse in (self.pulse, *(self.topics[topic] for topic in topics)):
            pulse.beat()

    def _serve(self) -> None:
        while True:
            batch = [self._waiting.get()]
            while len(batch) < limits.COMMIT_BATCH and not self._waiting.empty():
                batch.append(self._waiting.get())
            jobs = [job for job in batch if job]
            failure = self._commit(jobs) if jobs else None
            if failure and len(jobs) > 1 and not isinstance(failure, OutcomeUnknown):
                for job in jobs:  # one of them failed; alone, it takes no other with it
                    self._commit([job])
            if self._flush.is_set():
                self._flush.clear()
                self._committer.flush()
            self._loop.call_soon_threadsafe(_announce, jobs)
            if len(jobs) < len(batch):
                return

    def _commit(self, jobs: list[_Job]) -> Exception | None:
        try:
            self._committer.commit(partial(self._apply, jobs))
        except Exception as error:
            for job in jobs:
                job.error, job.on_commit = error, []
            return error
        return None

    def _apply(self, jobs: list[_Job], connection: Connection) -> None:
        for job in jobs:
            transaction = Transaction(connection)
            job.result, job.error, job.on_commit = job.change(transaction), None, transaction.on_commit
            self._finish(transaction)
            if transaction.wrote:
                job.on_commit.append(partial(self._beat, transaction.topics))


def _announce(jobs: list[_Job]) -> None:
    for job in jobs:
        for callback in job.on_commit:
            job.future.get_loop().call_soon(callback)
        if job.future.done():
            continue
        if job.error:
            job.future.set_exception(job.error)
        else:
            job.future.set_result(job.result)
