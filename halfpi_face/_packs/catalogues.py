"""Finding the packs in a git repository."""

import os
import re
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from gateway_core.wire import CATALOGUE_PACKS, SkippedPack
from halfpi_core.packs import Bundle, PackError, manifests_in, read_bundle
from halfpi_face._errors import FaceError
from halfpi_face._packs.addresses import GitAddress
from halfpi_face._packs.git import fetched, name_of

_SAID_CHARS = 1000


@dataclass(frozen=True)
class Shelf:
    commit: str
    bundles: tuple[Bundle, ...]
    skipped: tuple[SkippedPack, ...]


def shelf_at(address: GitAddress) -> Shelf:
    """Blocks. A pack that cannot be read is skipped, with the reason."""
    with fetched(address) as files:
        top = files.path
        if not top.is_dir():
            raise FaceError(f"{address} is a file.", "Name a folder, or give this to `halfpi pack install`.")
        paths = list(islice(_packs_under(top), CATALOGUE_PACKS + 1))
        if not paths:
            raise FaceError(f"{address} has no HAND.toml or NAME.HAND.toml.", "Check the URL, the ref and the folder.")
        if len(paths) > CATALOGUE_PACKS:
            raise FaceError(f"{address} has more than {CATALOGUE_PACKS:,} packs.", "Name a folder in it: URL#:FOLDER.")
        found: dict[str, tuple[str, Bundle]] = {}
        skipped = []
        for path in paths:
            where = path.relative_to(top).as_posix()
            try:
                bundle = read_bundle(path)
                if twin := found.get(bundle.manifest.name):
                    raise PackError(f"{twin[0]} has the name {bundle.manifest.name} already.")
                found[bundle.manifest.name] = where, bundle
            except PackError as error:
                reason = f"{error} {error.advice}".replace(f"{top}{os.sep}", "").replace(str(top), ".")
                skipped.append(SkippedPack(path=_said(where), reason=_said(reason)))
        return Shelf(files.commit, tuple(bundle for _, bundle in found.values()), tuple(skipped))


def name_for(address: GitAddress) -> str:
    return re.sub(r"[^\w.-]+", "-", name_of(address)).strip(".-")[:64] or "catalogue"


def _packs_under(top: Path) -> Iterator[Path]:
    """The shallowest first. What lies under a HAND.toml is that pack's own, except at the top."""
    folders = deque([top])
    while folders:
        manifests = manifests_in(folder := folders.popleft())
        yield from [folder] if len(manifests) == 1 else manifests
        if folder == top or not any(file.name.lower().startswith("hand.") for file in manifests):
            folders += sorted(path for path in folder.iterdir() if path.is_dir() and not path.name.startswith("."))


def _said(text: str) -> str:
    return text.strip().encode(errors="replace").decode()[:_SAID_CHARS]
