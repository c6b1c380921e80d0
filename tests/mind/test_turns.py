"""Turns from request to card, on real processes."""

import asyncio
import json
import threading

import pytest

from halfpi_face import Refused
from halfpi_mind import limits
from tests.support.model_server import Step, batch, call, cut, failure, held, in_turn, say, shell
from tests.support.store import dump
from tests.support.world import UNTIL_GO, until


def statuses(card):
    return [run.status for run in card.runs]


def told(world):
    return world.model.requests[-1].results


@pytest.mark.parametrize("api", ["openai", "anthropic"])
def test_a_file_on_a_hand_reaches_the_model_and_never_the_wire_in_clear(world, api):
    world.start(api, relay=True)
    (world.hand.work / "README.md").write_text("Tide tables, 潮汐表.\n")
    reading = batch(say("Looking.", thinking="which file?"), call("read_file", path="README.md"))
    card = world.ask(reading, say("It lists tides. 潮汐"), mode="normal")
    assert (card.status, card.text, card.model) == ("succeeded", "It lists tides. 潮汐", "scripted")
    assert [(run.hand, run.tool, run.subject, run.status) for run in card.runs] == [
        ("study", "read_file", "README.md", "succeeded")
    ]
    assert told(world) == ["Tide tables, 潮汐表.\n"]
    assert card.usage.input_tokens > 0
    assert world.hand.relay.recorded and b"README" not in world.hand.relay.recorded


@pytest.mark.slow
def test_a_failing_command_shows_its_exit_code_and_output(shared):
    card = shared.ask(shell("echo out; echo err >&2; exit 3"))
    assert (card.status, statuses(card), card.runs[0].exit_code) == ("succeeded", ["failed"], 3)
    assert card.logs_tail == "out\nerr"
    assert told(shared) == ["out\nerr\n\n[Exit code 3.]"]


def test_the_card_gives_each_file_its_net_change(shared):
    (shared.hand.work / "old").write_text("a")
    card = shared.ask(
        call("write_file", path="new", content="a"),
        batch(call("edit_file", path="new", old="a", new="b"), call("edit_file", path="old", old="a", new="b")),
    )
    assert [(f.hand, f.path, f.change) for f in card.changed_files] == [
        ("study", "new", "added"),
        ("study", "old", "modified"),
    ]


def test_changes_run_in_order_and_a_read_sees_the_change_before_it(shared):
    card = shared.ask(
        batch(
            shell("sleep 0.2; echo 1 >> order"),
            shell("echo 2 >> order"),
            call("read_file", path="order"),
            shell("echo 3 >> order"),
        )
    )
    assert statuses(card) == ["succeeded"] * 4
    assert (told(shared)[2], shared.hand.read("order")) == ("1\n2\n", "1\n2\n3\n")


def test_a_read_is_not_held_up_by_the_read_before_it(shared):
    task = shared.ask(shell(UNTIL_GO, background=True), conversation="parallel").runs[0]
    turn = shared.begin(batch(call("await_run", run=task.id), call("list_files")), conversation="parallel")
    until(lambda: statuses(shared.call("card", turn.id)) == ["succeeded"], "the second read")
    assert shared.call("card", turn.id).status == "running"
    shared.hand.go()
    assert shared.result(turn).status == "succeeded"


def test_a_second_request_waits_and_is_hidden_from_the_first(shared):
    first = shared.begin(shell(f"{UNTIL_GO}; echo 1 >> queue"), conversation="queue")
    second = shared.call("ask", "SECOND " + shared.model.script(shell("echo 2 >> queue")), conversation="queue")
    until(lambda: statuses(shared.call("card", first.id)) == ["running"])
    assert shared.call("card", second.id).status == "queued"
    asked = len(shared.model.requests)
    shared.hand.go()
    assert shared.result(second).mode == "yolo"
    assert shared.hand.read("queue") == "1\n2\n"
    assert ["SECOND" in request.text for request in shared.model.requests[asked:]] == [False, True, True]


