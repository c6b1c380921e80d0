"""A backup's file: a gzipped tar of the manifest, and then of exactly the files that it lists, in its order.

It is read a header at a time, since `tarfile` would follow links and load extended headers of any size.
"""

import gzip
import hashlib
import json
import os
import tarfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from pydantic import ValidationError

from gateway_core.wire import explain
from halfpi_core import HalfPiError
from halfpi_mind.backup import limits
from halfpi_mind.backup.manifest import FORMAT, NAME, Manifest, Member


class BadBackup(HalfPiError):
    advice = "Nothing was changed. Use another copy of it, or another backup."


def describe(name: str, path: Path) -> Member:
    with path.open("rb") as file:
        return Member(name=name, sha256=hashlib.file_digest(file, "sha256").hexdigest(), size=file.tell())


def write(path: Path, manifest: Manifest, sources: Mapping[str, Path]) -> None:
    """Create it, private and synced."""
    with _created(path) as file, gzip.GzipFile("", "wb", 1, file) as stream:
        text = manifest.model_dump_json(indent=2).encode()
        stream.write(_header(NAME, len(text), manifest) + text + _padding(len(text)))
        for member in manifest.files:
            stream.write(_header(member.name, member.size, manifest))
            with sources[member.name].open("rb") as source:
                while chunk := source.read(limits.CHUNK_BYTES):
                    stream.write(chunk)
            stream.write(_padding(member.size))
        stream.write(bytes(2 * tarfile.BLOCKSIZE))


def is_backup(path: Path) -> bool:
    """Whether it begins as one."""
    with gzip.open(path) as stream:
        return _manifest_size(stream) is not None


class Archive:
    """A backup that is being read. Raises `BadBackup`."""

    def __init__(self, path: Path, stream: gzip.GzipFile) -> None:
        self._path, self._stream = path, stream
        if (size := _manifest_size(stream)) is None:
            advice = "Give a file that `halfpi-mind backup` made, as it made it."
            raise BadBackup(f"{path} is not a Half-Pi backup, or its start is damaged.", advice)
        if not 0 <= size <= limits.MANIFEST_BYTES:
            raise self._damaged(f"its manifest is over the limit of {limits.MANIFEST_BYTES:,} bytes")
        self.manifest = self._parse(b"".join(self._body(size)))

    def unpack(self, folder: Path) -> None:
        """Into an empty folder. The files are private, synced and as the manifest describes them."""
        for member in self.manifest.files:
            if _name_and_size(self._read(tarfile.BLOCKSIZE)) != (member.name, member.size):
                raise self._damaged(f"{member.name} is not where its manifest says")
            (folder / member.name).parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            digest = hashlib.sha256()
            with _created(folder / member.name) as file:
                for chunk in self._body(member.size):
                    digest.update(chunk)
                    file.write(chunk)
            if digest.hexdigest() != member.sha256:
                raise self._damaged(f"{member.name} does not match its checksum")
        rest = self._read(2 * tarfile.RECORDSIZE, exactly=False)  # gzip checks its own sum only at the end
        if any(rest) or len(rest) == 2 * tarfile.RECORDSIZE:
            raise self._damaged("it holds more than its manifest lists")

    def _parse(self, text: bytes) -> Manifest:
        with suppress(ValueError, RecursionError):
            match json.loads(text):
                case {"format": int(number)} if number > FORMAT:
                    raise BadBackup(f"{self._path} was made by a newer Half-Pi.", "Upgrade this installation.")
        try:
            return Manifest.model_validate_json(text)
        except ValidationError as error:
            raise self._damaged(f"its manifest is invalid ({explain(error)})") from None

    def _body(self, size: int) -> Iterator[bytes]:
        for start in range(0, size, limits.CHUNK_BYTES):
            yield self._read(min(limits.CHUNK_BYTES, size - start))
        self._read(len(_padding(size)))

    def _read(self, size: int, *, exactly: bool = True) -> bytes:
        try:
            if len(data := self._stream.read(size)) < size and exactly:
                raise EOFError
        except EOFError:
            raise self._damaged("it is cut short") from None
        except (gzip.BadGzipFile, zlib.error):
            raise self._damaged("it does not decompress") from None
        return data

    def _damaged(self, why: str) -> BadBackup:
        return BadBackup(f"The backup {self._path} is damaged: {why}.")


@contextmanager
def reading(path: Path) -> Iterator[Archive]:
    try:
        file = path.open("rb")
    except OSError as error:
        raise HalfPiError(f"Cannot read {path}: {error.strerror}.", "Name a backup that this user can read.") from None
    with file, gzip.GzipFile(fileobj=file) as stream:
        yield Archive(path, stream)


def _manifest_size(stream: gzip.GzipFile) -> int | None:
    with suppress(EOFError, gzip.BadGzipFile, zlib.error):
        if (found := _name_and_size(stream.read(tarfile.BLOCKSIZE))) and found[0] == NAME:
            return found[1]
    return None


def _name_and_size(header: bytes) -> tuple[str, int] | None:
    """None unless it is a plain file's."""
    try:
        info = tarfile.TarInfo.frombuf(header, "utf-8", "replace")
    except tarfile.HeaderError:
        return None
    return (info.name, info.size) if info.type == tarfile.REGTYPE else None


def _header(name: str, size: int, manifest: Manifest) -> bytes:
    info = tarfile.TarInfo(name)
    info.size, info.mode, info.mtime = size, 0o600, int(manifest.made_at.timestamp())
    return info.tobuf(tarfile.GNU_FORMAT, "utf-8")


def _padding(size: int) -> bytes:
    return bytes(-size % tarfile.BLOCKSIZE)


@contextmanager
def _created(path: Path) -> Iterator[BinaryIO]:
    with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
        yield file
        file.flush()
        os.fsync(file.fileno())
