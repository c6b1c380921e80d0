"""What a coding agent's turn leaves behind, on real processes with the fake agent."""

import subprocess

import pytest

from gateway_core.wire import Decide
from halfpi_face import ProjectPlace, Refused
from halfpi_face._client.sending import send
from tests.support import fake_agent
from tests.support.agent_world import approval_of, begin, delegate, said, start_with_agent, steps_of
from tests.support.fake_agent import ask, fail, logged_out, recall, run, say, write
from tests.support.inboxes import Ntfy
from tests.support.model_server import call
from tests.support.store import dump
from tests.support.world import UNTIL_GO, until


@pytest.fixture
def project(shared):
    yield lambda **settings: shared.call("add_project", "p", places=[ProjectPlace(hand="study")], **settings)
    shared.call("remove_project", "p")


def test_the_card_has_steps_changes_and_cost_and_undo_takes_the_changes_back(shared):
    turn = begin(shared, say("Looking."), write("a.txt", "one\n"), run("echo no; touch b.txt; exit 3"), say("Done."))
    card = shared.result(turn)
    assert (card.status, card.text, card.agent, card.model) == ("succeeded", "Done.", "claude", fake_agent.MODEL)
    assert steps_of(card) == [("write_file", "succeeded", None), ("exec_command", "failed", 3)]
    assert {run.parent for run in card.runs} == {None, card.runs[0].id}
    assert [(file.path, file.change) for file in card.changed_files] == [("a.txt", "added"), ("b.txt", "added")]
    assert (card.usage.model_dump(), card.cost_usd, card.logs_tail) == (fake_agent.USAGE, fake_agent.COST_USD, "no")
    assert said(shared, turn) == ["Looking.", "Done."]
    assert shared.call("log", card.runs[2].id)[0].text.strip() == "no"
    assert "Looking." in "".join(page.text for page in shared.call("log", card.runs[0].id))
    assert f"{fake_agent.MODEL} (claude)" in [day.model for day in shared.call("usage").days]
    assert "+one" in shared.call("diff", turn.id)[0].diff
    assert shared.result(shared.call("undo", turn.id)).status == "succeeded"
    assert shared.hand.read("a.txt") is None
    assert "The user undid" in delegate(shared, recall(), conversation=turn.conversation).text


@pytest.mark.slow
def test_a_follow_up_resumes_the_thread_of_its_own_agent(shared):
    def heard(agent):
        return delegate(shared, recall(), agent=agent, conversation="threads").text.partition(".")[0]

    first = heard("claude")
    assert first.startswith("Turn 1") and heard(None) == first.replace("Turn 1", "Turn 2")
    assert heard("other").startswith("Turn 1") and heard("claude") == first.replace("Turn 1", "Turn 3")
    assert shared.call("conversation", "threads").agent == "claude"
    card = shared.ask(conversation="threads", agent="mind")
    assert (card.text, card.agent, shared.call("conversation", "threads").agent) == ("done", None, None)


@pytest.mark.slow
def test_a_project_gives_its_agent_its_instructions_and_its_verdict(shared, project):
    project(agent="claude", instructions="Use tabs.", verify="grep good verdict")
    card = delegate(shared, write("verdict", "bad"), say("All tests pass."), agent=None, project="p")
    assert (card.agent, card.verification.status, card.verification.exit_code) == ("claude", "failed", 1)
    card = delegate(shared, write("verdict", "good"), recall(), agent=None, conversation=card.conversation)
    assert card.verification.status == "passed"
    assert "Use tabs." in card.text and "verify command did not pass" in card.text
    assert "did not pass" not in delegate(shared, recall(), agent=None, conversation=card.conversation).text


@pytest.mark.parametrize(
    ("agent", "steps", "error"),
    [
        ("codex", [], "codex is not enabled on study. It has: claude, other, absent."),
        ("absent", [], "there is no program 'no-such-program'"),
        ("claude", [logged_out()], "claude auth login"),
        ("claude", [fail("Out of ideas.")], "Out of ideas."),
    ],
)
def test_a_failure_says_why(shared, agent, steps, error):
    card = delegate(shared, *steps, agent=agent)
    assert card.status == "failed" and error in card.error


