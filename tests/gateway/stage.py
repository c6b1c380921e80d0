"""A Hub under real uvicorn with a toy Mind behind it, and sockets in memory for tests that handle single frames."""

import asyncio
import socket
from contextlib import asynccontextmanager

import uvicorn

from gateway_core import MAX_FRAME_BYTES, Hub, Identity, Link, LinkClosed, Pairing, Ticket, Timing
from gateway_core._channel import Channel
from gateway_core._dial import hello_from
from gateway_core._handshake import introduce, prove
from gateway_core._noise import Initiator, KeyPair, Responder
from gateway_core.wire import Goodbye, Kind, Role, Welcome

QUICK = Timing(first_redial_s=0.01, dropped_redial_s=0.02, max_redial_s=0.02, grace_s=0.05)
"""Redials at once, and gives up on nothing sooner than usual."""


async def until(condition):
    async with asyncio.timeout(30):
        while not condition():
            await asyncio.sleep(0.002)


async def echo(peer):
    async for message in peer.link:
        await peer.link.send(message)


class Stage:
    """Admits the devices that it enrolled or invited. Tests replace `serve` and `after_admit` as they need."""

    def __init__(self, timing=QUICK):
        self.identity = Identity.generate()
        self.hub = Hub(self.identity, self._admit, self._serve, timing)
        self.url = "ws://127.0.0.1"
        self.epoch, self.term = "first", None
        self.devices, self.tickets = {}, {}
        self.hellos, self.peers, self.accepting = [], [], []
        self.serve = echo
        self.after_admit = None

    def enrol(self, kind=Kind.HAND, url=None):
        identity = Identity.generate()
        device = self.devices[identity.public_key] = f"d{len(self.devices)}"
        return Pairing(identity, kind, url or self.url, self.identity.public_key, device, "study", Role.OPERATOR)

    def invite(self, kind=Kind.HAND, url=None):
        secret = self.identity.derive_secret(str(len(self.tickets)))
        self.tickets[secret] = None
        return Ticket(url or self.url, self.identity.public_key, secret, kind)

    def knock(self):
        """A new connection to the Hub, in memory."""
        ours, theirs = Pipe.pair()
        self.accepting.append(asyncio.create_task(self.hub.accept(theirs, "a test")))
        return ours

    async def enter(self, pairing, pipe=None, **hello_fields):
        """A device's Link, in memory."""
        pipe = pipe or self.knock()
        hello = hello_from(pairing.identity, pairing.kind).model_copy(update=hello_fields)
        channel = await prove(pipe, pairing.identity, pairing.mind_key)
        await introduce(pipe, channel, hello)
        return Link(pipe, channel, QUICK)

    async def close(self):
        await self.hub.close()
        await asyncio.gather(*self.accepting)

    async def _admit(self, key, hello):
        self.hellos.append(hello)
        if hello.secret:
            if self.tickets.get(hello.secret, "nobody") not in (None, key):
                return Goodbye(code="ticket", message="That ticket is used or unknown.")
            self.tickets[hello.secret] = key
            self.devices.setdefault(key, f"d{len(self.devices)}")
        if (device := self.devices.get(key)) is None:
            return Goodbye(code="unknown", message="Mind does not know this device.")
        if self.after_admit:
            await self.after_admit()
        return Welcome(device=device, name="study", role=Role.OPERATOR, epoch=self.epoch, term=self.term)

    async def _serve(self, peer):
        self.peers.append(peer)
        await self.serve(peer)


@asynccontextmanager
async def listening(app, **options):
    """Serve an ASGI app as Mind does, and yield the port."""
    config = uvicorn.Config(
        app,
        interface="asgi3",
        ws="websockets-sansio",
        ws_max_size=MAX_FRAME_BYTES,
        ws_per_message_deflate=False,
        ws_ping_interval=None,
        lifespan="off",
        log_config=None,
        **options,
    )
    config.load()
    server = uvicorn.Server(config)
    server.lifespan = config.lifespan_class(config)
    with socket.socket(proto=socket.IPPROTO_TCP) as listener:
        listener.bind(("127.0.0.1", 0))
        await server.startup([listener])
        try:
            yield listener.getsockname()[1]
        finally:
            server.servers[0].close()
            for connection in list(server.server_state.connections):
                connection.transport.abort()
            await asyncio.gather(*server.server_state.tasks)


class Pipe:
    """One end of a `Socket` in memory. Clearing `flowing` stalls its sends, as a full buffer does."""

    def __init__(self):
        self.incoming = asyncio.Queue()
        self.sent = []
        self.closed = False
        self.flowing = asyncio.Event()
        self.flowing.set()

    @classmethod
    def pair(cls):
        one, other = cls(), cls()
        one.other, other.other = other, one
        return one, other

    async def send(self, data):
        await self.flowing.wait()
        if self.closed:
            raise LinkClosed("The pipe is closed.")
        self.sent.append(data)
        self.other.incoming.put_nowait(data)

    async def recv(self):
        if (data := await self.incoming.get()) is None:
            self.incoming.put_nowait(None)
            raise LinkClosed("The pipe is closed.")
        return data

    async def close(self):
        for end in (self, self.other):
            end.closed = True
            end.incoming.put_nowait(None)


def channels():
    """The two ends of a finished handshake."""
    mind = KeyPair.generate()
    initiator, responder = Initiator(KeyPair.generate(), mind.public, b""), Responder(mind, b"")
    responder.read(initiator.write())
    initiator.read(responder.write())
    return Channel(*initiator.split()), Channel(*responder.split())