@pytest.mark.parametrize(
    ("tool", "args", "reason"),
    [
        ("teleport", {}, "no tool named 'teleport'"),
        ("read_file", {}, "path: Field required"),
        ("read_file", {"path": "a", "sudo": True}, "sudo"),
        ("read_file", '{"path": ', "not valid JSON"),
        ("read_file", '{"path": "\\ud800"}', "not valid JSON"),
        ("read_file", "[1]", "JSON object"),
        ("read_file", "[" * 5000, "not valid JSON"),
        ("read_file", {"path": "a", "hand": "attic"}, "The Hands are: study"),
        ("read_file", {"path": "a", "hand": "a\0b"}, "no Hand named"),
        ("read_file", {"path": "a", "hand": 7}, "must be names"),
        ("use_hand", {"hand": "study"}, "tool: Field required"),
        ("use_hand", {"hand": "study", "tool": "use_hand"}, "no tool named"),
        ("use_hand", {"hand": "study", "tool": "grep", "args": {"hand": "attic"}}, "two different Hands"),
        ("exec_command", {"command": "true", "timeout": -1}, "timeout"),
    ],
)
def test_a_bad_call_is_refused_with_its_reason_and_the_turn_goes_on(shared, tool, args, reason):
    card = shared.ask(Step(calls=((tool, args),)))
    assert (card.status, statuses(card), card.runs[0].refused_by) == ("succeeded", ["rejected"], "mind")
    assert reason in told(shared)[0]


@pytest.mark.slow
def test_calls_past_the_limit_of_one_reply_are_refused(shared):
    card = shared.ask(batch(*[call("read_file", path="absent")] * (limits.CALLS_PER_REPLY + 1)))
    assert statuses(card) == ["failed"] * limits.CALLS_PER_REPLY + ["rejected"]


def test_no_call_of_a_cut_stream_runs(shared):
    broken = cut(batch(shell("echo whole >> cut"), shell("echo half >> cut")))
    card = shared.ask(in_turn(broken, shell("echo retried >> cut")))
    assert (statuses(card), shared.hand.read("cut")) == (["succeeded"], "retried\n")


def test_a_reply_that_hits_the_length_limit_fails_the_turn_and_keeps_its_text(shared):
    card = shared.ask(say("The first half", stop="length"))
    assert (card.status, card.text) == ("failed", "The first half")
    assert "max_output_tokens" in card.error


def test_a_providers_error_is_quoted_and_the_conversation_goes_on(shared):
    card = shared.ask(failure(401, "this key has lapsed"), conversation="lapsed")
    assert card.status == "failed" and "this key has lapsed" in card.error
    assert shared.ask(conversation="lapsed").status == "succeeded"


@pytest.mark.slow
def test_the_key_reaches_no_log_store_face_or_hand(world):
    world.start()
    key = world.model.key
    (world.hand.work / "notes").write_text(f"remember {key}")
    steps = call("read_file", path="notes"), shell(f"echo {key} > leaked"), failure(401, f"bad key {key}")
    turn = world.call("ask", f"{key} {world.model.script(*steps)}", mode="yolo")
    seen = [world.result(turn), *world.call("events", turn.conversation)]
    assert seen[0].status == "failed" and "bad key" in seen[0].error
    assert not any(key in record.model_dump_json() for record in seen)
    assert not any(key in message.text for request in world.model.requests for message in request.messages)
    stored = [path for path in world.root.rglob("*") if path.is_file() and path.name != "notes"]
    assert key not in dump(world) if world.database else any(path.name == "mind.db-wal" for path in stored)
    assert {path.parent for path in stored if key.encode() in path.read_bytes()} <= {world.hand.folder}  # it read notes
    assert statuses(seen[0]) == ["succeeded", "rejected"] and key not in world.hand.cli("log").stdout


def test_the_key_is_not_stored_as_a_name_a_request_id_or_a_reason(shared):
    key = shared.model.key
    with pytest.raises(Refused, match="holds the model's key"):
        shared.call("ask", "hello", conversation=f"about {key}")
    turn = shared.begin(call("write_file", path="denied", content=""), mode="normal", request_id=key)
    shared.call("deny", shared.approval(turn).id, reason=f"use {key}")
    assert "Their reason: use" in shared.result(turn).runs[0].remark
    assert [path.name for path in shared.mind.folder.iterdir() if key.encode() in path.read_bytes()] == []


def test_large_results_are_cut_to_fit_and_a_request_that_cannot_fit_fails_alone(shared):
    (shared.hand.work / "long").write_text("".join(f"line {n} of a long and dull file\n" for n in range(1500)))
    card = shared.ask(batch(*[call("read_file", path="long")] * 8), conversation="long")
    assert card.status == "succeeded" and all("line 0 " in result for result in told(shared))
    huge = shared.result(shared.call("ask", "word " * 100_000, conversation="long"))
    assert huge.status == "failed" and "context window" in huge.error
    assert shared.ask(conversation="long").status == "succeeded"


def test_the_prompt_and_tools_do_not_change_between_turns(shared):
    bodies = []
    for mode in ("yolo", "strict"):
        shared.ask(mode=mode, conversation="stable")
        bodies.append(shared.model.requests[-1].body)
    assert bodies[0]["tools"] == bodies[1]["tools"]
    assert bodies[1]["messages"][:2] == bodies[0]["messages"]
    assert len(json.dumps([bodies[0]["tools"], bodies[0]["messages"][0]])) / 4 < 2000


