"""`halfpi ask` as a script runs it."""

import json
import os
import signal
import subprocess
import threading

import pytest

from tests.support.model_server import batch, call, cut, failure, held, in_turn, say, shell
from tests.support.world import UNTIL_GO, finish


def asking(world, *steps, options=("--mode", "yolo")):
    return world.face.spawn("face", "ask", world.model.script(*steps), *options, bufsize=0)


def read_until(stream, words):
    seen = b""
    while words.encode() not in seen:
        chunk = stream.read(1)
        assert chunk, f"it ended before {words!r}: {seen.decode()}"
        seen += chunk
    return seen.decode()


def last_request(world):
    return world.model.requests[-1].messages[-1].text


def test_the_answer_streams_to_stdout_and_calls_to_stderr_as_they_happen(shared):
    release = threading.Event()
    command = shell(f"echo early-$((6*7)); {UNTIL_GO}; echo late-$((6*7)); exit 3")
    process = asking(shared, batch(say("Looking."), command), held(say("It all went rather badly."), release))
    err = read_until(process.stderr, "│ early-42")
    shared.hand.go()
    out = read_until(process.stdout, "\nIt")
    release.set()
    done = finish(process)
    assert out + done.stdout == "Looking.\nIt all went rather badly.\n"
    assert (err + done.stderr).splitlines()[1:4] == ["  │ early-42", "  │ late-42", "  ✗ failed (exit 3)"]


def test_a_retried_reply_is_printed_once(shared):
    reply = say("The same words both times.")
    assert finish(asking(shared, in_turn(cut(reply), reply))).stdout == "The same words both times.\n"


def test_a_failed_turn_exits_1_with_its_cause_and_json_is_only_the_card(shared):
    done = finish(
        asking(shared, batch(say("Hm."), call("list_files")), failure(401, "key expired"), options=["--json"]), ok=False
    )
    assert (done.returncode, json.loads(done.stdout)["status"]) == (1, "failed")
    assert "key expired" in done.stderr


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gbk"])
def test_piped_input_follows_the_text_in_any_encoding(shared, encoding):
    shared.face.cli("ask", "Translate:", input="今天的天气很好，我们去公园。".encode(encoding))
    assert "Translate:\n\n今天的天气很好，我们去公园。" in last_request(shared)


def test_text_in_another_encoding_than_the_locales_is_understood(shared):
    shared.face.cli("ask", "un café".encode("latin-1"))
    assert "un café" in last_request(shared)


@pytest.mark.parametrize(("data", "cause"), [(b" \n", "nothing to ask"), (b"\0\1\2" * 99, "binary"), (None, "larger")])
def test_unusable_input_is_refused(shared, data, cause):
    with open("/dev/zero", "rb") as endless:  # noqa: PTH123
        source = {"stdin": endless} if data is None else {"input": data}
        assert cause in shared.face.cli("ask", ok=False, **source).stderr


def test_a_pipe_that_never_closes_does_not_hang_the_request(shared):
    reading, writing = os.pipe()
    try:
        done = shared.face.cli("ask", "hello", stdin=reading)
    finally:
        os.close(reading)
        os.close(writing)
    assert (done.stdout, "--no-stdin" in done.stderr) == ("done\n", True)


def test_detach_returns_the_ids_at_once(shared):
    started = shared.face.json("ask", shared.model.script(shell("true")), "--detach")
    assert shared.call("card", started["turn"]).conversation == started["conversation"]
    shared.call("cancel", started["turn"])


def test_an_approval_is_left_to_other_faces_and_stdin_cannot_give_it(shared):
    text = shared.model.script(call("write_file", path="asked", content="1"))
    process = shared.face.spawn("face", "ask", text, "--no-stdin", stdin=subprocess.PIPE, bufsize=0)
    process.stdin.write(b"y\n")
    approval = shared.approval()
    read_until(process.stderr, f"halfpi approve {approval.id}")
    shared.call("deny", approval.id)
    assert "denied by laptop" in finish(process).stderr
    assert shared.hand.read("asked") is None


def test_a_queued_request_says_what_it_waits_for(shared):
    first = shared.begin(shell(UNTIL_GO))
    process = asking(shared, options=("-c", first.conversation))
    read_until(process.stderr, "earlier turn")
    shared.hand.go()
    assert finish(process).stdout == "done\n"


@pytest.mark.slow
def test_it_waits_visibly_for_a_hand_and_rides_out_a_restart_of_mind(world):
    world.start()
    world.hand.kill()
    process = asking(world, batch(say("Before."), shell("echo x >> tally")), say("After."))
    read_until(process.stderr, "study is offline")
    world.mind.kill()
    read_until(process.stderr, "Lost the link to Mind")
    world.mind.start()
    world.hand.start()
    done = finish(process)
    assert (done.stdout, world.hand.read("tally")) == ("Before.\nAfter.\n", "x\n")
    assert done.stderr.count("succeeded") == 1

    process = asking(world, shell(f"echo begun-$((6*7)); {UNTIL_GO}"))
    read_until(process.stderr, "begun-42")
    world.mind.kill()
    process.send_signal(signal.SIGINT)
    read_until(process.stderr, "Ctrl-C again")
    process.send_signal(signal.SIGINT)
    done = finish(process, ok=False)
    assert (done.returncode, "may still run" in done.stderr, "halfpi cancel" in done.stderr) == (130, True, True)


def test_a_reader_that_goes_away_leaves_the_turn_running(shared):
    process = asking(shared, say("Nobody reads this."), options=("-c", "unread"))
    process.stdout.close()
    assert process.wait() != 0
    assert process.stderr.read() == b""
    assert shared.call("card", shared.call("events", "unread")[0].turn, wait=True).text == "Nobody reads this."


def test_an_empty_answer_is_pointed_out(shared):
    done = shared.face.cli("ask", shared.model.script(say(""), say("")), ok=False)
    assert done.stdout == "" and "gave an empty reply twice" in done.stderr
