"""A pack's files as one value, named by their digest."""

import hashlib
import posixpath
import re
import struct
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from types import MappingProxyType
from typing import Self

from halfpi_core._config import config_text
from halfpi_core._errors import ConfigError
from halfpi_core.packs import _limits as limits
from halfpi_core.packs._errors import PackError, quoted, suggestion
from halfpi_core.packs._manifest import Manifest
from halfpi_core.packs._reading import MANIFEST, PROMPT, SKILL, read_manifest
from halfpi_core.tools._names import fold

_MAGIC = b"halfpi-pack 1\n"
_SIZES = struct.Struct(">HI")
"""Before each file: the lengths of its path and of its content."""
_SLIM = "Keep only the pack's own files in its folder."


@dataclass(frozen=True)
class Bundle:
    digest: str
    """SHA-256 of `to_bytes()`, in hex."""
    files: Mapping[str, bytes] = field(repr=False, compare=False)
    """By relative path, with `/`. Each is safe to create under an empty folder. The manifest is `HAND.toml`."""
    manifest: Manifest = field(repr=False, compare=False)
    warnings: tuple[str, ...] = field(compare=False)

    @classmethod
    def of(cls, files: Mapping[str, bytes], label: str = MANIFEST) -> Self:
        """From files as people save them. Raises `PackError`, in which the manifest is called `label`."""
        check_amount(len(files), sum(map(len, files.values())))
        _check_paths(files)
        if MANIFEST not in files:
            raise PackError(f"The pack has no {MANIFEST}.")
        names = [name for name in (MANIFEST, PROMPT, SKILL) if name in files]
        texts = {name: text_of(files[name], label if name == MANIFEST else name) for name in names}
        # In one encoding, so that every editor's copy has one digest, and no later reader has to guess.
        kept = {**files, **{name: text.encode() for name, text in texts.items()}}
        check_amount(len(kept), sum(map(len, kept.values())))
        return cls._parsed(kept, texts, label)

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        """Checks everything again, so the bytes need no trust. Raises `PackError`."""
        damaged = PackError(
            "The pack's bundle is damaged, or is from a newer Half-Pi.", "Upgrade, and install it again."
        )
        if not data.startswith(_MAGIC):
            raise damaged
        files: dict[str, bytes] = {}
        at, count, total = len(_MAGIC), 0, 0
        try:
            while at < len(data):
                path_size, size = _SIZES.unpack_from(data, at)
                check_amount(count := count + 1, total := total + size)
                start = at + _SIZES.size + path_size
                files[data[start - path_size : start].decode()] = data[start : start + size]
                at = start + size
            texts = {name: files[name].decode() for name in (MANIFEST, PROMPT, SKILL) if name in files}
        except (struct.error, UnicodeError):
            raise damaged from None
        if MANIFEST not in files or _packed(files) != data:
            raise damaged
        _check_paths(files)
        return cls._parsed(files, texts, MANIFEST)

    @classmethod
    def _parsed(cls, files: dict[str, bytes], texts: dict[str, str], label: str) -> Self:
        manifest, warnings = read_manifest(texts, label)
        _check_programs(manifest, files, label)
        digest = hashlib.sha256(_packed(files)).hexdigest()
        return cls(digest, MappingProxyType(dict(sorted(files.items()))), manifest, warnings)

    def to_bytes(self) -> bytes:
        return _packed(self.files)


def text_of(content: bytes, label: str) -> str:
    try:
        return config_text(label, content)
    except ConfigError as error:
        raise PackError(str(error), error.advice) from None


def _check_programs(manifest: Manifest, files: Collection[str], label: str) -> None:
    for tool in manifest.tools:
        for word in tool.command:
            path = posixpath.normpath(word.removeprefix("{pack}/") or ".")
            present = path == "." or any(f"{file}/".startswith(f"{path}/") for file in files)
            if word.startswith("{pack}/") and not present:
                others = [file for file in files if file not in (MANIFEST, PROMPT, SKILL)]
                raise PackError(
                    f"{label}: the tool {tool.name} uses {quoted(word)}, which is not among the pack's files.",
                    suggestion(path, others[:20])
                    if others
                    else "Put the manifest and its files in a folder of their own, and give that folder.",
                )


def _packed(files: Mapping[str, bytes]) -> bytes:
    entries = sorted((path.encode(), content) for path, content in files.items())
    return _MAGIC + b"".join(_SIZES.pack(len(path), len(content)) + path + content for path, content in entries)


def check_amount(files: int, size: int) -> None:
    if files > limits.BUNDLE_FILES:
        raise PackError(f"The pack has more than {limits.BUNDLE_FILES} files.", _SLIM)
    if size > limits.BUNDLE_BYTES:
        raise PackError(f"The pack's files are over {limits.BUNDLE_BYTES // 2**20} MiB together.", _SLIM)


def _check_paths(paths: Collection[str]) -> None:
    for path in paths:
        names = path.split("/")
        if re.search("[\0-\x1f\x7f-\x9f\\\\:\ud800-\udfff\u202a-\u202e\u2066-\u2069]", path) or any(
            not name or fold(name)[:1] in ("", ".") for name in names
        ):
            raise PackError(
                f"A pack cannot hold a file named {quoted(path)}.",
                "Use a relative path with no backslash, colon, control character or name that starts with a point.",
            )
        if len(names) > limits.PATH_DEPTH or len(path.encode()) > limits.PATH_BYTES:
            raise PackError(
                f"The path {quoted(path)} is over {limits.PATH_BYTES} bytes or {limits.PATH_DEPTH} folders deep.", _SLIM
            )
    spellings: dict[str, tuple[str, bool]] = {}
    for path in paths:
        names = path.split("/")
        for depth in range(1, len(names) + 1):
            entry = ("/".join(names[:depth]), depth == len(names))
            if (other := spellings.setdefault(fold(entry[0]), entry)) != entry:
                raise PackError(
                    f"{quoted(other[0])} and {quoted(path)} would take the same name on some disks.", "Rename one."
                )
