"""write_memory: keeping a project's Memory Pack, which is the one file that Half-Pi owns in the project's folder.

The text comes with the call and is none of its arguments, so that no record of the run holds it. No checkpoint is made.
"""

import asyncio
import os
import re
from contextlib import suppress
from pathlib import PurePosixPath
from typing import Annotated
from weakref import WeakValueDictionary

from pydantic import AfterValidator

from gateway_core import sync_folder
from gateway_core.wire import Id, Outcome, RunStatus
from halfpi_core._crashpoints import crash_point
from halfpi_core._errors import ToolFailed, ToolRefused
from halfpi_core._runtime import Arguments
from halfpi_core.tools._device import Device
from halfpi_core.tools._names import PathText, fold
from halfpi_core.tools._replace import staged_name
from halfpi_core.tools._threads import in_thread
from halfpi_core.tools._workspace import Place, Workspace, explained, locate, open_file

MEMORY_TOOL = "write_memory"
_FOLDER = ".halfpi/memory"
_IGNORE_FILE, _IGNORE_ALL = ".gitignore", b"# Half-Pi keeps this folder out of git.\n*\n"
_MARK = "<!-- Half-Pi Memory Pack of {}. Edits are overwritten. -->"
_OWNER = re.compile(rb"(?:\xef\xbb\xbf)?<!-- Half-Pi Memory Pack of (\w+)\.")
_START_BYTES = 200

_locks: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()


def memory_path(folder: str, project: str) -> str:
    """Where the file of the project with that folder and name lies in its workspace."""
    return str(PurePosixPath(folder, _FOLDER, f"{project}.md"))


def is_memory_folder(relative: str) -> bool:
    return f"/{relative}".endswith(f"/{_FOLDER}")


def _in_our_folder(text: str) -> str:
    path = PurePosixPath(text)
    if path.is_absolute() or ".." in path.parts or path.suffix != ".md" or not is_memory_folder(str(path.parent)):
        raise ValueError(f"expected a .md file in a folder {_FOLDER}")
    return text


class MemoryFileArguments(Arguments):
    """They are the same for every update and for the removal, so one rule or grant covers them all."""

    path: Annotated[PathText, AfterValidator(_in_our_folder)]
    project: Id


async def write_memory(args: MemoryFileArguments, device: Device) -> Outcome:
    """The output is the revision that is now on disk. An interrupted call leaves the old file or the new one."""
    if (enclosure := device.enclosure) is None:
        raise ToolRefused("The call came without the memory to write.")
    async with _locks.setdefault(fold(f"{device.workspace.root}/{args.path}"), asyncio.Lock()):
        remark = await in_thread(lambda: _apply(args, device.workspace, device.run, enclosure.text))
    return Outcome(status=RunStatus.SUCCEEDED, output=str(enclosure.revision), remark=remark)


def _apply(args: MemoryFileArguments, workspace: Workspace, run: str, text: str | None) -> str:
    place = locate(workspace, args.path, writing=True)
    if place.parts != PurePosixPath(args.path).parts:
        problem = f"{args.path} is reached through a symbolic link, which Half-Pi does not follow."
    else:
        with explained(place, "write"):
            owner = _owner(place)
        if owner in (None, args.project):
            with explained(place, "write"):
                return _remove(place) if text is None else _write(place, run, f"{_MARK.format(args.project)}\n{text}")
        problem = f"{place} {'belongs to another project' if owner else 'is not a Memory Pack'}, so it was left alone."
    if text is None:
        return problem
    raise ToolRefused(problem, "Move it away, or give the project another folder or name.")


def _owner(place: Place) -> str | None:
    """The id of the project whose file is there; empty for a file of anyone else's, and None if there is none."""
    try:
        with place.open() as file:
            marked = _OWNER.match(file.read(_START_BYTES))
    except (FileNotFoundError, NotADirectoryError):
        return None
    return marked[1].decode() if marked else ""


def _write(place: Place, run: str, content: str) -> str:
    depth = len(place.parts) - 1
    if not place.path.parents[2].is_dir():
        raise ToolFailed(f"The project's folder, {'/'.join(place.parts[:-3])}, does not exist.", "Create it.")
    with place.folder(depth, create=True) as folder:
        staged = staged_name(run)
        try:
            if not os.listdir(folder):  # noqa: PTH208 (by descriptor)
                _create(folder, _IGNORE_FILE, _IGNORE_ALL)
            _create(folder, staged, content.encode())
            crash_point("hand.memory_staged")
            os.rename(staged, place.parts[-1], src_dir_fd=folder, dst_dir_fd=folder)
        finally:
            with suppress(OSError):
                os.unlink(staged, dir_fd=folder)
        sync_folder(folder)
    return f"Wrote {place}."


def _create(folder: int, name: str, content: bytes) -> None:
    """Read-only, so that editors warn and the file tools refuse."""
    with os.fdopen(os.open(name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o444, dir_fd=folder), "wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())


def _remove(place: Place) -> str:
    """Our folders go too, once nothing else is in them."""
    depth = len(place.parts) - 1
    with suppress(FileNotFoundError, NotADirectoryError), place.folder(depth) as folder:
        with suppress(FileNotFoundError):
            os.unlink(place.parts[-1], dir_fd=folder)
        sync_folder(folder)
        with suppress(OSError), open_file(folder, _IGNORE_FILE) as ignore:
            if ignore.read(_START_BYTES) == _IGNORE_ALL and os.listdir(folder) == [_IGNORE_FILE]:  # noqa: PTH208
                os.unlink(_IGNORE_FILE, dir_fd=folder)
    for above in (depth - 1, depth - 2):
        with suppress(OSError), place.folder(above) as folder:
            os.rmdir(place.parts[above], dir_fd=folder)
    return f"Removed {place}."
