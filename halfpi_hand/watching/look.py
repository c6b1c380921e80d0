"""One look at a watch's files. It blocks, follows no link and opens no file."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple

from halfpi_core import ToolFailed
from halfpi_core.tools import Workspace, fold, open_folder, shown
from halfpi_hand.checkpoints.entries import is_within, join, stamp_of
from halfpi_hand.checkpoints.recorder import fence_of
from halfpi_hand.watching import limits
from halfpi_hand.watching.patterns import Patterns

_NARROW = "Give its file.changed trigger a narrower pattern, such as inbox/*.pdf."


class Mark(NamedTuple):
    mtime_ns: int
    size: int
    ctime_ns: int
    stamp: int


Marks = dict[str, Mark]


def differing(old: Marks, new: Marks) -> set[str]:
    """The paths that came, went or were written. A new mode, owner or attribute is no change."""
    return (old.keys() ^ new.keys()) | {path for path in old.keys() & new.keys() if old[path][:2] != new[path][:2]}


class Look:
    """Raises `ToolFailed` past a limit. `check` is called often, and may raise to stop it."""

    def __init__(self, workspace: Workspace, patterns: Patterns, check: Callable[[], None]) -> None:
        self.root, self.at_ns = workspace.root, time.time_ns()
        self.files: Marks = {}
        self.folders: dict[str, int] = {}
        """Those that it went through, each with a stamp. (A remade folder may have the old inode.)"""
        self._fence, self._patterns, self._check = fence_of(workspace), patterns, check
        self._closed: list[str] = []
        """Folders that cannot be read, and files that only hold a download's name."""
        self._entries, began = 0, time.thread_time()
        if not self._fence.against_reading(self.root, folder=True):
            self._enter(None, str(self.root), "", ())
        if "" not in self.folders:
            raise ToolFailed(f"The workspace's folder, {shown(str(self.root))}, cannot be read.")
        self.cost_s = time.thread_time() - began

    def allows(self, path: str) -> bool:
        return not self._fence.against_reading(self.root / path, folder=False)

    def reconcile(self, known: Marks) -> Marks:
        """`known` without what is now denied. What is closed is taken to be as it was."""
        missing = known.keys() - self.files.keys()
        denied = {path for path in missing if not self.allows(path)}
        self.files |= {it: known[it] for it in missing - denied if any(is_within(it, top) for top in self._closed)}
        return {path: mark for path, mark in known.items() if path not in denied}

    def _enter(self, parent: int | None, name: str, path: str, folded: tuple[str, ...]) -> None:
        try:
            descriptor = open_folder(parent, name)
            try:
                self._list(descriptor, path, folded)
                self.folders[path] = stamp_of(os.fstat(descriptor))
            finally:
                os.close(descriptor)
        except (FileNotFoundError, NotADirectoryError):
            pass
        except OSError:
            self._closed.append(path)

    def _list(self, descriptor: int, above: str, folded: tuple[str, ...]) -> None:
        empty: dict[str, str] = {}
        arriving: set[str] = set()
        with os.scandir(descriptor) as entries:
            for entry in entries:
                self._count()
                path, parts = join(above, entry.name), (*folded, fold(entry.name))
                stem = entry.name.partition(".")[0]
                if stem and entry.name.endswith(".part"):
                    arriving.add(stem)
                if entry.is_dir(follow_symlinks=False):
                    wanted = len(parts) < limits.DEPTH and self._patterns.lead_through(parts)
                    if wanted and not self._fence.against_reading(self.root / path, folder=True):
                        self._enter(descriptor, entry.name, path, parts)
                elif entry.is_file(follow_symlinks=False) and self._patterns.match(parts) and self.allows(path):
                    with suppress(FileNotFoundError):
                        status = entry.stat(follow_symlinks=False)
                        self.files[path] = Mark(
                            status.st_mtime_ns, status.st_size, status.st_ctime_ns, stamp_of(status)
                        )
                        if not status.st_size:
                            empty[path] = stem
        for path, stem in empty.items():
            if stem in arriving:  # Firefox leaves a.pdf empty while it fills a.pdf.part, or a.RANDOM.pdf.part
                del self.files[path]
                self._closed.append(path)

    def _count(self) -> None:
        self._check()
        self._entries += 1
        if self._entries > limits.ENTRIES:
            raise ToolFailed(f"The folders to watch have over {limits.ENTRIES:,} entries.", _NARROW)
        if len(self.files) > limits.FILES:
            raise ToolFailed(f"Over {limits.FILES:,} files match.", _NARROW)
