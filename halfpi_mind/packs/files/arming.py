"""Keeping one watch for each enabled pack that wants one."""

from typing import NamedTuple

from halfpi_core.packs import EventType
from halfpi_mind.devices.records import Device
from halfpi_mind.packs import placing
from halfpi_mind.packs import records as packs
from halfpi_mind.packs.files import records
from halfpi_mind.packs.files.records import Watch
from halfpi_mind.packs.records import Pack
from halfpi_mind.store.schema import pack_watches
from halfpi_mind.store.transaction import Reader, Transaction, new_id


class _Target(NamedTuple):
    hand: str
    workspace: str
    patterns: str
    digest: str


def outdated(reader: Reader) -> set[str]:
    """The packs whose watch is not the one that they want."""
    held = {watch.pack: _target_of(watch) for watch in records.matching(reader)}
    wanted = {pack.id: _wanted_by(reader, pack) for pack in packs.listed(reader)}
    return {id for id in held | wanted if held.get(id) != wanted.get(id)}


def arm(tx: Transaction, pack: Pack) -> Watch | None:
    """A new version of a pack keeps its watch, if that is of the same files."""
    watch, wanted = next(iter(records.matching(tx, pack=pack.id)), None), _wanted_by(tx, pack)
    if wanted == (watch and _target_of(watch)):
        return watch
    tx.topics |= {records.TOPIC, packs.TOPIC}
    if watch and wanted and wanted._replace(digest=watch.digest) == _target_of(watch):
        watch.update(tx, digest=wanted.digest)
        return watch
    tx.execute(pack_watches.delete().where(pack_watches.c.pack == pack.id))
    since = tx.now if watch else max(pack.armed_at, pack.granted_at or 0)
    return Watch(id=new_id("watch"), pack=pack.id, since=since, **wanted._asdict()).insert(tx) if wanted else None


def _target_of(watch: Watch) -> _Target:
    return _Target(watch.hand, watch.workspace, watch.patterns, watch.digest)


def _wanted_by(reader: Reader, pack: Pack) -> _Target | None:
    if pack.paused or pack.removed_at is not None:
        return None
    events = pack.manifest(reader).triggers.events
    patterns = [event.pattern for event in events if event.type is EventType.FILE_CHANGED]
    if not patterns or not (place := placing.place_of(reader, pack)).hand:
        return None
    hand = Device.referred_to(reader, place.hand)
    workspace = place.resolve(reader)[1] if hand.revoked_at is None else None
    return _Target(hand.id, workspace, "\n".join(patterns), pack.digest) if workspace else None
