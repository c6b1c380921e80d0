"""What is kept of a pack's runs, and for how long."""

import json

import pytest

from halfpi_face import Refused
from tests.support.model_server import call, failure, in_turn, say
from tests.support.pack_folders import install, shell_tool
from tests.support.pack_runs import completed, ended, is_on_minds_disk, run_pack, tables_with
from tests.support.store import connected
from tests.support.world import until

pytestmark = pytest.mark.slow

TOPIC = '[[hand.parameters]]\nname = "topic"\n'
WRITES = {"requires": ["file.write"], "top": 'mode = "auto"'}


def gone(world, *texts):
    assert {text: tables_with(world, text) for text in texts} == {text: set() for text in texts}
    until(lambda: not any(is_on_minds_disk(world, text) for text in texts), "the log to be flushed")


def test_runs_have_their_record_and_add_up(shared):
    steps = in_turn(say("First."), failure(400, "no such model"), say("Third."))
    install(shared, "tallied", steps, top="requires_approval = true", tables=TOPIC)
    for answer in ("approve", "approve", "approve", "deny"):
        run = shared.call("run_pack", "tallied", {"topic": "tides"})
        shared.call(answer, shared.approval().id)
        ended(shared, run)
    runs = shared.face.json("pack", "runs", "tallied")
    assert [(run["status"], run["output"], run["approved_by"]) for run in runs] == [
        ("cancelled", None, None),
        ("completed", "Third.", "laptop"),
        ("failed", None, "laptop"),
        ("completed", "First.", "laptop"),
    ]
    assert "no such model" in runs[2]["error"] and runs[1]["input"] == {"topic": "tides"}
    older = shared.call("pack_runs", "tallied", before=runs[1]["id"], limit=1)
    assert [run.id for run in older] == [runs[2]["id"]]
    stats, waits = shared.call("pack_stats", "tallied"), [run["approval_wait_s"] for run in runs]
    assert (stats.runs, stats.success_rate, stats.waited) == (4, 2 / 3, 4)
    assert (stats.mean_approval_wait_s, stats.longest_approval_wait_s) == pytest.approx((sum(waits) / 4, max(waits)))
    assert stats.tokens == sum(run["usage"]["input_tokens"] + run["usage"]["output_tokens"] for run in runs) > 0
    assert "Success rate   66%" in shared.face.cli("pack", "runs", "tallied").stdout
    shown = shared.face.cli("pack", "result", runs[1]["id"]).stdout
    assert 'topic = "tides"' in shown and "manual by laptop" in shown and shown.endswith("\nThird.\n")
    entry = shared.call("timeline", kinds=["turn"]).entries[-1]
    assert (entry.pack, entry.pack_run, entry.trigger, entry.by) == ("tallied", runs[0]["id"], "manual", "laptop")


def test_a_run_that_logs_nothing_leaves_no_text_and_can_still_be_undone(shared):
    steps = call("write_file", path="quiet.txt", content="wrote-mark_1 in-mark_1"), call("echo"), say("said-mark_1")
    audit = "[hand.audit]\nlog_inputs = false\nlog_outputs = false\n"
    options = WRITES | {"top": 'mode = "normal"\nrequires_approval = true'}
    install(
        shared, "quiet", *steps, tables=TOPIC + audit + shell_tool("echo", "cat; printf 'tool-%s' mark_1"), **options
    )
    run = shared.call("run_pack", "quiet", {"topic": "in-mark_1"})
    shared.call("approve", shared.approval().id)
    waiting = shared.approval()
    assert {"pack_runs", "contents"} <= tables_with(shared, "in-mark_1")
    shared.call("approve", waiting.id)
    assert ended(shared, run).output == "said-mark_1"
    gone(shared, "in-mark_1", "wrote-mark_1", "tool-mark_1", "said-mark_1")
    (listed,), other = shared.call("pack_runs", "quiet"), shared.add_face("other")
    assert listed == other.call("pack_run", run.id)
    assert (listed.input, listed.output, listed.erased) == (None, None, ("inputs", "outputs", "messages"))
    assert [(each.path, each.diff) for each in shared.call("diff", run.turn)] == [("quiet.txt", "")]
    for command in (("show", run.turn), ("events", run.conversation), ("audit",), ("timeline",), ("why", "quiet.txt")):
        assert "mark_1" not in other.cli(*command).stdout
    with pytest.raises(Refused, match="does not keep"):
        other.call("log", shared.call("card", run.turn).runs[-1].id)
    shared.face.cli("undo", run.turn)
    assert shared.hand.read("quiet.txt") is None
    shared.mind.cli("audit", "verify")


@pytest.mark.parametrize("options", [(), ("--json",)])
def test_a_waiting_command_still_shows_the_result(shared, options):
    done = shell_tool("end", """printf '{"text": "res-%s", "done": true}' mark_2 > "$HALFPI_RESULT" """)
    install(shared, "mute", tables=f'[hand.audit]\nlog_outputs = false\n{done}[[hand.prepare]]\ntool = "end"')
    assert shared.face.cli("pack", "run", "mute", *options).stdout.count("res-mark_2") == 1
    gone(shared, "res-mark_2")


def test_a_later_request_in_its_conversation_does_not_bring_the_text_back(shared):
    install(shared, "curt", call("list_files"), say("Done."), tables=f"{TOPIC}[hand.audit]\nlog_inputs = false")
    run = completed(shared, "curt", topic="in-mark_0")
    assert "in-mark_0" in repr(shared.model.requests[-1])
    asked = len(shared.model.requests)
    with pytest.raises(Refused, match="takes no other requests"):
        shared.call("ask", "What was the topic?", conversation=run.conversation)
    assert len(shared.model.requests) == asked


