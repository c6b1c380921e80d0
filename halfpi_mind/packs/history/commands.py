"""A Face's commands for a pack's runs and their files."""

from dataclasses import dataclass

from gateway_core.wire import (
    ListPackFiles,
    ListPackRuns,
    PackFilePiece,
    PackFiles,
    PackRunInfo,
    PackStats,
    ReadPackFile,
    Role,
    ShowPackRun,
    ShowPackStats,
)
from halfpi_mind.errors import Forbidden
from halfpi_mind.faces.requests import Asker
from halfpi_mind.faces.router import Router
from halfpi_mind.packs.history import listing
from halfpi_mind.packs.history.files import Produced
from halfpi_mind.packs.history.handover import Handover
from halfpi_mind.packs.records import find_pack, find_pack_run
from halfpi_mind.store.database import Database


@dataclass(frozen=True)
class HistoryCommands:
    database: Database
    produced: Produced
    handover: Handover

    def register(self, router: Router) -> None:
        router.add(ListPackRuns, self.runs, Role.OBSERVER)
        router.add(ShowPackRun, self.run, Role.OBSERVER)
        router.add(ShowPackStats, self.stats, Role.OBSERVER)
        router.add(ListPackFiles, self.files, Role.OBSERVER)
        router.add(ReadPackFile, self.read, Role.OBSERVER)  # so that an operator's reading key gets here

    async def runs(self, command: ListPackRuns, asker: Asker) -> list[PackRunInfo]:
        return await self.database.read(lambda reader: listing.page(reader, command))

    async def run(self, command: ShowPackRun, asker: Asker) -> PackRunInfo:
        run = await self.database.read(lambda reader: find_pack_run(reader, command.run).info(reader))
        held = self.handover.held_for(run.turn, asker.device)
        return run.model_copy(update={"output": held.output, "error": held.error}) if held else run

    async def stats(self, command: ShowPackStats, asker: Asker) -> PackStats:
        return await self.database.read(lambda reader: listing.stats(reader, find_pack(reader, command.pack)))

    async def files(self, command: ListPackFiles, asker: Asker) -> PackFiles:
        return await self.produced.listing(command.run, asker.name)

    async def read(self, command: ReadPackFile, asker: Asker) -> PackFilePiece:
        if asker.role is not Role.OPERATOR:
            raise Forbidden("A file's bytes are not masked, so only an operator may download one.")
        return await self.produced.piece(command, asker.name)
