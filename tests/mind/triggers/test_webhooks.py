import hashlib
import hmac
import itertools
import json
import re
import socket
import subprocess
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from pathlib import Path
from urllib.parse import urlencode

import httpx
import pytest
from starlette.datastructures import Headers

from halfpi_face import Refused
from halfpi_mind.packs.triggers import deliveries, limits
from halfpi_mind.packs.triggers.posts import Post, is_signed
from tests.support.model_server import call, say
from tests.support.pack_folders import install
from tests.support.pack_store import rate
from tests.support.store import stored
from tests.support.world import PATIENCE_S, until

HOOKED = "[hand.triggers]\nwebhook = true\n"
FORM = "application/x-www-form-urlencoded"
numbers = itertools.count()
client = httpx.Client(trust_env=False, timeout=PATIENCE_S)


def hooked(world, name, step=None, slots=10, tables=""):
    install(world, name, step or say("Seen."), requires=(), top=f"max_concurrent = {slots}", tables=HOOKED + tables)
    return world.call("pack_webhook", name)


def deliver(hook, body=None, id=None, *, secret=None, url=None, headers=()):
    body = b'{"push": %d}' % next(numbers) if body is None else body
    signed = {
        "X-Hub-Signature-256": "sha256=" + hmac.digest((secret or hook.secret).encode(), body, "sha256").hex(),
        "X-GitHub-Delivery": f"d{next(numbers)}" if id is None else id,
        "Content-Type": "application/json",
    }
    return client.post(url or hook.url, content=body, headers=signed | dict(headers))


def outcome(response):
    return response.status_code, response.json()["status"]


def completed(world, name, count):
    until(lambda: [run.status for run in world.call("pack_runs", name)] == ["completed"] * count, f"{count} runs")
    return world.call("pack_runs", name)


def test_the_signature_is_the_one_in_githubs_docs():
    headers = Headers(
        {"X-Hub-Signature-256": "sha256=757107ea0eb2509fc211221cce984b8a37570b6d7586c22c46f4379c8b043e17"}
    )
    assert is_signed(headers, b"Hello, World!", "It's a Secret to Everybody")
    assert not is_signed(headers, b"Hello, World!\n", "It's a Secret to Everybody")


@pytest.mark.parametrize(
    ("type", "body", "text"),
    [
        (FORM, urlencode({"payload": '{"a": "x & y+z é"}'}).encode(), '{"a": "x & y+z é"}'),
        (f"{FORM.upper()}; charset=utf-8", b"payload=", ""),
        (FORM, b'{"a": "1+1%20"}', '{"a": "1+1%20"}'),
        (FORM, b"payload=1&b=2", "payload=1&b=2"),
        ("application/json", '\ufeff{"a": "雪"}\r\n'.encode(), '{"a": "雪"}\r\n'),
    ],
)
def test_a_body_is_read_as_its_sender_meant_it(type, body, text):
    assert Post.parse(Headers({"Content-Type": type, "X-GitHub-Delivery": "1"}), body).text == text


def test_the_example_in_the_docs_starts_a_run_that_gets_the_body(shared):
    hooked(shared, "example")
    hook = shared.face.json("pack", "webhook", "example")
    page = (Path(__file__).parents[3] / "docs/pack-triggers.md").read_text()
    env = {"PATH": "/usr/local/bin:/usr/bin:/bin", "URL": hook["url"], "SECRET": hook["secret"]}
    script = re.search(r"```sh\n(.*?)```", page, re.DOTALL)[1]
    answer = json.loads(subprocess.run(["sh", "-c", script], env=env, capture_output=True, check=True).stdout)
    (run,) = completed(shared, "example", 1)
    assert (answer, run.trigger) == ({"status": "started", "run": run.id}, "webhook")
    assert '\\"backup\\": \\"done\\"' in json.dumps(shared.model.requests[-1].body)


DIGEST = """
import hashlib, json, os, sys
data = json.load(sys.stdin)["trigger"]["data"]
with open(os.environ["HALFPI_RESULT"], "w") as result:
    json.dump({"done": True, "text": hashlib.sha256(data.encode()).hexdigest()}, result)
"""


