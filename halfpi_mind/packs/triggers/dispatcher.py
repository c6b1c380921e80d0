"""Starting packs for the events and deliveries that wait for them."""

import json
from collections.abc import Sequence

from sqlalchemy import bindparam, func, select

from halfpi_mind.packs import skips
from halfpi_mind.packs.admission import Refused, Start, admit
from halfpi_mind.packs.history import keeping
from halfpi_mind.packs.probing import Prober
from halfpi_mind.packs.records import Pack
from halfpi_mind.packs.triggers import backlog, clock, deliveries, limits
from halfpi_mind.packs.triggers.backlog import Waiting
from halfpi_mind.store.database import Database
from halfpi_mind.store.schema import pack_runs
from halfpi_mind.store.transaction import Reader, Transaction

_SET_OFF = select(func.count()).where(pack_runs.c.origin == bindparam("origin"))


async def dispatch_events(database: Database, prober: Prober) -> None:
    await clock.keep_up(database, prober, "event", survey, dispatch)


def survey(reader: Reader) -> tuple[Sequence[str], None]:
    return backlog.packs_awaited(reader), None


def dispatch(tx: Transaction, pack_id: str) -> float | None:
    """Admit all that the pack has room for. Returns when to try again, if no run of it ends before."""
    pack = Pack.referred_to(tx, pack_id)
    while (oldest := backlog.oldest_of(tx, pack_id)) and tx.now >= oldest.created_at + limits.WAITING_S:
        _drop(tx, pack, oldest, f"It could not start within {limits.WAITING_S // 86_400} days.")
    while oldest and (waiting := backlog.next_of(tx, pack_id)):
        try:
            _start(tx, pack, waiting)
        except Refused as refusal:
            if refusal.kind in ("concurrency", "rate"):
                return min(oldest.created_at + limits.WAITING_S, tx.now + (refusal.retry_after_s or limits.WAITING_S))
            _drop(tx, pack, waiting, str(refusal))
    return None


def _start(tx: Transaction, pack: Pack, waiting: Waiting) -> None:
    if reason := _objection(tx, pack, waiting):
        _drop(tx, pack, waiting, reason)
        return
    chain = tuple(json.loads(waiting.chain))
    run = admit(tx, pack, Start(waiting.trigger, key=waiting.id, data=waiting.data, detail=waiting.detail, chain=chain))
    run.update(tx, origin=waiting.origin, private=waiting.private)
    waiting.leave(tx)


def _objection(reader: Reader, pack: Pack, waiting: Waiting) -> str | None:
    triggers, type = pack.manifest(reader).triggers, waiting.detail.partition(" ")[0]
    if not (triggers.webhook if waiting.delivery else triggers.of(type)):
        return "It was updated, and no longer has the trigger that was waiting."
    if waiting.origin and reader.all(_SET_OFF, origin=waiting.origin)[0][0] >= limits.CHAIN_RUNS:
        return f"{waiting.origin} has set off {limits.CHAIN_RUNS} runs, which is the limit."
    return None


def _drop(tx: Transaction, pack: Pack, waiting: Waiting, reason: str) -> None:
    waiting.leave(tx)
    tx.topics.add(keeping.TOPIC)
    if waiting.delivery:
        deliveries.forget(tx, waiting.delivery)
    if pack.removed_at is None:
        skips.record(tx, pack, waiting.trigger, reason)
