"""Measures finished turns, and lets go of what is due. It works in small batches, and rests after each."""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import Awaitable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

from sqlalchemy import Row, exists, func, select

from halfpi_mind.conversations.actors import Actors
from halfpi_mind.conversations.desk import Desk
from halfpi_mind.conversations.managing import delete_conversation
from halfpi_mind.devices import records as devices
from halfpi_mind.errors import Unavailable
from halfpi_mind.packs.history import keeping
from halfpi_mind.retention import choosing, limits, parts
from halfpi_mind.retention.expiring import expire
from halfpi_mind.retention.parts import Part
from halfpi_mind.retention.settings import RetentionSettings
from halfpi_mind.store.database import Database
from halfpi_mind.store.schema import conversations, runs, turn_outputs, turns
from halfpi_mind.store.transaction import Reader, Transaction

log = logging.getLogger(__name__)
T = TypeVar("T")

_o, _t = turn_outputs.c, turns.c
_LEFT = _o.size.is_not(None), ~choosing.is_source(_o.id)
_OLDEST = (
    select(_o.id, _o.ended_at, _o.size, _t.conversation)
    .join_from(turn_outputs, turns)
    .where(*_LEFT)
    .order_by(_o.ended_at)
    .limit(limits.TURNS_AT_ONCE)
)
_LAST_RUN = select(func.max(runs.c.ended_at)).where(runs.c.turn == _t.id).scalar_subquery()
_UNMEASURED = (
    select(_t.id, _t.ended_at, _LAST_RUN.label("last_run"))
    .where(~exists().where(_o.id == _t.id), choosing.FINISHED)
    .order_by(_t.created_at)
    .limit(limits.TURNS_AT_ONCE)
)


@dataclass(frozen=True)
class Sweeper:
    database: Database
    actors: Actors
    settings: RetentionSettings

    async def run(self) -> None:
        """Until cancelled. All its progress is in the store, so a restart loses none."""
        await asyncio.sleep(limits.FIRST_SWEEP_S)
        while True:
            try:
                await self.sweep()
            except Unavailable as error:
                log.warning("Old output is kept until the next sweep. %s", error)
            except Exception:
                log.exception("Old output cannot be expired")
            await asyncio.sleep(limits.SWEEP_EVERY_S)

    async def sweep(self) -> None:
        await self._measure()
        count, size = await self._expire_due()
        deleted = await self._delete_old()
        if count or deleted:
            facts = {"event": "retention.swept", "turns": count, "bytes": size, "conversations": deleted}
            log.info("Retention has let old output go.", extra=facts)

    async def _measure(self) -> None:
        """Only the turns that are there now, or on a busy Mind it would follow new ones and never come to an end."""
        after: float | None = -1
        next_sizes = partial(_next_sizes, until=time.time())
        while after is not None:
            rows, after = await _gently(self.database.read(partial(next_sizes, after=after)))
            if rows:
                await _gently(self.database.write(partial(_store_sizes, rows=rows)))

    async def _expire_due(self) -> tuple[int, int]:
        ((summed,),) = await self.database.read(lambda reader: reader.all(select(func.sum(_o.size)).where(*_LEFT)))
        total, count, size = int(summed or 0), 0, 0
        while True:
            oldest = await self.database.read(lambda reader: reader.all(_OLDEST))
            if not (due := list(choosing.due(oldest, total - size, self.settings, time.time()))):
                return count, size
            await self._expire(due)
            count, size = count + len(due), size + sum(turn.size for turn in due)

    async def _expire(self, due: Sequence[Row[Any]]) -> None:
        found = await _gently(self.database.read(lambda reader: parts.of_turns(reader, [turn.id for turn in due])))
        for conversation in {turn.conversation for turn in due}:
            ids = [turn.id for turn in due if turn.conversation == conversation]
            *earlier, last = _batches([part for part in found if part.turn in ids])
            for batch in (*earlier, last):
                change = partial(expire, parts=batch, emptied=ids if batch is last else ())
                await _gently(self.actors.change(conversation, change, "expiry"))

    async def _delete_old(self) -> int:
        """Each loses its output first, in batches, so that little is left for the transaction that deletes it."""
        if not (before := self.settings.conversations_before(time.time())):
            return 0
        old, count = choosing.old_conversations(before), 0
        while rows := await _gently(self.database.read(lambda reader: reader.all(old.limit(limits.TURNS_AT_ONCE)))):
            for row in rows:
                bulky = _OLDEST.where(_t.conversation == row.id)
                while due := await self.database.read(partial(_all, statement=bulky)):
                    await self._expire(due)
                count += await _gently(self.actors.change(row.id, partial(_delete, before=before), "expiry"))
        return count


async def _gently(work: Awaitable[T]) -> T:
    began = time.monotonic()
    result = await work
    await asyncio.sleep(min(time.monotonic() - began, 1) * limits.REST_PER_SECOND_S)
    return result


def _all(reader: Reader, statement: Any) -> Sequence[Row[Any]]:
    return reader.all(statement)


def _next_sizes(reader: Reader, after: float, until: float) -> tuple[list[dict[str, object]], float | None]:
    """Rows for some turns that have none, from one stretch of the past; and where to go on, unless that was the end."""
    later = (_t.created_at > after) & (_t.created_at <= until)
    edge = reader.first(
        select(_t.created_at).where(later).order_by(_t.created_at).offset(limits.TURNS_SCANNED).limit(1)
    )
    found = reader.all(_UNMEASURED.where(later, *([_t.created_at <= edge.created_at] if edge else [])))
    if not found:
        return [], edge.created_at if edge else None
    sizes: Counter[str] = Counter()
    for part in parts.of_turns(reader, [turn.id for turn in found]):
        sizes[part.turn] += part.size
    ends = {turn.id: max(turn.ended_at or 0, turn.last_run or 0) for turn in found}
    return [{"id": id, "ended_at": at, "size": sizes[id] or None} for id, at in ends.items()], after


def _store_sizes(tx: Transaction, rows: list[dict[str, object]]) -> None:
    tx.insert_all(turn_outputs, rows)


def _batches(found: Sequence[Part]) -> Iterator[list[Part]]:
    """At least one."""
    batch: list[Part] = []
    for part in found:
        if batch and (len(batch) == limits.BATCH_PARTS or sum(p.size for p in batch) + part.size > limits.BATCH_BYTES):
            yield batch
            batch = []
        batch.append(part)
    yield batch


def _delete(desk: Desk, before: float) -> bool:
    """Unless it has been used since it was chosen."""
    if not desk.tx.first(choosing.old_conversations(before).where(conversations.c.id == desk.conversation.id)):
        return False
    owner = devices.named(desk.tx, devices.OWNER)
    delete_conversation(desk, "retention", owner.id if owner else "")
    desk.tx.topics.add(keeping.TOPIC)
    return True
