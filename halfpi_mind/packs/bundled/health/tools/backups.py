"""How old a backup's newest file is."""

import os
import re
import stat
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from . import limits, sight
from .readings import Reading


def backup_age(pattern: str, most_hours: float) -> Reading:
    """A recent file settles it. An old one or none is a problem only if nothing was out of sight."""
    name, path, search = f"backup {pattern}", sight.located(pattern), _Search()
    fixed = next((n for n, part in enumerate(path.parts) if re.search(r"[*?[]", part)), len(path.parts))
    if os.path.lexists(path):
        fixed = len(path.parts)
    now = time.time()
    ages = [(now - changed) / 3600 for changed in search.times(Path(*path.parts[:fixed]), path.parts[fixed:])]
    hours = min((max(age, 0) for age in ages if age > -limits.CLOCK_SLACK_HOURS), default=None)
    if search.obstacle and (hours is None or hours >= most_hours):
        return Reading(name, search.obstacle)
    if hours is None and ages:
        return Reading(name, "Its files are dated in the future. Check the clock of whatever wrote them.")
    if hours is None:
        return Reading(name, "no file is there, or only empty ones", most_hours, most_hours)
    return Reading(name, f"the newest file is {hours:,.1f} h old (limit {most_hours:g} h)", hours, most_hours)


@dataclass
class _Search:
    obstacle: str | None = None

    def times(self, top: Path, globs: Sequence[str]) -> Iterator[float]:
        """Of the files that are not empty, at or below the matches. Links are followed only on the way to a match."""
        pending, count = [(top, globs, True)], 0
        while pending:
            path, left, follow = pending.pop()
            if (count := count + 1) > limits.BACKUP_ENTRIES:
                self.obstacle = f"It has over {limits.BACKUP_ENTRIES:,} entries. Name a file that each backup writes."
                return
            try:
                if follow and not sight.is_real(Path(os.path.realpath(path))):
                    raise PermissionError
                found = path.stat(follow_symlinks=follow)
                if stat.S_ISDIR(found.st_mode):
                    inner = (each for each in path.iterdir() if not left or fnmatchcase(each.name, left[0]))
                    pending += [(each, left[1:], bool(left)) for each in inner]
                elif stat.S_ISREG(found.st_mode) and found.st_size and not left:
                    yield found.st_mtime
            except (FileNotFoundError, NotADirectoryError):
                continue
            except PermissionError:
                self.obstacle = sight.out_of_sight(path)
            except OSError as error:
                self.obstacle = f"{path}: {error.strerror}."
