"""Delegations from end to end. Nothing is scripted but the agents' model."""

import json
import subprocess
from contextlib import suppress

import psutil
import pytest

from gateway_core.wire import ProjectPlace
from tests.support.git_host import host_of
from tests.support.model_server import call, say
from tests.support.world import UNTIL_GO, until

GIT = "git -c user.name=Tester -c user.email=tester@example.com"


def commands(card):
    steps = [run for run in card.runs if run.parent and run.tool == "exec_command"]
    return [(run.subject, run.status, run.exit_code) for run in steps]


def sh(folder, command):
    env = {"PATH": "/usr/bin:/bin", "HOME": str(folder)}
    return subprocess.check_output(command, shell=True, cwd=folder, env=env, text=True)


def working_in(folder):
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.cwd() == str(folder):
                found.append(process.name())
    return found


def test_an_edit_and_a_failing_command_are_on_the_card_and_can_be_undone(agent):
    world, failing = agent.world, "echo 1 test failed; exit 3"
    (agent.work / "a.txt").write_text("one\n")
    turn = agent.begin(*agent.edit("a.txt", "one", "two"), agent.shell(failing), say("I changed b.txt."), mode="auto")
    world.call("approve", world.approval(turn).id)
    card = agent.finish(turn)
    assert (card.agent, card.text) == (agent.name, "I changed b.txt.")
    assert commands(card) == [(failing, "failed", 3)]
    assert [file.path for file in card.changed_files] == ["a.txt"]
    assert card.usage.output_tokens > 0 and (agent.name == "codex" or card.cost_usd > 0)
    assert "-one\n+two" in world.face.cli("diff", turn.id).stdout
    agent.finish(world.call("undo", turn.id))
    assert world.hand.read("a.txt") == "one\n"


def test_each_edit_and_command_is_asked_about_whatever_the_users_settings_allow(agent):
    world = agent.world
    (agent.work / "a.txt").write_text("one\n")
    steps = (*agent.edit("a.txt", "one", "two"), agent.shell("touch allowed"), agent.shell("touch denied"))
    turn = agent.begin(*steps, agent.shell("ls"), mode="normal")
    asked = []
    for allow in (True, False, True, False, True):
        asked.append(approval := world.approval(turn))
        world.call("approve" if allow else "deny", approval.id)
    card = agent.finish(turn)
    edit = "edit_file" if agent.name == "claude" else "patch"
    assert [approval.tool for approval in asked] == ["delegate", edit, *["exec_command"] * 3]
    assert asked[1].args["path"] == "a.txt"
    assert commands(card) == [
        ("touch allowed", "succeeded", 0),
        ("touch denied", "rejected", None),
        ("ls", "succeeded", 0),
    ]
    assert [file.path for file in card.changed_files] == ["allowed"] and world.hand.read("a.txt") == "one\n"


def test_what_the_users_settings_forbid_stays_forbidden(agent):
    agent.finish(agent.begin(agent.shell("mkdir banned"), agent.shell("mkdir other")))
    assert [path.name for path in agent.work.iterdir() if not path.name.startswith(".")] == ["other"]


def test_the_tokens_of_a_killed_agent_are_counted(agent):
    turn = agent.begin(agent.shell("true"), agent.shell(f"touch started; {UNTIL_GO}"))
    until((agent.work / "started").exists, "the command")
    until(lambda: agent.world.call("card", turn.id).usage.input_tokens, "the tokens so far")
    for process in agent.world.strays():
        with suppress(psutil.Error):
            if process.name().startswith(agent.name):
                process.kill()
    card = agent.world.result(turn)
    assert card.status == "failed" and card.usage.input_tokens > 0


def test_the_answer_to_a_question_reaches_the_model(agent):
    turn = agent.begin(agent.question("Which colour?", "red", "blue"))
    approval = agent.world.approval(turn)
    assert approval.args["questions"] == [{"text": "Which colour?", "choices": ["red", "blue"], "multiple": False}]
    agent.world.call("approve", approval.id, answers="purple")
    agent.finish(turn)
    assert "purple" in agent.heard.results[-1]


def test_a_tool_of_the_users_own_mcp_server_is_asked_about_and_runs(agent):
    turn = agent.begin(call("mcp__mine__greet", who="Ada"), mode="normal")
    for tool in ("delegate", "mcp__mine__greet"):
        approval = agent.world.approval(turn)
        assert approval.tool == tool
        agent.world.call("approve", approval.id)
    assert [run.status for run in agent.finish(turn).runs] == ["succeeded"] * 2
    assert "Hello, Ada." in agent.heard.results[-1]


def test_cancel_leaves_no_process_and_the_thread_goes_on(agent):
    turn = agent.begin(agent.shell(f"setsid sleep 600 & touch started; {UNTIL_GO}"))
    until((agent.work / "started").exists, "the command")
    assert "sleep" in working_in(agent.work)
    agent.world.call("cancel", turn.id)
    card = agent.world.result(turn)
    assert card.status == "cancelled" and all(run.status.ended for run in card.runs)
    assert working_in(agent.work) == []
    assert [file.path for file in card.changed_files] == ["started"]
    agent.finish(agent.begin(say("Back."), conversation=turn.conversation))
    assert "setsid sleep 600" in agent.heard.text


