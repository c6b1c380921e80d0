"""A pack's schedule and subscriptions as rows, so that finding what is due parses no manifest."""

from collections.abc import Iterator

from halfpi_core.packs import EventType, Manifest, firings
from halfpi_mind.packs.triggers.cursor import Cursor, Times
from halfpi_mind.store.rows import Stored
from halfpi_mind.store.schema import pack_schedules, pack_subscriptions
from halfpi_mind.store.transaction import Transaction, instant

_SUBSCRIBED = EventType.PACK_COMPLETED, EventType.PACK_FAILED, EventType.RUN_FINISHED, EventType.HAND_CONNECTED


class Schedule(Stored):
    """Its id is its pack's. A paused pack has none."""

    table = pack_schedules

    armed_at: float
    priority: int
    cursor: float
    rewound_from: float | None
    due_at: float | None


def times_of(manifest: Manifest, zone: str) -> Times:
    def times(after: float) -> Iterator[float]:
        # A datetime rounds to microseconds, which could carry `after` over a scheduled time.
        return (firing.timestamp() for firing in firings(manifest, zone, instant(after // 1)))

    return times


def arm(tx: Transaction, pack: str, manifest: Manifest, zone: str, armed_at: float) -> None:
    """The schedule keeps its place unless `armed_at` is new, so that changing a setting loses no firing."""
    old = Schedule.get(tx, pack)
    disarm(tx, pack)
    if schedules := manifest.triggers.schedules:
        cursor = Cursor(old.cursor, old.rewound_from) if old and old.armed_at == armed_at else Cursor(armed_at)
        Schedule(
            id=pack,
            armed_at=armed_at,
            priority=schedules[0].priority,
            cursor=cursor.at,
            rewound_from=cursor.rewound_from,
            due_at=next(times_of(manifest, zone)(cursor.at), None),
        ).insert(tx)
    highest = {(event.type, event.pattern): event.priority for event in reversed(manifest.triggers.of(*_SUBSCRIBED))}
    for (type, pattern), priority in highest.items():
        tx.insert(pack_subscriptions, type=type, pack=pack, pattern=pattern, priority=priority)


def disarm(tx: Transaction, pack: str) -> None:
    tx.execute(pack_schedules.delete().where(pack_schedules.c.id == pack))
    tx.execute(pack_subscriptions.delete().where(pack_subscriptions.c.pack == pack))
