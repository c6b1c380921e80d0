"""Starting packs on their schedules. The cursor moves in the transaction that admits the run."""

from collections.abc import Sequence
from zoneinfo import ZoneInfo

from sqlalchemy import bindparam, func, or_, select

from gateway_core.wire import PackTrigger
from halfpi_mind.packs import skips
from halfpi_mind.packs.admission import Refused, Start, admit
from halfpi_mind.packs.probing import Prober
from halfpi_mind.packs.records import Pack
from halfpi_mind.packs.triggers import clock, limits
from halfpi_mind.packs.triggers.arming import Schedule, times_of
from halfpi_mind.packs.triggers.cursor import Cursor, Due
from halfpi_mind.store.database import Database
from halfpi_mind.store.schema import pack_schedules
from halfpi_mind.store.transaction import Reader, Transaction, instant

_s = pack_schedules.c
_DUE = (
    select(_s.id)
    .where(or_(_s.due_at <= bindparam("now"), _s.cursor > bindparam("far")))
    .order_by(_s.priority.desc(), _s.due_at, _s.id)
)
_SOONEST = select(func.min(_s.due_at)).where(_s.due_at > bindparam("now"))


async def keep_schedules(database: Database, prober: Prober) -> None:
    await clock.keep_up(database, prober, "schedule", survey, fire)


def survey(reader: Reader) -> tuple[Sequence[str], float | None]:
    due = reader.all(_DUE, now=reader.now, far=reader.now + limits.CLOCK_CORRECTION_S)
    return [row.id for row in due], reader.all(_SOONEST, now=reader.now)[0][0]


def fire(tx: Transaction, pack_id: str) -> float | None:
    """Deal with the scheduled times that have passed, and return the next."""
    if (schedule := Schedule.get(tx, pack_id)) is None:
        return None
    pack = Pack.referred_to(tx, pack_id)
    times, before = times_of(pack.manifest(tx), pack.timezone), Cursor(schedule.cursor, schedule.rewound_from)
    cursor, due = before.moved_to(tx.now, times)
    if cursor == before:
        return schedule.due_at
    following = next(times(cursor.at), None)
    values = {"cursor": cursor.at, "rewound_from": cursor.rewound_from, "due_at": following}
    tx.update(pack_schedules, pack_id, values, where=("cursor", before.at))
    if due:
        _settle(tx, pack, due)
    return following


def _settle(tx: Transaction, pack: Pack, due: Due) -> None:
    first, last = (instant(at).astimezone(ZoneInfo(pack.zone(tx))).isoformat() for at in (due.first, due.last))
    late = tx.now - due.last > limits.ON_TIME_S
    runs = not late or pack.manifest(tx).triggers.missed == "once"
    if missed := due.count - runs:
        count = f"at least {limits.MISSED_COUNTED}" if due.count > limits.MISSED_COUNTED else missed
        what = f"its run of {first}" if missed == 1 else f"{count} runs, the first of {first}"
        why = "Mind was stopped or asleep, or its clock was set forward."
        skips.record(tx, pack, PackTrigger.SCHEDULE, f"It missed {what}: {why}")
    if runs:
        start = Start(PackTrigger.SCHEDULE, key=f"schedule:{due.last:.0f}", detail=last + " (late)" * late)
        try:
            admit(tx, pack, start)
        except Refused as refusal:
            skips.record(tx, pack, PackTrigger.SCHEDULE, str(refusal))
