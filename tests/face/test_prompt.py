"""Approvals, Ctrl-C and the chat, at a terminal."""

import threading

import pexpect
import pytest

from tests.support.model_server import batch, call, held, say, shell
from tests.support.world import UNTIL_GO

QUESTION = "Allow it?"


def ended(child):
    child.expect(pexpect.EOF)
    return child.wait()


def test_each_call_is_shown_exactly_and_answered_by_itself(shared, terminal):
    calls = batch(
        shell("touch allowed # \x1b[2K", access="host"), call("write_file", path="refused", content="new text")
    )
    child = terminal(shared.face, "ask", shared.model.script(calls))
    child.expect_exact(QUESTION)
    assert all(part in child.before for part in ("study", "work", "host", r"touch allowed # \x1b[2K"))
    assert "\x1b" not in child.before
    child.sendline("yes please do not")
    child.expect_exact(QUESTION)
    child.sendline("y")
    child.expect_exact("+ new text")
    child.expect_exact(QUESTION)
    child.sendline("n use another name")
    assert ended(child) == 0
    assert (shared.hand.read("allowed"), shared.hand.read("refused")) == ("", None)
    assert "use another name" in shared.model.requests[-1].messages[-1].text


@pytest.mark.slow
def test_what_was_typed_ahead_answers_nothing(shared, terminal):
    release = threading.Event()
    step = held(batch(say("One moment."), call("write_file", path="early", content="1")), release)
    child = terminal(shared.face, "ask", shared.model.script(step))
    child.expect_exact("One")
    child.send("y\ny")
    child.expect_exact("y\r\ny")
    release.set()
    child.expect_exact(QUESTION)
    child.sendline("")  # would complete the unfinished line
    child.expect_exact(QUESTION)
    child.sendline("n")
    assert (ended(child), shared.hand.read("early")) == (0, None)


@pytest.mark.slow
def test_the_question_goes_away_when_another_face_decides(shared, terminal):
    child = terminal(shared.face, "ask", shared.model.script(call("write_file", path="elsewhere", content="1")))
    child.expect_exact(QUESTION)
    shared.add_face("tablet").call("approve", shared.approval().id)
    child.expect_exact("approved by tablet")
    assert (ended(child), shared.hand.read("elsewhere")) == (0, "1")


@pytest.mark.slow
def test_ctrl_c_at_the_question_cancels_the_turn(shared, terminal):
    child = terminal(shared.face, "ask", shared.model.script(shell("touch never")))
    child.expect_exact(QUESTION)
    child.sendintr()
    child.expect_exact("The turn was cancelled.")
    assert (ended(child), shared.call("approvals"), shared.hand.read("never")) == (130, [], None)


@pytest.mark.slow
def test_a_chat_carries_on_after_ctrl_c_and_mistakes_and_remembers_its_lines(shared, terminal):
    child = terminal(shared.face, "--plain", "--conversation", "chat")

    def say_line(line, answer):
        child.expect_exact("\n> ")
        child.sendline(line)
        child.expect_exact(answer)

    say_line("/mode fast", "no mode fast")
    say_line("/hand cellar", "no Hand called cellar")
    say_line("/frobnicate", "no command")
    say_line("/mode yolo", "The mode is yolo.")
    say_line(shared.model.script(shell(f"echo begun-$((6*7)); {UNTIL_GO}")), "begun-42")
    child.sendintr()
    child.expect_exact("The turn was cancelled.")
    say_line("/etc/hosts is what?", "done")
    say_line("\x10", "done")  # Ctrl-P: the line before
    say_line("/new", "new conversation")
    say_line("/mode", "The mode is normal.")
    say_line("/resume chat", "The mode is yolo.")
    child.expect_exact("\n> ")
    child.sendeof()
    assert ended(child) == 0
    events = shared.call("events", "chat")
    assert [event.status for event in events if event.type == "turn.ended"] == ["cancelled", "succeeded", "succeeded"]
    assert [event.text for event in events if event.type == "turn.accepted"][1:] == ["/etc/hosts is what?"] * 2
