"""Catalogues of packs. A terminal adds and refreshes them, since this host fetches nothing for a request."""

from typing import Annotated

from fastapi import Path, Query

from gateway_core.wire import ONE_LINE, CatalogueInfo, Listing
from halfpi_face._web.access import Actor, Reader, RequestId
from halfpi_face._web.api import limits
from halfpi_face._web.api.routing import feature
from halfpi_face._web.api.shapes import Limit, Name

router = feature("Packs")


@router.get("/catalogues", summary="List the catalogues")
async def list_catalogues(face: Reader) -> list[CatalogueInfo]:
    """`halfpi pack catalogue` adds and refreshes them."""
    return await face.catalogues()


@router.delete("/catalogues/{name}", summary="Remove a catalogue", status_code=204)
async def remove_catalogue(face: Actor, request_id: RequestId, name: Annotated[Name, Path()]) -> None:
    """The packs that were installed from it stay."""
    await face.remove_catalogue(name, request_id=request_id)


@router.get("/pack-listings", summary="Search the catalogues and the bundled packs")
async def search_packs(
    face: Reader,
    query: Annotated[str, Query(max_length=200, pattern=ONE_LINE, description="Words that must all occur.")] = "",
    catalogue: Annotated[Name | None, Query(description="Only this catalogue's.")] = None,
    limit: Limit = limits.LISTED,
) -> list[Listing]:
    """The matches by name come first."""
    return await face.search_packs(query, catalogue=catalogue, limit=limit)
