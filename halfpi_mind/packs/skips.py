"""Automatic starts that were refused or missed, and so are no runs."""

from sqlalchemy import bindparam

from gateway_core.wire import PackTrigger
from halfpi_mind.packs import limits
from halfpi_mind.packs.history import news
from halfpi_mind.packs.records import TOPIC, Pack, latest_run
from halfpi_mind.store.rows import Stored
from halfpi_mind.store.schema import pack_skips
from halfpi_mind.store.transaction import Reader, Transaction, new_id

_OF_PACK = pack_skips.select().where(pack_skips.c.pack == bindparam("pack")).order_by(pack_skips.c.at.desc())
_DELETE = pack_skips.delete().where(pack_skips.c.id == bindparam("id"))


class Skip(Stored):
    table = pack_skips

    pack: str
    trigger: PackTrigger
    reason: str
    count: int = 1
    """How often it happened with no run and no other reason in between."""
    at: float
    """The last time."""


def record(transaction: Transaction, pack: Pack, trigger: PackTrigger, reason: str) -> Skip:
    transaction.topics.add(TOPIC)
    reason, earlier = reason[: limits.SKIP_REASON_CHARS], listed(transaction, pack.id)
    news.skipped(transaction, pack, trigger, reason)
    if earlier and (earlier[0].trigger, earlier[0].reason) == (trigger, reason):
        last, run = earlier[0], latest_run(transaction, pack.id)
        if run is None or run.created_at < last.at:
            last.update(transaction, count=last.count + 1, at=transaction.now)
            return last
    for old in earlier[limits.SKIPS_KEPT - 1 :]:
        transaction.execute(_DELETE, id=old.id)
    return Skip(id=new_id("skip"), pack=pack.id, trigger=trigger, reason=reason, at=transaction.now).insert(transaction)


def listed(reader: Reader, pack: str) -> list[Skip]:
    """The newest first."""
    return [Skip.of(row) for row in reader.all(_OF_PACK, pack=pack)]
