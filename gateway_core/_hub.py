"""Mind's side of the gateway: who is let in, and who is connected now."""

import asyncio
import itertools
import logging
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from gateway_core._asgi import Receive, Scope, Send, accept_websocket, source_of
from gateway_core._channel import Channel
from gateway_core._errors import GatewayError, ProtocolError
from gateway_core._handshake import hang_up, hear, send_first
from gateway_core._identity import Identity
from gateway_core._limits import DEFAULT_TIMING, MAX_LINKS_PER_FACE, MAX_STRANGERS, Timing
from gateway_core._link import Link
from gateway_core._serving import serve_link
from gateway_core._socket import Socket
from gateway_core._version import CAPABILITIES, VERSION
from gateway_core.wire import Goodbye, Hello, Kind, Welcome

_log = logging.getLogger("gateway_core")

_REVOKED = Goodbye(code="revoked", message="This device was revoked on Mind.")
_REPLACED = Goodbye(code="replaced", message="Another process has connected to Mind with this Hand's key.")
_STOPPING = Goodbye(code="unavailable", message="Mind is shutting down.")
_FAILED = Goodbye(code="unavailable", message="Mind could not check this device. Its log says why.")
_CROWDED = Goodbye(code="unavailable", message=f"This Face is at its limit of {MAX_LINKS_PER_FACE} links to Mind.")


@dataclass(frozen=True)
class Peer:
    """An admitted device on one link."""

    link: Link
    hello: Hello
    welcome: Welcome
    public_key: str


@dataclass(eq=False)
class _Stranger:
    """A connection that has not been admitted yet."""

    serial: int
    deadline: asyncio.Timeout
    dropped: set[str] = field(default_factory=set)
    """Devices that were revoked meanwhile, which `admit` may have read too early."""


@dataclass(eq=False)
class _Seat:
    peer: Peer
    serial: int
    after: "list[_Seat]"
    """Earlier links of the same Hand, which must be done with first."""
    vacated: asyncio.Event = field(default_factory=asyncio.Event)


