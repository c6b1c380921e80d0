"""Changing a file atomically, in steps that a restarted Hand can tell apart: stage, record the intent, rename."""

import asyncio
import errno
import hashlib
import os
import re
import stat
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import BinaryIO
from weakref import WeakValueDictionary

from gateway_core import sync_folder
from gateway_core.wire import ChangedFile, Outcome, RunStatus
from halfpi_core import _limits as limits
from halfpi_core._crashpoints import crash_point
from halfpi_core._errors import HalfPiError, ToolFailed
from halfpi_core.tools._device import Device, FileChange
from halfpi_core.tools._names import fold
from halfpi_core.tools._threads import in_thread
from halfpi_core.tools._workspace import Place, Workspace, explained, locate

_locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()


@dataclass(frozen=True)
class Draft:
    content: bytes
    remark: str = ""


Drafter = Callable[[Place, BinaryIO | None], Draft]
"""Makes the new content from the file as it is, or from None if there is none."""


@dataclass(frozen=True)
class _Staged:
    change: FileChange
    remark: str
    version: tuple[int, ...] | None
    depth: int
    """The staged file is in the deepest folder that exists, so that none is created before the intent is recorded."""


async def replace_file(device: Device, path: str, drafter: Drafter) -> Outcome:
    """Give a file new content, durably. Changes to one file take turns.

    Cancelling leaves the old file or the new one, and nothing staged. After `intend`, `settle` tells which.
    """
    if path.endswith("/"):
        raise ToolFailed("That path ends in /, so it names a folder.", "Give a file's name; its folders are created.")
    place = await in_thread(lambda: locate(device.workspace, path, writing=True))
    async with _locks.setdefault(fold(str(place.path)), asyncio.Lock()):
        try:
            staged = await in_thread(lambda: _stage(place, device.run, drafter))
            if staged is None:
                return Outcome(status=RunStatus.SUCCEEDED, remark=f"{place} already had that content.")
            try:
                await device.intend(staged.change)
            except Exception as error:
                raise ToolFailed(f"The change could not be recorded, so it was not made: {error}") from error
            await in_thread(lambda: _commit(place, device.run, staged))
        except BaseException:
            await in_thread(lambda: _discard(place, device.run))
            raise
    return _succeeded(staged.change, staged.remark)


def settle(workspace: Workspace, run: str, change: FileChange) -> Outcome | None:
    """How a run ended that recorded its intent and was then interrupted; None if it is safe to execute again.

    This blocks while it hashes the file, and removes what the run had staged.
    """
    with suppress(HalfPiError, OSError):
        place = locate(workspace, change.path)
        _discard(place, run)
        try:
            with place.open() as file:
                now = _hash(file)
        except FileNotFoundError:
            now = None
        if now == change.after:
            with place.folder(len(place.parts) - 1) as folder:
                sync_folder(folder)
            return _succeeded(change)
        if now == change.before:
            return None
    return Outcome(
        status=RunStatus.LOST,
        remark=f"The Hand was interrupted while changing {change.path}, and now finds neither the old content nor "
        "the new there. The change may have been made. Read the file before you try again.",
    )


def _succeeded(change: FileChange, remark: str = "") -> Outcome:
    added = change.before is None
    return Outcome(
        status=RunStatus.SUCCEEDED,
        remark=f"{'Created' if added else 'Changed'} {change.path}. {remark}".strip(),
        changed=(ChangedFile(path=change.path, change="added" if added else "modified"),),
    )


def staged_name(run: str) -> str:
    return f".halfpi-{run}.tmp"


def is_staged(name: str) -> bool:
    return re.fullmatch(r"\.halfpi-\w{1,64}\.tmp", name) is not None


def _hash(file: BinaryIO) -> str:
    file.seek(0)
    digest = hashlib.sha256()
    while chunk := file.read(limits.CHUNK_BYTES):
        digest.update(chunk)
    return digest.hexdigest()


def _version(status: os.stat_result) -> tuple[int, ...]:
    return status.st_ino, status.st_size, status.st_mtime_ns, status.st_mode


def _stage(place: Place, run: str, drafter: Drafter) -> _Staged | None:
    """None if the file would not change."""
    with explained(place, "write"):
        try:
            old = place.open()
        except FileNotFoundError:
            return _stage_over(None, place, run, drafter)
        with old:
            return _stage_over(old, place, run, drafter)


def _stage_over(old: BinaryIO | None, place: Place, run: str, drafter: Drafter) -> _Staged | None:
    status = os.fstat(old.fileno()) if old else None
    draft = drafter(place, old)
    after = hashlib.sha256(draft.content).hexdigest()
    change = FileChange(path=str(place), before=_hash(old) if old else None, after=after)
    if change.before == after:
        return None
    if status and not (status.st_mode & 0o222 and os.access(place.path, os.W_OK, effective_ids=True)):
        raise ToolFailed(f"{place} is read-only.", "Ask the user before you change its permissions.")
    _discard(place, run)  # from an attempt that died before its intent was recorded
    depth = place.existing_depth()
    with place.folder(depth) as folder:
        flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
        with os.fdopen(os.open(staged_name(run), flags, 0o600 if old else 0o666, dir_fd=folder), "wb") as new:
            new.write(draft.content)
            new.flush()
            if old:
                _inherit(old.fileno(), new.fileno())
            os.fsync(new.fileno())
    return _Staged(change, draft.remark, _version(status) if status else None, depth)


def _inherit(old: int, new: int) -> None:
    """Copy the mode, and as far as this user may, the owner, the group and the attributes (ACLs among them)."""
    status = os.fstat(old)
    mode = stat.S_IMODE(status.st_mode)
    for owner, group, special in ((-1, status.st_gid, stat.S_ISGID), (status.st_uid, -1, stat.S_ISUID)):
        try:
            os.fchown(new, owner, group)
        except OSError:
            mode &= ~special  # it would now lend somebody else's rights
    if hasattr(os, "listxattr"):
        with suppress(OSError):
            for name in set(os.listxattr(old)) - {"security.capability"}:
                with suppress(OSError):
                    os.setxattr(new, name, os.getxattr(old, name))
    if stat.S_IMODE(os.fstat(new).st_mode) != mode:  # file systems without modes refuse to set one
        os.fchmod(new, mode)


def _commit(place: Place, run: str, staged: _Staged) -> None:
    crash_point("hand.file_intended")
    with (
        explained(place, "write"),
        place.folder(staged.depth) as source,
        place.folder(len(place.parts) - 1, create=True) as folder,
    ):
        try:
            version = _version(os.lstat(place.parts[-1], dir_fd=folder))
        except FileNotFoundError:
            version = None
        if version != staged.version:
            raise OSError(errno.EBUSY, "something else changed it just now, and that was kept; read it again")
        os.rename(staged_name(run), place.parts[-1], src_dir_fd=source, dst_dir_fd=folder)
        crash_point("hand.file_replaced")
        sync_folder(folder)


def _discard(place: Place, run: str) -> None:
    for depth in range(place.existing_depth() + 1):
        with suppress(OSError), place.folder(depth) as folder:
            os.unlink(staged_name(run), dir_fd=folder)