@pytest.mark.slow
def test_a_hand_without_the_tool_is_named_as_too_old(world):
    world.start(policy='deny_tools = ["delegate"]')
    assert "is too old, or its hand.toml denies them" in delegate(world).error


def test_strict_mode_refuses_and_an_agents_face_cannot_get_past_asking(shared):
    card = delegate(shared, write("never", ""), mode="strict")
    assert (card.status, card.runs[0].refused_by) == ("failed", "mind") and "strict mode" in card.error
    bot = shared.add_face("bot", role="agent")
    turn = bot.call("ask", fake_agent.task(write("never", "")), agent="claude")
    approval = approval_of(shared, turn, "delegate")
    assert approval.args["supervised"] is True
    with pytest.raises(Refused, match="role"):
        bot.call("approve", approval.id)
    shared.call("deny", approval.id)
    assert shared.result(turn).status == "failed" and shared.hand.read("never") is None


@pytest.mark.slow
def test_in_normal_mode_each_step_asks_unless_a_rule_covers_it(shared):
    turn = begin(shared, run("touch denied"), write("c", ""), write("d", ""), ask("Which?", "red"), mode="normal")
    shared.call("approve", approval_of(shared, turn, "delegate").id)
    command = approval_of(shared, turn, "exec_command")
    assert (command.agent, command.args) == ("claude", {"command": "touch denied"})
    assert shared.call("card", turn.id).status == "needs_approval"
    shared.call("deny", command.id, reason="Not that.")
    shared.call("approve", approval_of(shared, turn, "write_file").id, rest_of_turn="network")
    shared.call("approve", approval_of(shared, turn, "ask_user").id, answers="green")
    card = shared.result(turn)
    assert [status for _, status, _ in steps_of(card)] == ["rejected", "succeeded", "succeeded", "succeeded"]
    assert (card.text, card.runs[1].refused_by) == ("You chose green.", "user")
    assert [file.path for file in card.changed_files] == ["c", "d"]


@pytest.mark.slow
def test_auto_mode_asks_once_and_then_only_questions(shared):
    turn = begin(shared, run("true"), ask("Which?", "red"), mode="auto")
    shared.call("approve", approval_of(shared, turn, "delegate").id)
    question = approval_of(shared, turn, "ask_user")
    for given, refusal in [({"answers": ["red"], "always": True}, "No rule can"), ({}, "needs 1 answer")]:
        with pytest.raises(Refused, match=refusal):  # sent as it is, since the client would refuse it first
            shared.wait_for(send(shared.face._client._caller, Decide, approval=question.id, allow=True, **given))
    shared.call("deny", question.id)
    card = shared.result(turn)
    assert card.text == "No answer."
    assert steps_of(card) == [("exec_command", "succeeded", 0), ("ask_user", "rejected", None)]


@pytest.mark.slow
def test_cancelling_ends_the_steps_and_withdraws_the_question(shared):
    turn = begin(shared, write("half", ""), ask("Go on?"))
    approval_of(shared, turn, "ask_user")
    shared.call("cancel", turn.id)
    assert not shared.call("approvals")
    card = shared.result(turn)
    assert [run.status for run in card.runs] == ["cancelled", "succeeded", "cancelled"]
    assert (card.status, [file.path for file in card.changed_files]) == ("cancelled", ["half"])
    assert delegate(shared, recall(), conversation=turn.conversation).text.startswith("Turn 2")


@pytest.mark.slow
def test_a_step_that_has_begun_stops_only_with_its_delegation(shared):
    turn = begin(shared, run(UNTIL_GO), mode="normal")
    shared.call("approve", (start := approval_of(shared, turn, "delegate")).id)
    shared.call("approve", (step := approval_of(shared, turn, "exec_command")).id)
    until(lambda: shared.call("run", step.run).status == "running", "the step to begin")
    with pytest.raises(Refused, match=f"halfpi cancel {start.run}"):
        shared.call("cancel", step.run)
    follow_up = shared.call("steer", turn.conversation, "And more.")
    shared.call("cancel", start.run)
    card = shared.result(turn)
    assert [run.status for run in card.runs] == ["cancelled", "cancelled"] and "was cancelled" in card.error
    shared.call("approve", approval_of(shared, follow_up, "delegate").id)
    assert shared.result(follow_up).text == "Did: And more."


