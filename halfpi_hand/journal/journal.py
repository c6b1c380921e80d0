"""The journal's queries. One thread does all the writing, so a slow sync never stalls the link."""

import asyncio
import sqlite3
import time
from collections.abc import AsyncIterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gateway_core.wire import Access, Outcome
from halfpi_core import HalfPiError
from halfpi_hand import limits
from halfpi_hand.journal.database import JournalDamaged, is_damage, open_journal
from halfpi_hand.journal.reserve import Reserve

_REMARK_CHARS = 500
_INSERT = """
INSERT INTO runs (id, received_at, digest, tool, workspace, access, subject, spooled,
                  arguments, asked_by, approved_by, signed_by, change)
VALUES (:run, :now, :digest, :tool, :workspace, :access, :subject, :spooled,
        :arguments, :asked_by, :approved_by, :signed_by, :change)
ON CONFLICT (id) DO UPDATE SET change = :change WHERE status IS NULL
"""
_FINISH = """
INSERT INTO runs (id, received_at, digest, tool, workspace, access, subject, spooled,
                  arguments, asked_by, approved_by, signed_by,
                  status, exit_code, remark, ended_at, outcome)
VALUES (:run, :now, :digest, :tool, :workspace, :access, :subject, :spooled,
        :arguments, :asked_by, :approved_by, :signed_by,
        :status, :exit_code, :remark, :now, :outcome)
ON CONFLICT (id) DO UPDATE
SET status = :status, exit_code = :exit_code, remark = :remark, ended_at = :now, outcome = :outcome, change = NULL
WHERE status IS NULL
"""
_DROP_OUTPUT = """
UPDATE runs SET outcome = NULL WHERE outcome IS NOT NULL AND acked AND (ended_at < :before OR seq IN (
    SELECT seq FROM (
        SELECT seq, sum(length(CAST(outcome AS BLOB))) OVER (ORDER BY seq DESC) AS total
        FROM runs WHERE outcome IS NOT NULL
    ) WHERE total > :quota
))
"""
_DROP_DETAILS = """
UPDATE runs SET received_at = NULL, ended_at = NULL, tool = NULL, workspace = NULL, access = NULL, subject = NULL,
                arguments = NULL, asked_by = NULL, approved_by = NULL, signed_by = NULL,
                remark = NULL, outcome = NULL
WHERE received_at IS NOT NULL AND acked AND (ended_at < :before OR seq <= (SELECT max(seq) FROM runs) - :quota)
"""


@dataclass(frozen=True)
class Heading:
    """What the journal keeps of a call."""

    digest: str | None = None
    tool: str | None = None
    workspace: str | None = None
    access: Access | None = None
    subject: str | None = None
    spooled: bool = False
    arguments: str | None = None
    asked_by: str | None = None
    approved_by: str | None = None
    signed_by: str | None = None


@dataclass(frozen=True)
class Entry:
    digest: str | None
    spooled: bool
    change: str | None
    outcome: Outcome | None
    access: str | None = None
    tool: str | None = None


