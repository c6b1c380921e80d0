import asyncio

import pytest
from noise.connection import Keypair, NoiseConnection
from websockets.asyncio.client import connect
from websockets.exceptions import ConnectionClosed, InvalidStatus

from gateway_core import (
    VERSION,
    DeviceRevoked,
    LinkClosed,
    Replaced,
    Timing,
    Unreachable,
    VersionMismatch,
    connected,
    dial,
)
from gateway_core._limits import MAX_LINKS_PER_FACE, MAX_STRANGERS
from gateway_core._version import SUBPROTOCOL
from gateway_core.wire import Ack, Kind, Response, decode
from tests.gateway.stage import Stage, until

ACK = b'\x01{"type": "ack", "run": "r"}'


async def echoes(link):
    await link.send(Ack(run="ping"))
    return await link.receive() == Ack(run="ping")


async def client_from_the_docs(socket, pairing, hello=b'{"type": "hello", "kind": "hand", "version": "9"}'):
    """Opens a link as docs/protocol.md says, with none of our code."""
    noise = NoiseConnection.from_name(b"Noise_IK_25519_ChaChaPoly_SHA256")
    noise.set_as_initiator()
    noise.set_prologue(b"halfpi.v1")
    noise.set_keypair_from_private_bytes(Keypair.STATIC, pairing.identity.static.private)
    noise.set_keypair_from_public_bytes(Keypair.REMOTE_STATIC, bytes.fromhex(pairing.mind_key))
    noise.start_handshake()
    await socket.send(bytes(noise.write_message()))
    noise.read_message(await socket.recv())
    await socket.send(noise.encrypt(b"\x01" + hello))
    return noise, decode(noise.decrypt(await socket.recv())[1:])


def websocket(stage, subprotocol=SUBPROTOCOL):
    return connect(stage.url, subprotocols=[subprotocol], proxy=None)


async def test_an_independent_client_is_welcomed_and_served(stage):
    pairing = stage.enrol()
    async with websocket(stage) as socket:
        noise, welcome = await client_from_the_docs(socket, pairing)
        assert (welcome.device, welcome.version) == (pairing.device, VERSION)
        assert stage.hub.online(pairing.device)
        for plaintext in (b'\x02{"type": "ack", ', b"\x00", b'\x03"run": "r"}'):
            await socket.send(noise.encrypt(plaintext))
        assert noise.decrypt(await socket.recv()) == b'\x01{"type":"ack","run":"r"}'
    assert stage.peers[0].public_key == pairing.identity.public_key
    await until(lambda: not stage.hub.online(pairing.device))


HARMS = {
    "replayed": lambda noise: [noise.encrypt(b"\x00")] * 2,
    "reordered": lambda noise: [noise.encrypt(ACK), noise.encrypt(ACK)][::-1],
    "truncated": lambda noise: [noise.encrypt(ACK)[:-1]],
    "empty": lambda _: [b""],
    "oversized": lambda _: [bytes(70_000)],
    "garbage": lambda _: [bytes(range(200))],
    "text": lambda _: ["hello"],
    "not JSON": lambda noise: [noise.encrypt(b"\x01\xff{")],
    "too deep": lambda noise: [noise.encrypt(b"\x01" + b"[" * 60_000)],
}


@pytest.mark.parametrize("harm", HARMS)
async def test_a_bad_frame_closes_that_link_and_no_other(stage, harm):
    pairing = stage.enrol()
    async with connected(stage.enrol()) as (bystander, _), websocket(stage) as socket:
        noise, _ = await client_from_the_docs(socket, pairing)
        with pytest.raises(ConnectionClosed):
            for frame in HARMS[harm](noise):
                await socket.send(frame)
            await socket.recv()
        await until(lambda: not stage.hub.online(pairing.device))
        assert await echoes(bystander)


@pytest.mark.parametrize("opening", [b"", b"x" * 95, b"x" * 97, bytes(70_000), "text"], ids=len)
async def test_a_bad_opening_is_dropped_unanswered(stage, opening):
    async with websocket(stage) as socket:
        with pytest.raises(ConnectionClosed):
            await socket.send(opening)
            await socket.recv()


@pytest.mark.parametrize(
    "hello", [ACK[1:], b'{"type": "hello", "kind": "hand", "version": "9"}' + b" " * 5000], ids=len
)
async def test_a_first_message_that_is_no_small_hello_never_reaches_admit(stage, hello):
    with pytest.raises(LinkClosed):
        await client_from_the_docs(stage.knock(), stage.enrol(), hello)
    assert stage.hellos == []


async def test_a_replayed_handshake_replaces_nothing(stage):
    link = await stage.enter(stage.enrol(), original := stage.knock())
    opening, hello = original.sent
    replay = stage.knock()
    await replay.send(opening)
    await replay.recv()
    assert await echoes(link)
    await replay.send(hello)
    await until(lambda: replay.closed)
    assert await echoes(link)
    assert len(stage.hellos) == 1


async def test_nothing_readable_crosses_the_wire_and_nothing_is_compressed(stage, relay):
    async with connected(stage.enrol(url=relay.url)) as (link, _):
        await link.send(message := Response(call=1, result="my diary " * 100_000))
        assert await link.receive() == message
    assert not any(word in relay.recorded for word in (b"diary", b"study", b"deflate"))


