import asyncio
from contextlib import asynccontextmanager

import pytest

from gateway_core import (
    MAX_MESSAGE_BYTES,
    DeviceRevoked,
    Link,
    LinkClosed,
    MessageTooLarge,
    ProtocolError,
    Timing,
    Unreachable,
    Unsendable,
    _link,
)
from gateway_core._channel import WHOLE
from gateway_core._limits import INBOX_BYTES, LANE_BYTES
from gateway_core.wire import Ack, Goodbye, Response
from tests.gateway.stage import Pipe, channels, until


def sized(call, size):
    return Response(call=call, result="x" * size)


@asynccontextmanager
async def linked(**durations):
    """Two links, and the first one's socket."""
    pipes = Pipe.pair()
    links = [Link(pipe, channel, Timing(**durations)) for pipe, channel in zip(pipes, channels(), strict=True)]
    try:
        yield *links, pipes[0]
    finally:
        for link in links:
            await link.close()


async def calls(link, count):
    return [(await link.receive()).call for _ in range(count)]


async def test_a_short_message_overtakes_one_that_is_already_leaving():
    async with linked() as (ours, theirs, pipe):
        await ours.send(big := sized(1, 4_000_000))
        while not pipe.sent:
            await asyncio.sleep(0)
        await ours.send(Ack(run="cancel"))
        assert [await theirs.receive(), await theirs.receive()] == [Ack(run="cancel"), big]
        assert [len(frame) < 100 for frame in pipe.sent].index(True) < 4


async def test_a_flood_of_short_messages_does_not_starve_a_split_one():
    async def flood():
        while True:
            await ours.send(sized(0, 60_000))

    async with linked() as (ours, theirs, _):
        flooding = asyncio.create_task(flood())
        await ours.send(sized(1, 200_000))
        assert 1 in await calls(theirs, 30)
        flooding.cancel()


async def test_on_a_stalled_link_senders_wait_in_order_and_offers_are_dropped():
    async with linked() as (ours, theirs, pipe):
        assert ours.offer(sized(0, 1))
        pipe.flowing.clear()
        senders = [asyncio.create_task(ours.send(sized(call, 50_000))) for call in range(1, 20)]
        await until(senders[4].done)
        assert sum(sender.done() for sender in senders) <= LANE_BYTES // 50_000 + 2
        assert not ours.offer(sized(99, 1))
        senders[11].cancel()
        pipe.flowing.set()
        assert await calls(theirs, 19) == [call for call in range(20) if call != 12]


async def test_a_full_bulk_lane_does_not_make_a_short_message_wait():
    async with linked(close_s=0) as (ours, _, pipe):
        pipe.flowing.clear()
        await ours.send(sized(1, 1_000_000))
        waiting = asyncio.create_task(ours.send(sized(2, 1_000_000)))
        await asyncio.sleep(0)
        await ours.send(Ack(run="cancel"))
        assert not waiting.done()
        await ours.close()
        with pytest.raises(LinkClosed):
            await waiting


async def test_a_receiver_that_is_behind_stops_reading_and_loses_nothing():
    async with linked() as (ours, theirs, pipe):
        for call in range(60):
            await ours.send(sized(call, 50_000))
        await until(lambda: len(pipe.sent) == 60)
        assert 60 - pipe.other.incoming.qsize() <= INBOX_BYTES // 50_000 + 1
        assert await calls(theirs, 60) == list(range(60))


def nested(levels):
    return [nested(levels - 1)] if levels else 0


@pytest.mark.parametrize(
    ("make", "error", "cause"),
    [
        (lambda: sized(1, MAX_MESSAGE_BYTES), MessageTooLarge, "over the limit"),
        (lambda: Response(call=1, result="\ud800"), Unsendable, "lone surrogate"),
        (lambda: Response(call=1, result=nested(210)), Unsendable, "nested"),
    ],
)
async def test_a_message_that_cannot_travel_does_not_harm_the_link(make, error, cause):
    async with linked() as (ours, theirs, _):
        with pytest.raises(error, match=cause):
            await ours.send(make())
        await ours.send(fine := Response(call=2, result=[nested(150), nested(150)]))
        assert await theirs.receive() == fine


async def test_closing_delivers_what_was_sent_and_ends_the_peers_loop():
    async with linked(close_s=30) as (ours, theirs, _):
        await ours.send(sized(1, 1))
        await ours.send(sized(2, 300_000))
        await ours.close()
        assert [message.call async for message in theirs] == [1, 2]
        assert theirs.closed and not theirs.offer(sized(3, 1))


@pytest.mark.parametrize(("code", "error"), [("revoked", DeviceRevoked), ("from_the_future", Unreachable)])
async def test_a_goodbye_follows_short_messages_and_is_raised(code, error):
    async with linked(close_s=30) as (ours, theirs, _):
        await ours.send(sized(1, 1_000_000))
        await ours.send(sized(2, 1))
        await ours.close(Goodbye(code=code, message="Because."))
        assert await calls(theirs, 1) == [2]
        with pytest.raises(error, match="Because"):
            await theirs.receive()


async def test_unknown_types_and_fields_are_skipped_but_a_malformed_message_ends_the_link():
    (pipe, other), (channel, their_channel) = Pipe.pair(), channels()
    link = Link(other, their_channel, Timing())
    for text in (b'{"type": "hologram"}', b'{"type": "ack", "run": "r", "colour": 1}', b'{"type": "ack"}'):
        await pipe.send(channel.seal(WHOLE + text))
    assert await link.receive() == Ack(run="r")
    with pytest.raises(ProtocolError, match="malformed"):
        await link.receive()
    await link.close()
    assert pipe.closed


@pytest.fixture
def clock(monkeypatch):
    """The links' clock, which moves only when the test sets `clock[0]`."""
    now = [0.0]
    monkeypatch.setattr(_link, "elapsed_s", lambda: now[0])
    return now


async def test_heartbeats_keep_an_idle_link_and_silence_ends_it(clock):
    async with linked(heartbeat_s=0.005, silence_s=0.015) as (ours, theirs, pipe):
        await asyncio.sleep(0)
        for _ in range(10):
            clock[0] += 0.006
            await until(lambda: ours.silent_s == theirs.silent_s == 0)
        assert not ours.closed
        pipe.flowing.clear()
        for _ in range(3):
            clock[0] += 0.006
            await until(lambda: ours.silent_s == 0 or theirs.closed)
        with pytest.raises(LinkClosed, match="Nothing was heard"):
            await theirs.receive()


async def test_a_link_is_given_up_after_the_machine_has_slept(clock):
    async with linked(heartbeat_s=0.005) as (ours, _, pipe):
        await asyncio.sleep(0)
        clock[0] += 3600
        assert isinstance(await ours.ended(), LinkClosed)
        await until(lambda: pipe.closed)