class Journal:
    """Cancelling a call stops the wait; its write may still happen."""

    def __init__(self, thread: ThreadPoolExecutor, connection: sqlite3.Connection, id: str, reserve: Reserve) -> None:
        self.id = id
        self.written_bytes = 0
        """Roughly how much of outcomes this process has recorded."""
        self._thread, self._connection, self._reserve = thread, connection, reserve
        self._syncing: bool | None = None
        self._queued: set[Future[list[Any]]] = set()

    @classmethod
    @asynccontextmanager
    async def open(cls, path: Path, reserve: Reserve) -> AsyncIterator["Journal"]:
        with ThreadPoolExecutor(1, "journal") as thread:
            try:
                connection, id = await asyncio.wrap_future(thread.submit(reserve.spend_on, lambda: open_journal(path)))
            except (sqlite3.Error, OSError) as error:
                advice = "Check that its disk has free space and that you can write there."
                raise HalfPiError(f"Cannot open the journal {path}: {error}.", advice) from None
            try:
                yield cls(thread, connection, id, reserve)
            finally:
                thread.submit(connection.close)

    async def find(self, run: str) -> Entry | None:
        query = "SELECT digest, spooled, change, status, exit_code, outcome, access, tool FROM runs WHERE id = :run"
        for digest, spooled, change, status, exit_code, text, access, tool in await self._glance(query, {"run": run}):
            outcome = Outcome.model_validate_json(text) if text else None
            if status and not text:
                outcome = Outcome(status=status, exit_code=exit_code, remark="The Hand no longer keeps its output.")
            return Entry(digest, bool(spooled), change, outcome, access, tool)
        return None

    async def unacknowledged(self, *, ended: bool) -> list[str]:
        query = "SELECT id FROM runs WHERE NOT acked AND (status IS NOT NULL) = :ended ORDER BY seq"
        return [run for (run,) in await self._execute(query, {"ended": ended})]

    async def unfinished_like(self, heading: Heading) -> list[str]:
        """The runs of that tool in that workspace that have not ended, oldest first."""
        query = "SELECT id FROM runs WHERE NOT acked AND status IS NULL AND tool = :tool AND workspace = :workspace"
        return [run for (run,) in await self._execute(f"{query} ORDER BY seq", vars(heading))]

    async def begin(self, run: str, heading: Heading, change: str | None = None, *, durable: bool) -> None:
        """Record that a run is about to execute, and what is known so far of its file change."""
        await self._execute(
            _INSERT, vars(heading) | {"run": run, "now": time.time(), "change": change}, durable=durable
        )

    async def intend(self, run: str, change: str) -> None:
        """Record, durably, the file change that a run is about to make."""
        query = "UPDATE runs SET change = :change WHERE id = :run"
        await self._execute(query, {"run": run, "change": change}, durable=True)

    async def finish(self, run: str, heading: Heading, outcome: Outcome, *, durable: bool) -> None:
        """Record a run's end, whether or not it began. The first end stands."""
        self.written_bytes += len(outcome.output) + len(outcome.remark) + sum(len(i.data) for i in outcome.images)
        end = {
            "status": outcome.status,
            "exit_code": outcome.exit_code,
            "remark": outcome.remark[:_REMARK_CHARS],
            "outcome": outcome.model_dump_json(exclude_defaults=True, exclude={"data"}),
        }
        await self._execute(_FINISH, vars(heading) | end | {"run": run, "now": time.time()}, durable=durable)

    async def acknowledge(self, run: str) -> None:
        """Not durable: if it is forgotten, the run is reported once more."""
        await self._execute("UPDATE runs SET acked = 1 WHERE id = :run AND status IS NOT NULL", {"run": run})

    async def prune(self, now: float) -> None:
        """Drop the output, and later the details, of old runs that Mind has acknowledged. Ids and ends stay."""
        await self._execute(
            _DROP_OUTPUT, {"before": now - limits.LOG_RETENTION_S, "quota": limits.JOURNAL_OUTPUT_BYTES}
        )
        await self._execute(
            _DROP_DETAILS, {"before": now - limits.JOURNAL_RETENTION_S, "quota": limits.JOURNAL_DETAILED_RUNS}
        )

    async def _glance(self, query: str, values: Mapping[str, object]) -> list[Any]:
        """Read a row by its key. That takes less than waking the thread, so it is done here unless that has work."""
        if not self._queued:
            with suppress(sqlite3.Error):  # the thread meets it again, and knows what to do
                return self._connection.execute(query, values).fetchall()
        return await self._execute(query, values)

    async def _execute(self, query: str, values: Mapping[str, object], *, durable: bool = False) -> list[Any]:
        """One statement as one transaction. Raises `OSError` if the disk will not take it."""

        def attempt() -> list[Any]:
            if durable != self._syncing:
                self._connection.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
                self._syncing = durable
            return self._connection.execute(query, values).fetchall()

        self._queued.add(work := self._thread.submit(self._reserve.spend_on, attempt))
        work.add_done_callback(self._queued.discard)
        try:
            return await asyncio.wrap_future(work)
        except sqlite3.Error as error:
            if is_damage(error):
                raise JournalDamaged(f"The journal is damaged ({error}).") from None
            raise OSError(f"the Hand's journal failed: {error}") from None
