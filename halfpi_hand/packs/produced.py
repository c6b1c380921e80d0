"""Listing and reading the files that a pack run made. No link is followed out of their folder. All of this blocks."""

import base64
import os
import stat
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

from gateway_core.wire import Outcome, PackFile, PackFilePiece, PackFiles, RunStatus
from halfpi_core import ToolFailed
from halfpi_core.tools import FilesArguments, Place, Workspace, explained, locate, shown
from halfpi_hand.checkpoints.entries import stamp_of
from halfpi_hand.checkpoints.store import digest_of
from halfpi_hand.packs import limits
from halfpi_hand.packs.folders import output_of


def answer(args: FilesArguments, packs: Path, workspace: Workspace) -> Outcome:
    if args.run is None:
        return _piece(workspace, args)
    folder = output_of(packs, args.run)
    output = Workspace(folder, workspace.deny) if folder else None
    if args.path is None:
        return _giving("", (_listing(output) if output else PackFiles()).model_dump_json().encode())
    if output is None:
        raise ToolFailed("This Hand keeps no files of that run.")
    return _piece(output, args)


def _listing(output: Workspace) -> PackFiles:
    files: list[PackFile] = []
    room = limits.PRODUCED_LISTING_BYTES
    for looked, file in enumerate(_walk(locate(output, "."))):
        room -= len(file.model_dump_json().encode()) if file else 0
        if looked == limits.PRODUCED_ENTRIES or room < 0:
            return PackFiles(files=tuple(files), remarks=(f"Only the first {len(files):,} of its output are listed.",))
        files += [file] if file else []
    return PackFiles(files=tuple(files))


def _walk(top: Place) -> Iterator[PackFile | None]:
    """Breadth first, with None for each entry that is not a file to give."""
    waiting = deque([top])
    while waiting:
        above = waiting.popleft()
        with suppress(OSError), above.folder(len(above.parts)) as folder, os.scandir(folder) as scan:
            for entry in sorted(islice(scan, limits.PRODUCED_ENTRIES + 1), key=lambda entry: entry.name):
                place, status = replace(above, parts=(*above.parts, entry.name)), entry.stat(follow_symlinks=False)
                allowed = not place.fence.against_reading(place.path, folder=stat.S_ISDIR(status.st_mode))
                if allowed and stat.S_ISDIR(status.st_mode) and len(place.parts) < limits.PRODUCED_DEPTH:
                    waiting.append(place)
                given = allowed and stat.S_ISREG(status.st_mode)
                yield PackFile(name=str(place), origin="output", size=status.st_size) if given else None


def _piece(root: Workspace, args: FilesArguments) -> Outcome:
    place = locate(root, path := args.path or ".")
    if str(place) != path:
        raise ToolFailed(f"{shown(path)} leads through a link, and only files are given.")
    with explained(place, "read"), place.open() as file:
        status = os.fstat(file.fileno())
        stamp = str(stamp_of(status))
        sha256 = digest_of(file.fileno(), status.st_size) if args.stamp is None else ""
        data = os.pread(file.fileno(), limits.PRODUCED_PIECE_BYTES, min(args.offset, status.st_size))
        if stamp_of(os.fstat(file.fileno())) != int(stamp) or args.stamp not in (None, stamp):
            raise ToolFailed(f"{place} changed while it was read.", "Download it again.")
    if sha256 and args.after and args.after.partition(":")[2] not in (sha256[:32], stamp):
        raise ToolFailed(f"{place} has changed since that run.", "`halfpi cp` fetches it as it is now.")
    return _giving(PackFilePiece(size=status.st_size, stamp=stamp, sha256=sha256).model_dump_json(), data)


def _giving(output: str, data: bytes) -> Outcome:
    return Outcome(status=RunStatus.SUCCEEDED, output=output, data=base64.b64encode(data).decode())
