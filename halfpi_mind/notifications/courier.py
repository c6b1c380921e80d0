"""Empties the outbox. Each target has one attempt under way at most, and waits for no other."""

import asyncio
import logging
import math
import time
from collections import defaultdict, deque
from contextlib import suppress
from functools import partial

from halfpi_core import crash_point
from halfpi_mind.limits import STORE_RETRY_S, STUCK_RETRY_S
from halfpi_mind.notifications import errands, limits, messages, records
from halfpi_mind.notifications.outbox import TOPIC, Outbox
from halfpi_mind.notifications.records import Notification, State, Target
from halfpi_mind.store.database import Database
from halfpi_mind.store.transaction import Reader, Transaction
from halfpi_mind.store.writer import StoreUnavailable
from halfpi_mind.tasks import Tasks

log = logging.getLogger(__name__)


class Courier:
    def __init__(self, database: Database, outbox: Outbox) -> None:
        self._database, self._outbox, self._pulse = database, outbox, database.pulse_of(TOPIC)
        self._busy: set[str] = set()
        self._attempts: dict[str, deque[float]] = defaultdict(lambda: deque(maxlen=limits.MESSAGES_PER_WINDOW))

    async def run(self) -> None:
        """Until cancelled. What was being sent then stays in the outbox."""
        async with Tasks() as tasks:
            while True:
                mark = await self._pulse.past(None)
                try:
                    pause = await self._start_what_is_due(tasks)
                except Exception:
                    log.exception("The outbox of notifications cannot be read")
                    pause = STUCK_RETRY_S
                await self._pulse.wait(mark, None if pause == math.inf else pause)

    def throttled_s(self, target: str) -> float:
        attempts = self._attempts[target]
        return attempts[0] + limits.WINDOW_S - time.monotonic() if len(attempts) == attempts.maxlen else 0

    async def _start_what_is_due(self, tasks: Tasks) -> float:
        """Returns the time until more is."""
        busy = set(self._busy)  # before the read, which may still show what they are sending
        targets, waiting = await self._database.read(_snapshot)
        pause, left_s = math.inf, self._outbox.attention.left_s
        for target in (target for target in targets if target.id not in busy):
            its = [each for each in waiting if each.target == target.id]
            waits = (max(each.due_at - time.time(), left_s(each.conversation)) for each in its)
            if (wait := max(min(waits, default=math.inf), self.throttled_s(target.id))) > 0:
                pause = min(pause, wait)
            elif due := [each for each in its if left_s(each.conversation) <= 0]:
                self._busy.add(target.id)
                self._attempts[target.id].append(time.monotonic())
                tasks.start(self._deliver(target, due))
        return pause

    async def _deliver(self, target: Target, due: list[Notification]) -> None:
        try:
            crash_point("mind.notifying")
            message = messages.compose(due, self._outbox.config.links_url)
            answer = await errands.run(target.url, message, self._database.confirm)
            crash_point("mind.notified")
            if answer.problem:
                log.warning("The notification target %s failed. `halfpi notify` says why.", target.name)
            while True:
                with suppress(StoreUnavailable):
                    return await self._database.write(partial(self._record, target.id, due, answer.problem))
                await asyncio.sleep(STORE_RETRY_S)
        finally:
            self._busy.discard(target.id)
            self._pulse.beat()

    def _record(self, id: str, tried: list[Notification], problem: str, transaction: Transaction) -> None:
        """The target may have been removed meanwhile, and any of these withdrawn, seen or erased."""
        now, ids = transaction.now, {each.id for each in tried}
        if not problem and (target := Target.get(transaction, id)):
            target.update(transaction, last_sent_at=now)
        for each in (each for each in records.waiting_for(transaction, id) if each.id in ids):
            pause = min(limits.FIRST_RETRY_S * 2 ** min(each.attempts, 20), limits.LONGEST_RETRY_S)
            each.update(transaction, attempts=each.attempts + 1, error=problem, due_at=now + pause)
            if not problem:
                each.finish(transaction, State.SENT)
            elif now - each.created_at >= self._outbox.config.notifications.retry_for_s:
                each.finish(transaction, State.FAILED, problem)


def _snapshot(reader: Reader) -> tuple[list[Target], list[Notification]]:
    return records.targets(reader), records.waiting(reader)
