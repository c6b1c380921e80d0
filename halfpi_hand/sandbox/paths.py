"""Paths as the sandbox needs them. They are plain strings, because each command's plan handles hundreds."""

import os
import stat
from collections.abc import Iterable, Iterator
from itertools import chain

from halfpi_hand.sandbox import limits
from halfpi_hand.sandbox.jail.plan import is_within


def resolve(path: str | os.PathLike[str], seen: dict[str, str] | None = None) -> tuple[str, dict[str, str]]:
    """The real path, and each link on the way with its text. Calls that share `seen` look at each name only once."""
    seen = {} if seen is None else seen
    here, names, hops = "", os.fspath(path).split("/")[::-1], 0
    links: dict[str, str] = {}
    while names:
        if (name := names.pop()) == "..":
            here = here.rpartition("/")[0]
        elif name not in ("", "."):
            step = f"{here}/{name}"
            if (target := seen.get(step)) is None:
                target = seen[step] = _link_text(step)
            if target and hops < limits.LINK_HOPS:
                links[step], hops = target, hops + 1
                names += target.split("/")[::-1]
                here = "" if target.startswith("/") else here
            else:
                here = step
    return here or "/", links


def real(path: str | os.PathLike[str]) -> str:
    return resolve(path)[0]


def reals(paths: Iterable[str | os.PathLike[str]]) -> list[str]:
    seen: dict[str, str] = {}
    return [resolve(path, seen)[0] for path in paths]


def within_any(path: str, folders: Iterable[str]) -> bool:
    return any(is_within(path, folder) for folder in folders)


def parents(path: str) -> Iterator[str]:
    """Nearest first."""
    while path != "/":
        path = path.rpartition("/")[0] or "/"
        yield path


def reachable(path: str) -> str | None:
    """The path if it exists; or the folder above it that cannot be entered now, but that a command could reopen."""
    for place in chain([path], parents(path)):
        try:
            os.lstat(place)
        except PermissionError:
            continue
        except OSError:
            break
        return place
    return None


def entries(folder: str) -> list[os.DirEntry[str]]:
    """Empty if the folder cannot be listed."""
    try:
        with os.scandir(folder) as found:
            return list(found)
    except OSError:
        return []


def small_text(path: str) -> str:
    """The start of a regular file that a command may have written; empty for anything else."""
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY)
    except (OSError, ValueError):
        return ""
    try:
        regular = stat.S_ISREG(os.fstat(descriptor).st_mode)
        return os.fsdecode(os.read(descriptor, limits.SMALL_FILE_BYTES)).replace("\0", "") if regular else ""
    finally:
        os.close(descriptor)


def _link_text(path: str) -> str:
    try:
        return os.readlink(path)
    except OSError:
        return ""
