"""A pack's runs, their files, and when it would next run."""

import asyncio
from datetime import UTC, datetime
from itertools import islice
from typing import Annotated

from fastapi import Query, Response
from fastapi.responses import StreamingResponse
from pydantic import Field

from gateway_core.wire import JsonObject, PackFiles, PackRunInfo, PackStats
from halfpi_core.packs import Manifest, Triggers, firings, schedule_event, zone_named
from halfpi_face._web.access import Actor, Reader, RequestId
from halfpi_face._web.api import limits
from halfpi_face._web.api.downloads import DOWNLOAD, attachment
from halfpi_face._web.api.routing import feature
from halfpi_face._web.api.shapes import Id, Limit, Name, NameOrId, Shape

router = feature("Packs")


class NewPackRun(Shape):
    inputs: JsonObject = Field(default={})
    """By the names of its parameters, in their types or as text."""


class Firings(Shape):
    timezone: str
    firings: tuple[datetime, ...]
    """Each with that zone's offset."""


@router.post("/packs/{name}/runs", summary="Run a pack")
async def run_pack(face: Actor, request_id: RequestId, name: NameOrId, body: NewPackRun | None = None) -> PackRunInfo:
    """It answers once the run is admitted. Wait for its `turn`, or cancel that, as any other."""
    return await face.run_pack(name, body.inputs if body else {}, request_id=request_id)


@router.get("/packs/{name}/runs", summary="List a pack's runs")
async def list_pack_runs(
    face: Reader,
    name: NameOrId,
    before: Annotated[Name | None, Query(description="Only those older than this pack run.")] = None,
    limit: Limit = 50,
) -> list[PackRunInfo]:
    """The newest first."""
    return await face.pack_runs(name, before=before, limit=limit)


@router.get("/packs/{name}/stats", summary="Get a pack's figures")
async def get_pack_stats(face: Reader, name: NameOrId) -> PackStats:
    """Its success rate, approval wait and cost, and the automatic starts that were missed or refused."""
    return await face.pack_stats(name)


@router.get("/pack-runs/{id}", summary="Get a pack run")
async def get_pack_run(face: Reader, id: Id) -> PackRunInfo:
    return await face.pack_run(id)


@router.get("/pack-runs/{id}/files", summary="List the files that a pack run made")
async def list_pack_files(face: Reader, id: Id) -> PackFiles:
    return await face.pack_files(id)


@router.get("/pack-runs/{id}/file", summary="Download a file that a pack run made", **DOWNLOAD)
async def download_pack_file(
    face: Reader, id: Id, name: Annotated[str, Query(min_length=1, description="From the list.")]
) -> Response:
    """Always as an attachment. It comes from the Hand, and is cut short if it changes on the way."""
    download = await face.open_pack_file(id, name)
    return StreamingResponse(download, headers=attachment(name) | {"Content-Length": str(download.size)})


@router.get("/pack-firings", summary="Preview a schedule")
async def preview_schedule(
    face: Reader,
    schedule: Annotated[
        list[Name], Query(max_length=limits.SCHEDULES, description="A cron expression or an interval. Repeatable.")
    ],
    timezone: Name = "UTC",
    count: Annotated[int, Query(ge=1, le=limits.FIRINGS)] = 5,
) -> Firings:
    """The instants at which a pack with this schedule would start."""

    def preview() -> Firings:
        zone, triggers = zone_named(timezone), Triggers(events=tuple(map(schedule_event, schedule)))
        coming = firings(Manifest(name="preview", triggers=triggers), zone, datetime.now(UTC))
        return Firings(timezone=zone.key, firings=tuple(islice(coming, count)))

    return await asyncio.to_thread(preview)
