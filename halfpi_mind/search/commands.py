"""A Face's commands for search."""

from collections.abc import Callable
from dataclasses import dataclass

from sqlalchemy import func, select

from gateway_core.wire import Role, Search, SearchResults, SearchStatus, ShowSearchStatus
from halfpi_mind.faces.requests import Asker
from halfpi_mind.faces.router import Router
from halfpi_mind.projects.records import find_project
from halfpi_mind.search import vectors
from halfpi_mind.search.index import KINDS
from halfpi_mind.search.library import Library
from halfpi_mind.store.schema import search_entries as entries
from halfpi_mind.store.transaction import Reader

_COUNTS = select(entries.c.kind, func.count().label("total")).group_by(entries.c.kind)


@dataclass(frozen=True)
class SearchCommands:
    library: Library
    redact: Callable[[str], str]

    def register(self, router: Router) -> None:
        router.add(Search, self.search, Role.OBSERVER)
        router.add(ShowSearchStatus, self.status, Role.OBSERVER)

    async def search(self, command: Search, asker: Asker) -> SearchResults:
        scope = None
        if name := command.project:
            scope = [(await self.library.database.read(lambda reader: find_project(reader, name))).id]
        return await self.library.search(self.redact(command.query), scope, command.within, command.limit)

    async def status(self, command: ShowSearchStatus, asker: Asker) -> SearchStatus:
        meanings = self.library.finder.meanings

        def look(reader: Reader) -> SearchStatus:
            counts = {row.kind: row.total for row in reader.all(_COUNTS)}
            return SearchStatus(
                memories=counts.get("memory", 0),
                passages=counts.get("passage", 0),
                messages=counts.get("message", 0),
                model=meanings.settings.model if meanings else None,
                waiting=vectors.count_waiting(reader, KINDS) if meanings else 0,
                problem=meanings.problem if meanings else "",
            )

        await self.library.upkeep.catch_up()
        return await self.library.database.read(look)
