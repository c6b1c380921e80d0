"""Delegation as people use it: at the command line and in the terminal UI, with a fake agent on a real Hand."""

import json
import subprocess

import pexpect
import pytest

from gateway_core.wire import ApprovalInfo
from halfpi_face import InvalidArgument, Question
from halfpi_face._client.questions import typed_answer
from halfpi_face._terminal.calls import describe_call
from halfpi_face._tui import approval
from halfpi_hand.sandbox.backends import Backend, choose
from tests.support import fake_agent
from tests.support.fake_agent import ask, ask_all, run, say, task, write
from tests.support.ui import opened
from tests.support.world import UNTIL_GO, World, until


def enable_agent(world, top=""):
    program = fake_agent.install(world.user_home / "apps", "claude")
    world.hand.configure("network", top, f'[agents.claude]\ncommand = "{program}"')
    until(lambda: (hand := world.call("hands")[0]).agents and bool(hand.approvers) == bool(top), "the advert")


@pytest.fixture(scope="module")
def prepared():
    if not isinstance(reason := choose("auto"), Backend):
        pytest.skip(reason)
    with World() as world:
        world.start()
        (login := world.user_home / ".claude/.credentials.json").parent.mkdir()
        login.write_text(json.dumps({"claudeAiOauth": {"accessToken": "token-0123456789"}}))
        script = "git init -q && git -c user.name=Ada -c user.email=a@example.org commit -qm Begin --allow-empty"
        subprocess.run(script, shell=True, cwd=world.hand.work, env=world.hand.environment(), check=True)
        enable_agent(world)
        yield world


@pytest.fixture
def site(prepared):
    (prepared.hand.work / "go").unlink(missing_ok=True)
    return prepared


def begin(world, *steps, **options):
    return world.call("ask", task(*steps), agent="claude", mode="yolo", **options)


def waits_for(world, turn, condition):
    return until(lambda: (runs := world.call("card", turn.id).runs) and condition(runs[0]) and runs[0], "the run")


@pytest.mark.parametrize(
    ("typed", "answer"),
    [
        ("2", "blue"),
        (" 2, 1 ", "blue, red"),
        ("7", "7"),
        ("2 please", "2 please"),
        ("4", None),
        ("0", None),
        ("", None),
    ],
)
def test_numbers_pick_choices_and_anything_else_is_the_answer(typed, answer):
    question = Question(text="Which?", choices=("red", "blue", "7"), multiple=True)
    if answer:
        assert typed_answer(question, typed) == answer
    else:
        with pytest.raises(InvalidArgument):
            typed_answer(question, typed)


@pytest.mark.slow
def test_steps_stand_under_their_delegation_and_the_agent_keeps_the_conversation(site):
    assert "claude" in site.face.cli("hands").stdout
    steps = task(write("a.txt", "x"), run("echo oops; exit 3"), say("Done."))
    done = site.face.cli("delegate", "claude", steps, "--mode", "yolo", "-c", "kept", "--worktree")
    assert done.stdout == "Done.\n"
    assert "\n  → exec_command: echo oops; exit 3\n    │ oops\n    ✗ failed (exit 3)\n" in done.stderr
    assert "added study:a.txt" in done.stderr and "on the branch halfpi/task-" in done.stderr
    assert site.hand.read("a.txt") is None

    card = site.face.json("ask", task(run("cat a.txt"), say("Again.")), "-c", "kept")
    assert (card["agent"], [each["status"] for each in card["runs"]]) == ("claude", ["succeeded"] * 2)
    assert f"\n{' ' * 16}{card['runs'][1]['id']}  exec_command: cat" in site.face.cli("show", card["turn"]).stdout
    assert site.face.json("conversations", "set", "kept", "--agent", "mind")["agent"] is None


@pytest.mark.slow
def test_a_project_can_be_bound_to_an_agent_and_freed(site):
    assert site.face.json("project", "add", "p", "--hand", "study", "--agent", "claude")["agent"] == "claude"
    assert site.face.json("project", "edit", "p", "--mode", "yolo")["agent"] == "claude"
    assert site.ask(project="p").agent == "claude"
    assert site.face.json("project", "edit", "p", "--clear", "agent")["agent"] is None


@pytest.mark.slow
def test_a_question_is_answered_at_the_terminal(site, terminal):
    child = terminal(site.face, "delegate", "claude", task(ask("Which?", "red", "blue")), "--mode", "yolo")
    child.expect_exact("2. blue")
    child.expect_exact("Answer with a number")
    child.sendline("3")
    child.expect_exact("numbered 1 to 2")
    child.expect_exact("Answer with a number")
    child.sendline("2")
    child.expect_exact("You chose blue.")
    child.expect(pexpect.EOF)


@pytest.mark.slow
def test_several_questions_are_answered_in_order_or_skipped_together(site, terminal):
    both = ask_all({"Which?": ["red", "blue"], "Where?": []})
    child = terminal(site.face, "delegate", "claude", task(both, both), "--mode", "yolo")
    for last, said in (("at home", "You chose blue and at home."), ("/skip", "No answer.")):
        for prompt, line in (("Answer with a number", "2"), ("Answer with your own words", last)):
            child.expect_exact(prompt)
            child.sendline(line)
        child.expect_exact(said)
    child.expect(pexpect.EOF)


