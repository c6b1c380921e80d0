"""A Face's commands for catalogues."""

import base64
import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass

from gateway_core.wire import (
    CatalogueInfo,
    ListCatalogues,
    ListedBundle,
    Listing,
    ReadListing,
    RemoveCatalogue,
    Role,
    SaveCatalogue,
    SearchPacks,
    StockPack,
)
from halfpi_core.packs import pack_name
from halfpi_mind.audit import chain as audit
from halfpi_mind.catalogues import limits, records
from halfpi_mind.catalogues.records import Catalogue
from halfpi_mind.errors import Conflict, Invalid, NotFound, OverLimit
from halfpi_mind.faces.requests import Asker
from halfpi_mind.faces.router import Router
from halfpi_mind.packs import records as packs
from halfpi_mind.packs.managing import uploaded
from halfpi_mind.store.database import Database
from halfpi_mind.store.schema import catalogues
from halfpi_mind.store.transaction import Reader, Transaction, new_id

_NAME = re.compile(r"\w[\w.-]{0,63}")


@dataclass(frozen=True)
class CatalogueCommands:
    database: Database
    redact: Callable[[str], str]

    def register(self, router: Router) -> None:
        router.add(ListCatalogues, self.catalogues, Role.OBSERVER)
        router.add(SearchPacks, self.search, Role.OBSERVER)
        router.add(ReadListing, self.read, Role.OPERATOR)
        router.add(StockPack, self.stock, Role.OPERATOR)
        router.add(SaveCatalogue, self.save, Role.OPERATOR)
        router.add(RemoveCatalogue, self.remove, Role.OPERATOR)

    async def catalogues(self, command: ListCatalogues, asker: Asker) -> list[CatalogueInfo]:
        return await self.database.read(lambda reader: [each.info(reader) for each in records.every(reader)])

    async def search(self, command: SearchPacks, asker: Asker) -> list[Listing]:
        listings = await self.database.read(lambda reader: _listings(reader, command.catalogue))
        return _matching(listings, command.query)[: command.limit]

    async def read(self, command: ReadListing, asker: Asker) -> ListedBundle:
        def read(reader: Reader) -> ListedBundle:
            listing = _only(reader, pack_name(command.pack), command.catalogue)
            data = records.data_of(reader, listing.digest)
            return ListedBundle(catalogue=listing.catalogue or "", bundle=base64.b64encode(data).decode())

        return await self.database.read(read)

    async def stock(self, command: StockPack, asker: Asker) -> None:
        bundle = await uploaded(command.bundle)
        await self.database.write(lambda tx: asker.once(tx, None, lambda: records.stock(tx, bundle)))

    async def save(self, command: SaveCatalogue, asker: Asker) -> CatalogueInfo:
        name, source = command.name.lower(), self.redact(command.source)
        if not _NAME.fullmatch(name):
            raise Invalid("A catalogue's name has up to 64 letters, digits, dots and dashes. Give one with --name.")
        skipped = self.redact(records.SKIPPED.dump_json(command.skipped).decode())

        def save(tx: Transaction) -> CatalogueInfo:
            others = {each.name: each for each in records.every(tx)}
            if (catalogue := others.get(name)) is None:
                if len(others) >= limits.CATALOGUES:
                    raise OverLimit(f"There are {limits.CATALOGUES} catalogues already. Remove one.")
                catalogue = Catalogue(id=new_id("catalogue"), name=name, source=source).insert(tx)
            elif catalogue.source != source:
                raise Conflict(f"The catalogue {name} is {catalogue.source}. Give another --name, or remove it first.")
            catalogue.update(tx, revision=command.commit, skipped=skipped, refreshed_at=tx.now)
            catalogue.offer(tx, set(command.digests))
            audit.record(tx, "catalogue.saved", by=asker.name, name=name, commit=command.commit)
            return catalogue.info(tx)

        return await self.database.write(lambda tx: asker.once(tx, CatalogueInfo, lambda: save(tx)))

    async def remove(self, command: RemoveCatalogue, asker: Asker) -> None:
        def remove(tx: Transaction) -> None:
            (catalogue := records.named(tx, command.name)).offer(tx, ())
            tx.execute(catalogues.delete().where(catalogues.c.id == catalogue.id))
            audit.record(tx, "catalogue.removed", by=asker.name, name=catalogue.name)

        await self.database.write(lambda tx: asker.once(tx, None, lambda: remove(tx)))


def _listings(reader: Reader, catalogue: str | None) -> list[Listing]:
    listed, found = packs.listed(reader), records.offered(reader)
    if catalogue:
        name = records.named(reader, catalogue).name
        found = [each for each in found if each.catalogue == name]
    else:
        found = [records.listing_of(pack.manifest(reader), pack.digest) for pack in listed if pack.bundled] + found
    granted = {pack.name: pack.digest for pack in listed if pack.granted_by}
    return [each.model_copy(update={"installed": granted.get(each.name)}) for each in found]


def _matching(listings: list[Listing], query: str) -> list[Listing]:
    """By parts of words, so that a language without spaces is found too."""

    def plain(*texts: str) -> str:
        return unicodedata.normalize("NFKC", " ".join(texts)).casefold()

    words = plain(query).split()
    texts = ((each, plain(each.name, each.description, each.type, each.author, *each.tags)) for each in listings)
    found = [each for each, text in texts if all(word in text for word in words)]
    return sorted(found, key=lambda each: (-sum(word in each.name for word in words), each.name))


def _only(reader: Reader, name: str, catalogue: str | None) -> Listing:
    found = records.offered(reader, name)
    sources = " or ".join(f"catalogue:{each.catalogue}/{name}" for each in found)
    if catalogue:
        wanted = records.named(reader, catalogue).name
        found = [each for each in found if each.catalogue == wanted]
    elif (pack := packs.named(reader, name)) and pack.bundled:
        instead = f" To replace it, give {sources}." if found else ""
        raise Conflict(f"{name} comes with Half-Pi. Run `halfpi pack enable {name}`.{instead}")
    if not found:
        where = f"The catalogue {catalogue} has no" if catalogue else "No catalogue has a"
        raise NotFound(f"{where} pack {name!r}. `halfpi pack search` lists what there is.")
    if len({each.digest for each in found}) > 1:
        raise Conflict(f"Several catalogues have a pack {name}. Give {sources}.")
    return found[0]
