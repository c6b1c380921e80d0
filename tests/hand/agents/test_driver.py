"""The three providers, against the fake agent. tests/real_agents has the real programs."""

import codecs
import json

import pytest

from gateway_core.wire import Usage
from halfpi_hand.agents.driver import limits
from tests.support import fake_agent
from tests.support.driver import Driver
from tests.support.fake_agent import ask, ask_all, crash, fail, logged_out, raw, recall, run, say, write

each_kind = pytest.mark.parametrize("kind", ["claude", "codex", "acp"])


@pytest.fixture
def drive(tmp_path):
    program = fake_agent.install(tmp_path / "bin")

    def start(kind, *steps, **job):
        job = {"kind": kind, "argv": [str(program)], "task": fake_agent.task(*steps)} | job
        return Driver(tmp_path, {"HOME": str(tmp_path), "PATH": "/usr/bin:/bin", "LANG": "C.UTF-8"}, **job)

    return start


@each_kind
def test_a_task_becomes_notes_and_its_thread_resumes(drive, tmp_path, kind):
    first = drive(kind, say("Starting."), write("a.txt", "é\n"), run("echo 'no luck'; exit 3"), say("Done."))
    assert first.finish().text == "Done."
    assert [note.text for note in first.of("text")] == ["Starting.", "Done."]
    assert [(note.args, note.access) for note in first.of("call")] == [
        ({"path": "a.txt", "content": "é\n"}, "write"),
        ({"command": "echo 'no luck'; exit 3"}, "network"),
    ]
    assert first.steps == [("write_file", "succeeded", None), ("exec_command", "failed", 3)]
    assert first.of("result")[1].text == "no luck\n" and "no luck" in first.log

    thread = first.of("thread")[0].text
    second = drive(kind, recall(), thread=thread, context="Be brief.")
    second.finish()
    assert [note.text for note in second.of("text")] == [f"Turn 2 of {thread}. Context: Be brief."]
    for driver in (first, second):
        spent = driver.of("usage")[-1]
        assert (spent.usage, spent.cost_usd) == (Usage(**fake_agent.USAGE), None if kind == "codex" else 0.25)


@each_kind
def test_a_supervised_step_waits_for_its_own_first_answer(drive, tmp_path, kind):
    driver = drive(kind, run("touch yes"), write("no", "x"), supervised=True)
    first = driver.question()
    assert not (tmp_path / "yes").exists()
    driver.send("not an answer")
    driver.answer(first.model_copy(update={"step": "s2"}))
    driver.answer(first)
    driver.answer(first, allow=False)
    driver.answer(driver.question(), allow=False, reason="Not that file.")
    assert driver.finish().status == "succeeded"
    assert driver.steps == [("exec_command", "succeeded", 0), ("write_file", "rejected", None)]
    assert [note.step for note in driver.of("answered")] == ["s1", "s2"]
    assert (tmp_path / "yes").exists() and not (tmp_path / "no").exists()


@pytest.mark.parametrize("kind", ["claude", "codex"])
def test_a_question_to_the_user_comes_without_supervision(drive, kind):
    driver = drive(kind, ask("Which?", "red", "blue"), ask("Why?"))
    note = driver.question()
    assert note.args == {"questions": [{"text": "Which?", "choices": ["red", "blue"], "multiple": False}]}
    driver.answer(note, answers=["green"])
    driver.answer(driver.question(), allow=False)
    driver.finish()
    assert [note.text for note in driver.of("text")] == ["You chose green.", "No answer."]


@pytest.mark.parametrize("kind", ["claude", "codex"])
def test_each_of_several_questions_gets_its_own_answer(drive, kind):
    driver = drive(kind, ask_all({"Which?": ["red", "blue"], "Where?": ["up", "down"]}))
    driver.answer(driver.question(), answers=["blue", "up"])
    assert driver.finish().text == "You chose blue and up."


@each_kind
def test_sigterm_withdraws_the_question(drive, tmp_path, kind):
    driver = drive(kind, run("touch never"), supervised=True)
    driver.question()
    driver.process.terminate()
    assert "was stopped" in driver.finish().text
    assert driver.steps == [("exec_command", "cancelled", None)] and not (tmp_path / "never").exists()


