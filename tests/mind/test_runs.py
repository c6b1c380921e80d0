"""Background tasks, cancelling, and Hands that are away, on real processes."""

import shutil
import signal

import pytest

from halfpi_face import Refused
from tests.support.model_server import batch, call, say, shell
from tests.support.world import UNTIL_GO, until

ONCE = f"echo x >> tally; {UNTIL_GO}; echo result-$((6*7))"


def run_of(world, turn, status):
    return until(lambda: [run for run in world.call("card", turn.id).runs if run.status == status], status)[0]


def go_offline(world):
    world.hand.relay.refuse()
    world.hand.relay.cut()
    until(lambda: not world.hand.online(), "the Hand to be offline")


def test_a_background_task_ends_into_the_conversation_without_a_model_call(shared):
    card = shared.ask(shell(f"{UNTIL_GO}; echo built; exit 2", background=True), conversation="bg")
    task = card.runs[0]
    assert (card.status, task.status) == ("succeeded", "running") and task.id in shared.model.requests[-1].results[0]
    assert task.id in [run.id for run in shared.call("runs")]
    asked = len(shared.model.requests)
    shared.hand.go()
    assert shared.call("run", task.id, wait=True).exit_code == 2
    assert shared.call("card", card.turn).runs[0].status == "failed"
    note = shared.call("events", "bg")[-1]
    assert (note.type, note.run, len(shared.model.requests)) == ("note", task.id, asked)
    shared.ask(conversation="bg")
    heard = shared.model.requests[-1].messages[-1].text
    assert "exit code 2" in heard and 'as data: "built\\n"' in heard


def test_the_model_lists_pages_awaits_and_cancels_its_own_tasks_only(shared):
    def results(*steps, conversation="tasks"):
        shared.ask(*steps, conversation=conversation)
        return shared.model.requests[-1].results[-len(steps) :]

    long = shell("seq 3; yes filler | head -n 12000; echo 20000", background=True)  # digits would fill the window
    started = shared.ask(batch(long, shell("sleep 600", background=True)), conversation="tasks")
    counting, sleeping = (run.id for run in started.runs)
    awaited, paged, waited, listed = results(
        call("await_run", run=counting),
        call("read_output", run=counting, offset=2),
        call("await_run", run=sleeping, timeout=0.05),
        call("list_runs"),
    )
    assert "20000" in awaited and "Exit code 0" in awaited
    assert paged.startswith("2\n3\n") and "Go on with offset=" in paged
    assert "has not ended" in waited and f"{sleeping} running" in listed
    assert "has no run" in results(call("cancel_run", run=sleeping), conversation="other")[0]
    assert "Cancelled" in results(call("cancel_run", run=sleeping))[0]
    assert shared.call("run", sleeping).status == "cancelled"


def test_a_person_starts_follows_and_cancels_a_task_with_no_model(shared):
    asked = len(shared.model.requests)
    task = shared.call("start_task", "study", "echo first; sleep 600")
    until(lambda: "".join(page.text for page in shared.call("log", task.id)) == "first\n")
    assert shared.call("card", task.turn, wait=True).status == "succeeded"
    shared.call("cancel", task.turn)
    assert "".join(page.text for page in shared.call("log", task.id, follow=True)) == "first\n"
    assert (shared.call("run", task.id, wait=True).status, len(shared.model.requests)) == ("cancelled", asked)
    with pytest.raises(Refused, match="timeout"):
        shared.call("start_task", "study", "true", timeout_s=-1)


def test_cancelled_is_shown_only_once_the_whole_tree_is_gone(shared):
    tree = "setsid sh -c 'trap \"\" TERM; exec sleep 601' & sleep 600"
    turn = shared.begin(batch(shell(tree), shell("touch late")), conversation="tree")
    stubborn = shared.hand.process_of("sleep 601")
    shared.call("cancel", turn.id)
    card = shared.result(turn)
    assert not stubborn.is_running()
    assert (card.status, [run.status for run in card.runs]) == ("cancelled", ["cancelled"] * 2)
    assert shared.ask(conversation="tree").status == "succeeded" and shared.hand.read("late") is None


def test_cancelling_one_run_lets_its_turn_go_on(shared):
    turn = shared.begin(shell("sleep 600"), say("gave up"))
    shared.call("cancel", run_of(shared, turn, "running").id)
    assert shared.result(turn).text == "gave up"


