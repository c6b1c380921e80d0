import json
import subprocess

import pytest

from halfpi_hand.agents.doctor import try_agents
from halfpi_hand.agents.settings import AgentSettings
from halfpi_hand.policy.source import LoadedPolicy
from tests.support import fake_agent


async def test_enable_list_and_disable_keep_the_file_valid(newcomer, mind):
    hand = newcomer
    program = fake_agent.install(hand.root / "user/.local/bin", "codex")
    said = await hand.command("join", mind.invite().encode(), "--workspace", hand.work)
    assert "agent enable codex" in said and "agent enable claude" not in said
    before = hand.policy.read_text()
    assert "no program" in await hand.command("agent", "enable", "other", "--", "./nowhere", ok=False)
    assert "Mind's own" in await hand.command("agent", "enable", "mind", ok=False)
    assert hand.policy.read_text() == before
    assert "codex login" in await hand.command("agent", "enable", "codex")
    await hand.command("agent", "enable", "other", "--", "sh", "--acp")
    await hand.command("workspace", "add", program.parent)
    listed = json.loads(await hand.command("agent", "list", "--json"))
    assert [(each["name"], each["kind"]) for each in listed] == [("codex", "codex"), ("other", "acp")]
    assert listed[0]["program"] == str(program)
    await hand.command("agent", "disable", "codex")
    assert "[agents.codex]" not in hand.policy.read_text() and "[agents.other]" in hand.policy.read_text()


@pytest.mark.parametrize(
    ("name", "settings", "kind"),
    [
        ("Claude", {}, "claude"),
        ("claude-code", {}, "claude"),
        ("work", {"command": "~/bin/codex"}, "codex"),
        ("codex", {"command": "codex-acp"}, "acp"),
        ("claude", {"kind": "acp"}, "acp"),
        ("gemini", {}, "acp"),
    ],
)
def test_an_agents_kind_follows_from_its_names(name, settings, kind):
    assert AgentSettings(**settings).kind_as(name) == kind


@pytest.mark.slow
async def test_the_offer_enables_only_what_the_owner_says_yes_to(paired):
    for name in ("claude", "codex"):
        fake_agent.install(paired.root / "user/.local/bin", name)
    subprocess.run(paired.argv("agent", "offer"), env=paired.env, input=b"\ny\n", capture_output=True, check=True)
    assert list(LoadedPolicy.load(paired.policy).rules.agents) == ["codex"]


async def test_an_npm_install_with_its_own_node_is_reachable_and_its_neighbours_are_not(jailed):
    prefix = jailed.home / "tools/v22"
    package = prefix / "lib/node_modules/@maker/claude"
    fake_agent.install(package, "real.py")
    (package / "cli.js").write_text(f'#!/usr/bin/env own-node\nexec {package}/real.py "$@"\n')
    (package / "cli.js").chmod(0o755)
    (prefix / "bin").mkdir()
    (prefix / "bin/own-node").symlink_to("/bin/sh")
    (prefix / "bin/claude").symlink_to("../lib/node_modules/@maker/claude/cli.js")
    (prefix / "notes.txt").write_text("private words")
    jailed.program = prefix / "bin/claude"
    jailed.allow()
    assert "private words" not in await jailed.output_of(f"cat {prefix}/notes.txt")


async def test_doctor_starts_each_agent_in_the_sandbox(site, monkeypatch):

    monkeypatch.setenv("HOME", str(site.home))
    monkeypatch.delenv("CLAUDE_CONFIG_DIR", raising=False)
    (site.home / "version").write_text("9.9 (Claude Code)")
    site.program.write_text("#!/bin/sh\ncat ~/version\n")
    (trial,) = await try_agents(LoadedPolicy.load(site.hand.policy).rules)
    assert "readable_paths" in trial.problem
    with site.hand.policy.open("a") as policy:
        policy.write('readable_paths = ["~/version"]\n')
    (trial,) = await try_agents(LoadedPolicy.load(site.hand.policy).rules)
    assert str(trial) == f"Agent claude ({site.program}, 9.9 (Claude Code)): ready."
