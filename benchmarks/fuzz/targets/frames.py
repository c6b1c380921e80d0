"""The gateway. An input's first byte says which part it is for:

m  a wire message        c  a command's arguments, after its name       f  frames, one a line
h  Mind's handshake      d  a device's handshake

Frames and first messages are properly encrypted, as a paired peer's would be, unless the input says to harm them.
"""

from collections.abc import Callable
from unittest.mock import patch

from pydantic import ValidationError
from pydantic_core import from_json, to_json

from benchmarks.fuzz.examples import example
from benchmarks.fuzz.oracles import Broken, finish, pieces, require
from gateway_core import GatewayError, Identity, ProtocolError, wire
from gateway_core._channel import BODY_BYTES, LAST_PART, PART, WHOLE, Channel, frames_of
from gateway_core._handshake import hear, introduce, prove
from gateway_core._limits import MAX_HELLO_BYTES
from gateway_core._noise import Cipher, Initiator, Responder
from gateway_core._version import PROLOGUE

WORDS = (
    *(f"\n{start}" for start in "\0\1\2\3\4\5XRTD"),
    "goodbye",
    "chunk",
    "hello",
    "1e999",
    "=wrong key",
    "9999-12-31T23:59:59-23:59",
)
_MIND, _DEVICE = Identity(b"m" * 32), Identity(b"d" * 32)
_HELLO = wire.Hello(kind=wire.Kind.HAND, version="1")
_PUBLIC = [value for name in wire.__all__ if isinstance(value := getattr(wire, name), type)]
_MESSAGES = [kind for kind in _PUBLIC if issubclass(kind, wire.Message) and kind not in (wire.Message, wire.Chunk)]
_COMMANDS = {kind.op.encode(): kind for kind in _PUBLIC if issubclass(kind, wire.Command) and hasattr(kind, "op")}
_SMALL_MESSAGE_BYTES = 100
"""Stands in for the limit on a split message, which no input is long enough to reach."""


def seeds() -> list[bytes]:
    def filled(kind: type[wire.Record]) -> bytes:
        schema = kind.model_json_schema()
        return to_json(example(schema, schema))

    return [
        *(b"m" + filled(kind) for kind in _MESSAGES),
        *(b"c" + op + b" " + filled(kind) for op, kind in _COMMANDS.items()),
        b"f\0\n\1whole\n\2first\n\1overtakes\n\4\0\0\0\0\0\0\0\7bytes\n\3last\n\5\0\0\0\0\0\0\0\7",
        b"f\2" + bytes(_SMALL_MESSAGE_BYTES - 1) + b"\n\3a",
        b"h\n" + filled(wire.Hello),
        b"d\n" + filled(wire.Welcome),
    ]


def check(data: bytes) -> bool:
    part = {b"m": _message, b"c": _command, b"f": _frames, b"h": _minds_side, b"d": _devices_side}.get(data[:1])
    return part(data[1:]) if part else False


def _pair() -> tuple[Channel, Channel]:
    there, back = b"t" * 32, b"b" * 32
    return Channel(Cipher(there), Cipher(back)), Channel(Cipher(back), Cipher(there))


def _message(data: bytes) -> bool:
    sender, receiver = _pair()
    *parts, last = [part[at : at + BODY_BYTES] for part in pieces(data) for at in range(0, len(part) or 1, BODY_BYTES)]
    opened = [receiver.open(sender.seal(frame)) for frame in (*(PART + part for part in parts), LAST_PART + last)]
    require(opened == [None] * len(parts) + [data], "a message is the same however it is split")
    try:
        message = wire.decode(data)
    except ProtocolError as error:
        require(len(str(error)) < 4000, "an error is short")
        return False
    if message is None:
        return False
    require(not isinstance(message, wire.Chunk), "a chunk comes only in a frame of its own, which bounds its size")
    *_, sent = [receiver.open(sender.seal(frame)) for frame in frames_of(message)]
    require(isinstance(sent, bytes) and wire.decode(sent) == message, "a message can be passed on unchanged")
    return True


def _command(data: bytes) -> bool:
    op, _, args = data.partition(b" ")
    try:
        request = wire.decode(b'{"type":"request","call":1,"op":"","args":%s}' % args)
        if op not in _COMMANDS or not isinstance(request, wire.Request):
            return False
        command = _COMMANDS[op].model_validate(request.args)
    except ProtocolError:
        return False
    except ValidationError as error:
        require(len(wire.explain(error).encode()) < 4000, "an error is short")
        return False
    require(command.model_validate(from_json(command.model_dump_json())) == command, "a command survives being stored")
    return True