@pytest.mark.slow
def test_a_turn_stops_at_the_step_limit(world):
    world.start(tables="[limits]\nmax_steps = 2", hand=False)
    card = world.ask(*[call("list_hands")] * 5, conversation="main")
    assert card.status == "failed" and "max_steps" in card.error and len(world.model.requests) == 2
    assert world.ask(conversation="main").status == "succeeded"


def test_a_request_id_is_done_once_and_never_reused(shared):
    text = shared.model.script(shell("echo x >> once"))
    first, again = (shared.call("ask", text, mode="yolo", request_id="r1") for _ in range(2))
    assert (again.id, again.conversation) == (first.id, first.conversation)
    shared.result(first)
    with pytest.raises(Refused, match="different request"):
        shared.call("ask", "other words", mode="yolo", request_id="r1")
    assert shared.hand.read("once") == "x\n"


@pytest.mark.slow
async def test_simultaneous_first_requests_share_one_conversation_with_a_gapless_log(shared):
    async with shared.face.connect() as face:
        turns = await asyncio.gather(*(face.ask(f"hello {n}", conversation="crowd") for n in range(20)))
        cards = await asyncio.gather(*(turn.result() for turn in turns))
        events = [event async for event in face.events("crowd")]
        assert [event async for event in face.events("crowd", after=7)] == events[7:]
    assert len({card.conversation for card in cards}) == 1 and {card.status for card in cards} == {"succeeded"}
    assert [event.seq for event in events] == list(range(1, len(events) + 1))
    order = [[event.turn for event in events if event.type == type] for type in ("turn.accepted", "turn.ended")]
    assert order[0] == order[1] and len(order[0]) == 20


def test_a_refused_request_leaves_no_conversation_behind(shared):
    for options, reason in [({"hand": "attic"}, "no Hand named"), ({"workspace": "garden"}, "It has: work")]:
        with pytest.raises(Refused, match=reason):
            shared.call("ask", "hello", conversation="never", **options)
    with pytest.raises(Refused, match="empty"):
        shared.call("ask", " \n", conversation="never")
    with pytest.raises(Refused, match="no conversation"):
        shared.call("events", "never")


async def test_text_and_output_stream_before_they_are_complete(shared):
    release = threading.Event()
    steps = shell(f"echo early; {UNTIL_GO}"), held(say("one two three four"), release)
    async with shared.face.connect() as face:
        async for item in await face.ask(shared.model.script(*steps), mode="yolo"):
            if item.type == "output" and "early" in item.text:
                shared.hand.go()
            if item.type == "text":
                release.set()
    assert (item.type, item.status, release.is_set()) == ("turn.ended", "succeeded", True)


def test_cancel_hangs_up_on_the_model_and_the_next_turn_hears_of_it(shared):
    asked = len(shared.model.requests)
    turn = shared.begin(held(shell("touch never"), threading.Event()), conversation="hasty")
    request = until(lambda: shared.model.requests[asked:])[0]
    until(request.waiting.is_set)
    shared.call("cancel", turn.id)
    until(request.abandoned.is_set, "the stream to close")
    assert (shared.result(turn).status, shared.result(turn).runs) == ("cancelled", ())
    assert shared.ask(conversation="hasty").status == "succeeded"
    assert "user cancelled" in shared.model.requests[-1].text


@pytest.mark.slow
def test_calls_go_to_the_hand_that_was_named_or_selected(world):
    world.start()
    study, attic = world.hand, world.add_hand("attic")

    def write(name, **where):
        return call("write_file", path=name, content="x", **where)

    unsure = world.ask(write("a"), conversation="c")
    assert statuses(unsure) == ["rejected"] and "attic, study" in unsure.runs[0].remark
    world.ask(
        batch(write("b", hand="study"), call("select_hand", hand="attic"), write("c")),
        call("use_hand", hand="study", tool="write_file", args='{"path": "d", "content": "x"}'),
        batch(call("select_hand", hand="cellar"), write("e")),
        conversation="c",
    )
    world.ask(write("f"), conversation="c")
    world.ask(write("g"), conversation="c", hand="study")
    world.ask(write("h"), call("list_hands"), conversation="c")
    assert [sorted(path.name for path in hand.work.iterdir()) for hand in (study, attic)] == [list("bdgh"), list("cf")]
    assert "attic: online" in told(world)[-1] and "max access: host" in told(world)[-1]
