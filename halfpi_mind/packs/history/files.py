"""The files that a pack run made. They stay on their Hands, and pass through Mind a piece at a time."""

import base64
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import Row, select

from gateway_core.wire import JsonObject, Outcome, PackFile, PackFilePiece, PackFiles, ReadPackFile, RunStatus
from halfpi_core.tools import FILES_TOOL, PACK_PROGRAMS
from halfpi_mind.devices.records import Device
from halfpi_mind.errors import Conflict, Forbidden, NotFound, Refusal, Unavailable
from halfpi_mind.evidence import changes
from halfpi_mind.hands.peeks import peek
from halfpi_mind.hands.presence import Presence
from halfpi_mind.packs import limits
from halfpi_mind.packs.records import find_pack_run
from halfpi_mind.store.database import Database
from halfpi_mind.store.schema import runs
from halfpi_mind.store.transaction import Reader

_REGULAR = "10"
"""How the `after` of a regular file begins, with its mode in octal."""


@dataclass(frozen=True)
class _Folder:
    """A run's output folder on one Hand, or a workspace that it changed. The names of its files start with `prefix`."""

    origin: Literal["output", "workspace"]
    prefix: str
    hand: Device
    workspace: str | None
    changed: dict[str, str | None]
    """In a workspace: the run's files, each with its `after`."""


@dataclass(frozen=True)
class Produced:
    database: Database
    presence: Presence

    async def listing(self, run: str, asked_by: str) -> PackFiles:
        files: list[PackFile] = []
        remarks: list[str] = []
        for folder in await self.database.read(lambda reader: _folders(reader, run)):
            try:
                found = await self._files_in(folder, run, asked_by)
            except Refusal as refusal:
                found = PackFiles(remarks=(f"The output folder is left out. {refusal}"[:2000],))
            where = {"origin": folder.origin, "hand": folder.hand.name}
            files += [file.model_copy(update=where | {"name": folder.prefix + file.name}) for file in found.files]
            remarks += found.remarks
        if len(files) > limits.LISTED_FILES:
            remarks.append(f"Only the first {limits.LISTED_FILES:,} of {len(files):,} files are listed.")
        return PackFiles(files=tuple(files[: limits.LISTED_FILES]), remarks=tuple(remarks))

    async def piece(self, command: ReadPackFile, asked_by: str) -> PackFilePiece:
        for folder in await self.database.read(lambda reader: _folders(reader, command.run)):
            path = command.name.removeprefix(folder.prefix)
            if path not in (command.name, "") and (folder.origin == "output" or path in folder.changed):
                args: JsonObject = {"path": path, "offset": command.offset, "stamp": command.stamp}
                args |= {"run": command.run} if folder.origin == "output" else {"after": folder.changed[path]}
                outcome = await self._call(folder, args, asked_by)
                try:
                    return PackFilePiece.model_validate_json(outcome.output).model_copy(update={"data": outcome.data})
                except ValueError:
                    raise _garbled(folder) from None
        raise NotFound(f"That run has no file {command.name[:200]!r}. `halfpi pack files {command.run}` lists them.")

    async def _files_in(self, folder: _Folder, run: str, asked_by: str) -> PackFiles:
        if folder.origin == "workspace":
            return PackFiles(files=tuple(PackFile(name=path, origin="workspace") for path in folder.changed))
        outcome = await self._call(folder, {"run": run}, asked_by)
        try:
            return PackFiles.model_validate_json(base64.b64decode(outcome.data))
        except ValueError:
            raise _garbled(folder) from None

    async def _call(self, folder: _Folder, args: JsonObject, asked_by: str) -> Outcome:
        name, link = folder.hand.name, self.presence.link(folder.hand.id)
        if link is None:
            gone = "was removed" if folder.hand.revoked_at else "is offline"
            raise Unavailable(f"The run's files are kept on {name}, which {gone}.")
        outcome = await peek(link, FILES_TOOL, args, folder.workspace, limits.FILE_S, asked_by)
        if outcome is None:
            raise Unavailable(f"{name} is not answering.")
        if outcome.status is not RunStatus.SUCCEEDED:
            refusal = Forbidden if outcome.status is RunStatus.REJECTED else Conflict
            raise refusal(f"{name}: {outcome.remark[:1000]}")
        return outcome


def _garbled(folder: _Folder) -> Refusal:
    return Unavailable(f"The answer of {folder.hand.name} made no sense.")


def _folders(reader: Reader, id: str) -> list[_Folder]:
    """Prefixes are `output/` and `workspace/`, and say which only if there are several."""
    run = find_pack_run(reader, id)
    if run.expired:
        raise NotFound(f"{run.id} is past its pack's retention_days, so its files are no longer kept.")
    ran = runs.c.turn == run.turn, runs.c.tool.in_(PACK_PROGRAMS), runs.c.journal.is_not(None)
    outputs = reader.all(select(runs.c.hand).where(*ran).distinct().order_by(runs.c.hand))
    workspaces = _changed(changes.of_turn(reader, run.turn))
    folders = []
    for (id,) in outputs:
        hand = Device.referred_to(reader, id)
        folders.append(_Folder("output", "output/" + f"{hand.name}/" * (len(outputs) > 1), hand, None, {}))
    for (id, workspace), changed in workspaces.items():
        hand = Device.referred_to(reader, id)
        prefix = "workspace/" + f"{hand.name}/{workspace or 'default'}/" * (len(workspaces) > 1)
        folders.append(_Folder("workspace", prefix, hand, workspace, changed))
    return folders


def _changed(rows: Iterable[Row[Any]]) -> dict[tuple[str, str | None], dict[str, str | None]]:
    """By Hand and workspace: the regular files that the changes left there."""
    last = {(row.hand, row.workspace, row.path): row for row in rows}
    found: dict[tuple[str, str | None], dict[str, str | None]] = {}
    for (hand, workspace, path), row in last.items():
        if row.change != "deleted" and (row.after or _REGULAR).startswith(_REGULAR):
            found.setdefault((hand, workspace), {})[path] = row.after
    return found