@patch("gateway_core._channel.MAX_MESSAGE_BYTES", _SMALL_MESSAGE_BYTES)
def _frames(data: bytes) -> bool:
    """A line is a plaintext frame, which a letter before it may harm.

    X flips a bit, T cuts it short, R replays the one before in its place, and D drops one before it.
    """
    sender, receiver = _pair()
    waiting, previous = bytearray(), b""
    for line in data.split(b"\n")[:200]:
        if line[:1] == b"D":
            sender.seal(WHOLE)
        harmed = line[:1] in (b"X", b"R", b"T", b"D")
        frame = sender.seal(line[harmed:])
        frame = {b"X": _flipped(frame, len(data)), b"R": previous, b"T": frame[:-1]}.get(line[:1], frame)
        expected = ProtocolError if harmed else _expected(line, waiting)
        try:
            opened: object = receiver.open(previous := frame)
        except ProtocolError:
            require(expected is ProtocolError, "a good frame is taken")
            return False
        require(opened == expected, "a frame is refused if it is bad, and else means what the protocol says")
    return True


def _flipped(frame: bytes, where: int) -> bytes:
    at = where % len(frame)
    return frame[:at] + bytes([frame[at] ^ 1 << where % 8]) + frame[at + 1 :]


def _expected(frame: bytes, waiting: bytearray) -> object:
    """A second reading of docs/protocol.md."""
    if not frame or frame[0] > 5 or len(frame) + 16 > 65_535:
        return ProtocolError
    kind, body = frame[0], frame[1:]
    if kind < 2:
        return body if kind else None
    if kind > 3:
        usable = len(body) >= 8 and body[0] < 64
        return wire.Chunk(query=int.from_bytes(body[:8]), data=body[8:], last=kind == 5) if usable else ProtocolError
    waiting += body
    if len(waiting) > _SMALL_MESSAGE_BYTES:
        return ProtocolError
    if kind == 2:
        return None
    message, waiting[:] = bytes(waiting), b""
    return message


class _Peer:
    """A socket whose other end answers each `recv` in turn, from what it was sent last."""

    def __init__(self, *answers: Callable[[bytes], bytes]) -> None:
        self._answers, self._sent = iter(answers), b""

    async def send(self, data: bytes, /) -> None:
        self._sent = data

    async def recv(self) -> bytes:
        return next(self._answers)(self._sent)

    async def close(self) -> None:
        raise Broken("the handshake leaves closing to its caller")


def _masked(message: bytes, mask: bytes) -> bytes:
    """With the mask over its start. `=` replaces it with the rest of the mask."""
    if mask.startswith(b"="):
        return mask[1:]
    return (int.from_bytes(message, "little") ^ int.from_bytes(mask, "little")).to_bytes(
        max(len(message), len(mask)), "little"
    )


def _is_harm(mask: bytes, size: int) -> bool:
    return any(mask) or len(mask) > size


def _decoded(data: bytes) -> wire.Message | None:
    try:
        return wire.decode(data)
    except ProtocolError:
        return None


def _minds_side(data: bytes) -> bool:
    mask, _, first = data.partition(b"\n")
    noise = Initiator(_DEVICE.static, _MIND.static.public, PROLOGUE)

    def greet(reply: bytes) -> bytes:
        require(not _is_harm(mask, 96), "a harmed opening is not answered")
        noise.read(reply)
        return Channel(*noise.split()).seal(WHOLE + first)

    sent = _decoded(first)
    good = not _is_harm(mask, 96) and isinstance(sent, wire.Hello) and len(first) + 17 <= MAX_HELLO_BYTES
    try:
        _, key, hello = finish(hear(_Peer(lambda _: _masked(noise.write(), mask), greet), _MIND))
    except ProtocolError:
        require(not good, "a good hello is heard")
        return False
    require(good and (key, hello) == (_DEVICE.public_key, sent), "only a good hello is heard, under its sender's key")
    return True


def _devices_side(data: bytes) -> bool:
    mask, _, first = data.partition(b"\n")
    noise = Responder(_MIND.static, PROLOGUE)

    def reply(opening: bytes) -> bytes:
        noise.read(opening)
        return _masked(noise.write(), mask)

    def answer(_: bytes) -> bytes:
        require(not _is_harm(mask, 48), "no hello follows a harmed reply")
        return Channel(*noise.split()).seal(WHOLE + first)

    async def dial(peer: _Peer) -> wire.Welcome:
        return await introduce(peer, await prove(peer, _DEVICE, _MIND.public_key), _HELLO)

    sent = _decoded(first)
    good = not _is_harm(mask, 48) and isinstance(sent, wire.Welcome) and len(first) <= BODY_BYTES
    try:
        welcome = finish(dial(_Peer(reply, answer)))
    except GatewayError as error:
        require(not good, "a good welcome is taken")
        require(error.retry or not _is_harm(mask, 48), "only Mind can stop a device from redialling")
        return False
    require(good and welcome == sent, "only a good welcome is taken")
    return True
