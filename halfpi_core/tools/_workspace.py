"""A workspace, and the only way from a path that the model gave to an open file.

A path is first resolved and checked. It is then opened one name at a time without following links, so what is opened
is what was checked, whatever has been swapped in since.
"""

import errno
import os
import stat
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import islice
from pathlib import Path
from typing import BinaryIO

from gateway_core import sync_folder
from halfpi_core import _limits as limits
from halfpi_core._errors import ToolFailed, ToolRefused
from halfpi_core.tools._fence import Fence
from halfpi_core.tools._names import fold, real, shown, unshown

_KINDS = {stat.S_IFDIR: "a folder", stat.S_IFIFO: "a named pipe (FIFO)", stat.S_IFSOCK: "a socket"}


class Workspace:
    """A folder that file tools cannot leave.

    `deny` holds patterns as in .gitignore, or absolute or `~` paths. Nothing that they match, and nothing under
    `protected`, can be read or written. Nothing under `read_only` can be written.
    """

    def __init__(
        self, root: Path, deny: Sequence[str] = (), protected: Sequence[Path] = (), read_only: Sequence[Path] = ()
    ) -> None:
        self.root = real(root)
        self.deny = tuple(deny)
        self.protected = tuple(protected)
        self.read_only = tuple(read_only)


@dataclass(frozen=True)
class Place:
    """A path that has passed the checks, as names from the workspace's root with no link among them."""

    root: Path
    parts: tuple[str, ...]
    fence: Fence

    def __str__(self) -> str:
        return shown("/".join(self.parts)) or "."

    @property
    def path(self) -> Path:
        return self.root.joinpath(*self.parts)

    @contextmanager
    def folder(self, depth: int, *, create: bool = False) -> Iterator[int]:
        """A descriptor of the folder that the first `depth` names lead to. Folders that it creates are durable."""
        descriptor = open_folder(None, str(self.root))
        try:
            for name in self.parts[:depth]:
                if create:
                    with suppress(FileExistsError):
                        os.mkdir(name, dir_fd=descriptor)
                        sync_folder(descriptor)
                descriptor, parent = open_folder(descriptor, name), descriptor
                os.close(parent)
            yield descriptor
        finally:
            os.close(descriptor)

    def open(self) -> BinaryIO:
        with self.folder(max(0, len(self.parts) - 1)) as folder:
            return open_file(folder, self.parts[-1] if self.parts else ".")

    def existing_depth(self) -> int:
        """How many of the folders above it exist."""
        depth = len(self.parts) - 1
        while depth > 0 and not os.path.lexists(self.root.joinpath(*self.parts[:depth])):
            depth -= 1
        return max(0, depth)


def locate(workspace: Workspace, path: str, *, writing: bool = False) -> Place:
    """Resolve and check a path. Raises `ToolRefused` if it is outside the workspace or off limits."""
    root = workspace.root
    if not os.path.isdir(root):  # noqa: PTH112 (never raises)
        raise ToolFailed(f"The workspace's folder, {shown(str(root))}, is missing.", "Its owner can check hand.toml.")
    named = root / os.path.expanduser(path)  # noqa: PTH111 (leaves `~$draft.docx` alone)
    if not os.path.lexists(named):
        named = Path(unshown(str(named)))
    try:
        target = real(named)
    except (OSError, RecursionError):
        raise ToolFailed(f"The links in {shown(path)} cannot be followed.") from None
    if not target.is_relative_to(root):
        raise ToolRefused(
            f"{shown(path)} leads outside the workspace.",
            "Give a path relative to it. Only the Hand's owner can add a folder, under workspaces in hand.toml.",
        )
    _require_bounded(target)
    fence = Fence(root, workspace.deny, workspace.protected, workspace.read_only)
    is_folder = os.path.isdir(target)  # noqa: PTH112
    for form in (target, Path(os.path.normpath(named))):
        if reason := fence.against_reading(form, folder=is_folder) or (writing and fence.against_writing(form)):
            raise ToolRefused(f"{shown(path) or '.'} {reason}.")
    if any(map(os.path.islink, (target, *target.parents))):  # resolving gave up
        raise ToolFailed(f"The links in {shown(path)} form a loop.")
    return Place(root, target.relative_to(root).parts, fence)


def open_folder(parent: int | None, name: str) -> int:
    try:
        return os.open(name, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=parent)
    except NotADirectoryError:
        _refuse_link(os.lstat(name, dir_fd=parent))
        raise


def open_file(folder: int, name: str) -> BinaryIO:
    """Open a regular file for reading. Anything else is not opened at all, since that alone can block or act."""
    _require_regular(os.lstat(name, dir_fd=folder))
    descriptor = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK | os.O_NOCTTY, dir_fd=folder)
    try:
        _require_regular(os.fstat(descriptor))
    except OSError:
        os.close(descriptor)
        raise
    return os.fdopen(descriptor, "rb")


@contextmanager
def explained(place: Place, verb: str) -> Iterator[None]:
    """Turn the system's errors into ones that a model can act on."""
    try:
        yield
    except FileNotFoundError:
        raise ToolFailed(f"{place} does not exist.", _near_names(place)) from None
    except NotADirectoryError:
        raise ToolFailed(f"Cannot {verb} {place}: part of that path is a file, not a folder.") from None
    except OSError as error:
        if error.errno == errno.ELOOP:
            raise ToolRefused(f"Part of {place} became a symbolic link after it was checked.") from None
        raise ToolFailed(f"Cannot {verb} {place}: {error.strerror}.") from None


def _require_bounded(path: Path) -> None:
    """Checked first, or a write could create folders on the way to a name that the system then refuses."""
    if (
        len(shown(str(path)).encode()) >= limits.PATH_CHARS
        or len(path.parts) > limits.PATH_NAMES
        or any(len(os.fsencode(name)) > limits.NAME_BYTES for name in path.parts)
    ):
        raise ToolFailed(
            f"That path is too long: it may have {limits.PATH_NAMES} names of up to {limits.NAME_BYTES} bytes, "
            f"and {limits.PATH_CHARS - 1:,} bytes in all."
        )


def _refuse_link(status: os.stat_result) -> None:
    if stat.S_ISLNK(status.st_mode):
        raise OSError(errno.ELOOP, "it is a symbolic link")


def _require_regular(status: os.stat_result) -> None:
    _refuse_link(status)
    if not stat.S_ISREG(status.st_mode):
        raise OSError(errno.EINVAL, f"it is {_KINDS.get(stat.S_IFMT(status.st_mode), 'a device')}, not a regular file")


def _near_names(place: Place) -> str:
    depth = place.existing_depth()
    with suppress(OSError, IndexError), place.folder(depth) as folder, os.scandir(folder) as entries:
        wanted, above = fold(place.parts[depth]), place.parts[:depth]
        names = {
            fold(entry.name): entry.name
            for entry in islice(entries, 2000)
            if not place.fence.against_reading(place.root.joinpath(*above, entry.name), folder=entry.is_dir())
        }
        if near := get_close_matches(wanted, names):
            return f"Did you mean {' or '.join(shown('/'.join((*above, names[name]))) for name in near)}?"
    return "Paths use / and are relative to the workspace; list_files shows what is there."
