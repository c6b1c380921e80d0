"""A delegation outlives Mind and its Hand, and each note and answer counts once."""

import signal

import pytest

from halfpi_face import Refused
from tests.support import fake_agent
from tests.support.agent_world import approval_of, begin, said, start_with_agent, steps_of
from tests.support.fake_agent import ask, run, say, write
from tests.support.world import UNTIL_GO, until


@pytest.mark.slow
def test_a_pending_question_survives_kill_9_of_mind_and_of_the_hand(world):
    start_with_agent(world)
    turn = begin(world, say("One."), run("echo x >> tally"), ask("Which?", "red"), run("echo y >> tally"), say("Two."))
    question = approval_of(world, turn, "ask_user")
    world.mind.restart()
    world.hand.restart()
    assert [approval.id for approval in world.call("approvals")] == [question.id]
    world.hand.kill()
    world.call("approve", question.id, answers="red")
    world.mind.restart()
    world.hand.start()
    card = world.result(turn)
    assert (card.status, world.hand.read("tally")) == ("succeeded", "x\ny\n")
    assert said(world, turn) == ["One.", "You chose red.", "Two."]
    assert [status for _, status, _ in steps_of(card)] == ["succeeded"] * 3


@pytest.mark.slow
def test_notes_are_stored_once_when_mind_dies_around_their_commit(world):
    start_with_agent(world)
    lines = [f"Line {number}." for number in range(450)]  # three pages
    turn = begin(world, run(f"touch begun; {UNTIL_GO}"), *map(say, lines), write("ended", ""), say("End."))
    until(lambda: world.hand.read("begun") is not None, "the agent to begin")
    world.mind.kill()
    world.hand.go()
    until(lambda: world.hand.read("ended") is not None, "the agent to end")
    for point in ("mind.before.notes", "mind.after.notes", "mind.before.report"):
        world.mind.start({"HALFPI_CRASH_AT": point}, wait=False)
        assert world.mind.wait() == -signal.SIGKILL
    world.mind.start()
    card = world.result(turn)
    assert said(world, turn) == [*lines, "End."]
    assert steps_of(card) == [("exec_command", "succeeded", 0), ("write_file", "succeeded", None)]
    assert (card.status, card.cost_usd) == ("succeeded", fake_agent.COST_USD)


@pytest.mark.slow
def test_a_hand_with_approvers_gets_signed_steps_grants_and_answers(world):
    start_with_agent(world)
    world.hand.cli("trust", world.face.json("whoami")["signing_key"])
    until(lambda: world.call("hands")[0].approvers, "the Hand to want signatures")
    turn = begin(world, write("a", "中"), write("b", ""), write("c", ""), ask("Which?", "red"), mode="normal")
    world.call("approve", approval_of(world, turn, "delegate").id)
    first = approval_of(world, turn, "write_file")
    with pytest.raises(Refused, match="is not one"):
        world.add_face("stranger").call("approve", first.id)
    world.call("approve", first.id)
    world.call("approve", approval_of(world, turn, "write_file").id, rest_of_turn="write")
    world.call("approve", approval_of(world, turn, "ask_user").id, answers="蓝色")
    card = world.result(turn)
    assert (card.text, [file.path for file in card.changed_files]) == ("You chose 蓝色.", ["a", "b", "c"])


@pytest.mark.slow
def test_a_question_that_nobody_answers_expires_and_the_agent_goes_on(world):
    start_with_agent(world, tables="[limits]\napproval_wait_s = 0.2\n")
    card = world.result(begin(world, ask("Anyone?")))
    assert (card.status, card.text, card.runs[1].refused_by) == ("succeeded", "No answer.", "mind")


@pytest.mark.slow
def test_the_steps_of_a_lost_delegation_end_with_it(world):
    start_with_agent(world)
    turn = begin(world, ask("Still there?"))
    approval_of(world, turn, "ask_user")
    world.call("revoke", "study")
    card = world.result(turn)
    assert [run.status for run in card.runs] == ["lost", "cancelled"] and "may have happened" in card.error
    assert not world.call("approvals") and card.cost_usd is None
    world.call("delete_conversation", turn.conversation)
