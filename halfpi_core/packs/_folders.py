"""Reading a pack from disk: which files belong to it, and which are only its neighbours."""

import itertools
import os
import re
import stat
import unicodedata
from collections.abc import Iterator
from pathlib import Path

from halfpi_core.packs import _limits as limits
from halfpi_core.packs._bundle import Bundle, check_amount, text_of
from halfpi_core.packs._errors import PackError, quoted
from halfpi_core.packs._manifest import Manifest
from halfpi_core.packs._reading import MANIFEST, PROMPT, SKILL, read_manifest

_MANIFEST_NAME = re.compile(r"(?i)([^.].*\.)?hand\.toml(\.txt)?")
_LITTER = re.compile(r"(?is)\..*|__pycache__|__MACOSX|thumbs\.db|desktop\.ini|.*~|.*\.pyc")
_NO_LINKS = "A pack holds only plain files and folders: put a copy there instead."


def read_bundle(path: Path) -> Bundle:
    """The pack that a manifest or its folder describes. Raises `PackError`.

    A manifest that is given alone brings only its prompt, unless it is NAME/HAND.toml.
    """
    try:
        return _read(Path(os.path.abspath(path)), str(path))  # noqa: PTH100 (resolving would lose a link's name)
    except OSError as error:
        raise PackError(
            f"Cannot read {error.filename or path}: {error.strerror}.", "Check the path and its permissions."
        ) from None


def manifests_in(folder: Path) -> list[Path]:
    """The files directly in a folder that are named as manifests are, in any letter case."""
    return [folder / name for name in _names(folder) if _MANIFEST_NAME.fullmatch(name)]


def _read(path: Path, label: str) -> Bundle:
    if as_folder := path.is_dir():
        file = _only_manifest(path, label)
        label = str(Path(label, file.name))
    else:
        file = path
    folder = file.parent
    files = {MANIFEST: _content(file, follow=not as_folder)}
    alone = read_manifest({MANIFEST: text_of(files[MANIFEST], label)}, label)[0]
    prompts = {n.lower(): n for n in _names(folder) if n.lower() in (PROMPT.lower(), SKILL.lower())}
    if _owns(folder, file, alone, as_folder):
        canonical = {prompts[name.lower()]: name for name in (PROMPT, SKILL) if name.lower() in prompts}
        for other in _walk(folder, itertools.count(1), 1):
            if other != file:
                name = unicodedata.normalize("NFC", other.relative_to(folder).as_posix())
                if (name := canonical.get(name, name)) in files:
                    raise PackError(f"{folder} has two files that are both {quoted(name)}.", "Remove one.")
                files[name] = _content(other)
                check_amount(len(files), sum(map(len, files.values())))
    else:
        wanted = SKILL if alone.dialect == "openfang" else "" if alone.prompt else PROMPT
        if wanted.lower() in prompts:
            files[wanted] = _content(folder / prompts[wanted.lower()])
    return Bundle.of(files, label)


def _owns(folder: Path, file: Path, manifest: Manifest, as_folder: bool) -> bool:
    """Whether the rest of the folder is the pack's."""
    if folder.resolve() in (home := Path.home().resolve(), *home.parents):
        return False
    plain = file.name.lower().startswith(MANIFEST.lower())
    if as_folder:
        return plain or bool(manifest.tools) or "shell.exec" in manifest.permissions.requires
    return plain and folder.name == manifest.name


def _only_manifest(folder: Path, label: str) -> Path:
    found = manifests_in(folder)
    if not found:
        raise PackError(
            f"{label} has no HAND.toml or NAME.HAND.toml.", "Give the manifest, or the folder that it is in."
        )
    if len(found) > 1:
        names = ", ".join(quoted(file.name) for file in found[:5])
        raise PackError(f"{label} has {len(found)} manifests: {names}.", "Give the one that you mean.")
    return found[0]


def _names(folder: Path) -> list[str]:
    with os.scandir(folder) as entries:
        return sorted(entry.name for entry in entries)


def _walk(folder: Path, seen: Iterator[int], depth: int) -> Iterator[Path]:
    if depth > limits.PATH_DEPTH:
        raise PackError(f"{folder} is over {limits.PATH_DEPTH} folders deep in the pack.", "Move it up, or out.")
    for name in _names(folder):
        if next(seen) > limits.FOLDER_ENTRIES:
            raise PackError(f"The pack's folder has over {limits.FOLDER_ENTRIES:,} entries.", "Give it one of its own.")
        if not _LITTER.fullmatch(name):
            path = folder / name
            yield from _walk(path, seen, depth + 1) if stat.S_ISDIR(path.lstat().st_mode) else [path]


def _content(path: Path, *, follow: bool = False) -> bytes:
    """Only the file that a person named may be a link: any other could lead to what is not the pack's."""
    if not follow and path.is_symlink():
        raise PackError(f"{path} is a link.", _NO_LINKS)
    if not stat.S_ISREG(path.stat().st_mode):
        raise PackError(f"{path} is not a plain file.", _NO_LINKS)
    extra = getattr(os, "O_NONBLOCK", 0) | (0 if follow else getattr(os, "O_NOFOLLOW", 0))
    with open(path, "rb", opener=lambda name, flags: os.open(name, flags | extra)) as file:
        return file.read(limits.BUNDLE_BYTES + 1)
