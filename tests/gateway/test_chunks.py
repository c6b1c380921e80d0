import pytest

from gateway_core import CHUNK_BYTES, MAX_FRAME_BYTES, ProtocolError
from gateway_core._channel import HEARTBEAT, frames_of
from gateway_core._noise import TAG_BYTES
from gateway_core._outbox import Outbox
from gateway_core.wire import Chunk, Halt, decode, encode


def test_a_full_chunk_fills_one_frame_with_its_bytes_as_they_are():
    (frame,) = frames_of(Chunk(query=258, data=b"\xff" * CHUNK_BYTES, last=True))
    assert frame == b"\x05\0\0\0\0\0\0\x01\x02" + b"\xff" * CHUNK_BYTES
    assert len(frame) + TAG_BYTES == MAX_FRAME_BYTES


async def test_a_halt_and_a_heartbeat_overtake_any_number_of_chunks():
    outbox, chunk = Outbox(), frames_of(Chunk(query=1, data=bytes(CHUNK_BYTES), last=False))
    for _ in range(100):
        outbox.put_now(chunk)
    assert not outbox.busy
    await outbox.put(halt := frames_of(Halt(run="r", journal="j")))
    outbox.beat()
    assert [await outbox.next() for _ in range(3)] == [HEARTBEAT, *halt, *chunk]


def test_a_chunk_written_as_json_is_refused_since_nothing_would_bound_its_size():
    with pytest.raises(ProtocolError, match="frame of its own"):
        decode(encode(Chunk(query=1, data=b"a" * (CHUNK_BYTES + 1), last=True)))
