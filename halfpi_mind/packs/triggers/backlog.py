"""Events and webhook deliveries that wait for their pack. A row is deleted as its run is admitted."""

import hashlib
import json

from sqlalchemy import bindparam, func, select

from gateway_core.wire import PackTrigger
from halfpi_mind.packs.records import TOPIC
from halfpi_mind.packs.triggers import limits
from halfpi_mind.store.rows import Stored
from halfpi_mind.store.schema import pack_events
from halfpi_mind.store.transaction import Reader, StaleRow, Transaction, new_id

_e = pack_events.c
_OF_PACK = _e.pack == bindparam("pack")
_SIZE = select(func.count().label("waiting"), func.max(_e.position).label("last")).where(_OF_PACK)
_SAME = select(_e.id).where(_OF_PACK, _e.fingerprint == bindparam("fingerprint"))
_NEXT = pack_events.select().where(_OF_PACK).order_by(_e.priority.desc(), _e.position).limit(1)
_OLDEST = pack_events.select().where(_OF_PACK).order_by(_e.position).limit(1)


class Full(Exception):
    def __init__(self) -> None:
        super().__init__(f"The limit of {limits.WAITING_PER_PACK} events and deliveries that wait for it is reached.")


class Waiting(Stored):
    table = pack_events

    id: str = ""
    pack: str
    position: int = 0
    priority: int = 0
    trigger: PackTrigger
    detail: str
    data: str | None
    private: bool = False
    chain: str = "[]"
    origin: str | None = None
    delivery: str | None = None
    fingerprint: str = ""
    created_at: float = 0

    def join(self, tx: Transaction) -> None:
        """Go to the end of its pack's queue, unless an equal one is in it. Raises `Full`."""
        alike = json.dumps([self.detail, self.data, self.chain, self.origin, self.delivery])
        self.fingerprint = hashlib.sha256(alike.encode()).hexdigest()
        if tx.first(_SAME, pack=self.pack, fingerprint=self.fingerprint):
            return
        (size,) = tx.all(_SIZE, pack=self.pack)
        if size.waiting >= limits.WAITING_PER_PACK:
            raise Full
        self.id, self.position, self.created_at = new_id("event"), (size.last or 0) + 1, tx.now
        self.insert(tx)
        tx.topics.add(TOPIC)

    def leave(self, tx: Transaction) -> None:
        if tx.execute(pack_events.delete().where(_e.id == self.id)) != 1:
            raise StaleRow(f"{self.id} no longer waits")
        tx.topics.add(TOPIC)


def next_of(reader: Reader, pack: str) -> Waiting | None:
    row = reader.first(_NEXT, pack=pack)
    return Waiting.of(row) if row else None


def oldest_of(reader: Reader, pack: str) -> Waiting | None:
    row = reader.first(_OLDEST, pack=pack)
    return Waiting.of(row) if row else None


def packs_awaited(reader: Reader) -> list[str]:
    """The one with the highest priority first."""
    query = select(_e.pack).group_by(_e.pack).order_by(func.max(_e.priority).desc(), func.min(_e.created_at), _e.pack)
    return [row.pack for row in reader.all(query)]
