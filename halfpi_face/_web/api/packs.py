"""Managing packs. Their content comes from Mind or with the request, and never from this host's disk or a URL."""

import asyncio
import base64
from dataclasses import replace
from typing import Annotated

from fastapi import Query
from pydantic import Field, StrictBool, StringConstraints

from gateway_core.wire import JsonObject, PackDetail, PackInfo, PackReview
from halfpi_core.packs import Bundle
from halfpi_face._client.face import Face
from halfpi_face._client.pack_managing import PackChange
from halfpi_face._errors import InvalidArgument, Refused
from halfpi_face._packs import listed
from halfpi_face._terminal.calls import exact
from halfpi_face._web.access import Actor, Reader, RequestId
from halfpi_face._web.api import limits
from halfpi_face._web.api.routing import feature
from halfpi_face._web.api.shapes import Name, NameOrId, Shape

router = feature("Packs")
_Data = Annotated[str, StringConstraints(max_length=limits.PACK_FILE_CHARS)]
Shown = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$"), Field(description="From the review.")]
_Zone = Annotated[Name | None, Field(description="The person's, for a schedule that names none. Default: this host's.")]


class _Overridden(Shape):
    overrides: JsonObject = Field(default={}, examples=[{"schedule": ["0 8 * * 1-5"], "settings": {"depth": "deep"}}])
    """Of `settings`, `device`, `workspace`, `project`, `model`, `mode`, `schedule`, `timezone`, `events`, `notify`.
    Null gives one back to the manifest."""


class _Content(_Overridden):
    listed: Name | None = None
    """A catalogue's pack, as `CATALOGUE/PACK` or `PACK`."""
    manifest: _Data | None = Field(default=None, repr=False)
    """Or a manifest's file, in base64."""
    files: dict[str, _Data] = Field(default={}, max_length=limits.PACK_FILES, repr=False)
    """Those that go with `manifest`, such as PROMPT.md: by path, in base64."""


class PackQuestion(_Content):
    pack: Name | None = None
    """The pack that is to be enabled, configured or updated."""
    update: StrictBool = False
    """With no other content, take what its catalogue or Mind has now."""


class NewPack(_Content):
    shown: Shown
    timezone: _Zone = None


class PackUpdate(_Content):
    shown: Shown


class PackSettings(_Overridden):
    shown: Shown | None = None


class PackConsent(Shape):
    shown: Shown
    timezone: _Zone = None


@router.get("/packs", summary="List the packs")
async def list_packs(face: Reader) -> list[PackInfo]:
    """Each with its status, and the fix for each of its `problems`."""
    return await face.packs()


@router.post("/pack-reviews", summary="See the rights that a pack would get")
async def review_pack(face: Actor, body: PackQuestion) -> PackReview:
    """It changes nothing. Show `rights` to a person, and send `shown` with the same content and overrides."""
    review = (await _change(face, body.pack, body, update=body.update)).review
    lines = {name: tuple(map(exact, getattr(review, name))) for name in ("rights", "more", "changed_files", "warnings")}
    return review.model_copy(update=lines)


@router.post("/packs", summary="Install a pack")
async def install_pack(face: Actor, request_id: RequestId, body: NewPack) -> PackDetail:
    """This grants the reviewed rights and enables it. If it has changed since the review, the answer is 409."""
    change = _as_shown(await _change(face, None, body), body.shown)
    return await face.install_pack(change, timezone=body.timezone, request_id=request_id)


@router.get("/packs/{name}", summary="Get a pack")
async def get_pack(face: Reader, name: NameOrId) -> PackDetail:
    return await face.pack(name)


@router.patch("/packs/{name}", summary="Configure a pack")
async def configure_pack(face: Actor, request_id: RequestId, name: NameOrId, body: PackSettings) -> PackDetail:
    """A change that widens its rights needs `shown`."""
    change = await face.review_pack(name, overrides=body.overrides)
    if body.shown is None and change.review.more:
        cause = f"That gives {change.review.name} more rights: {'; '.join(change.review.more)}."
        raise Refused(cause, "Review them at /api/pack-reviews, and send `shown`.", "conflict")
    return await face.configure_pack(_as_shown(change, body.shown or change.review.shown), request_id=request_id)


@router.delete("/packs/{name}", summary="Remove a pack", status_code=204)
async def remove_pack(
    face: Actor,
    request_id: RequestId,
    name: NameOrId,
    cancel: Annotated[bool, Query(description="Cancel its runs that are under way. Otherwise one is a 409.")] = False,
) -> None:
    await face.remove_pack(name, cancel=cancel, request_id=request_id)


@router.post("/packs/{name}/update", summary="Update a pack")
async def update_pack(face: Actor, request_id: RequestId, name: NameOrId, body: PackUpdate) -> PackDetail:
    """With no content, to what its catalogue or Mind has now."""
    change = _as_shown(await _change(face, name, body, update=True), body.shown)
    return await face.update_pack(change, request_id=request_id)


@router.post("/packs/{name}/enable", summary="Grant a pack's rights, and let it run")
async def enable_pack(face: Actor, request_id: RequestId, name: NameOrId, body: PackConsent) -> PackDetail:
    change = _as_shown(await face.review_pack(name), body.shown)
    return await face.enable_pack(change, timezone=body.timezone, request_id=request_id)


@router.post("/packs/{name}/pause", summary="Pause a pack")
async def pause_pack(face: Actor, request_id: RequestId, name: NameOrId) -> PackDetail:
    """Runs under way go on."""
    return await face.pause_pack(name, request_id=request_id)


async def _change(face: Face, pack: str | None, body: _Content, *, update: bool = False) -> PackChange:
    if body.manifest is not None and body.listed is None:
        bundle = await asyncio.to_thread(_uploaded, body.manifest, body.files)
        return await face.review_pack(pack, source=bundle, overrides=body.overrides)
    if body.manifest is not None or body.files or not (body.listed or pack):
        raise InvalidArgument("Give either `listed`, or `manifest` with any `files`.")
    if body.listed or not (pack and update):
        source = body.listed and listed.PREFIX + body.listed
        return await face.review_pack(pack, source=source, overrides=body.overrides)
    found = await face.pack(pack)
    if found.bundled:
        return await face.review_pack(pack, digest=found.shipped, overrides=body.overrides)
    if not found.source.startswith(listed.PREFIX):
        advice = f"Upload its new files, or run `halfpi pack update {found.name}` in a terminal."
        raise InvalidArgument(f"{found.name} is not from a catalogue, and the web Face fetches nothing.", advice)
    return await face.review_pack(pack, source=found.source, overrides=body.overrides)


def _uploaded(manifest: str, files: dict[str, str]) -> Bundle:
    try:
        given = {**files, "HAND.toml": manifest}
        decoded = {path: base64.b64decode("".join(data.split()), validate=True) for path, data in given.items()}
    except ValueError:
        raise InvalidArgument("The manifest and the files must be in base64.") from None
    return Bundle.of(decoded)


def _as_shown(change: PackChange, shown: str) -> PackChange:
    """Mind refuses it unless this is what the person saw."""
    return replace(change, review=change.review.model_copy(update={"shown": shown}))