@pytest.mark.parametrize(("offered", "side"), [("halfpi.v2", b"on Mind"), ("halfpi.v0", b"on this device")])
async def test_another_protocol_version_is_told_which_side_to_upgrade(stage, offered, side):
    with pytest.raises(InvalidStatus) as caught:
        await websocket(stage, offered)
    response = caught.value.response
    assert (response.status_code, response.headers["halfpi-protocol"]) == (426, SUBPROTOCOL)
    assert side in response.body


async def test_a_device_that_requires_more_is_told_to_upgrade_mind(stage):
    with pytest.raises(VersionMismatch, match=r"telepathy.*Upgrade Half-Pi on Mind"):
        await stage.enter(stage.enrol(), requires=("telepathy",))


async def test_a_stranger_that_says_nothing_runs_out_of_time():
    stage = Stage(Timing(handshake_s=0.01))
    pipe = stage.knock()
    await stage.accepting[0]
    assert pipe.closed


@pytest.mark.slow
async def test_a_thousand_devices_get_in_at_once_past_a_crowd_of_idle_strangers():
    stage = Stage(Timing(handshake_s=170, silence_s=170))
    crowd = [stage.knock() for _ in range(MAX_STRANGERS)]
    pairings = [stage.enrol() for _ in range(1000)]
    links = await asyncio.gather(*map(stage.enter, pairings))
    assert all(stage.hub.online(pairing.device) for pairing in pairings)
    assert [pipe.closed for pipe in crowd] == [True] * 1000 + [False] * (MAX_STRANGERS - 1000)
    await stage.close()
    assert all(pipe.closed for pipe in crowd)
    await asyncio.gather(*(link.close() for link in links))


async def test_a_hands_new_link_is_served_only_after_every_older_one_has_finished(stage):
    story, may_finish = [], asyncio.Event()

    async def serve(peer):
        story.append(f"start {peer.hello.version}")
        try:
            await asyncio.Future()  # pays its link no heed
        finally:
            await may_finish.wait()
            story.append(f"end {peer.hello.version}")

    stage.serve, pairing = serve, stage.enrol()
    first, second, third = [await stage.enter(pairing, version=name) for name in "abc"]
    for link in (first, second):
        assert isinstance(await link.ended(), Replaced)
    await stage.accepting[1]
    assert story == ["start a"]
    may_finish.set()
    await until(lambda: len(story) == 3)
    assert story == ["start a", "end a", "start c"]
    assert stage.hub.online(pairing.device) and not third.closed


async def test_an_attempt_that_arrives_late_does_not_unseat_its_successor(stage):
    pairing, delayed = stage.enrol(), stage.knock()
    link = await stage.enter(pairing)
    with pytest.raises(Replaced):
        await stage.enter(pairing, delayed)
    assert await echoes(link)


async def test_a_face_has_many_links_up_to_a_limit(stage):
    pairing = stage.enrol(Kind.FACE)
    links = [await stage.enter(pairing) for _ in range(MAX_LINKS_PER_FACE)]
    with pytest.raises(Unreachable, match="limit"):
        await stage.enter(pairing)
    assert await echoes(links[0])
    await stage.hub.drop(pairing.device)
    assert {type(await link.ended()) for link in links} == {DeviceRevoked}
    assert not stage.hub.online(pairing.device)


async def test_dropping_catches_a_device_that_was_just_admitted(stage):
    pairing = stage.enrol()
    stage.after_admit = lambda: stage.hub.drop(pairing.device)
    with pytest.raises(DeviceRevoked):
        await dial(pairing)
    assert stage.peers == []


async def test_a_device_may_drop_itself_and_what_it_sent_next_is_not_served(stage):
    served = []

    async def serve(peer):
        async for message in peer.link:
            await stage.hub.drop(peer.welcome.device)
            served.append(message.run)

    stage.serve = serve
    link = await stage.enter(stage.enrol(Kind.FACE))
    await link.send(Ack(run="revoke_me"))
    await link.send(Ack(run="too_late"))
    assert isinstance(await link.ended(), DeviceRevoked)
    await stage.accepting[0]
    assert served == ["revoke_me"]


async def test_closing_waits_for_serve_and_leaves_devices_free_to_retry(stage):
    finished = []

    async def serve(peer):
        try:
            await asyncio.Future()
        finally:
            finished.append(peer)

    stage.serve, pairing = serve, stage.enrol()
    async with connected(pairing) as (link, _):
        await stage.hub.close()
        assert finished == stage.peers != []
        assert (await link.ended()).retry
    with pytest.raises(Unreachable):
        await dial(pairing)


async def test_a_fault_in_admit_or_serve_is_logged_and_costs_one_connection(stage, caplog):
    async def fail(*_):
        raise KeyError("a bug")

    pairing, stage.after_admit = stage.enrol(), fail
    with pytest.raises(Unreachable, match="log says why"):
        await stage.enter(pairing)
    stage.after_admit, stage.serve = None, fail
    assert isinstance(await (await stage.enter(pairing)).ended(), LinkClosed)
    await asyncio.gather(*stage.accepting)
    assert [record.exc_info[0] for record in caplog.records] == [KeyError, KeyError]
    caplog.clear()
