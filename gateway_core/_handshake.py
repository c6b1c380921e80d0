"""The four messages that open a link: two of Noise, the device's `Hello`, and Mind's answer."""

import asyncio
from contextlib import suppress

from gateway_core._channel import Channel, frames_of
from gateway_core._errors import ProtocolError, WrongMind, goodbye_error
from gateway_core._identity import Identity
from gateway_core._limits import MAX_HELLO_BYTES
from gateway_core._noise import KEY_BYTES, TAG_BYTES, Initiator, Responder
from gateway_core._socket import Socket
from gateway_core._version import PROLOGUE
from gateway_core.wire import Goodbye, Hello, Message, Welcome, decode

_OPENING_BYTES = 2 * (KEY_BYTES + TAG_BYTES)
_REPLY_BYTES = KEY_BYTES + TAG_BYTES
_WRONG_KEY = b"wrong key"
"""Sent in the clear in place of the reply. Anybody could forge it, so it only words an error that is retried."""


async def prove(socket: Socket, identity: Identity, mind_key: str) -> Channel:
    """The device's side of Noise. Only the holder of Mind's key gets through it, and Mind acts on none of it."""
    noise = Initiator(identity.static, bytes.fromhex(mind_key), PROLOGUE)
    await socket.send(noise.write())
    reply = await socket.recv()
    if reply == _WRONG_KEY:
        raise WrongMind("The Mind at that address has a different key from the one that this device was given.")
    if len(reply) != _REPLY_BYTES:
        raise ProtocolError("The handshake's reply has the wrong length.")
    noise.read(reply)
    return Channel(*noise.split())


async def introduce(socket: Socket, channel: Channel, hello: Hello) -> Welcome:
    """The rest of the device's side. Raises the error that a Goodbye stands for."""
    await send_first(socket, channel, hello)
    match _first_message(channel, await socket.recv()):
        case Welcome() as welcome:
            return welcome
        case Goodbye(code=code, message=text):
            raise goodbye_error(code, text)
    raise ProtocolError("Mind answered with neither a welcome nor a goodbye.")


async def hear(socket: Socket, identity: Identity) -> tuple[Channel, str, Hello]:
    """Mind's side, up to the `Hello`, which proves that the returned public key's holder is there."""
    opening = await socket.recv()
    if len(opening) != _OPENING_BYTES:
        raise ProtocolError("The handshake's opening has the wrong length.")
    noise = Responder(identity.static, PROLOGUE)
    try:
        noise.read(opening)
    except ProtocolError:
        await socket.send(_WRONG_KEY)
        raise
    await socket.send(noise.write())
    channel = Channel(*noise.split())
    frame = await socket.recv()
    if len(frame) > MAX_HELLO_BYTES:
        raise ProtocolError(f"A hello is over the limit of {MAX_HELLO_BYTES:,} bytes.")
    if not isinstance(hello := _first_message(channel, frame), Hello):
        raise ProtocolError("The first message is not a hello.")
    return channel, noise.remote.hex(), hello


async def send_first(socket: Socket, channel: Channel, message: Message) -> None:
    """Send a message before there is a Link to queue it."""
    for frame in frames_of(message):
        await socket.send(channel.seal(frame))


async def hang_up(socket: Socket, within_s: float) -> None:
    """Close a socket, waiting no longer than that for the peer."""
    with suppress(TimeoutError):
        async with asyncio.timeout(within_s):
            await socket.close()


def _first_message(channel: Channel, frame: bytes) -> Message | None:
    data = channel.open(frame)
    return decode(data) if isinstance(data, bytes) else None
