"""Telling the computer from the sandbox. Under bubblewrap, `/`, `/tmp` and hidden folders are stand-ins in memory."""

import os
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

_BUBBLEWRAP_ROOT = "/newroot"


class _Mount(NamedTuple):
    device: int
    root: str
    point: str
    type: str


def located(given: str) -> Path:
    """A relative path is in the workspace."""
    with suppress(RuntimeError):  # ~ of a user that this Hand lacks
        return Path(given).expanduser().absolute()
    return Path(given).absolute()


def is_real(path: Path) -> bool:
    """Whether the path, or else the nearest folder above it that exists, is the computer's own."""
    for place in (path, *path.parents):
        try:
            found = place.stat()
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError:
            return False
        return found.st_dev not in _stand_ins() and not place.is_char_device()
    return False


def sees_processes() -> bool:
    """With `inspect`, /proc is the computer's, where this process has another id than in its own namespace."""
    return not _stand_ins() or Path("/proc/self").readlink().name != str(os.getpid())


def out_of_sight(path: Path) -> str:
    return (
        f"{path} is missing, or the Hand may not read it. If it is there, add it to readable_paths in hand.toml; "
        "inspect = true does for system folders such as /var."
    )


@cache
def _stand_ins() -> frozenset[int]:
    mounts = _mounts()
    if not any((mount.point, mount.root, mount.type) == ("/", _BUBBLEWRAP_ROOT, "tmpfs") for mount in mounts):
        return frozenset()
    return frozenset(
        mount.device for mount in mounts if mount.type == "tmpfs" and mount.root in ("/", _BUBBLEWRAP_ROOT)
    )


def _mounts() -> list[_Mount]:
    mounts = []
    with suppress(OSError):
        for line in Path("/proc/self/mountinfo").read_text(errors="replace").splitlines():
            words = line.split(" ")
            major, minor = map(int, words[2].split(":"))
            mounts.append(_Mount(os.makedev(major, minor), words[3], words[4], words[words.index("-") + 1]))
    return mounts