class Hub:
    """Runs every connection to Mind.

    `admit` decides on a proven public key and its `Hello`. It is cancelled if the connection runs out of time.
    `serve` then has the link. When it returns the link is closed, and if it outlives the link by `Timing.grace_s` it
    is cancelled. A failure of either is logged, and costs only that connection.
    """

    def __init__(
        self,
        identity: Identity,
        admit: Callable[[str, Hello], Awaitable[Welcome | Goodbye]],
        serve: Callable[[Peer], Awaitable[None]],
        timing: Timing = DEFAULT_TIMING,
    ) -> None:
        self._identity = identity
        self._admit = admit
        self._serve = serve
        self._timing = timing
        self._serials = itertools.count()
        self._strangers: dict[int, _Stranger] = {}  # oldest first
        self._seats: dict[str, list[_Seat]] = {}
        self._closed = False

    async def asgi(self, scope: Scope, receive: Receive, send: Send) -> None:
        """An ASGI WebSocket endpoint, for any path."""
        source = source_of(scope)
        # Returning drops a stranger at once, whereas a close frame would have the server wait for its reply.
        if (socket := await accept_websocket(scope, receive, send)) and (seat := await self._vet(socket, source)):
            await self._occupy(seat, source)

    async def accept(self, socket: Socket, source: str) -> None:
        """Run one connection to its end, and close it. `source` names it in the log. Cancelling cancels `serve`."""
        seat = None
        try:
            seat = await self._vet(socket, source)
        finally:
            if seat is None:
                await hang_up(socket, self._timing.close_s)
        if seat:
            await self._occupy(seat, source)

    def online(self, device_id: str) -> bool:
        return bool(self._live(device_id))

    async def drop(self, device_id: str) -> None:
        """Tell a device that it is revoked and end its links. Call it once `admit` would refuse the device.

        Nothing more is received from it. This does not wait for its `serve`, so it may be called from there.
        """
        for stranger in self._strangers.values():
            stranger.dropped.add(device_id)
        await _dismiss(self._seats.get(device_id, []), _REVOKED)

    async def close(self) -> None:
        """End every connection, refuse new ones, and wait for each `serve` to finish. Not to be called from one."""
        self._closed = True
        while self._strangers:
            self._evict_oldest()
        seats = [seat for seats in self._seats.values() for seat in seats]
        await _dismiss(seats, _STOPPING)
        for seat in seats:
            await seat.vacated.wait()

    async def _vet(self, socket: Socket, source: str) -> _Seat | None:
        if self._closed:
            return None
        if len(self._strangers) >= MAX_STRANGERS:
            self._evict_oldest()
        serial = next(self._serials)
        try:
            async with asyncio.timeout(self._timing.handshake_s) as deadline:
                stranger = self._strangers[serial] = _Stranger(serial, deadline)
                return await self._interview(socket, stranger)
        except (GatewayError, TimeoutError) as error:
            _log.debug("Turned away %s: %s", source, str(error) or "It took too long.")
            return None
        finally:
            self._strangers.pop(serial, None)

    def _evict_oldest(self) -> None:
        deadline = self._strangers.pop(next(iter(self._strangers))).deadline
        if not deadline.expired():
            deadline.reschedule(0)

    async def _interview(self, socket: Socket, stranger: _Stranger) -> _Seat | None:
        channel, public_key, hello = await hear(socket, self._identity)
        answer = await self._decide(public_key, hello)
        if stranger.serial not in self._strangers:  # evicted just now, and so no longer told of drops
            return None
        if isinstance(answer, Welcome):
            answer = self._objection(stranger, public_key, hello, answer.device) or answer
        if isinstance(answer, Goodbye) or hello.check_only:
            await send_first(socket, channel, answer)
            return None
        return self._seat(socket, channel, stranger, public_key, hello, answer)

    async def _decide(self, public_key: str, hello: Hello) -> Welcome | Goodbye:
        if missing := sorted(set(hello.requires) - set(CAPABILITIES)):
            text = f"This device needs {', '.join(missing)}, which Mind {VERSION} lacks. Upgrade Half-Pi on Mind."
            return Goodbye(code="version", message=text)
        try:
            answer = await self._admit(public_key, hello)
        except Exception:
            _log.exception("Could not decide whether to admit a device")
            return _FAILED
        if isinstance(answer, Goodbye):
            return answer
        return answer.model_copy(update={"version": VERSION, "capabilities": CAPABILITIES})

    def _objection(self, stranger: _Stranger, public_key: str, hello: Hello, device: str) -> Goodbye | None:
        """What only the Hub can know against an admitted device."""
        if device in stranger.dropped:
            return _REVOKED
        if hello.check_only:
            return None
        if hello.kind is Kind.FACE:  # counted by key, so that a reading key cannot crowd out the device's own
            links = sum(seat.peer.public_key == public_key for seat in self._live(device))
            return _CROWDED if links >= MAX_LINKS_PER_FACE else None
        # An attempt that the Hand gave up on can get here late, and must not unseat the one that followed it.
        return _REPLACED if any(seat.serial > stranger.serial for seat in self._live(device)) else None

    def _seat(
        self, socket: Socket, channel: Channel, stranger: _Stranger, public_key: str, hello: Hello, welcome: Welcome
    ) -> _Seat:
        """Nothing here waits, so no `drop` can fall between the last check and the registration."""
        link = Link(socket, channel, self._timing)
        link.offer(welcome)  # a new link is never busy
        seats = self._seats.setdefault(welcome.device, [])
        earlier = list(seats) if hello.kind is Kind.HAND else []
        for old in earlier:
            old.peer.link.end(_REPLACED)
        seats.append(_Seat(Peer(link, hello, welcome, public_key), stranger.serial, earlier))
        return seats[-1]

    async def _occupy(self, seat: _Seat, source: str) -> None:
        device = seat.peer.welcome.device
        try:
            error = await serve_link(seat.peer.link, self._serve_in_turn(seat), self._timing.grace_s)
            level = logging.WARNING if isinstance(error, ProtocolError) else logging.DEBUG
            _log.log(level, "The link to a device at %s ended: %s", source, error, extra={"device": device})
        except Exception:
            _log.exception("Serving a device at %s failed", source, extra={"device": device})
        finally:
            self._seats[device].remove(seat)
            if not self._seats[device]:
                del self._seats[device]
            seat.vacated.set()

    async def _serve_in_turn(self, seat: _Seat) -> None:
        if seat.after:
            while seat.after:
                await seat.after.pop().vacated.wait()
            if seat.peer.link.closed:
                return
        await self._serve(seat.peer)

    def _live(self, device: str) -> list[_Seat]:
        return [seat for seat in self._seats.get(device, ()) if not seat.peer.link.closed]


async def _dismiss(seats: list[_Seat], goodbye: Goodbye) -> None:
    links = [seat.peer.link for seat in seats]
    for link in links:
        link.end(goodbye)
    for link in links:
        await link.close()
