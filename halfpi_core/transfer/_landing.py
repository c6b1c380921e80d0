"""Where a copy's entries go, and putting them there. All of this blocks."""

import os
import stat
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from gateway_core import sync_folder
from gateway_core.wire import CopySummary
from halfpi_core._crashpoints import crash_point
from halfpi_core._errors import ToolFailed, ToolRefused
from halfpi_core.tools._fence import Fence
from halfpi_core.tools._names import shown
from halfpi_core.tools._replace import is_staged, staged_name
from halfpi_core.tools._threads import Deadline
from halfpi_core.transfer._listing import Item, Kind, Listing, Parts, Skips, is_name
from halfpi_core.transfer._notes import Note
from halfpi_core.transfer._spots import explained, folder_at, spelled, status_at
from halfpi_core.transfer._staging import set_mode


def name_of(path: str) -> str:
    """What a source is called inside an existing folder. With none, as for `.`, its contents go there."""
    name = path.rstrip("/").rpartition("/")[2]
    return "" if name in (".", "..") else name


def choose(run: str, root: Path, named: Parts, listing: Listing, name: str, *, typed: str) -> Note:
    """Apply cp's rules. `name` and `typed`, the destination, are the person's: the source has no say in them."""
    with explained("write", named):
        status, parent = status_at(root, named), status_at(root, named[:-1])
    if parent is None:
        raise ToolFailed(f"The folder {spelled(named[:-1])} does not exist.", "Create it first.")
    top = named
    if status and stat.S_ISDIR(status.st_mode):
        name = listing.name if shown(listing.name) == name else name
        if name and not is_name(name):
            raise ToolFailed(f"{shown(name)[:300]!r} cannot be a file's name.")
        top = (*named, name) if name else named
    elif typed.endswith("/."):
        raise ToolFailed(f"{spelled(named)} is not a folder.", "Create it first.")
    elif typed.endswith("/") and listing.items[0].kind is not Kind.FOLDER:
        raise ToolFailed(f"{spelled(named)} is not a folder.", "Create it first, or leave out the last /.")
    with explained("write", top):
        merging = (there := status_at(root, top)) is not None and stat.S_ISDIR(there.st_mode)
    return Note.of(run, root, top, (*(top if merging else top[:-1]), staged_name(run)))


class Landing:
    """No link is followed, and each entry passes `fence` twice: when it is planned, and as it is placed."""

    def __init__(self, note: Note, listing: Listing, fence: Fence | None) -> None:
        self.root, self.top, self.staging = note.places()
        self.wanted: list[tuple[int, Item]] = []
        self.fresh: set[int] = set()
        """The indexes of those that take nothing's place."""
        self.placed: list[tuple[int, Item]] = []
        self._listing, self._fence = listing, fence
        self._skips = Skips()
        self._left_out: set[Parts] = set()

    def parts_of(self, item: Item) -> Parts:
        return (*self.top, *item.parts)

    def plan(self, deadline: Deadline) -> None:
        """Changes nothing. Raises `ToolFailed` if something is in the way, and `ToolRefused` for the top."""
        self.wanted, self.fresh = [], set()
        for index, item in enumerate(self._listing.items):
            deadline.check()
            if self._allows(item):
                with explained("write", parts := self.parts_of(item)):
                    status = status_at(self.root, parts)
                if status is None:
                    self.fresh.add(index)
                elif problem := _in_the_way(item, status.st_mode):
                    raise ToolFailed(f"Cannot replace {spelled(parts)}: {problem}.", "Move it, or copy elsewhere.")
                self.wanted.append((index, item))

    def place(self, *, resumed: bool = False) -> None:
        """Move the staged entries in, durably. If this raises `ToolFailed`, `placed` has those that were."""
        try:
            self._place_all(resumed)
        except (ToolFailed, ToolRefused) as error:
            count = f"{len(self.placed):,} of {len(self.wanted):,} entries had been put in place."
            raise ToolFailed(f"{error} {count}", error.advice) from None

    def _place_all(self, resumed: bool) -> None:
        if resumed:  # it is gone if all of them had been moved
            with suppress(OSError), folder_at(self.root, self.staging[:-1]) as parent:
                os.mkdir(self.staging[-1], 0o700, dir_fd=parent)
        with explained("write", self.top), folder_at(self.root, self.staging) as staged:
            for index, item in self.wanted:
                if self._allows(item):
                    with explained("write", self.parts_of(item)):
                        self._place(staged, index, item, resumed)
                    self.placed.append((index, item))
                    crash_point("copy.placed")
            for index, item in reversed(self.placed):
                if item.kind is Kind.FOLDER:
                    with folder_at(self.root, self.parts_of(item)) as folder:
                        if index in self.fresh:
                            set_mode(folder, item.mode)
                        sync_folder(folder)
            with folder_at(self.root, self.top[:-1]) as folder:
                sync_folder(folder)

    def summary(self, listing_sha256: str, spell: Callable[[Parts], str] = spelled) -> CopySummary:
        kinds, first = [item.kind for _, item in self.placed], self._listing.items[0]
        return CopySummary(
            files=kinds.count(Kind.FILE),
            folders=kinds.count(Kind.FOLDER),
            links=kinds.count(Kind.LINK),
            size=sum(item.size for _, item in self.placed),
            sha256=first.content if first.kind is Kind.FILE else listing_sha256,
            path=spell(self.top),
            skipped=(*self._listing.skipped, *self._skips.sentences()),
        )

    def _place(self, staged: int, index: int, item: Item, resumed: bool) -> None:
        if not (parts := self.parts_of(item)):
            return
        with folder_at(self.root, parts[:-1]) as folder:
            if item.kind is Kind.FOLDER:
                with suppress(FileExistsError):
                    os.mkdir(parts[-1], item.mode | 0o700, dir_fd=folder)
                return
            try:
                os.rename(str(index), parts[-1], src_dir_fd=staged, dst_dir_fd=folder)
            except FileNotFoundError:
                if not resumed:
                    raise
                os.lstat(parts[-1], dir_fd=folder)  # it was moved before the interruption

    def _allows(self, item: Item) -> bool:
        if item.parts in self._left_out or (item.parts and item.parts[:-1] in self._left_out):
            self._left_out.add(item.parts)
            return False
        parts = self.parts_of(item)
        reason = "has a name that Half-Pi keeps for unfinished files" if parts and is_staged(parts[-1]) else None
        if self._fence and not reason:
            path = self.root.joinpath(*parts)
            reason = self._fence.against_reading(path, folder=item.kind is Kind.FOLDER)
            reason = reason or self._fence.against_writing(path)
        if reason and not item.parts:
            raise ToolRefused(f"{spelled(parts)} {reason}.")
        if reason:
            self._left_out.add(item.parts)
            self._skips.add("/".join(parts), reason)
        return not reason


def _in_the_way(item: Item, mode: int) -> str | None:
    if item.kind is Kind.FOLDER:
        return None if stat.S_ISDIR(mode) else "it is not a folder, and the source is"
    if stat.S_ISDIR(mode):
        return "it is a folder, and the source is not"
    if not (stat.S_ISREG(mode) or stat.S_ISLNK(mode)):
        return "it is a pipe, a socket or a device"
    return "it is read-only" if item.mode & 0o222 and not mode & 0o222 else None
