"""The API's server-sent events."""

import asyncio

import pytest

from halfpi_face._web.api import limits, sse
from tests.support.api import messages, ok, refusal
from tests.support.model_server import call, say, shell
from tests.support.world import UNTIL_GO, until

FORGERY = "a\n\nid: 99\ndata: {}\r\rid: 98\r\n\u2028id: 97\u2029id: 96\x85id: 95\x0bid: 94"


def events_of(turn):
    return f"/api/conversations/{turn.conversation}/events"


def up_to(stream, type):
    seen = []
    while not seen or seen[-1].data.get("type") != type:
        seen.append(next(stream))
    return seen


def start(api, command):
    return ok(api.post("/api/tasks", json={"hand": "study", "command": command}))["run"]


def test_events_resume_from_the_header_before_the_query_and_no_text_forges_a_field(shared, api):
    card = shared.ask(say(FORGERY))

    def read(query="", **headers):
        return list(messages(api.get(f"{events_of(card)}?follow=false{query}", headers=headers)))

    whole = read()
    assert [each.id for each in whole] == [each.data["seq"] for each in whole] == list(range(1, len(whole) + 1))
    assert [each.data["text"] for each in whole if each.data["type"] == "reply"] == [FORGERY]
    assert read("&after=1") == whole[1:]
    assert read("&after=1", **{"Last-Event-ID": "2"}) == whole[2:]
    assert read("&after=1", **{"Last-Event-ID": ""}) == whole[1:]
    assert read("&after=1", **{"Last-Event-ID": "0"}) == whole


def test_what_is_wrong_is_a_status_and_no_stream(shared, api):
    card = shared.ask(call("list_files"))
    refusal(api.get("/api/conversations/nowhere/events"), 404)
    assert "Last-Event-ID" in refusal(api.get(events_of(card), headers={"Last-Event-ID": "x"}), 400)
    assert "no event 999" in refusal(api.get(f"{events_of(card)}?after=999"), 400)
    refusal(api.get("/api/runs/nothing/output"), 404)
    assert "only commands" in refusal(api.get(f"/api/runs/{card.runs[0].id}/output"), 400)


def test_deltas_come_on_request_and_have_no_id(shared, api):
    turn = shared.begin(shell(f"echo early; {UNTIL_GO}"))
    with api.stream("GET", f"{events_of(turn)}?deltas=true") as live, api.stream("GET", events_of(turn)) as plain:
        assert (live.headers["x-accel-buffering"], live.headers["cache-control"]) == ("no", "no-store")
        stream = messages(live)
        delta = up_to(stream, "output")[-1]
        assert (delta.event, delta.id, delta.data["text"]) == ("delta", None, "early\n")
        shared.hand.go()
        assert {each.event for each in up_to(messages(plain), "turn.ended")} == {"message"}


def test_a_stream_ends_with_its_conversation_or_its_device(shared, api):
    card = shared.ask(say("Hello."))
    phone = shared.web.client(shared.web.token("phone"))
    with api.stream("GET", events_of(card)) as ours, phone.stream("GET", events_of(card)) as theirs:
        shared.call("revoke", "phone")
        last = list(messages(theirs))[-1]
        assert (last.event, last.data["error"]["code"]) == ("failure", "unauthenticated")
        stream = messages(ours)
        up_to(stream, "turn.ended")
        shared.call("delete_conversation", card.conversation)
        assert [each.data["type"] for each in stream] == ["conversation.deleted"]


def test_output_comes_in_whole_characters_and_resumes_from_any_id(shared, api):
    run = start(api, rf"printf 'a\344\275'; {UNTIL_GO}; printf '\240\r\n\nid: 1\n'; yes 好 | head -n 100000; exit 3")
    with api.stream("GET", f"/api/runs/{run}/output") as response:
        stream = messages(response)
        first = next(stream)
        assert (first.id, first.data["text"]) == (1, "a")
        shared.hand.go()
        *rest, end = stream
    assert "".join(page.data["text"] for page in rest) == "你\r\n\nid: 1\n" + "好\n" * 100_000
    assert (end.event, end.id, end.data["exit_code"]) == ("end", None, 3)
    *resumed, _ = messages(api.get(f"/api/runs/{run}/output", headers={"Last-Event-ID": str(rest[0].id)}))
    assert "".join(page.data["text"] for page in resumed) == "".join(page.data["text"] for page in rest[1:])


@pytest.mark.slow
def test_streams_ride_out_a_restart_of_mind(shared, api):
    turn = shared.begin(shell(f"echo before; {UNTIL_GO}; echo after"), say("Done."))
    run = until(lambda: shared.call("card", turn.id).runs)[0].id
    with api.stream("GET", events_of(turn)) as events, api.stream("GET", f"/api/runs/{run}/output") as output:
        pages = messages(output)
        assert next(pages).data["text"] == "before\n"
        shared.mind.kill()
        refusal(api.get(events_of(turn)), 503)
        shared.mind.start()
        shared.hand.go()
        seen = up_to(messages(events), "turn.ended")
        assert [each.id for each in seen] == list(range(1, len(seen) + 1))
        assert [each.data.get("text", each.event) for each in pages] == ["after\n", "end"]


async def test_a_silent_stream_sends_comments(monkeypatch):
    async def silence():
        yield await asyncio.Future()

    async def receive():
        while len(sent) < 4:
            await asyncio.sleep(0.01)
        return {"type": "http.disconnect"}

    async def send(message):
        sent.append(message.get("body"))

    sent = []
    monkeypatch.setattr(limits, "KEEP_ALIVE_S", 0.01)
    await sse.Stream(silence())({"type": "http", "method": "GET"}, receive, send)
    assert all(body.startswith(b":") and body.endswith(b"\n\n") for body in sent[1:4])