def test_a_streamed_answer_that_is_not_logged_is_shown_once(shared):
    install(shared, "spoken", say("A longer answer, said-mkA."), tables="[hand.audit]\nlog_outputs = false")
    done = shared.face.cli("pack", "run", "spoken")
    assert done.stdout.endswith("A longer answer, said-mkA.\n") and done.stdout.count("said-mkA") == 1
    assert "cut off" not in done.stderr


def test_a_waiting_command_still_shows_the_error(shared):
    install(shared, "hushed", failure(400, "err-mark_3"), tables="[hand.audit]\nlog_outputs = false")
    assert "err-mark_3" in shared.face.cli("pack", "run", "hushed", ok=False).stderr
    gone(shared, "err-mark_3")


def test_each_switch_keeps_what_the_other_erases(shared):
    steps = in_turn(say("out-mark_4"), failure(400, "cannot do in-mark_4"))
    install(shared, "blind", steps, tables=f"{TOPIC}[hand.audit]\nlog_inputs = false")
    completed(shared, "blind", topic="in-mark_4")
    ended(shared, shared.call("run_pack", "blind", {"topic": "in-mark_4"}))
    failed, done = shared.call("pack_runs", "blind")
    assert (done.input, done.output) == (None, "out-mark_4") and "cannot do [input]" in failed.error
    install(shared, "dumb", say("out-mark_5"), tables=f"{TOPIC}[hand.audit]\nlog_outputs = false")
    completed(shared, "dumb", topic="in-mark_5")
    assert [(run.input, run.output) for run in shared.call("pack_runs", "dumb")] == [({"topic": "in-mark_5"}, None)]
    gone(shared, "in-mark_4", "out-mark_5")


def test_an_unlogged_output_is_not_kept_by_the_pack_that_it_starts(shared):
    listening = '[[hand.triggers.events]]\ntype = "pack.completed"\npattern = "upstream"'
    install(shared, "upstream", say("passed-mark_9"), tables="[hand.audit]\nlog_outputs = false")
    install(shared, "downstream", say("Got it."), tables=listening)
    completed(shared, "upstream")
    (run,) = until(lambda: shared.call("pack_runs", "downstream"), "the chained run")
    assert ended(shared, run).output == "Got it."
    gone(shared, "passed-mark_9")
    entry = shared.call("timeline", kinds=["turn"]).entries[-1]
    assert (entry.pack, entry.trigger, entry.by) == ("downstream", "event", None)


def test_retention_erases_old_runs_and_their_files_and_leaves_the_chain_valid(shared):
    tables = TOPIC + shell_tool("make", 'cat > "$HALFPI_OUTPUT/given"')
    steps = in_turn(
        *(call("write_file", path=f"name-{mark}", content=f"wrote-{mark}") for mark in ("mark_6", "mark_7", "mark_8"))
    )
    script = steps, call("make"), in_turn(say("said-mark_6"), say("said-mark_7"), say("said-mark_8"))
    install(shared, "aging", *script, tables=f"{tables}[hand.audit]\nretention_days = 30", **WRITES)
    runs = [completed(shared, "aging", topic=f"in-{mark}") for mark in ("mark_6", "mark_7", "mark_8")]
    outputs = [next(shared.hand.folder.glob(f"packs/*/outputs/{run.id}")) for run in runs]
    shared.mind.kill()
    with connected(shared) as store:
        for run, days in zip(runs, (30.1, 29.9), strict=False):
            aged = "UPDATE pack_runs SET ended_at = ended_at - :s, expires_at = expires_at - :s WHERE id = :id"
            store.execute(aged, {"s": days * 86_400, "id": run.id})
    shared.mind.start()
    until(lambda: not outputs[0].exists(), "the Hand to delete the files")
    gone(shared, "in-mark_6", "name-mark_6", "wrote-mark_6", "said-mark_6")
    assert [run.output for run in shared.call("pack_runs", "aging")] == ["said-mark_8", "said-mark_7"]
    with pytest.raises(Refused, match="retention_days"):
        shared.call("pack_files", runs[0].id)

    install(shared, "aging", *script, tables=f"{tables}[hand.audit]\nretention_days = 7", **WRITES)
    until(lambda: not outputs[1].exists(), "the shorter retention")
    gone(shared, "mark_7")
    assert shared.call("pack_stats", "aging").runs == 1
    assert json.loads((outputs[2] / "given").read_text())["inputs"] == {"topic": "in-mark_8"}
    shared.mind.cli("audit", "verify")


def test_large_inputs_do_not_cut_the_list_of_runs_short(shared):
    install(shared, "bulky", top="max_tokens = 1", tables=TOPIC + 'type = "textarea"\n[hand.notify]\npause_after = 0')
    made = [run_pack(shared, "bulky", topic="x" * 250_000).id for _ in range(10)]
    assert [run.id for run in shared.call("pack_runs", "bulky")] == made[::-1]


def test_a_run_that_waits_for_a_person_says_where_to_answer(shared):
    install(shared, "asking", top="requires_approval = true")
    run = shared.call("run_pack", "asking")
    approval = shared.approval()
    assert "`halfpi approvals`" in shared.face.cli("pack", "result", "asking").stdout
    shared.call("deny", approval.id)
    assert ended(shared, run).status == "cancelled"
