"""What a coding agent is given of memory and of the conversation, by what it receives."""

import re
import subprocess

import pytest

from halfpi_mind import limits
from tests.support import fake_agent
from tests.support.agent_world import approval_of, begin, delegate, start_with_agent
from tests.support.fake_agent import recall, say
from tests.support.memory_files import add_project, files_with
from tests.support.model_server import call
from tests.support.model_server import say as model_says
from tests.support.world import until


def add(world, text, project=None, **terms):
    return world.call("add_memory", text, project=project, **terms)


@pytest.mark.slow
def test_it_gets_the_projects_memory_and_the_personal_memory_that_bears_on_its_task_also_in_a_worktree(shared):
    git = ["git", "-C", shared.hand.work, "-c", "user.name=A", "-c", "user.email=a@example.com"]
    subprocess.run([*git, "init", "-q"], check=True)
    subprocess.run([*git, "commit", "-q", "--allow-empty", "-m", "Start"], check=True)
    for name in ("ours", "theirs"):
        add_project(shared, name, "")
    given = [add(shared, "Use tabs", "ours"), add(shared, "Sign every changelog")]
    add(shared, "Their changelog is secret", "theirs")
    add(shared, "The changelog password", "ours", roles=["operator"])
    add(shared, "My cat is called Miso")
    shared.call("propose_memory", "Perhaps no changelog", project="ours")
    card = delegate(shared, say("changelog"), recall(), project="ours", worktree=True)
    assert [line for line in card.text.splitlines() if line.startswith("- [")] == [
        f"- [{memory.id}] {memory.text}" for memory in given
    ]
    assert [each.id for each in card.given if each.kind == "memory"] == [memory.id for memory in given]


@pytest.mark.slow
def test_a_resumed_thread_is_told_only_what_is_new_and_what_no_longer_holds(shared):
    add_project(shared, "resumed")
    add(shared, "It stays", "resumed")
    gone = add(shared, "It goes", "resumed")
    shared.ask(model_says("We chose blue."), project="resumed", conversation="resumed")
    first = delegate(shared, recall(), conversation="resumed").text
    assert "It stays" in first and "Assistant: We chose blue." in first
    shared.call("forget_memory", gone.id)
    add(shared, "It is new", "resumed")
    shared.ask(model_says("Now red."), conversation="resumed", agent="mind")
    second = delegate(shared, recall(), conversation="resumed").text
    assert "It is new" in second and "Now red." in second and f"repeat them: {gone.id}" in second
    assert not [old for old in ("It stays", "It goes", "blue") if old in second]
    assert "mem_" not in delegate(shared, recall(), conversation="resumed").text
    another = delegate(shared, recall(), agent="other", conversation="resumed").text
    assert "It stays" in another and "blue" in another and "It goes" not in another


@pytest.mark.slow
def test_the_model_delegates_with_the_same_context_within_the_budgets(shared):
    add_project(shared, "large", memory_file=False)
    add(shared, "Marrows need frost cloth", "large")
    for number in range(20):
        add(shared, f"Fact {number} {'x' * 900}", "large")
    shared.ask(model_says("y" * 50_000), project="large", conversation="large")
    task = fake_agent.task(say("marrows"), recall())
    shared.ask(call("delegate", agent="claude", task=task), conversation="large")
    heard = shared.model.requests[-1].body["messages"][-1]["content"]
    facts = [int(number) for number in re.findall(r"Fact (\d+) ", heard)]
    assert "frost cloth" in heard and facts == list(range(19, 2, -1)) and "3 more memories" in heard
    assert 0 < heard.count("y") < 2 * limits.AGENT_SUMMARY_CHARS


@pytest.mark.slow
def test_forgotten_text_is_kept_nowhere_and_does_not_reach_a_delegation_that_waits(shared):
    add_project(shared, "erased")
    memory = add(shared, "The word is persimmon", "erased", roles=["agent"])
    assert delegate(shared, say("Done."), project="erased").status == "succeeded"
    turn = begin(shared, recall(), project="erased", mode="normal")
    approval = approval_of(shared, turn, "delegate")
    assert "persimmon" in approval.args["memory"]
    assert not shared.add_face("onlooker", role="observer").call("approvals")
    shared.call("forget_memory", memory.id)
    shared.call("approve", approval.id)
    assert shared.result(turn).text.startswith("Turn 1")
    until(lambda: shared.call("memory_files", "erased")[0].state == "empty")
    assert not files_with("persimmon", shared.mind.home, shared.hand.home, shared.hand.work)
    shared.mind.cli("audit", "verify")


@pytest.mark.slow
def test_a_signature_covers_the_memory_so_forgetting_withdraws_the_request(world):
    start_with_agent(world)
    world.hand.cli("trust", world.face.json("whoami")["signing_key"])
    until(lambda: world.call("hands")[0].approvers)
    add_project(world, "p", memory_file=False)
    memory = add(world, "A signed fact", "p")
    turn = begin(world, recall(), project="p")
    world.call("approve", approval_of(world, turn, "delegate").id)
    assert "A signed fact" in world.result(turn).text
    turn = begin(world, recall(), project="p")
    assert "A signed fact" in approval_of(world, turn, "delegate").statement
    world.call("forget_memory", memory.id)
    assert "no longer holds. Ask again." in world.result(turn).error
