"""Catalogues: git repositories of packs, which a Face fetches and Mind keeps a copy of."""

from datetime import datetime
from typing import Annotated

from pydantic import Field, StringConstraints

from gateway_core.wire._base import ONE_LINE, Record
from gateway_core.wire._packs import _Bundle, _Digest, _Source
from gateway_core.wire._requests import Command, _Count, _Name

CATALOGUE_PACKS = 1000
"""In one catalogue, the skipped ones included."""
_Short = Annotated[str, StringConstraints(max_length=1000)]


class SkippedPack(Record):
    path: _Short
    reason: _Short


class CatalogueInfo(Record):
    name: str
    source: str
    commit: str
    refreshed_at: datetime
    packs: int
    skipped: tuple[SkippedPack, ...] = ()


class Listing(Record):
    """A pack that can be had."""

    catalogue: str | None = None
    """None for a bundled pack."""
    name: str
    version: str
    description: str
    type: str
    tags: tuple[str, ...] = ()
    author: str = ""
    digest: str
    installed: str | None = None
    """The digest that is granted to a pack of this name."""


class StockPack(Command[None]):
    """Give Mind a bundle for the `SaveCatalogue` that follows."""

    op = "stock_pack"
    changes = True
    bundle: _Bundle = Field(repr=False)


class SaveCatalogue(Command[CatalogueInfo]):
    """Add a catalogue, or replace all that it lists at once."""

    op = "save_catalogue"
    changes = True
    name: _Name
    source: _Source
    commit: Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{40,64}$")]
    digests: Annotated[tuple[_Digest, ...], Field(max_length=CATALOGUE_PACKS)]
    skipped: Annotated[tuple[SkippedPack, ...], Field(max_length=CATALOGUE_PACKS)] = ()


class ListCatalogues(Command[list[CatalogueInfo]]):
    op = "catalogues"


class RemoveCatalogue(Command[None]):
    op = "remove_catalogue"
    changes = True
    name: _Name


class SearchPacks(Command[list[Listing]]):
    """Those that have every word, the matches by name first."""

    op = "search_packs"
    query: Annotated[str, StringConstraints(max_length=200, pattern=ONE_LINE)] = ""
    catalogue: _Name | None = None
    limit: _Count = 1000


class ListedBundle(Record):
    catalogue: str
    bundle: str = Field(repr=False)
    """In base64."""


class ReadListing(Command[ListedBundle]):
    op = "read_listing"
    pack: _Name
    catalogue: _Name | None = None
    """Needed if several offer different packs of that name."""