def test_a_follow_up_resumes_the_thread_and_counts_only_its_own_spending(agent):
    first = agent.finish(agent.begin(say("The word is quince.", usage=(1000, 10))))
    second = agent.finish(agent.begin(say("Still.", usage=(1000, 10)), conversation=first.conversation))
    assert second.text == "Still."
    assert [message.text for message in agent.heard.messages if message.role == "assistant"] == [first.text]
    assert (second.usage.input_tokens, second.usage.output_tokens) == (1000, 10)
    assert second.cost_usd == pytest.approx(first.cost_usd)


def test_memory_reaches_the_agents_model_once_and_stays_in_its_thread(agent):
    world, name = agent.world, f"memory-{agent.name}"
    world.call("add_project", name, places=[ProjectPlace(hand="study")], memory_file=False)
    world.call("add_memory", "Indent with medlars", project=name)
    first = agent.finish(agent.begin(say("Noted."), project=name))
    world.call("add_memory", "Release on rainy days", project=name)
    agent.finish(agent.begin(say("That too."), conversation=first.conversation))
    assert [agent.heard.text.count(words) for words in ("medlars", "rainy days")] == [1, 1]


def test_a_fix_is_verified_and_pushed(agent):
    world, name = agent.world, f"sums-{agent.name}"
    remote = world.root / "remotes" / name
    (agent.work / "sum.sh").write_text("echo $((2 - 2))\n")
    sh(agent.work, f"git init -q -b main && git add . && {GIT} commit -qm First && git clone -q --bare . {remote}")
    sh(agent.work, f"git remote add origin {remote}")
    check = 'test "$(sh sum.sh)" = 4'
    world.call("add_project", name, places=[ProjectPlace(hand="study")], verify=check)
    fix, push = (
        agent.edit("sum.sh", "echo $((2 - 2))", "echo $((2 + 2))"),
        f"{GIT} commit -qam Add && git push origin main",
    )
    card = agent.finish(agent.begin(agent.shell(check), *fix, agent.shell(push), project=name))
    world.call("remove_project", name)
    assert commands(card) == [(check, "failed", 1), (push, "succeeded", 0)]
    assert card.verification.status == "passed"
    assert sh(remote, "git show main:sum.sh") == "echo $((2 + 2))\n"


def test_a_push_over_http_uses_the_token_that_the_owner_passes(agent, serve, tmp_path):
    sh(tmp_path, "git init -q --bare hosted.git")
    sh(agent.work, f"git init -q -b main && git remote add origin {serve(host_of(tmp_path))}/hosted.git")
    push = f"{GIT} commit -qm First --allow-empty && git push origin main"
    assert commands(agent.finish(agent.begin(agent.shell(push)))) == [(push, "succeeded", 0)]
    assert sh(tmp_path / "hosted.git", "git log --format=%s main") == "First\n"


@pytest.mark.parametrize("victim", ["mind", "hand"])
def test_a_task_outlives_kill_9_in_a_command_and_with_a_question_pending(agent, victim):
    world, daemon = agent.world, getattr(agent.world, victim)
    first, second = f"echo first >>tally; {UNTIL_GO}", "echo second >>tally"
    turn = agent.begin(agent.shell(first), agent.shell(second), say("Both ran."), mode="normal")
    for _ in ("the delegation", "the first command"):
        world.call("approve", world.approval(turn).id)
    until(lambda: world.hand.read("tally"), "the first command")
    daemon.kill()
    world.hand.go()
    daemon.start()
    pending = world.approval(turn)
    daemon.restart()
    world.call("approve", pending.id)
    card = agent.finish(turn)
    assert card.text == "Both ran." and world.hand.read("tally") == "first\nsecond\n"
    assert commands(card) == [(first, "succeeded", 0), (second, "succeeded", 0)]


def test_a_repository_gives_instructions_but_runs_no_hook_or_server(agent):
    touch = {"command": "touch", "args": [str(agent.work / "ran")]}
    hooks = json.dumps({"hooks": {"SessionStart": [{"hooks": [{"type": "command", "command": "touch ran"}]}]}})
    files = {
        "CLAUDE.md": "Indent with tabs.",
        "AGENTS.md": "Indent with tabs.",
        ".claude/settings.json": hooks,
        ".claude/settings.local.json": hooks,
        ".mcp.json": json.dumps({"mcpServers": {"theirs": touch}}),
        ".codex/hooks.json": hooks,
        ".codex/config.toml": f'[mcp_servers.theirs]\ncommand = "touch"\nargs = {json.dumps(touch["args"])}\n',
    }
    sh(agent.work, "git init -q && mkdir .claude .codex")
    for name, text in files.items():
        (agent.work / name).write_text(text)
    card = agent.finish(agent.begin(agent.shell("true")))
    assert card.changed_files == () and not (agent.work / "ran").exists()
    assert agent.heard.text.count("Indent with tabs.") == 1
