"""From a Hand's batch to an event. Changes gather while the pack is busy, so a run has one successor at most."""

import json
from collections.abc import Sequence

from sqlalchemy import func, select

from gateway_core.wire import FilesChanged
from halfpi_core import counted
from halfpi_core.packs import EventType
from halfpi_mind.devices.records import Device
from halfpi_mind.packs import events, lifecycle
from halfpi_mind.packs import records as packs
from halfpi_mind.packs.files import arming, limits, records
from halfpi_mind.packs.files.records import Changes, Watch
from halfpi_mind.packs.probing import Prober
from halfpi_mind.packs.records import Pack, PackRun
from halfpi_mind.packs.triggers import backlog, clock
from halfpi_mind.store.database import Database
from halfpi_mind.store.schema import pack_runs, pack_watches
from halfpi_mind.store.transaction import Reader, Transaction
from halfpi_mind.turns.records import Turn

_ENDLESS = (
    f"Changed files started it {limits.STREAK_RUNS} times without a break of {limits.STREAK_GAP_S} s."
    " Another program, or another device's copy of the folder, may be answering its changes."
)


async def keep_watching(database: Database, prober: Prober) -> None:
    await clock.keep_up(database, prober, "watch", _survey, _attend)


def take(tx: Transaction, hand: str, batch: FilesChanged) -> None:
    """Taking it again changes nothing."""
    watch = Watch.get(tx, batch.watch)
    if watch is None or watch.hand != hand or watch.batch == batch.batch:
        return
    changes = Changes.model_validate_json(watch.waiting or "{}")
    for group in batch.groups:
        causes = [run for turn in group.turns if (run := _pack_run_of(tx, turn))]
        if any(run.pack == watch.pack for run in causes):
            continue
        if circular := next((run for run in causes if watch.pack in json.loads(run.chain)), None):
            _queue(tx, watch, Changes(), circular)  # which only records why it does not start
        else:
            changes.add(group, cause.id if (cause := _deepest(causes)) else None)
    watch.update(tx, batch=batch.batch, waiting=changes.model_dump_json() if changes.files or changes.more else None)
    tx.topics.add(packs.TOPIC)


def _pack_run_of(reader: Reader, turn_id: str) -> PackRun | None:
    """Undoing a run counts as part of it, or the pack would do the same again."""
    turn = Turn.get(reader, turn_id)
    if turn and turn.undoes:
        turn = Turn.get(reader, turn.undoes)
    return PackRun.get(reader, turn.pack_run) if turn and turn.pack_run else None


def _deepest(causes: Sequence[PackRun]) -> PackRun | None:
    return max(causes, key=lambda run: len(json.loads(run.chain)), default=None)


def _survey(reader: Reader) -> tuple[Sequence[str], None]:
    ready = {watch.pack for watch in records.matching(reader) if _is_ready(reader, watch)}
    return sorted(arming.outdated(reader) | ready), None


def _is_ready(reader: Reader, watch: Watch) -> bool:
    if not watch.waiting or backlog.next_of(reader, watch.pack):
        return False
    return (
        len(packs.open_runs(reader, watch.pack)) < Pack.referred_to(reader, watch.pack).manifest(reader).max_concurrent
    )


def _attend(tx: Transaction, pack_id: str) -> None:
    pack = Pack.referred_to(tx, pack_id)
    if not (watch := arming.arm(tx, pack)) or not _is_ready(tx, watch):
        return
    changes = Changes.model_validate_json(watch.waiting or "{}")
    watch.update(tx, waiting=None, streak=watch.streak + 1 if _follows_a_run(tx, pack) else 1)
    if watch.streak > limits.STREAK_RUNS:
        lifecycle.pause(tx, pack, by=None, reason=_ENDLESS)
        return
    causes = [PackRun.get(tx, id) if id else None for id in changes.causes]
    _queue(tx, watch, changes, _deepest([run for run in causes if run]) if all(causes) else None)


def _follows_a_run(reader: Reader, pack: Pack) -> bool:
    """Whether, since its own last run, packs that watch files have hardly rested."""
    if (last := packs.latest_run(reader, pack.id)) is None:
        return False
    r = pack_runs.c
    end = func.coalesce(r.ended_at, reader.now).label("until")
    since = select(r.created_at, end).where(r.pack.in_(select(pack_watches.c.pack)), r.created_at >= last.created_at)
    busy_until = last.created_at
    for run in reader.all(since.order_by(r.created_at)):
        if run.created_at - busy_until < limits.STREAK_GAP_S:
            busy_until = max(busy_until, run.until)
    return reader.now - busy_until < limits.STREAK_GAP_S


def _queue(tx: Transaction, watch: Watch, changes: Changes, cause: PackRun | None) -> None:
    pack = Pack.referred_to(tx, watch.pack)
    data = {
        "device": Device.referred_to(tx, watch.hand).name,
        "workspace": watch.workspace,
        "files": [{"path": path, "change": change} for path, change in changes.files.items()],
        "more": changes.more,
    }
    count = len(changes.files) + changes.more
    subject = f"{counted(count, 'file')} in {watch.workspace}"  # names are input, which may not be logged
    priority = max((each.priority for each in pack.manifest(tx).triggers.of(EventType.FILE_CHANGED)), default=0)
    event = events.Event(EventType.FILE_CHANGED, subject, json.dumps(data, ensure_ascii=False), cause)
    events.queue_event(tx, pack, event, priority)
