"""A pack's secrets, its webhook, and its signed grant."""

import hashlib
from typing import Annotated

from fastapi import Path
from pydantic import Field, StrictBool, StringConstraints

from gateway_core.wire import PackSecretInfo, PackWebhook
from halfpi_face._client.face import Face
from halfpi_face._client.pack_keys import PackGrant
from halfpi_face._errors import CannotSign, Refused
from halfpi_face._terminal.calls import exact
from halfpi_face._web.access import Actor, Reader, RequestId
from halfpi_face._web.api import limits
from halfpi_face._web.api.packs import Shown
from halfpi_face._web.api.routing import feature
from halfpi_face._web.api.shapes import Name, NameOrId, Shape

router = feature("Packs")
_Name = Annotated[Name, Path()]


class NewSecret(Shape):
    value: Annotated[str, StringConstraints(min_length=1, max_length=limits.SECRET_CHARS)] = Field(repr=False)
    hands: Annotated[tuple[Name, ...], Field(max_length=limits.LISTED)] = ()
    """Default: those that the pack runs on."""


class SealedFor(Shape):
    hands: tuple[str, ...]


class WebhookChanges(Shape):
    rotate: StrictBool = False
    """Replace the secret. The old one stops working at once."""
    same_bodies: StrictBool | None = None
    """Whether a body that it has already had starts another run, under a new delivery id."""


class GrantReview(Shape):
    """What would be signed, worked out by the web Face from the files that Mind holds."""

    name: str
    digest: str
    rights: tuple[str, ...]
    places: tuple[str, ...]
    warnings: tuple[str, ...]
    shown: str


class GrantConsent(Shape):
    shown: Shown


@router.get("/packs/{name}/secrets", summary="List a pack's secrets")
async def list_pack_secrets(face: Reader, name: NameOrId) -> list[PackSecretInfo]:
    """With the Hands that each is set for. No answer ever holds a value."""
    return await face.pack_secrets(name)


@router.put("/packs/{name}/secrets/{secret}", summary="Set a pack's secret")
async def set_pack_secret(face: Actor, request_id: RequestId, name: _Name, secret: _Name, body: NewSecret) -> SealedFor:
    """The web Face seals it to each Hand's key, with the pack's name, so Mind cannot read it."""
    return SealedFor(hands=tuple(await face.set_pack_secret(name, secret, **dict(body), request_id=request_id)))


@router.delete("/packs/{name}/secrets/{secret}", summary="Remove a pack's secret", status_code=204)
async def remove_pack_secret(face: Actor, request_id: RequestId, name: NameOrId, secret: _Name) -> None:
    await face.remove_pack_secret(name, secret, request_id=request_id)


@router.post("/packs/{name}/webhook", summary="Get a pack's webhook URL and secret")
async def open_webhook(
    face: Actor, request_id: RequestId, name: NameOrId, body: WebhookChanges | None = None
) -> PackWebhook:
    """The first time makes them."""
    return await face.pack_webhook(name, **dict(body or ()), request_id=request_id)


@router.get("/packs/{name}/grant", summary="See what signing for a pack would allow")
async def review_pack_grant(face: Actor, name: NameOrId) -> GrantReview:
    """For its Hands that want signatures, and trust this device."""
    return (await _grant(face, name))[1]


@router.post("/packs/{name}/grant", summary="Sign for a pack's present version", status_code=204)
async def grant_pack(face: Actor, request_id: RequestId, name: NameOrId, body: GrantConsent) -> None:
    grant, review = await _grant(face, name)
    if review.shown != body.shown:
        raise Refused(f"{grant.name} has changed since its rights were shown.", "Try again.", "conflict")
    await face.grant_pack(grant, request_id=request_id)


async def _grant(face: Face, name: str) -> tuple[PackGrant, GrantReview]:
    if (grant := await face.review_pack_grant(name)) is None:
        raise CannotSign("No Hand that this pack uses wants signatures from this device.")
    signed = [(hand.public_key, scope.model_dump_json()) for hand, scope in grant.places]
    return grant, GrantReview(
        name=grant.name,
        digest=grant.digest,
        rights=tuple(map(exact, grant.rights)),
        places=tuple(exact(f"{hand.name} · {scope.workspace}") for hand, scope in grant.places),
        warnings=(f"These files are on Mind's word. A copy that you trust should have the digest {grant.digest}.",),
        shown=hashlib.sha256(ascii((grant.digest, grant.rights, signed)).encode()).hexdigest(),
    )
