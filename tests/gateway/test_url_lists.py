import asyncio
from dataclasses import replace

import pytest

from gateway_core import (
    BadUrl,
    DeviceRevoked,
    Identity,
    Ticket,
    Unreachable,
    VersionMismatch,
    WrongMind,
    check_urls,
    connected,
    dial,
    pair,
)
from gateway_core._version import PROTOCOL_HEADER
from gateway_core.wire import Kind
from tests.gateway.stage import QUICK, Stage, listening, until
from tests.gateway.test_dial import Device, answering, tcp_server

STANDBY = b"HTTP/1.1 503 Standing by\r\nContent-Length: 0\r\n\r\n"
TOO_NEW = b"HTTP/1.1 426 No\r\nContent-Length: 0\r\n%s: halfpi.v99\r\n\r\n"
PATIENT = replace(QUICK, handshake_s=1000, next_url_s=0.01, again_s=0.01)


def at(*ports):
    return ",".join(f"ws://127.0.0.1:{port}" for port in ports)


def frozen():
    return tcp_server(lambda _head, reader, _writer: reader.read())


def too_new():
    return answering(TOO_NEW % PROTOCOL_HEADER.encode())


def test_a_list_is_tidied_and_bounded():
    assert check_urls(" ws://a , wss://b,", "ws://a") == "ws://a,wss://b"
    long = [f"ws://h{number}/{'x' * 900}" for number in range(3)]
    for bad, said in [("ws://a,b", "'b' does not"), (",", "does not start"), (at(*range(1, 10)), "limit of 8")]:
        with pytest.raises(BadUrl, match=said):
            check_urls(bad)
    with pytest.raises(BadUrl, match="Together"):
        check_urls(*long)


async def test_a_ticket_pairs_past_every_sort_of_failure_and_the_pairing_keeps_the_list(stage, tmp_path):
    async with answering(STANDBY) as standby, frozen() as mute, too_new() as new, listening(Stage().hub.asgi) as other:
        urls = at(standby, mute, new, other, stage.port)
        pairing = await pair(Ticket.parse(stage.invite(url=urls).encode()), tmp_path, Kind.HAND, timing=PATIENT)
        assert pairing.url == urls
        async with connected(pairing, timing=PATIENT) as (_, welcome):
            assert welcome.device == pairing.device


async def test_a_standby_that_takes_over_is_found_while_the_frozen_mind_still_holds_the_dial(stage):
    refusals = []

    async def standby(scope, receive, send):
        refusals.append(1)
        await (stage.hub.asgi(scope, receive, send) if len(refusals) > 3 else send({"type": "websocket.close"}))

    async with frozen() as mute, listening(standby) as port, connected(stage.enrol(url=at(mute, port)), timing=PATIENT):
        assert len(refusals) >= 4


async def test_two_urls_of_one_mind_make_one_link(stage, relay):
    pairing = stage.enrol(url=f"{relay.url},{stage.url}")
    for count in range(1, 21):
        async with connected(pairing, timing=replace(PATIENT, next_url_s=0, welcome_s=1000)) as (link, _):
            assert (len(stage.hellos), link.closed) == (count, False)


async def test_a_mind_that_proves_its_key_and_then_stalls_is_left_for_another(stage):
    async def stall_once():
        stage.after_admit = None
        await released.wait()

    stage.after_admit, released = stall_once, asyncio.Event()
    pairing = stage.enrol(url=f"{stage.url}/a,{stage.url}/b")
    async with connected(pairing, timing=replace(PATIENT, welcome_s=0.2)) as (link, welcome):
        released.set()
        await link.send(welcome)
        assert await link.receive() == welcome


async def test_each_failure_is_named_and_only_minds_own_refusal_is_final(stage):
    async with answering(STANDBY) as standby, too_new() as new, frozen() as mute:
        with pytest.raises(Unreachable, match=rf"{standby}: the server answered HTTP 503.*{new}: Mind speaks"):
            await dial(stage.enrol(url=at(standby, new)))
        with pytest.raises(VersionMismatch):
            await dial(stage.enrol(url=f"{at(new)}/a,{at(new)}/b"))
        with pytest.raises(DeviceRevoked):
            await dial(replace(stage.enrol(url=at(mute, stage.port)), identity=Identity.generate()), timing=PATIENT)
    with pytest.raises(WrongMind):
        await dial(replace(stage.enrol(url=f"{stage.url}/a,{stage.url}/b"), mind_key=Identity.generate().public_key))


async def test_a_silent_link_is_left_as_soon_as_mind_answers_elsewhere(stage, relay):
    timing = replace(PATIENT, heartbeat_s=0.2, silence_s=1000, next_url_s=0.1)
    device = Device(stage.enrol(url=f"{relay.url},{stage.url}"), timing)
    await until(lambda: device.started)
    relay.silence()
    await until(lambda: device.started >= 2)
    assert "but Mind answers at" in str(device.outages[0])
    await device.stop()
