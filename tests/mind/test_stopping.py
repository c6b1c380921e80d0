"""SIGTERM, on real processes with work under way."""

import asyncio
import json
import signal
import socket
import threading

import pytest

from tests.support.model_server import call, held, say, shell
from tests.support.web import Web
from tests.support.world import PATIENCE_S, until

pytestmark = pytest.mark.slow


def asked(world, turn_count):
    until(lambda: len(world.model.requests) >= turn_count)


def test_a_reply_that_is_under_way_is_kept_and_not_paid_for_twice(world):
    world.start(tables="[limits]\ndrain_s = 50", hand=False)
    turn = world.begin(held(say("worth keeping"), release := threading.Event()))
    asked(world, 1)
    world.mind.process.terminate()
    until(lambda: not world.mind.healthy())
    release.set()
    assert world.mind.wait() == 0
    world.mind.start()
    assert (world.result(turn).text, len(world.model.requests)) == ("worth keeping", 1)


def test_a_second_signal_ends_the_wait_and_no_turn_is_blamed(world):
    world.start(tables="[limits]\ndrain_s = 500", hand=False)
    turn = world.begin(held(say("in the end"), release := threading.Event()))
    for round in range(1, 8):  # more than a turn may crash Mind
        asked(world, round)
        world.mind.process.terminate()
        until(lambda: not world.mind.healthy())
        world.mind.kill(signal.SIGINT)
        world.mind.start()
    release.set()
    assert world.result(turn).text == "in the end"


def test_restarts_under_load_lose_no_turn_and_repeat_no_run(world):
    world.start()
    stop = threading.Event()

    async def keep_asking(face, name):
        cards = []
        while not stop.is_set():
            steps = shell(f"echo {name}-{len(cards)} >> tally"), call("list_hands")
            cards.append(await (await face.ask(world.model.script(*steps), mode="yolo")).result())
        return cards

    async def load():
        async with world.face.connect() as face:
            return await asyncio.gather(*(keep_asking(face, f"asker{number}") for number in range(6)))

    asking = world.in_background(load())
    for daemon in (world.mind, world.hand, world.mind):
        asked(world, len(world.model.requests) + 10)
        assert daemon.kill(signal.SIGTERM) == 0
        daemon.start()
    stop.set()
    cards = [card for each in asking.result(60) for card in each]
    assert {(card.status, *(run.status for run in card.runs)) for card in cards} == {("succeeded", "succeeded")}
    lines = world.hand.read("tally").split()
    assert len(lines) == len(set(lines)) == len(cards)
    assert "Mind is shutting down" in world.hand.log


def test_the_web_face_ends_its_streams_and_exits(world):
    world.start(hand=False)
    web = Web(world).start()
    conversation = world.ask().conversation
    with web.client(web.token()).stream("GET", f"/api/conversations/{conversation}/events") as stream:
        lines = stream.iter_lines()
        next(lines)
        assert web.kill(signal.SIGTERM) == 0
        assert "event: failure" in list(lines)  # and the body ends properly, or this would raise


def test_the_web_face_answers_a_change_that_is_under_way(world):
    world.start(hand=False)
    web = Web(world).start()
    body = json.dumps({"text": world.model.script(say("Heard."))})
    head = [
        *("POST /api/turns HTTP/1.1", f"Host: 127.0.0.1:{web.port}", f"Authorization: Bearer {web.token()}"),
        *("Content-Type: application/json", f"Content-Length: {len(body)}", "Expect: 100-continue", "", ""),
    ]
    with socket.create_connection(("127.0.0.1", web.port), PATIENCE_S) as client, client.makefile("rb") as answer:
        client.sendall("\r\n".join(head).encode())
        assert answer.readline().startswith(b"HTTP/1.1 100")
        web.process.terminate()
        until(lambda: not web.listening())
        client.sendall(body.encode())
        _, headers, turn = (b"\r\n" + answer.read()).split(b"\r\n\r\n")
    assert headers.startswith(b"HTTP/1.1 20") and web.wait() == 0
    until(lambda: world.call("card", json.loads(turn)["turn"]).text == "Heard.")
