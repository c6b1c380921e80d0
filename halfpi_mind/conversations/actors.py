"""One actor for each conversation that has something to do. It is that conversation's only writer."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Container
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

from halfpi_core import crash_point
from halfpi_mind import limits
from halfpi_mind.conversations.desk import Desk, Surroundings
from halfpi_mind.conversations.feed import Feed, Feeds
from halfpi_mind.conversations.jobs import Agenda, Job, Think, UseOwnTool
from halfpi_mind.store.database import Database
from halfpi_mind.store.transaction import Transaction
from halfpi_mind.store.writer import StoreUnavailable
from halfpi_mind.tasks import Tasks
from halfpi_mind.turns import lifecycle as turns

log = logging.getLogger(__name__)
T = TypeVar("T")
Step = Callable[[Desk, Container[Job]], Agenda]
Worker = Callable[[Job], Awaitable[None]]
"""Does a job. It is cancelled when the job leaves the agenda."""


@dataclass
class _Letter:
    change: Callable[[Desk], Any]
    answer: asyncio.Future[Any]
    name: str


@dataclass
class _Actor:
    id: str
    feed: Feed
    letters: asyncio.Queue[_Letter | None] = field(default_factory=asyncio.Queue)
    """Bounded by its senders, who each wait. None asks only for a fresh look."""
    agenda: Agenda = field(default_factory=Agenda)
    jobs: dict[Job, asyncio.Task[None]] = field(default_factory=dict)
    writing: bool = False

    def nudge(self) -> None:
        if self.letters.empty():
            self.letters.put_nowait(None)


class Actors:
    """Loads an actor when it is sent something, and drops it when its conversation has nothing unfinished."""

    def __init__(
        self, database: Database, surroundings: Surroundings, feeds: Feeds, tasks: Tasks, step: Step, work: Worker
    ) -> None:
        self._database, self._surroundings, self._feeds, self._tasks = database, surroundings, feeds, tasks
        self._actors: dict[str, _Actor] = {}
        self._holders: dict[str, _Actor] = {}
        self._step, self._work = step, work
        self._held_back: tuple[type[Job], ...] = ()

    async def change(self, conversation: str, change: Callable[[Desk], T], name: str) -> T:
        """Commit a change together with the steps that follow from it. `name` names its crash points.

        Cancelling the wait does not withdraw the change.
        """
        answer: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        self._load(conversation).letters.put_nowait(_Letter(change, answer, name))
        return await answer

    async def insist(self, conversation: str, change: Callable[[Desk], T], name: str) -> T:
        """As `change`, for a fact that must not be lost: it waits for a store that cannot be written."""
        return await _insisting(partial(self.change, conversation, change, name))

    async def insist_aside(self, change: Callable[[Transaction], T], name: str) -> T:
        """As `insist`, for rows from which no step follows. It spares the opening of a conversation."""

        def transact(transaction: Transaction) -> T:
            result = change(transaction)
            crash_point(f"mind.before.{name}")
            return result

        result = await _insisting(partial(self._database.write, transact))
        crash_point(f"mind.after.{name}")
        return result

    def resume(self, conversation: str) -> None:
        self._load(conversation).nudge()

    def wind_down(self) -> None:
        """Start no more model calls or tools of Mind's own. They stay due, and the next start makes them."""
        self._held_back = (Think, UseOwnTool)

    @property
    def is_thinking(self) -> bool:
        """Whether one of those that are held back is still under way."""
        jobs = (each for actor in self._actors.values() for each in actor.jobs.items())
        return any(isinstance(job, self._held_back) and not task.done() for job, task in jobs)

    def hand_changed(self, hand: str) -> None:
        for actor in self._actors.values():
            if actor.writing or hand in actor.agenda.hands:  # one that is writing may have looked too early
                actor.nudge()

    def holder(self, run: str, hand: str) -> tuple[str, str] | None:
        """The conversation and the turn of an unfinished run, if that Hand holds it."""
        actor = self._holders.get(run)
        if actor is None or actor.agenda.runs[run][0] != hand:
            return None
        return actor.id, actor.agenda.runs[run][1]

    def _load(self, conversation: str) -> _Actor:
        if (actor := self._actors.get(conversation)) is None:
            actor = _Actor(conversation, self._feeds.of(conversation))
            self._tasks.start(self._live(actor))
            self._actors[conversation] = actor
        return actor

    async def _live(self, actor: _Actor) -> None:
        async with Tasks() as workers:
            while True:
                letter = None
                with suppress(TimeoutError):
                    async with asyncio.timeout(actor.agenda.review_in_s):
                        letter = await actor.letters.get()
                await self._handle(actor, letter, workers)
                if actor.agenda.idle and actor.letters.empty():
                    del self._actors[actor.id]
                    return

    async def _handle(self, actor: _Actor, letter: _Letter | None, workers: Tasks) -> None:
        try:
            result = await self._commit(actor, letter.change if letter else None, letter.name if letter else "review")
        except Exception as error:
            if letter is None:
                await self._recover(actor, error)
            else:
                actor.nudge()  # a fresh look may have been left to this letter
                if not letter.answer.done():
                    letter.answer.set_exception(error)
        else:
            if letter and not letter.answer.done():
                letter.answer.set_result(result)
        for job in actor.jobs.keys() - set(actor.agenda.jobs):
            actor.jobs.pop(job).cancel()
        for job in actor.agenda.jobs:
            if job not in actor.jobs and not isinstance(job, self._held_back):
                actor.jobs[job] = workers.start(self._do(actor, job))

    async def _commit(self, actor: _Actor, change: Callable[[Desk], T] | None, name: str) -> T | None:
        under_way = frozenset(actor.jobs)

        def transact(transaction: Transaction) -> tuple[T | None, Agenda, Desk]:
            desk = Desk(transaction, actor.id, self._surroundings)
            result = change(desk) if change else None
            agenda = self._step(desk, under_way)
            desk.close()
            crash_point(f"mind.before.{name}")
            return result, agenda, desk

        actor.writing = True
        try:
            result, agenda, desk = await self._database.write(transact)
        finally:
            actor.writing = False
        crash_point(f"mind.after.{name}")
        for run in actor.agenda.runs:
            del self._holders[run]
        self._holders.update(dict.fromkeys(agenda.runs, actor))
        actor.agenda = agenda
        open_turns = frozenset(turn.id for turn in desk.turns if turn.open)
        actor.feed.committed(desk.conversation.seq, open_turns, agenda.runs)
        return result

    async def _recover(self, actor: _Actor, error: Exception) -> None:
        """No step could be taken. Wait for the store, or fail the turn whose step it was."""
        actor.agenda.review_in_s = limits.STORE_RETRY_S
        if not isinstance(error, StoreUnavailable):
            log.error("A conversation could not take its next step", exc_info=error, extra={"conversation": actor.id})
            try:
                await self._commit(actor, partial(turns.fail_current, error=error), "failure")
            except Exception:
                actor.agenda.review_in_s = limits.STUCK_RETRY_S

    async def _do(self, actor: _Actor, job: Job) -> None:
        try:
            await self._work(job)
        except Exception as error:
            log.exception("A job broke", extra={"conversation": actor.id, "turn": getattr(job, "turn", None)})
            with suppress(Exception):
                await self.insist(actor.id, partial(turns.fail_current, error=error), "failure")


async def _insisting(write: Callable[[], Awaitable[T]]) -> T:
    while True:
        with suppress(StoreUnavailable):
            return await write()
        await asyncio.sleep(limits.STORE_RETRY_S)
