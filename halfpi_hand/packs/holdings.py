"""What this Hand holds for packs, and deleting what is over. These block."""

import os
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from gateway_core.wire import HeldPacks, ReleasedPacks
from halfpi_hand.packs import limits
from halfpi_hand.packs.folders import PackFolder, inside
from halfpi_hand.packs.site import Site
from halfpi_hand.sandbox.jail.base import remove_tree


def held(root: Path) -> HeldPacks:
    packs = PackFolder.all(root)
    running = {path.name for pack in packs for path in inside(pack.scratch)}
    outputs = {path.name for pack in packs for path in inside(pack.outputs)} - running
    return HeldPacks(packs=_ids({pack.id for pack in packs}), running=_ids(running), outputs=_ids(outputs))


def _ids(names: set[str]) -> tuple[str, ...]:
    """A file browser may have left files of its own."""
    valid = (name for name in names if name.isascii() and name.replace("_", "").isalnum() and len(name) <= 64)
    return tuple(sorted(valid)[: limits.HELD_IDS])


def release(pack: PackFolder, over: ReleasedPacks, in_use: Collection[Site]) -> None:
    """Whatever a call still uses stays."""
    sites = [site for site in in_use if site.folder == pack]
    if pack.id in over.packs and not sites:
        remove_tree(str(pack.path))
        return
    busy = {site.pack_run for site in sites}
    ended, expired = set(over.running) - busy, set(over.outputs) - busy
    finished = [path for path in inside(pack.scratch) if path.name in ended]
    for path in finished:
        with suppress(OSError):
            (pack.outputs / path.name).rmdir()  # if it is empty
    _remove([*finished, *(path for path in inside(pack.outputs) if path.name in expired)])
    _remove([path for path in inside(pack.results) if path not in {site.result.parent for site in sites}])
    if finished:
        _remove(_past_the_quota(pack))
    if not sites and not inside(pack.scratch):
        _remove(_newest_first(pack.bundles)[1:])


def _past_the_quota(pack: PackFolder) -> list[Path]:
    ended = [path for path in _newest_first(pack.outputs) if not (pack.scratch / path.name).exists()]
    total = 0
    for count, folder in enumerate(ended):
        total += _size(folder)
        if count and (count >= limits.OUTPUT_RUNS or total > limits.OUTPUT_BYTES):
            return ended[count:]
    return []


def _size(folder: Path) -> int:
    total = 0
    with suppress(OSError, RecursionError):
        for above, _, names in os.walk(folder):
            total += sum(Path(above, name).lstat().st_size for name in names)
    return total


def _newest_first(folder: Path) -> list[Path]:
    return sorted(inside(folder), key=lambda path: -path.lstat().st_mtime)


def _remove(folders: list[Path]) -> None:
    for folder in folders:
        remove_tree(str(folder))
