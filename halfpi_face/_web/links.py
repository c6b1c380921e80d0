"""The links to Mind: one for each key that is in use, shared by that key's requests."""

import asyncio
import logging
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, nullcontext
from dataclasses import dataclass, field, replace

from gateway_core import (
    BadUrl,
    Caller,
    DeviceRevoked,
    GatewayError,
    Identity,
    Pairing,
    Ticket,
    Timing,
    WrongMind,
    redeem,
)
from gateway_core.wire import Kind, Role
from halfpi_face._errors import ConnectionFailed, FaceError, as_face_errors
from halfpi_face._web import limits
from halfpi_face._web.credentials import Credential
from halfpi_face._web.errors import Rejected, too_many, unauthenticated
from halfpi_face._web.minds import OtherMind, ServedBook, ServedMind
from halfpi_face._web.strangers import Turnstile

log = logging.getLogger(__name__)

_TIMING = Timing(handshake_s=limits.DIAL_S, max_redial_s=limits.REDIAL_S)
_Name = tuple[str, str]
"""A device's public key, and its Mind's."""


@dataclass(eq=False)
class _Link:
    opened: asyncio.Future[tuple[Caller, Pairing] | FaceError] = field(default_factory=asyncio.Future)
    users: int = 0
    expiry: asyncio.TimerHandle | None = None
    keeper: asyncio.Task[None] = field(init=False)


class Links:
    """Only a key that Mind has admitted takes up room. Links redial by themselves, wherever Mind is by then."""

    def __init__(self, mind: ServedMind) -> None:
        self._mind = mind
        self._turnstile = Turnstile()
        self._links: dict[_Name, _Link] = {}  # least recently used first, as in `_known`
        self._known: dict[_Name, None] = {}
        self._keepers: set[asyncio.Task[None]] = set()
        self._closed = False

    async def redeem(self, ticket: Ticket, identity: Identity, reading_key: str | None, address: str) -> Pairing:
        """Cancelling leaves open whether the device was made. The same identity can try again."""
        async with self._turnstile.passing(address):
            with as_face_errors():
                ticket = replace(ticket, url=self._mind.url_for(ticket.mind_key, ticket.url))
                try:
                    pairing = await redeem(ticket, identity, reading_key=reading_key, timing=_TIMING)
                except WrongMind:
                    raise OtherMind from None
        self._mind.accepted(ticket.mind_key, ticket.url)
        for key in filter(None, (identity.public_key, reading_key)):
            self._remember((key, ticket.mind_key))
        log.info("%s has joined.", pairing.name, extra={"event": "device.joined", "device": pairing.device})
        return pairing

    @asynccontextmanager
    async def lease(
        self, identity: Identity, credential: Credential, address: str
    ) -> AsyncIterator[tuple[Caller, Pairing]]:
        """A link that is up now, and is kept until the block ends. Raises `FaceError`."""
        if self._closed:
            raise ConnectionFailed("The web Face is stopping.", "Try again once it is back.")
        name = identity.public_key, credential.mind_key
        link = self._links.pop(name) if name in self._links else self._start(name, identity, credential, address)
        self._links[name] = link
        if link.users >= limits.REQUESTS_PER_KEY:
            cause = f"This device has {limits.REQUESTS_PER_KEY} requests and streams open, which is the limit."
            raise too_many(cause, "Close some of its tabs or streams.")
        link.users += 1
        if link.expiry:
            link.expiry.cancel()
        try:
            if isinstance(opened := await asyncio.shield(link.opened), FaceError):
                raise opened
            await self._check(name, link, opened[0])
            yield opened
        finally:
            link.users -= 1
            if not link.users and self._links.get(name) is link:
                link.expiry = asyncio.get_running_loop().call_later(limits.LINK_IDLE_S, self._drop, name, link)

    async def close(self) -> None:
        """Whatever still waits for Mind raises `ConnectionFailed`, which ends the streams."""
        self._closed = True
        for name, link in list(self._links.items()):
            self._drop(name, link)
        await asyncio.gather(*self._keepers, return_exceptions=True)

    async def _check(self, name: _Name, link: _Link, caller: Caller) -> None:
        with as_face_errors():
            try:
                await caller.until_online(limits.PATIENCE_S)
            except GatewayError as error:
                if not error.retry:
                    self._known.pop(name, None)
                if not error.retry or link.users == 1:  # the next request learns afresh what is wrong
                    self._drop(name, link)
                raise

    def _start(self, name: _Name, identity: Identity, credential: Credential, address: str) -> _Link:
        def ended(keeper: asyncio.Task[None]) -> None:
            self._keepers.remove(keeper)
            if not link.opened.done():
                link.opened.set_result(ConnectionFailed("The link to Mind was closed.", "Try again."))

        link = _Link()
        link.keeper = asyncio.create_task(self._keep(name, link, identity, credential, address))
        link.keeper.add_done_callback(ended)
        self._keepers.add(link.keeper)
        return link

    async def _keep(self, name: _Name, link: _Link, identity: Identity, credential: Credential, address: str) -> None:
        async with AsyncExitStack() as stack:
            try:
                async with nullcontext() if name in self._known else self._turnstile.passing(address):
                    opened = await self._open(stack, identity, credential)
                self._remember(name)
                self._make_room()
            except FaceError as error:
                if isinstance(error, Rejected) and error.status == 401:
                    self._known.pop(name, None)
                del self._links[name]
                link.opened.set_result(error)
            else:
                link.opened.set_result(opened)
                await asyncio.Future()

    async def _open(self, stack: AsyncExitStack, identity: Identity, credential: Credential) -> tuple[Caller, Pairing]:
        with as_face_errors():
            try:
                url = self._mind.url_for(key := credential.mind_key, credential.url)
                pairing = Pairing(identity, Kind.FACE, url, key, device="", name="", role=Role.OBSERVER)
                book = ServedBook(self._mind, key, url)
                caller = Caller(pairing, connect_s=0, patience_s=limits.PATIENCE_S, book=book, timing=_TIMING)
                welcome = (await stack.enter_async_context(caller)).welcome
                self._mind.accepted(key, url)
            except (OtherMind, WrongMind, BadUrl):
                raise unauthenticated(f"This {credential.NOUN} is not for the Mind that is served here.") from None
            except DeviceRevoked as error:
                raise unauthenticated(str(error)) from None
        return caller, replace(pairing, device=welcome.device, name=welcome.name, role=welcome.role)

    def _remember(self, name: _Name) -> None:
        self._known[name] = self._known.pop(name, None)
        if len(self._known) > limits.KNOWN_KEYS:
            del self._known[next(iter(self._known))]

    def _make_room(self) -> None:
        admitted = [(name, link) for name, link in self._links.items() if link.opened.done()]
        if len(admitted) >= limits.LINKS:
            if (idle := next((entry for entry in admitted if not entry[1].users), None)) is None:
                raise too_many(f"The web Face is serving {limits.LINKS} devices, which is the limit.", "Try again.")
            self._drop(*idle)

    def _drop(self, name: _Name, link: _Link) -> None:
        if self._links.get(name) is link:
            del self._links[name]
            link.keeper.cancel()
        if link.expiry:
            link.expiry.cancel()
