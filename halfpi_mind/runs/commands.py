"""A Face's commands for watching runs."""

from dataclasses import dataclass

from gateway_core.wire import ListRuns, LogPage, ReadLog, Role, RunInfo, ShowRun
from halfpi_mind.conversations import records as conversations
from halfpi_mind.conversations.feed import Feeds
from halfpi_mind.faces.requests import Asker
from halfpi_mind.faces.router import Router
from halfpi_mind.hands.logs import Logs
from halfpi_mind.hands.presence import Presence
from halfpi_mind.runs import listing
from halfpi_mind.store.database import Database
from halfpi_mind.store.transaction import Reader


@dataclass(frozen=True)
class RunCommands:
    database: Database
    presence: Presence
    feeds: Feeds
    logs: Logs

    def register(self, router: Router) -> None:
        router.add(ListRuns, self.runs, Role.OBSERVER)
        router.add(ShowRun, self.show, Role.OBSERVER)
        router.add(ReadLog, self.log, Role.OBSERVER)

    async def runs(self, command: ListRuns, asker: Asker) -> list[RunInfo]:
        def query(reader: Reader) -> list[RunInfo]:
            conversation = command.conversation and conversations.existing_id(reader, command.conversation)
            return listing.newest(reader, self.presence, conversation, every=command.all, most=command.limit)

        return await self.database.read(query)

    async def show(self, command: ShowRun, asker: Asker) -> RunInfo:
        async def look() -> RunInfo:
            return await self.database.glance(lambda reader: listing.one(reader, self.presence, command.run))

        run = await look()
        if run.status.ended or not command.wait:
            return run
        return await self.feeds.of(run.conversation).until(look, lambda seen: seen.status.ended)

    async def log(self, command: ReadLog, asker: Asker) -> LogPage:
        return await self.logs.read(command.run, command.offset, wait=command.wait)