@each_kind
def test_what_a_newer_version_may_send_is_skipped(drive, kind):
    events = [
        [1],
        {"type": "hologram"},
        {"type": "assistant", "message": {"content": [{"type": "hologram"}, 7]}},
        {"type": "control_request", "request_id": "new", "request": {"subtype": "hologram"}},
        {"jsonrpc": "2.0", "method": "hologram", "params": {}},
        {"jsonrpc": "2.0", "id": "new", "method": "hologram"},
        {"jsonrpc": "2.0", "method": "item/completed", "params": {"item": {"type": "hologram", "id": "h"}}},
        {"jsonrpc": "2.0", "method": "item/completed", "params": {"item": None}},
        {"jsonrpc": "2.0", "method": "session/update", "params": {"sessionId": "s", "update": {"sessionUpdate": "x"}}},
    ]
    lines = ["A new version is out!", "[" * 5000, *map(json.dumps, events)]
    driver = drive(kind, *map(raw, lines), run("true"), say("Half a pair: \ud83d"))
    assert driver.finish().text == "Half a pair: ?"
    assert driver.steps == [("exec_command", "succeeded", 0)] and "A new version is out!" in driver.log


@each_kind
@pytest.mark.parametrize(
    ("steps", "job", "words"),
    [
        ([logged_out()], {}, ["is not logged in", "on that device"]),
        ([], {"thread": "gone"}, ["no longer has this conversation's thread (gone)", "Start a new conversation"]),
        ([fail("Overloaded")], {}, ["could not finish: Overloaded"]),
        ([crash(9)], {}, ["stopped with exit code 9", "The fake agent crashed."]),
    ],
)
def test_a_failure_names_its_cause(drive, kind, steps, job, words):
    end = drive(kind, *steps, **job).finish()
    assert end.status == "failed" and all(each in end.text for each in words), end.text


@each_kind
def test_a_path_that_may_leave_the_workspace_is_shown_whole(drive, tmp_path, kind):
    paths = [f"{tmp_path}-other/a", f"{tmp_path}/link/../a"]
    driver = drive(kind, *(write(path, "") for path in paths), supervised=True)
    for _ in paths:
        driver.answer(driver.question(), allow=False)
    driver.finish()
    assert [note.args["path"] for note in driver.of("call")] == paths


def test_claudes_tokens_are_reported_before_its_turn_ends_and_each_reply_counts_once(drive):
    counts = {"input_tokens": 10, "cache_read_input_tokens": 5, "output_tokens": 2}
    replies = [{"type": "assistant", "message": {"id": name, "content": [], "usage": counts}} for name in "aab"]
    driver = drive("claude", *(raw(json.dumps(reply)) for reply in replies), crash(9))
    driver.finish()
    assert driver.of("usage")[-1].usage == Usage(input_tokens=30, output_tokens=4, cache_read_tokens=10)


def test_a_missing_program_and_a_newer_job_are_explained(drive):
    assert "Cannot start nowhere: No such file or directory. Install" in drive("codex", argv=["nowhere"]).finish().text
    assert "Restart the Hand" in drive("claude", version=99).finish().text


def test_long_output_keeps_its_ends_and_a_step_too_large_to_show_is_denied(drive, tmp_path):
    driver = drive("claude", run("seq 100000"), write("big", "x" * limits.NOTE_BYTES), supervised=True)
    driver.answer(driver.question())
    driver.finish()
    output, refusal = (note.text for note in driver.of("result"))
    assert output.startswith("1\n2\n") and output.endswith("\n100000\n") and len(output) < limits.TEXT_CHARS + 100
    assert "too much to review" in refusal and not (tmp_path / "big").exists()


@pytest.mark.parametrize(("kind", "name"), [("claude", "CLAUDE.md"), ("codex", "AGENTS.md")])
def test_the_repositorys_instructions_reach_the_agent_once(drive, tmp_path, kind, name):
    (tmp_path / name).write_bytes(codecs.BOM_UTF16_LE + "Use tabs.\r\n".encode("utf-16-le"))
    assert drive(kind, recall()).finish().text.endswith(f"{name}:\n\nUse tabs.")
    assert drive(kind, recall(), context="Use tabs.").finish().text.count("Use tabs.") == 1
