"""A Face's methods for catalogues of packs."""

from __future__ import annotations

import asyncio
import base64
from contextlib import suppress

from gateway_core import wire
from halfpi_face._client.connection import Connection
from halfpi_face._client.sending import send
from halfpi_face._errors import Refused


class CatalogueMethods(Connection):
    async def catalogues(self) -> list[wire.CatalogueInfo]:
        return await send(self._caller, wire.ListCatalogues)

    async def add_catalogue(self, url: str, *, name: str | None = None) -> wire.CatalogueInfo:
        """Fetch a git repository on this machine, and give Mind its packs. Nothing is installed or granted.

        A pack that cannot be read is `skipped`. Repeating this refreshes the catalogue, which changes all at once.
        """
        from halfpi_face._packs.addresses import GitAddress
        from halfpi_face._packs.catalogues import name_for, shelf_at

        address = GitAddress.parse(url)
        shelf, name = await asyncio.to_thread(shelf_at, address), name or name_for(address)
        held: set[str] = set()
        with suppress(Refused):  # a new one
            held = {each.digest for each in await self.search_packs(catalogue=name)}
        for bundle in shelf.bundles:
            if bundle.digest not in held:
                await send(self._caller, wire.StockPack, bundle=base64.b64encode(bundle.to_bytes()).decode())
        found = {"commit": shelf.commit, "digests": [each.digest for each in shelf.bundles], "skipped": shelf.skipped}
        return await send(self._caller, wire.SaveCatalogue, None, name=name, source=str(address), **found)

    async def refresh_catalogue(self, name: str) -> wire.CatalogueInfo:
        """Fetch it again. Installed packs stay as they are."""
        for each in await self.catalogues():
            if each.name == name.lower():
                return await self.add_catalogue(each.source, name=each.name)
        raise Refused(f"There is no catalogue {name!r}.", "`halfpi pack catalogue list` lists them.", "not_found")

    async def remove_catalogue(self, name: str, *, request_id: str | None = None) -> None:
        """The packs that were installed from it stay."""
        await send(self._caller, wire.RemoveCatalogue, request_id, name=name)

    async def search_packs(
        self, query: str = "", *, catalogue: str | None = None, limit: int = 1000
    ) -> list[wire.Listing]:
        """The catalogues' and the bundled packs with each word in their name, description, type, tags or author."""
        return await send(self._caller, wire.SearchPacks, query=query, catalogue=catalogue, limit=limit)
