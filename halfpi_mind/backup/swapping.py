"""Exchanging the files in Mind's folder for restored ones.

They are prepared out of the way. One rename then begins the exchange, and from there it can always be taken to its end.
"""

import itertools
import shutil
import time
from dataclasses import dataclass
from pathlib import Path

from gateway_core import sync_folder
from halfpi_core import crash_point
from halfpi_mind.backup.disk import move
from halfpi_mind.server import files

_PREPARED = ".prepared-restore"


@dataclass(frozen=True)
class Swap:
    folder: Path
    """Mind's."""
    root: Path

    @classmethod
    def prepare(cls, folder: Path) -> "Swap":
        swap = cls(folder, folder / _PREPARED)
        swap.discard()
        for each in (swap.root, swap.new, swap.old):
            each.mkdir(mode=0o700)
        return swap

    @classmethod
    def interrupted(cls, folder: Path) -> "Swap | None":
        return cls(folder, folder / files.RESTORING) if (folder / files.RESTORING).exists() else None

    @property
    def new(self) -> Path:
        """What has yet to be put in place."""
        return self.root / "new"

    @property
    def old(self) -> Path:
        return self.root / "old"

    def discard(self) -> None:
        shutil.rmtree(self.root, ignore_errors=True)

    def begin(self) -> "Swap":
        """Until it is finished, Mind does not start."""
        for each in (*(path for path in self.root.rglob("*") if path.is_dir()), self.root):
            sync_folder(each)
        move(self.root, self.folder / files.RESTORING)
        return Swap(self.folder, self.folder / files.RESTORING)

    def withdraw(self) -> None:
        """Of one that has begun and moved nothing. It goes at once, or what is left of it would be taken to its end."""
        (unwanted := Swap(self.folder, self.folder / _PREPARED)).discard()
        move(self.root, unwanted.root)
        unwanted.discard()

    def finish(self) -> Path | None:
        """Returns the folder that holds what was replaced, if anything was."""
        for entry in sorted(self.new.glob("*")):
            for suffix in ("", "-wal", "-shm", "-journal") if entry.name == files.DATABASE else ("",):
                present = self.folder / f"{entry.name}{suffix}"
                if present.exists() or present.is_symlink():
                    move(present, self.old / present.name)
                    crash_point("mind.restore.moved")
            move(entry, self.folder / entry.name)
            crash_point("mind.restore.moved")
        kept = None
        if any(self.old.glob("*")):
            move(self.old, kept := self._unused_name())
        self.discard()
        sync_folder(self.folder)
        return kept

    def _unused_name(self) -> Path:
        stem = f"{files.BEFORE}restore-{time.strftime('%Y%m%d-%H%M%S')}"
        names = itertools.chain([stem], (f"{stem}-{number}" for number in itertools.count(2)))
        return next(path for name in names if not (path := self.folder / name).exists())