@pytest.mark.slow
def test_the_plain_chat_delegates_follows_up_and_hands_back(site):
    lines = ["/mode yolo", "/delegate claude", "/delegate claude One", "Two", "/delegate mind Three"]
    done = site.face.cli(input="\n".join(lines), ok=False)
    assert "needs an agent and a task" in done.stderr
    assert done.stdout == "Did: One\nDid: Two\ndone\n"


def test_a_patch_is_shown_line_by_line_with_nothing_hidden():
    diff = "--- a.txt\n+++ a.txt\n@@\n-one\n+two\x1b[2K\n"
    args = {"path": "a.txt", "diff": diff}
    call = ApprovalInfo.model_construct(id="a1", hand="study", workspace="w", tool="patch", access="write", args=args)
    assert [line.text for line in describe_call(call)[-6:]] == [
        "  path       a.txt",
        *(f"  │ {row}" for row in ("--- a.txt", "+++ a.txt", "@@", "-one", "+two\\x1b[2K")),
    ]


@pytest.mark.slow
def test_an_answer_is_signed_for_a_hand_that_wants_that(site):
    enable_agent(site, f'approvers = ["{site.face.json("whoami")["signing_key"]}"]')
    try:
        turn = begin(site, ask("Which?", "red", "blue"))
        site.call("approve", site.approval(turn).id)
        question = site.approval(turn)
        assert question.statement and question.questions[0].choices == ("red", "blue")
        assert "--answer" in site.face.cli("approve", question.id, ok=False).stderr
        site.face.cli("approve", question.id, "--answer", "1")
        assert site.result(turn).text == "You chose red."
    finally:
        enable_agent(site)


@pytest.mark.slow
def test_delegations_wait_in_order_through_a_restart_and_one_in_a_worktree_does_not(site):
    first = begin(site, run(f"{UNTIL_GO}; echo 1 >> order"))
    waits_for(site, first, lambda run: run.status == "running")
    later = {}
    for number in (2, 3, 4, 5):
        later[number] = begin(site, run(f"echo {number} >> order"))
        queued = waits_for(site, later[number], lambda run: "Queued behind" in run.remark)
    assert queued.status == "queued" and "and 3 more" in queued.remark
    assert site.result(begin(site, say("Apart."), worktree=True)).text == "Apart."

    site.call("cancel", later[3].id)
    assert site.result(later.pop(3)).status == "cancelled"
    site.hand.restart()
    site.hand.go()
    cards = [site.result(turn) for turn in (first, *later.values())]
    assert [card.status for card in cards] == ["succeeded"] * 4
    assert site.hand.read("order") == "1\n2\n4\n5\n"
    assert not any(file.uncertain for card in cards for file in card.changed_files)


@pytest.mark.slow
def test_the_next_delegation_waits_for_the_verify_command_of_the_one_before(site):
    verify = "touch verifying; until [ -e verified ]; do sleep 0.02; done"
    site.face.cli("project", "add", "checked", "--hand", "study", "--verify", verify)
    first = begin(site, run(f"{UNTIL_GO}; touch one"), project="checked")
    waits_for(site, first, lambda run: run.status == "running")
    second = begin(site, write("two", ""))
    waits_for(site, second, lambda run: run.remark)
    site.hand.go()
    check = until(lambda: site.call("card", first.id).verification.run)
    waits_for(site, second, lambda run: check in run.remark)
    (site.hand.work / "verified").touch()
    assert "two" not in [file.path for file in site.result(first).verification.changed_files]
    assert [(file.path, file.uncertain) for file in site.result(second).changed_files] == [("two", False)]


async def test_the_ui_delegates_answers_questions_and_hands_the_conversation_back(site, monkeypatch):
    monkeypatch.setattr(approval, "TYPING_PAUSE_S", 0.05)
    monkeypatch.setattr(approval, "ALONE_S", 0.05)
    steps = task(run("echo hi"), ask("Which [b]one?", "red", "blue"), ask("And then?", "up", "down"))
    async with opened(site.face, mode="yolo") as ui:
        ui.send(f"/delegate claude --worktree {steps}")
        await ui.sees("claude on study:work/task-", "Which [b]one?", "2. blue", "agent claude · worktree task-")
        assert "\n   ▸ Run echo hi" in ui.text
        await ui.answer("2")
        await ui.sees("You chose blue.", "1. up")
        await ui.answer("a")
        await ui.sees("go back")
        ui.send("9")
        await ui.sees("numbered 1 to 2")
        ui.send("-ish")
        await ui.sees("You chose 9-ish.", "Ask claude")
        ui.send("/agent nobody")
        await ui.sees("No Hand offers an agent called nobody")
        ui.send("/agent mind")
        await ui.sees("scripted", "Ask for anything")
        ui.send("/agent claude")
        await ui.sees("agent claude ·")
