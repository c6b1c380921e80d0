"""Raising events. An event is committed with its cause, and waits in the store until its pack can start."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from sqlalchemy import bindparam

from gateway_core.wire import PackTrigger
from halfpi_core.packs import EventType
from halfpi_mind.packs import skips
from halfpi_mind.packs.records import Pack, PackRun
from halfpi_mind.packs.triggers import limits
from halfpi_mind.packs.triggers.backlog import Full, Waiting
from halfpi_mind.store.schema import pack_subscriptions
from halfpi_mind.store.transaction import Reader, Transaction

_s = pack_subscriptions.c
_SUBSCRIPTIONS = pack_subscriptions.select().where(_s.type == bindparam("type")).order_by(_s.priority)


@dataclass(frozen=True)
class Event:
    type: EventType
    subject: str
    data: str | None = None
    """It is untrusted."""
    cause: PackRun | None = None
    """The pack run that brought it about."""
    private: bool = False
    """The data is something that its cause does not log, so the run that gets it does not keep it."""


def listeners(reader: Reader, type: EventType, names: Sequence[str]) -> dict[str, int]:
    """The enabled packs with a pattern for one of those names, and the highest priority that each gives it."""
    return {
        row.pack: row.priority
        for row in reader.all(_SUBSCRIPTIONS, type=type)
        if any(name.lower() == (glob := row.pattern.lower()) or fnmatchcase(name.lower(), glob) for name in names)
    }


def raise_event(tx: Transaction, event: Event, names: Sequence[str] = ()) -> None:
    """Queue it for each pack that listens for one of `names`, or else for its subject."""
    for pack, priority in listeners(tx, event.type, names or [event.subject]).items():
        queue_event(tx, Pack.referred_to(tx, pack), event, priority)


def queue_event(tx: Transaction, pack: Pack, event: Event, priority: int = 0) -> None:
    """Queue it for one pack. A pack's own doings never start it; any other reason not to is recorded as a skip."""
    cause = event.cause
    chain = [*json.loads(cause.chain), cause.pack] if cause else []
    if pack.paused or (cause and cause.pack == pack.id):
        return
    if pack.id in chain or len(chain) >= limits.CHAIN_PACKS:
        path = " → ".join(Pack.referred_to(tx, id).name for id in (*chain, pack.id))
        fault = "is a cycle" if pack.id in chain else f"is over the limit of {limits.CHAIN_PACKS} packs in a chain"
        skips.record(tx, pack, PackTrigger.EVENT, f"{path} {fault}.")
        return
    try:
        Waiting(
            pack=pack.id,
            priority=priority,
            trigger=PackTrigger.EVENT,
            detail=f"{event.type} {event.subject}"[: limits.DETAIL_CHARS],
            data=event.data,
            private=event.private,
            chain=json.dumps(chain),
            origin=(cause.origin or cause.id) if cause else None,
        ).join(tx)
    except Full as full:
        skips.record(tx, pack, PackTrigger.EVENT, str(full))
