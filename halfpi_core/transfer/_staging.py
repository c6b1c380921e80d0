"""Where a copy's files wait until all of them have arrived and been checked. All of this blocks."""

import hashlib
import os
import shutil
from collections import deque
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from pathlib import Path

from gateway_core import sync_folder
from halfpi_core._errors import ToolFailed
from halfpi_core.tools._threads import Deadline
from halfpi_core.tools._workspace import open_file, open_folder
from halfpi_core.transfer import _limits as limits
from halfpi_core.transfer._listing import Item, Kind, Parts
from halfpi_core.transfer._spots import explained, folder_at, spelled

_WRITE = os.O_WRONLY | os.O_CREAT


class Staging:
    """A hidden folder at the destination. Each entry is named by its index in the listing."""

    def __init__(self, root: Path, parts: Parts, top: Parts, wanted: Iterable[tuple[int, Item]]) -> None:
        self._root, self._parts, self._top, self._wanted = root, parts, top, list(wanted)
        self._lacking = deque((index, item) for index, item in self._wanted if item.kind is Kind.FILE and item.size)
        self._digest, self._held = hashlib.sha256(), 0

    def open(self, deadline: Deadline) -> dict[int, int]:
        """Keep what an earlier attempt left. Returns, for each file that lacks bytes, how many it has."""
        with explained("write", self._top):
            with folder_at(self._root, self._parts[:-1]) as parent, suppress(FileExistsError):
                os.mkdir(self._parts[-1], 0o700, dir_fd=parent)
            with folder_at(self._root, self._parts) as folder:
                while self._lacking and self._take_over(folder, *self._lacking[0], deadline):
                    self._next_file()
                disk = os.fstatvfs(folder)
        needed = sum(item.size for _, item in self._lacking) - self._held
        if disk.f_blocks and needed > (free := (disk.f_bavail if os.geteuid() else disk.f_bfree) * disk.f_frsize):
            cause = f"No space for {spelled(self._top)}: it needs {needed:,} bytes, and its disk has {free:,} free."
            raise ToolFailed(cause, "Free some space there, and copy again.")
        return {index: 0 if at else self._held for at, (index, _) in enumerate(self._lacking)}

    def write(self, data: bytes) -> None:
        """Take the next of the bytes that are lacking. Raises `ToolFailed` if a file's checksum is wrong."""
        rest = memoryview(data)
        with explained("write", self._top), folder_at(self._root, self._parts) as folder:
            while rest:
                index, item = self._lacking[0]
                piece, rest = rest[: item.size - self._held], rest[item.size - self._held :]
                if not self._held:
                    _remove(folder, index)
                flags = _WRITE | os.O_NOFOLLOW | os.O_NONBLOCK | (os.O_APPEND if self._held else os.O_EXCL)
                with os.fdopen(os.open(str(index), flags, 0o600, dir_fd=folder), "wb") as file:
                    file.write(piece)
                    if (
                        self._held // limits.WRITE_BEHIND_BYTES
                        != (self._held + len(piece)) // limits.WRITE_BEHIND_BYTES
                    ):
                        _write_behind(file.fileno())
                self._digest.update(piece)
                self._held += len(piece)
                if self._held == item.size:
                    self._check(item, self._digest.hexdigest())
                    self._next_file()

    def finish(self, deadline: Deadline) -> None:
        """Make the links and the empty files, give each file its mode, and make it all durable."""
        with explained("write", self._top), folder_at(self._root, self._parts) as folder:
            for index, item in self._wanted:
                deadline.check()
                if item.kind is Kind.LINK:
                    _remove(folder, index)
                    os.symlink(item.content, str(index), dir_fd=folder)
                elif item.kind is Kind.FILE:
                    if not item.size:
                        self._check(item, hashlib.sha256().hexdigest())
                        _remove(folder, index)
                        os.close(os.open(str(index), _WRITE | os.O_EXCL, 0o600, dir_fd=folder))
                    with open_file(folder, str(index)) as file:
                        set_mode(file.fileno(), item.mode)
                        os.fsync(file.fileno())
            sync_folder(folder)

    def _take_over(self, folder: int, index: int, item: Item, deadline: Deadline) -> bool:
        """Whether the file is whole and right. The start of one is kept, and checked once the rest has come."""
        with suppress(FileNotFoundError, PermissionError), open_file(folder, str(index)) as file:
            while data := file.read(limits.READ_BYTES):
                deadline.check()
                self._digest.update(data)
                self._held += len(data)
        if self._held >= item.size and self._digest.hexdigest() != item.content:
            self._digest, self._held = hashlib.sha256(), 0
        return self._held == item.size

    def _next_file(self) -> None:
        self._lacking.popleft()
        self._digest, self._held = hashlib.sha256(), 0

    def _check(self, item: Item, digest: str) -> None:
        if digest != item.content:
            cause = f"What arrived for {spelled((*self._top, *item.parts))} has the wrong checksum"
            raise ToolFailed(f"{cause}, so nothing was copied.", "Copy again.")


def is_staging(parent: int, name: str) -> bool:
    """Whether a folder holds only what a copy puts there. One that merely has such a name could hide anything."""
    with suppress(OSError), ExitStack() as stack:
        stack.callback(os.close, folder := open_folder(parent, name))
        entries = stack.enter_context(os.scandir(folder))
        return all(entry.name.isdecimal() and not entry.is_dir(follow_symlinks=False) for entry in entries)
    return False


def set_mode(descriptor: int, mode: int) -> None:
    with suppress(PermissionError):  # file systems without modes refuse to set one
        os.fchmod(descriptor, mode)


def discard(root: Path, parts: Parts) -> None:
    with suppress(OSError), folder_at(root, parts[:-1]) as parent:
        shutil.rmtree(parts[-1], ignore_errors=True, dir_fd=parent)


def _write_behind(descriptor: int) -> None:
    """Have the disk begin on a large file while the rest arrives, and keep the file from filling the page cache."""
    if hasattr(os, "posix_fadvise"):
        with suppress(OSError):
            os.posix_fadvise(descriptor, 0, 0, os.POSIX_FADV_DONTNEED)


def _remove(folder: int, index: int) -> None:
    with suppress(FileNotFoundError):
        os.unlink(str(index), dir_fd=folder)