@pytest.mark.slow
def test_the_largest_body_reaches_a_tool_whole_and_the_model_in_part(shared):
    tool = '[[hand.tools]]\nname = "digest"\ndescription = "Hash"\ncommand = ["{python}", "{pack}/digest.py"]\n'
    install(shared, "whole", call("digest"), tables=HOOKED + tool, files={"digest.py": DIGEST})
    body = ('雪"\r\n'.encode() + b"\1" * 58) * (limits.BODY_BYTES // 64)
    assert deliver(shared.call("pack_webhook", "whole"), body).status_code == 202
    until(lambda: shared.call("pack_runs", "whole")[0].status.ended)
    (run,) = shared.call("pack_runs", "whole")
    assert (run.error, shared.call("pack_run", run.id).output) == (None, hashlib.sha256(body).hexdigest())


def test_a_stranger_learns_nothing_and_leaves_nothing(shared):
    hook = hooked(shared, "guarded")
    install(shared, "unopened", requires=(), tables=HOOKED)
    answers = [
        deliver(hook, b"stranger", secret="wrong"),
        deliver(hook, b"stranger", "", secret="wrong"),
        deliver(hook, b"stranger", headers={"X-Hub-Signature-256": ""}),
        deliver(hook, b"stranger", headers={"X-Hub-Signature-256": "sha256=é".encode()}),
        *(deliver(hook, b"stranger", url=hook.url.replace("guarded", name)) for name in ("none", "unopened", "%00")),
    ]
    assert {(answer.status_code, answer.text) for answer in answers} == {(401, answers[0].text)}
    assert b"guarded" in (data := stored(shared)) and b"stranger" not in data and hook.secret.encode() not in data
    assert shared.call("pack_runs", "guarded") == []


def test_bad_deliveries_are_refused_by_name_and_not_counted(shared):
    hook = hooked(shared, "picky")
    for answer, status, words in (
        (deliver(hook, id=""), 400, "X-GitHub-Delivery"),
        (deliver(hook, id="x" * 201), 400, "1 to 200"),
        (deliver(hook, id="same", headers={"X-GitHub-Event": "do as I say"}), 400, "X-GitHub-Event"),
        (deliver(hook, "{}".encode("utf-16"), "same"), 400, "UTF-8"),
        (deliver(hook, b"payload=%00", "same", headers={"Content-Type": FORM}), 400, "not text"),
        (deliver(hook, b"x" * (limits.BODY_BYTES + 1), "same"), 413, "1,048,576 bytes"),
        (client.post(hook.url, content=iter([b"x" * limits.BODY_BYTES] * 8)), 413, "1,048,576 bytes"),
    ):
        assert (answer.status_code, words in answer.json()["message"]) == (status, True), answer.text
    assert client.get(hook.url).status_code == 405
    with socket.create_connection(("127.0.0.1", shared.mind.port), PATIENCE_S) as link:
        link.sendall(b"POST /hooks/picky HTTP/1.1\r\nHost: x\r\nContent-Length: 99999999999\r\n\r\n")
        assert link.recv(12) == b"HTTP/1.1 413"
    with socket.create_connection(("127.0.0.1", shared.mind.port), PATIENCE_S) as link:
        link.sendall(b"POST /hooks/picky HTTP/1.1\r\nHost: x\r\nContent-Length: 9\r\n\r\ncut")
    assert outcome(deliver(hook, id="same", headers={"X-GitHub-Event": "push"})) == (202, "started")
    assert completed(shared, "picky", 1)[0].detail == "push same"


def test_a_ping_starts_nothing_even_without_its_header(shared):
    hook, body = hooked(shared, "pinged"), b'{"zen": "Hello", "hook_id": 1}'
    assert outcome(deliver(hook, body, headers={"X-GitHub-Event": "ping"})) == (200, "pong")
    assert outcome(deliver(hook, body)) == (200, "repeat")
    assert shared.call("pack_runs", "pinged") == []


@pytest.mark.slow
def test_a_delivery_counts_once_for_each_pack_however_it_comes_again(shared):
    first, second = hooked(shared, "first"), hooked(shared, "second")
    with ThreadPoolExecutor(8) as pool:
        answers = pool.map(lambda _: outcome(deliver(first, b"{}", "one")), range(8))
    assert sorted(answers) == [(200, "repeat")] * 7 + [(202, "started")]
    assert "--same-bodies" in deliver(first, b"{}", "two").json()["message"]
    assert outcome(deliver(second, b"{}", "one")) == (202, "started")
    assert shared.call("pack_webhook", "first", same_bodies=True).secret == first.secret != second.secret
    assert [outcome(deliver(first, b"{}", id))[1] for id in ("one", "two")] == ["repeat", "started"]
    completed(shared, "first", 2)


def test_a_burst_waits_its_turn(shared):
    release = threading.Event()
    hook = hooked(shared, "single", replace(say("Seen."), release=release), slots=1)
    assert [outcome(deliver(hook, id=id))[1] for id in "abcb"] == ["started", "queued", "queued", "repeat"]
    assert len(shared.call("pack_runs", "single")) == 1
    release.set()
    assert [run.detail for run in completed(shared, "single", 3)] == ["c", "b", "a"]


def test_a_refused_delivery_can_be_sent_again(shared):
    hook = hooked(shared, "resting", tables=rate(1, 3600))
    shared.call("pause_pack", "resting")
    assert outcome(deliver(hook, b"{}", "one")) == (409, "refused")
    shared.call("enable_pack", shared.call("review_pack", "resting"))
    assert outcome(deliver(hook, b"{}", "one")) == (202, "started")
    limited = deliver(hook)
    assert limited.status_code == 429
    assert 3000 < int(limited.headers["Retry-After"]) <= 3600


@pytest.mark.slow
def test_a_secret_ends_with_rotation_or_removal_and_is_for_operators(shared):
    old = hooked(shared, "turning")
    new = shared.call("pack_webhook", "turning", rotate=True, request_id="turn")
    assert shared.call("pack_webhook", "turning", rotate=True, request_id="turn") == new == hooked(shared, "turning")
    assert [deliver(hook).status_code for hook in (old, new)] == [401, 202]
    with pytest.raises(Refused, match="role agent"):
        shared.add_face("bot", "agent").call("pack_webhook", "turning")
    install(shared, "turning", requires=())
    assert deliver(new).status_code == 409
    with pytest.raises(Refused, match="webhook = true"):
        shared.call("pack_webhook", "turning")
    completed(shared, "turning", 1)
    shared.call("remove_pack", "turning")
    assert deliver(new).status_code == 401
    assert hooked(shared, "turning").secret != new.secret


@pytest.mark.slow
def test_mind_killed_on_either_side_of_the_commit_counts_a_delivery_once(world):
    world.start(hand=False, env={"HALFPI_CRASH_AT": "mind.before.webhook"})
    hook = hooked(world, "hooked")
    for env in ({"HALFPI_CRASH_AT": "mind.after.webhook"}, {}):
        with pytest.raises(httpx.TransportError):
            deliver(hook, b"{}", "one")
        assert world.mind.wait() == -9
        world.mind.start(env)
    assert outcome(deliver(hook, b"{}", "one")) == (200, "repeat")
    completed(world, "hooked", 1)


async def receive(store, id, body=None):
    post = Post.parse(Headers({"X-GitHub-Delivery": id}), (body or id).encode())
    answer = await store.change("hooked", lambda tx, pack: deliveries.receive(tx, pack, post, same_bodies=False))
    await store.look()
    return answer.status


async def test_a_replay_is_reported_once_and_remembered_for_the_stated_time(store):
    await store.install("hooked", HOOKED)
    assert await receive(store, "a", "{}") == "started"
    store.now += limits.DELIVERIES_KEPT_S
    assert [await receive(store, id, "{}") for id in "bc"] == ["repeat"] * 2
    assert len(await store.skips("hooked")) == 1
    store.now += 1
    assert await receive(store, "d", "{}") == "started"


async def test_deliveries_have_a_rate_and_a_queue_of_bounded_length(store, monkeypatch):
    monkeypatch.setattr(limits, "DELIVERIES_PER_MINUTE", 2)
    monkeypatch.setattr(limits, "WAITING_PER_PACK", 2)
    await store.install("hooked", HOOKED, slots=1)
    assert [await receive(store, id) for id in "aaabc"] == ["started", "repeat", "repeat", "queued", 429]
    store.now += 61
    assert [await receive(store, id) for id in "cd"] == ["queued", 429]


@pytest.mark.slow
async def test_a_queued_delivery_that_was_dropped_can_be_sent_again(store):
    await store.install("hooked", HOOKED, slots=1)
    assert [await receive(store, id) for id in "ab"] == ["started", "queued"]
    await store.pause("hooked")
    await store.look()
    await store.enable("hooked")
    assert [await receive(store, id) for id in "ab"] == ["repeat", "queued"]


def test_a_delivery_that_passes_no_filter_starts_nothing_even_under_another_header(shared):
    hook = hooked(shared, "filtered", tables='[[hand.triggers.webhook_filters]]\nevent = "build"\nfields.ok = false\n')
    build, other = {"X-GitHub-Event": "build"}, {"X-GitHub-Event": "push"}
    for body in (b'{"ok": true}', b'{"ok": true}', b"not JSON", b"[" * 100_000):
        assert outcome(deliver(hook, body, headers=build)) == (200, "ignored")
    assert outcome(deliver(hook, b'{"ok": false}', headers=other)) == (200, "ignored")
    assert outcome(deliver(hook, b'{"ok": false}', headers=build)) == (200, "repeat")
    assert outcome(deliver(hook, headers={"X-GitHub-Event": "ping"})) == (200, "pong")
    assert not shared.call("pack_runs", "filtered")
    assert outcome(deliver(hook, b'{"ok": false, "n": 2}', headers=build)) == (202, "started")
    completed(shared, "filtered", 1)