def test_a_turn_with_no_model_is_cancelled_with_its_only_run(shared):
    typed = run_of(shared, shared.call("run_command", "study", "sleep 602"), "running")
    called = shared.call("call_tool", "write_file", {"path": "never", "content": ""})
    for run in (typed, called):
        shared.call("cancel", run.id)
        card = shared.call("card", run.turn, wait=True)
        assert (card.status, card.error, card.runs[0].status) == ("cancelled", None, "cancelled")


@pytest.mark.slow
def test_work_for_an_offline_hand_waits_visibly_and_can_be_cancelled(world):
    world.start(relay=True)
    go_offline(world)
    kept, dropped = world.begin(shell("echo kept >> tally")), world.begin(shell("echo dropped >> tally"))
    waiting = run_of(world, kept, "queued")
    assert "study is offline" in waiting.remark and waiting.last_heard_at
    assert "run.waiting" in [event.type for event in world.call("events", kept.conversation)]
    run_of(world, dropped, "queued")
    world.call("cancel", dropped.id)
    assert world.call("card", dropped.id).status == "cancelled"
    world.hand.relay.refuse(False)
    assert (world.result(kept).runs[0].status, world.hand.read("tally")) == ("succeeded", "kept\n")


@pytest.mark.slow
def test_a_wait_that_runs_out_ends_as_never_started(world):
    world.start(tables="[limits]\nhand_wait_s = 0.2", start=False)
    card = world.ask(batch(shell("touch a"), shell("touch b")))
    assert [(run.status, "never started" in run.remark) for run in card.runs] == [("failed", True)] * 2
    world.hand.start()
    world.ask(call("list_files"))
    assert list(world.hand.work.iterdir()) == []


@pytest.mark.slow
def test_a_cancel_reaches_a_hand_that_was_offline_and_blocks_nothing_meanwhile(world):
    world.start(relay=True)
    turn = world.begin(shell("sleep 600"), conversation="c")
    command = world.hand.process_of("sleep 600")
    go_offline(world)
    world.call("cancel", turn.id)
    assert world.ask(conversation="c").status == "succeeded"
    assert "may have happened" in world.model.requests[-1].results[0]
    assert (world.call("card", turn.id).status, command.is_running()) == ("cancelling", True)
    world.mind.restart()
    world.hand.relay.refuse(False)
    assert (world.result(turn).status, command.is_running()) == ("cancelled", False)


@pytest.mark.slow
def test_a_silent_hands_run_is_lost_with_its_lease_and_a_late_report_is_a_note(world):
    world.start(relay=True, tables="[limits]\nlease_grace_s = 0.2")
    turn = world.begin(shell(ONCE, timeout=3), conversation="c")
    run_of(world, turn, "running")
    go_offline(world)
    world.hand.go()
    (run,) = world.result(turn).runs
    assert run.status == "lost" and "may have happened" in world.model.requests[-1].results[0]
    world.hand.relay.refuse(False)
    assert "succeeded" in until(lambda: world.call("run", run.id).notes)[0]
    assert (world.call("run", run.id).status, world.hand.read("tally")) == ("lost", "x\n")
    world.ask(conversation="c")
    assert "result-42" in world.model.requests[-1].messages[-1].text


@pytest.mark.slow
def test_a_wiped_journal_loses_the_run_and_never_repeats_it(world):
    world.start()
    turn = world.begin(shell(ONCE))
    until(lambda: world.hand.read("tally"))
    world.hand.kill()
    for path in world.hand.folder.glob("journal*"):
        path.unlink()
    shutil.rmtree(world.hand.folder / "runs")
    world.hand.go()
    world.hand.start()
    assert (world.result(turn).runs[0].status, world.hand.read("tally")) == ("lost", "x\n")


def test_a_run_survives_a_cut_link_a_killed_hand_and_a_stopped_mind(world):
    world.start(relay=True)
    turn = world.begin(shell(ONCE))
    run_of(world, turn, "running")
    links = len(world.hand.relay.links)
    world.hand.relay.cut()
    until(lambda: len(world.hand.relay.links) > links and world.hand.online())
    world.hand.kill()
    assert world.mind.kill(signal.SIGTERM) == 0
    world.hand.go()
    world.mind.start()
    world.hand.start()
    assert (world.result(turn).logs_tail, world.hand.read("tally")) == ("result-42", "x\n")
