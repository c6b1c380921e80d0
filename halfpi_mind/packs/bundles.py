"""Bundles, stored by digest. What a digest stands for never changes, so parsed ones are kept."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Collection, Hashable
from typing import Generic, TypeVar

from sqlalchemy import bindparam, select

from halfpi_core.packs import Bundle, Manifest, Overrides, configured
from halfpi_mind.errors import NotFound
from halfpi_mind.packs import limits
from halfpi_mind.store.schema import pack_bundles, pack_runs, packs
from halfpi_mind.store.transaction import Reader, Transaction

T = TypeVar("T")

_HELD = select(pack_bundles.c.id).where(pack_bundles.c.id == bindparam("digest"))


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
    """Drop the versions that no pack and no run refers to."""
    unused = (pack_bundles.c.id.not_in(select(table.c.digest)) for table in (packs, pack_runs))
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
