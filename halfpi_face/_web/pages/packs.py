"""The packs, the catalogue, each pack with its history, and each pack run."""

from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from gateway_core.wire import PackDetail, PackFiles
from halfpi_core.packs import Manifest
from halfpi_face._client.face import Face
from halfpi_face._errors import Refused
from halfpi_face._packs import listed
from halfpi_face._packs.metrics import metrics_of
from halfpi_face._web.access import Reader
from halfpi_face._web.pages import limits
from halfpi_face._web.pages.pack_forms import input_fields, setting_fields
from halfpi_face._web.pages.page import page
from halfpi_face._web.pages.rendering import Context

router = APIRouter()


@router.get("/packs")
async def packs(request: Request, face: Reader) -> Response:
    async def load() -> Context:
        return {"packs": sorted(await face.packs(), key=lambda pack: pack.status == "paused" and not pack.problems)}

    return await page(request, face, "packs.html", load)


@router.get("/catalogue")
async def catalogue(
    request: Request, face: Reader, query: Annotated[str, Query(max_length=limits.SEARCH_CHARS)] = ""
) -> Response:
    async def load() -> Context:
        found = await face.search_packs(" ".join(query.split()), limit=limits.LISTED_OFFERS + 1)
        return {
            "listings": found[: limits.LISTED_OFFERS],
            "more": len(found) > limits.LISTED_OFFERS,
            "catalogues": await face.catalogues(),
            "query": query,
            "longest": limits.SEARCH_CHARS,
        }

    return await page(request, face, "catalogue.html", load)


@router.get("/packs/{name}")
async def pack(request: Request, face: Reader, name: str, before: str = "") -> Response:
    async def load() -> Context:
        found = await face.pack(name)
        manifest = Manifest.model_validate(found.manifest)
        runs = await face.pack_runs(found.id, before=before or None, limit=limits.LISTED_PACK_RUNS + 1)
        return {
            "pack": found,
            "manifest": manifest,
            "metrics": await metrics_of(face, found),
            "inputs": input_fields(manifest),
            "settings": setting_fields(manifest),
            "newer": await _has_newer(face, found),
            "runs": runs[: limits.LISTED_PACK_RUNS],
            "older": len(runs) > limits.LISTED_PACK_RUNS,
            "before": before,
            "stats": await face.pack_stats(found.id),
            "secrets": await face.pack_secrets(found.id) if manifest.secrets else [],
            "hands": await face.hands(),
            "projects": await face.projects(),
            "models": await face.models(),
        }

    return await page(request, face, "pack.html", load)


@router.get("/pack-runs/{id}")
async def pack_run(request: Request, face: Reader, id: str) -> Response:
    made: PackFiles | None = None

    async def load() -> Context:
        nonlocal made
        run = await face.pack_run(id)
        if run.status.ended and (made is None or made.remarks):  # a whole list is asked of the Hand only once
            try:
                made = await face.pack_files(run.id)
            except Refused as error:
                made = PackFiles(remarks=(str(error),))
        return {"run": run, "made": made or PackFiles()}

    return await page(request, face, "pack_run.html", load)


async def _has_newer(face: Face, pack: PackDetail) -> bool:
    if pack.bundled or not pack.source.startswith(listed.PREFIX):
        return pack.shipped not in (None, pack.digest)
    offers = await face.search_packs(pack.name)
    return any(listed.source_for(o.name, o.catalogue) == pack.source and o.digest != pack.digest for o in offers)
