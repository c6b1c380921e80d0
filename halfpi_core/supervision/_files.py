"""The installed files of a running part: whether they were replaced, and whether the new ones are whole."""

import os
import subprocess
import sys
import time
from importlib.util import find_spec
from pathlib import Path

from halfpi_core.supervision import _limits as limits
from halfpi_core.supervision._parts import Part

_Stamp = tuple[int, int, int] | None
_VITAL_EXTRAS = {"psycopg"}
"""A part that has loaded one cannot start without it, and an installer drops the extras that it is not given."""


class Files:
    def __init__(self, part: Part) -> None:
        self._part = part
        specs = filter(None, map(find_spec, ("gateway_core", "halfpi_core", part.package)))
        self._folders = [Path(spec.origin or "").parent for spec in specs]
        self._marks = str(self._folders[0] / "_version.py"), str(self._folders[-1] / "__init__.py")
        self._loaded = [*map(_stamp, self._marks)]
        self._is_clone = (self._folders[0].parent / "pyproject.toml").exists()
        self._broken: dict[str, _Stamp] | None = None

    def replaced(self) -> bool:
        """An installer writes every file anew, so two tell, even when the version's number stays.

        Never in a clone, where an editor or another branch must not put its code to work or migrate the store.
        """
        return not self._is_clone and [*map(_stamp, self._marks)] != self._loaded

    def whole(self) -> bool:
        """They have stopped changing, and a new process can load them. It takes at least QUIET_S."""
        before = self._listing()
        time.sleep(limits.QUIET_S)
        if before == self._broken or before != self._listing():
            return False
        needed = [f"{self._part.package}.__main__", self._part.wiring, *(_VITAL_EXTRAS & sys.modules.keys())]
        trial = [sys.executable, "-P", "-c", f"import {', '.join(needed)}"]
        try:
            subprocess.run(trial, stdin=subprocess.DEVNULL, capture_output=True, timeout=limits.TRIAL_S, check=True)
        except subprocess.CalledProcessError:
            self._broken = before
            return False
        except (OSError, subprocess.TimeoutExpired):
            return False
        return before == self._listing()

    def _listing(self) -> dict[str, _Stamp]:
        """Our own files, and the folders in which a library would appear."""
        paths = [os.path.realpath(sys.executable), *filter(os.path.isabs, sys.path)]
        for folder in self._folders:
            for parent, inner, names in os.walk(folder):
                inner[:] = [name for name in inner if name != "__pycache__"]
                paths += [f"{parent}/{name}" for name in names]
        return {path: _stamp(path) for path in paths}


def _stamp(path: str) -> _Stamp:
    try:
        status = os.stat(path)  # noqa: PTH116 (it runs for every import)
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns, status.st_size
