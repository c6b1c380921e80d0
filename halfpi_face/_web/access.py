"""Who is asking. A route takes `Reader` or `Actor`, and gets that device's Face for as long as it responds."""

import hashlib
import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from typing import Annotated

from fastapi import Depends, Header, Request
from fastapi.security import HTTPBearer
from pydantic import TypeAdapter

from gateway_core import Identity
from halfpi_face._client.face import Face
from halfpi_face._client.pins import HeldPins
from halfpi_face._errors import InvalidArgument
from halfpi_face._web import limits
from halfpi_face._web.credentials import Cookie, Token
from halfpi_face._web.errors import Rejected, unauthenticated
from halfpi_face._web.links import Links
from halfpi_face._web.site import visit_of

SECRET_HEADER, PINS_HEADER, EPOCH_HEADER = "Halfpi-Secret", "Halfpi-Pins", "Halfpi-Epoch"
PAIRING_PATHS = ("/api/join", "/api/session")
"""These take requests from anybody."""

_BEARER = HTTPBearer(auto_error=False, scheme_name="token", description="From `POST /api/join`.")
_PINS = TypeAdapter(dict[str, str])


@asynccontextmanager
async def face_for(request: Request, *, acting: bool) -> AsyncIterator[Face]:
    """Raises a 401, or `ConnectionFailed`."""
    credential, identity = _presented(request, acting)
    brought = _brought_pins(request)
    pins = HeldPins(brought)
    async with links_of(request).lease(identity, credential, visit_of(request).address) as (caller, pairing):
        request.state.pins, request.state.epoch = (brought, pins), caller.welcome.epoch
        if request.headers.get(EPOCH_HEADER, "") not in ("", caller.welcome.epoch):
            cause = "Mind was restored from a backup since, so this may have been done already."
            raise Rejected(409, "conflict", cause, "Check, and send it again if it was not.")
        if isinstance(credential, Cookie) and credential.due_for_renewal:
            set_cookie(request, credential)
        if isinstance(credential, Cookie) and caller.welcome.reading:
            yield Face(caller, replace(pairing, role=credential.role), pins, credential.signing_key)
        else:
            yield Face(caller, pairing, pins)


async def refuse_strangers(request: Request) -> None:
    """Before a complaint about a request's form, so that a missing or revoked token always gets its 401."""
    if request.scope["path"] not in PAIRING_PATHS:
        async with face_for(request, acting=False):
            pass


def links_of(request: Request) -> Links:
    links: Links = request.app.state.links
    return links


def set_cookie(request: Request, cookie: Cookie | None) -> None:
    """Have the response set it, whatever that response is. None removes it."""
    visit = visit_of(request)
    value, age = (cookie.renewed().encode(), limits.COOKIE_S) if cookie else ("", 0)
    secure = "; Secure" if visit.secure else ""
    request.state.cookie = f"{visit.cookie_name}={value}; Max-Age={age}; Path=/; HttpOnly; SameSite=Lax{secure}"


def headers_for_client(request: Request) -> dict[str, str]:
    """What the client must keep after this request: its cookie and its pins, if they have changed, and the epoch."""
    headers = {}
    if cookie := getattr(request.state, "cookie", None):
        headers["Set-Cookie"] = cookie
    if epoch := getattr(request.state, "epoch", None):
        headers[EPOCH_HEADER] = epoch
    brought, pins = getattr(request.state, "pins", (None, None))
    if pins and (now := pins.all()) != brought:
        headers[PINS_HEADER] = json.dumps(now, separators=(",", ":"))
    return headers


def _presented(request: Request, acting: bool) -> tuple[Token | Cookie, Identity]:
    scheme, _, text = request.headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer":  # any other scheme is a proxy's own
        token = Token.parse(text.strip())
        return token, token.identity
    if not (text := request.cookies.get(visit_of(request).cookie_name, "")):
        advice = "Post a ticket from `halfpi invite face NAME` to /api/join, and send `Authorization: Bearer TOKEN`."
        raise unauthenticated("This request has no token and no cookie.", advice)
    cookie = Cookie.parse(text)
    if secret := request.headers.get(SECRET_HEADER):
        return cookie, cookie.unlocked(secret)
    if acting:
        raise unauthenticated("This browser has its cookie but not its secret, so it can only read.")
    return cookie, cookie.identity


def _brought_pins(request: Request) -> dict[str, str]:
    try:
        return _PINS.validate_json(request.headers.get(PINS_HEADER) or "{}")
    except ValueError:
        raise InvalidArgument(f"{PINS_HEADER} is not a JSON object of names and keys.") from None


async def _reader(request: Request, _: Annotated[object, Depends(_BEARER)]) -> AsyncIterator[Face]:
    async with face_for(request, acting=False) as face:
        yield face


async def _actor(request: Request, _: Annotated[object, Depends(_BEARER)]) -> AsyncIterator[Face]:
    async with face_for(request, acting=True) as face:
        yield face


async def _request_id(
    key: Annotated[
        str | None,
        Header(
            alias="Idempotency-Key",
            description="Makes it safe to repeat: the same key gives the same answer.",
            min_length=1,
            max_length=limits.KEY_CHARS,
        ),
    ] = None,
) -> str | None:
    """Mind takes fewer ids than clients make, so any other is known to it by its hash."""
    if key is None or (key.isascii() and key.isprintable() and len(key) <= limits.PLAIN_KEY_CHARS):
        return key
    return f"sha256:{hashlib.sha256(key.encode()).hexdigest()}"


Reader = Annotated[Face, Depends(_reader)]
"""A token, or a cookie with or without its secret. `role` and `signing_key` are the device's own in any case."""
Actor = Annotated[Face, Depends(_actor)]
"""A token, or a cookie with its secret."""
RequestId = Annotated[str | None, Depends(_request_id)]
