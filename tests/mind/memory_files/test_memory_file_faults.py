"""The Memory Pack against a Hand's policy, absences and crashes."""

import signal

import pytest

from tests.support.inboxes import Webhook
from tests.support.memory_files import add_project, files_with, remember, settled, writes
from tests.support.world import until


@pytest.fixture
def inbox():
    with Webhook() as serving:
        yield serving


def state_of(world):
    return settled(world, "p")[0]


@pytest.mark.slow
def test_the_hands_policy_has_the_last_word_and_is_asked_once(world):
    world.start(max_access="read")
    file = add_project(world, "p")
    remember(world, "p", "A fact")
    assert state_of(world).state == "refused" and "max_access" in state_of(world).reason
    world.hand.configure(top='deny_tools = ["write_file"]')
    until(lambda: "deny_tools" in state_of(world).reason)
    world.hand.configure(top='deny_paths = [".halfpi"]')
    until(lambda: "deny_paths" in state_of(world).reason)
    add_project(world, "other")
    remember(world, "other", "It wakes Mind")
    assert [(run.status, run.refused_by) for run in writes(world, "p")] == [("rejected", "hand")] * 3
    assert not file.parent.parent.exists()
    world.hand.configure()
    assert world.call("sync_memory_files", "p")[0].state == "up_to_date"


@pytest.mark.slow
def test_a_write_that_waits_for_a_signature_brings_nothing_forgotten_and_one_grant_covers_the_rest(world, inbox):
    world.start()
    world.call("add_notification_target", inbox.url)
    world.hand.cli("trust", world.face.json("whoami")["signing_key"])
    until(lambda: world.call("hands")[0].approvers)
    file = add_project(world, "p")
    world.call("forget_memory", remember(world, "p", "Withdrawn").id)
    until(lambda: not world.call("approvals"), "the request to be withdrawn")
    doomed = remember(world, "p", "Doomed")
    assert not world.call("notification_targets")[0].undelivered
    world.call("deny", state_of(world).approval)
    assert "denied it" in state_of(world).reason and not world.call("approvals")
    kept = remember(world, "p", "Kept")
    world.call("forget_memory", doomed.id)
    world.call("approve", state_of(world).approval, always=True)
    assert state_of(world).state == "up_to_date" and "Kept" in file.read_text() and "Doomed" not in file.read_text()
    assert [run.status for run in writes(world, "p")] == ["succeeded", "rejected", "cancelled"]
    remember(world, "p", "Later", replaces=[kept.id])
    assert "Later" in file.read_text()
    world.call("remove_project", "p")
    until(lambda: not file.exists())
    assert not inbox.attempts


@pytest.mark.slow
def test_it_catches_up_after_an_absence_a_lost_run_and_a_crash_at_each_point(world):
    world.start(tables="[limits]\nlease_grace_s = 0.2\n")
    file = add_project(world, "p")
    world.hand.kill()
    until(lambda: not world.hand.online())
    memory = remember(world, "p", "Gooseberry")
    assert (state_of(world).state, state_of(world).reason) == ("waiting", "study is offline.")
    world.hand.start({"HALFPI_CRASH_AT": "hand.memory_staged"}, wait=False)
    assert world.hand.wait() == -signal.SIGKILL and files_with("Gooseberry", world.hand.work)
    until(lambda: writes(world, "p")[0].status == "lost")
    world.call("add_memory", "Second", project="p")
    world.call("forget_memory", memory.id)
    world.mind.kill()
    world.mind.configure()  # a redial may take longer than that grace
    world.hand.start(wait=False)
    for point in ("mind.before.memory_file", "mind.after.memory_file", "mind.sent", "mind.before.report"):
        world.mind.start({"HALFPI_CRASH_AT": point}, wait=False)
        assert world.mind.wait() == -signal.SIGKILL, point
    world.mind.start()
    until(lambda: state_of(world).state == "up_to_date")
    assert "Second" in file.read_text() and not files_with("Gooseberry", world.hand.work, world.hand.home)
    assert [run.status for run in writes(world, "p")] == ["succeeded", "lost"]


@pytest.mark.slow
def test_a_write_that_a_hands_crash_interrupted_is_made_once_the_hand_is_back(world):
    world.start(hand_env={"HALFPI_CRASH_AT": "hand.memory_staged"})
    file = add_project(world, "p")
    world.call("add_memory", "First", project="p")
    assert world.hand.wait() == -signal.SIGKILL
    world.hand.start()
    assert state_of(world).state == "up_to_date" and "First" in file.read_text()


@pytest.mark.slow
def test_a_run_that_is_sent_again_with_newer_memory_is_followed_by_another(world):
    world.start(hand_env={"HALFPI_CRASH_AT": "hand.finished"})
    file = add_project(world, "p")
    world.call("add_memory", "First", project="p")
    assert world.hand.wait() == -signal.SIGKILL
    world.call("add_memory", "Second", project="p")
    world.hand.start()
    until(lambda: state_of(world).state == "up_to_date")
    assert "Second" in file.read_text() and [run.status for run in writes(world, "p")] == ["succeeded"] * 2
