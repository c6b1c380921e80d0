"""A Face's methods for search."""

from __future__ import annotations

from gateway_core import wire
from halfpi_face._client.connection import Connection
from halfpi_face._client.sending import send


class SearchMethods(Connection):
    async def search(
        self, query: str, *, project: str | None = None, within: wire.SearchPlace | None = None, limit: int = 10
    ) -> wire.SearchResults:
        """Documents and past conversations, at most `limit` of each. With no `project`, everywhere."""
        return await send(self._caller, wire.Search, query=query, project=project, within=within, limit=limit)

    async def search_status(self) -> wire.SearchStatus:
        """What is indexed, and how far the embedding model has come."""
        return await send(self._caller, wire.ShowSearchStatus)
