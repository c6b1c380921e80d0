"""Putting one path back. Every step goes by descriptors and follows no link, and can be repeated after a crash."""

import errno
import os
import stat
from contextlib import suppress

from gateway_core import sync_folder
from halfpi_core import crash_point
from halfpi_core.tools import Place, open_folder, staged_name
from halfpi_hand.checkpoints.entries import Entry, Kind, is_folder, stamp_of
from halfpi_hand.checkpoints.store import Store


def remove(place: Place, present: Entry) -> None:
    """A folder goes only if it is empty."""
    with place.folder(len(place.parts) - 1) as folder:
        if is_folder(present):
            os.rmdir(place.parts[-1], dir_fd=folder)
        else:
            _require_unchanged(folder, place.parts[-1], present)
            os.unlink(place.parts[-1], dir_fd=folder)
    crash_point("hand.undo_removed")


def open_up(place: Place, wanted: Entry) -> None:
    """Make the folder if need be, and let its owner fill it. `set_mode` follows once it is filled."""
    with place.folder(len(place.parts) - 1, create=True) as parent, suppress(FileExistsError):
        os.mkdir(place.parts[-1], 0o700, dir_fd=parent)
    set_mode(place, wanted._replace(mode=wanted.mode | stat.S_IRWXU))


def set_mode(place: Place, wanted: Entry) -> None:
    with place.folder(len(place.parts) - 1) as parent:
        try:
            folder = open_folder(parent, place.parts[-1])
        except PermissionError:
            with suppress(NotImplementedError, ValueError):  # how Python says that it would have to follow a link
                os.chmod(place.parts[-1], stat.S_IRWXU, dir_fd=parent, follow_symlinks=False)
            folder = open_folder(parent, place.parts[-1])
    try:
        _set_owner_and_mode(folder, wanted)
    finally:
        os.close(folder)


def write(store: Store, run: str, place: Place, present: Entry | None, wanted: Entry) -> None:
    """Replace a file or a link in one step, unless it has changed since it was seen as `present`."""
    staged = staged_name(run)
    with place.folder(len(place.parts) - 1, create=True) as folder:
        try:
            _stage(store, folder, staged, wanted)
            crash_point("hand.undo_staged")
            _require_unchanged(folder, place.parts[-1], present)
            os.rename(staged, place.parts[-1], src_dir_fd=folder, dst_dir_fd=folder)
        finally:
            with suppress(FileNotFoundError):
                os.unlink(staged, dir_fd=folder)
    crash_point("hand.undo_replaced")


def tidy(run: str, place: Place) -> None:
    """Remove what an interrupted undo had staged in that folder, and make its entries durable."""
    with suppress(OSError), place.folder(len(place.parts)) as folder:
        with suppress(FileNotFoundError):
            os.unlink(staged_name(run), dir_fd=folder)
        sync_folder(folder)


def _stage(store: Store, folder: int, name: str, wanted: Entry) -> None:
    if wanted.kind is Kind.LINK:
        os.symlink(store.get(wanted.content), name, dir_fd=folder)
        with suppress(OSError):
            os.chown(name, wanted.user, wanted.group, dir_fd=folder, follow_symlinks=False)
        return
    with os.fdopen(os.open(name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=folder), "wb") as file:
        file.writelines(store.pieces(wanted.content))
        file.flush()
        _set_owner_and_mode(file.fileno(), wanted)
        os.fsync(file.fileno())


def _set_owner_and_mode(descriptor: int, wanted: Entry) -> None:
    mode = stat.S_IMODE(wanted.mode)
    for user, group, special in ((-1, wanted.group, stat.S_ISGID), (wanted.user, -1, stat.S_ISUID)):
        try:
            os.fchown(descriptor, user, group)
        except OSError:
            mode &= ~special  # it would lend somebody else's rights
    if stat.S_IMODE(os.fstat(descriptor).st_mode) != mode:  # file systems without modes refuse to set one
        os.fchmod(descriptor, mode)


def _require_unchanged(folder: int, name: str, seen: Entry | None) -> None:
    try:
        stamp = stamp_of(os.lstat(name, dir_fd=folder))
    except FileNotFoundError:
        stamp = None
    if stamp != (seen.stamp if seen else None):
        raise OSError(errno.EBUSY, "something else changed it just now")
