"""Bundles, stored by digest. What a digest stands for never changes, so parsed ones are kept."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Collection, Hashable
from typing import Generic, TypeVar

from sqlalchemy import bindparam, or_, select

from gateway_core.wire import PackRunStatus
from halfpi_core.packs import Bundle, Manifest, Overrides, configured
from halfpi_mind.errors import NotFound
from halfpi_mind.packs import limits
from halfpi_mind.runs.states import State
from halfpi_mind.store.schema import pack_bundles, pack_events, pack_runs, pack_watches, packs, runs
from halfpi_mind.store.transaction import Reader, Transaction

T = TypeVar("T")

_HELD = select(pack_bundles.c.id).where(pack_bundles.c.id == bindparam("digest"))
_AT_WORK = select(runs.c.turn).where(runs.c.state.in_([state for state in State if not state.ended]))
_OPEN = pack_runs.c.state.in_([status.value for status in PackRunStatus if not status.ended])
_IN_USE = or_(
    packs.c.removed_at.is_(None),
    packs.c.id.in_(select(pack_runs.c.pack).where(_OPEN | pack_runs.c.turn.in_(_AT_WORK))),
    *(packs.c.id.in_(select(table.c.pack)) for table in (pack_events, pack_watches)),
)


class _Recent(Generic[T]):
    """Shared by the writer's thread and the event loop."""

    def __init__(self, most: int) -> None:
        self._most, self._lock = most, threading.Lock()
        self._kept: OrderedDict[Hashable, T] = OrderedDict()

    def get(self, key: Hashable, make: Callable[[], T]) -> T:
        with self._lock:
            if key in self._kept:
                self._kept.move_to_end(key)
                return self._kept[key]
        made = make()  # outside the lock: a read yields to the event loop
        with self._lock:
            self._kept[key] = made
            if len(self._kept) > self._most:
                self._kept.popitem(last=False)
        return made


_bundles = _Recent[Bundle](limits.BUNDLES_CACHED)
_manifests = _Recent[Manifest](limits.MANIFESTS_CACHED)


def put(transaction: Transaction, bundle: Bundle) -> None:
    if not transaction.first(_HELD, digest=bundle.digest):
        transaction.insert(pack_bundles, id=bundle.digest, data=bundle.to_bytes(), created_at=transaction.now)


def prune(transaction: Transaction, but: Collection[str]) -> None:
    """Drop the versions that nothing needs. Those of a removed pack stay only for its work and its kept runs."""
    of_runs = select(pack_runs.c.digest).join(packs).where(_IN_USE | ~pack_runs.c.expired)
    unused = (pack_bundles.c.id.not_in(digests) for digests in (select(packs.c.digest).where(_IN_USE), of_runs))
    transaction.execute(pack_bundles.delete().where(pack_bundles.c.id.not_in(but), *unused))


def data_of(reader: Reader, digest: str) -> bytes:
    if (row := reader.get(pack_bundles, digest)) is None:
        raise NotFound(f"Mind has no pack with the digest {digest[:64]!r}. Install it again.")
    return bytes(row.data)


def load(reader: Reader, digest: str) -> Bundle:
    return _bundles.get(digest, lambda: Bundle.from_bytes(data_of(reader, digest)))


def manifest_of(reader: Reader, digest: str, overrides: str) -> Manifest:
    """The bundle's manifest, with these overrides (as JSON) applied."""
    return _manifests.get(
        (digest, overrides), lambda: configured(load(reader, digest).manifest, Overrides.model_validate_json(overrides))
    )
