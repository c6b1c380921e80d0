import asyncio
import json
import signal
import stat
import tomllib

import pexpect
import pytest

from gateway_core import Pairing
from gateway_core.wire import Advert, Kind
from halfpi_core import HalfPiError
from halfpi_hand import __main__ as entry
from tests.gateway.stage import listening
from tests.support import fake_agent
from tests.support.fake_mind import call, sh


async def test_one_line_joins_and_runs_and_the_log_shows_every_call(mind, newcomer):
    hand, ticket = newcomer, mind.invite().encode()
    advert = await hand.start("join", ticket, "--max-access", "host", "--description", "书房", "--run")
    assert (advert.description, advert.max_access) == ("书房", "host")
    assert [(w.name, w.path) for w in advert.workspaces] == [("work", str(hand.work))]
    assert (await mind.run(sh("echo $((40+2)) # \x1b[2J"))).output == "42\n"
    await mind.run(call("read_file", path="../outside"))
    await mind.run(call("format_disk"))

    logged = json.loads(await hand.command("log", "--json"))
    assert [(row["tool"], row["subject"], row["access"], row["status"]) for row in logged] == [
        ("exec_command", "echo $((40+2)) # \x1b[2J", "write", "succeeded"),
        ("read_file", "../outside", "read", "rejected"),
        ("format_disk", "", "read", "rejected"),
    ]
    assert "# \\x1b[2J" in await hand.command("log")
    assert "already running" in await hand.command("run", ok=False)
    status = json.loads(await hand.command("status", "--json"))
    assert (status["running"], status["pid"]) == (True, hand.process.pid)
    assert [path for path in hand.folder.rglob("*") if stat.S_IMODE(path.stat().st_mode) & 0o077] == []
    assert await hand.command("stop") == "Stopped the Hand.\n"
    assert await hand.process.wait() == 0
    assert (await hand.command("status")).startswith(f"The Hand is not running.\nIt is {status['name']}, paired")


async def test_join_checks_its_arguments_before_it_spends_the_ticket(mind, newcomer):
    ticket = mind.invite().encode()
    complaints = await asyncio.gather(
        newcomer.command("join", ticket, "--workspace", "nowhere", ok=False),
        newcomer.command("join", ticket, "--deny-tool", "exec", ok=False),
        newcomer.command("join", ticket, ok=False, cwd=newcomer.env["HOME"]),
        newcomer.command("run", ok=False),
    )
    for complaint, cause in zip(complaints, ["not a folder", "exec_command", "--workspace", "not joined"], strict=True):
        assert cause in complaint
    assert mind.hellos == [] and not newcomer.policy.exists()


async def test_joining_again_keeps_the_owners_file_and_adds_what_is_named(mind, paired):
    paired.policy.write_text('# mine\nmax_access = "read"\ndeny_tools = ["grep"]\nsandbox = "none"\nworkspaces = []\n')
    said = await paired.command("join", mind.invite().encode(), "--deny-tool", "edit_file", "--workspace", "code=.")
    assert "commands are refused" in said
    assert paired.policy.read_text().startswith('# mine\nmax_access = "read"\ndeny_tools = ["grep", "edit_file"]\n')
    assert json.loads(await paired.command("workspace", "list", "--json")) == [
        {"name": "code", "path": str(paired.work)}
    ]


async def join_at_a_terminal(hand, *dialogue):
    def converse(program, *args):
        child = pexpect.spawn(program, list(args), env=hand.env, cwd=hand.work, timeout=60)
        for question, answer in dialogue:
            child.expect(question)
            child.sendline(answer)
        child.expect("Joined Mind")
        child.expect(pexpect.EOF)
        child.close()

    await asyncio.to_thread(converse, *hand.argv("join", hand.mind.invite().encode()))
    return tomllib.loads(hand.policy.read_text())


@pytest.mark.slow
async def test_at_a_terminal_join_offers_host_access_only_without_a_sandbox(paired):
    paired.allow(max_access="network")
    assert (await join_at_a_terminal(paired, ("(?s)no sandbox.*Allow commands", "y")))["max_access"] == "host"


@pytest.mark.slow
async def test_at_a_terminal_join_offers_inspection_and_host_commands(newcomer):
    policy = await join_at_a_terminal(newcomer, ("read the system", "y"), ("Such a", "git push"), ("Such a", ""))
    assert (policy["max_access"], policy["inspect"], policy["host_commands"]) == ("network", True, ["git push"])


@pytest.mark.slow
async def test_at_a_terminal_join_offers_the_agent_that_it_finds(newcomer):
    program = fake_agent.install(newcomer.root / "user/.local/bin", "codex")
    policy = await join_at_a_terminal(newcomer, ("read the system", ""), ("Such a", ""), ("Enable Codex", "y"))
    assert policy["agents"] == {"codex": {"command": str(program)}}


async def test_join_takes_inspection_and_host_commands_as_options(mind, newcomer):
    said = await newcomer.command("join", mind.invite().encode(), "--inspect", "--host-command", "git push")
    policy = tomllib.loads(newcomer.policy.read_text())
    assert (policy["inspect"], policy["host_commands"]) == (True, ["git push"]) and "rm /" in policy["deny_commands"]
    assert "Commands run in a sandbox" in said


async def test_a_running_hand_follows_workspace_add_and_set_url(mind, hand):
    (other := hand.root / "elsewhere" / "work").mkdir(parents=True)
    async with listening(mind.hub.asgi) as port:
        assert json.loads(await hand.command("workspace", "add", other, "--json")) == {
            "name": "work-2",
            "path": str(other),
        }
        assert [workspace.name for workspace in (await mind.take(Advert)).workspaces] == ["work", "work-2"]
        await mind.next_link(hand.command("set-url", f"ws://127.0.0.1:{port}"))
        assert str(port) in Pairing.load(hand.folder, Kind.HAND).url
        assert (await mind.run(sh("pwd").model_copy(update={"workspace": "work-2"}))).output == f"{other}\n"
        hand.process.send_signal(signal.SIGTERM)
        assert await hand.process.wait() == 0


def test_native_windows_is_sent_to_wsl2(monkeypatch):
    monkeypatch.setattr("sys.platform", "win32")
    with pytest.raises(HalfPiError) as raised:
        entry._hand()
    assert "WSL2" in raised.value.advice