@pytest.mark.slow
def test_minds_model_delegates_but_cannot_waive_supervision(shared):
    task = fake_agent.task(write("by-model", ""), say("Written."))
    waived = call("delegate", agent="claude", task=task, supervised=False)
    turn = shared.begin(waived, call("delegate", agent="claude", task=task), mode="normal")
    for tool in ("delegate", "write_file"):
        shared.call("approve", approval_of(shared, turn, tool).id)
    card = shared.result(turn)
    assert [run.status for run in card.runs] == ["rejected", "succeeded", "succeeded"]
    assert (card.text, [file.path for file in card.changed_files]) == ("done", ["by-model"])
    assert shared.model.requests[-1].body["messages"][-1]["content"] == "Written."


@pytest.mark.slow
def test_deleting_the_conversation_erases_steps_and_answers_and_keeps_the_audit_chain(shared):
    turn = begin(shared, run("echo marmalade"), ask("Marmalade?"), recall())
    shared.call("approve", approval_of(shared, turn, "ask_user").id, answers="more marmalade")
    card = shared.result(turn)
    trail = shared.call("audit", turn=turn.id)
    assert [e.facts.get("parent") for e in trail if e.type == "run.created"] == [run.parent for run in card.runs]
    assert [e.content for e in trail if e.type == "approval.ended"] == [{"text": "more marmalade"}]
    shared.call("delete_conversation", turn.conversation)
    left = dump(shared).lower()
    assert "marmalade" not in left and card.text.split()[3].rstrip(".") not in left
    shared.mind.cli("audit", "verify")


@pytest.mark.slow
def test_it_needs_no_model_and_a_worktree_takes_all_of_the_conversations_runs(world):
    start_with_agent(world, model=False, tables="[budget]\ndaily_usd = 0.5\n")
    commit = "git init -q && git -c user.name=a -c user.email=a@example.org commit -q --allow-empty -m first"
    subprocess.run(["sh", "-c", commit], cwd=world.hand.work, env=world.hand.environment(), check=True)
    world.call("add_project", "p", places=[ProjectPlace(hand="study")], verify="test -e new")
    card = delegate(world, write("new", "x"), project="p", worktree=True)
    assert (card.status, card.verification.status) == ("succeeded", "passed"), card.error
    made = f".halfpi/worktrees/{card.worktree}/new"
    assert (world.hand.read(made), world.hand.read("new")) == ("x", None)
    again = delegate(world, run("git branch --show-current"), conversation=card.conversation, workspace="work")
    assert again.logs_tail == f"halfpi/{card.worktree}"
    assert world.result(world.call("undo", card.turn)).status == "succeeded" and world.hand.read(made) is None
    with pytest.raises(Refused, match="daily_usd"):
        begin(world, say("More."))


@pytest.mark.slow
def test_an_agents_question_is_announced(shared):
    with Ntfy() as inbox:
        shared.call("add_notification_target", inbox.url, name="phone", kinds=["approval"], details=True)
        turn = begin(shared, ask("Which colour?", "red"))
        assert "Which colour?" in inbox.message().text and inbox.titles == ["A coding agent has a question"]
        shared.call("remove_notification_target", "phone")
    shared.call("cancel", turn.id)
    shared.result(turn)


@pytest.mark.slow
def test_an_agent_that_uses_up_the_budget_is_announced_with_its_verification(world):
    start_with_agent(world, model=False, tables="[budget]\ndaily_tokens = 1\n[notifications]\nlong_s = 0")
    world.call("add_project", "p", places=[ProjectPlace(hand="study")], verify="test -e new")
    with Ntfy() as inbox:
        world.call("add_notification_target", inbox.url)
        delegate(world, write("new", "x"), project="p")
        lines = inbox.message().text.splitlines()
    assert inbox.titles == ["2 notifications"]
    assert {"A budget ran out", "A turn finished: verification passed"} <= set(lines)
