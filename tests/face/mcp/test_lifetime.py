"""How `halfpi mcp` pairs, starts and ends, and what it does when Mind goes away."""

import json
import re
import signal
import subprocess

import pytest

from tests.support.mcp_client import mcp_client, text_of
from tests.support.world import PATIENCE_S, UNTIL_GO, Face, finish, spare_port, until


def roles(world):
    return {device.name: device.role for device in world.call("devices") if "mcp" in device.name}


@pytest.mark.slow
def test_several_at_once_pair_one_agent_and_a_revoked_one_pairs_again_only_when_told(shared):
    for process in [shared.face.spawn("face", "mcp", "--pair") for _ in range(3)]:
        assert "laptop-mcp (agent)" in finish(process).stdout
    assert roles(shared) == {"laptop-mcp": "agent"} and shared.face.json("whoami")["role"] == "operator"
    assert not [path for path in (shared.face.home / "face").rglob("*") if path.stat().st_mode & 0o077]
    shared.face.cli("mcp", "--pair")
    shared.call("revoke", "laptop-mcp")
    with mcp_client(shared.face) as client:
        assert "halfpi mcp --pair" in client.error("list_files") and roles(shared) == {}
        for _ in range(2):
            shared.face.cli("mcp", "--pair")
            client.text("list_files")
            shared.call("revoke", "laptop-mcp")
            assert "revoked" in client.error("list_files")


@pytest.mark.slow
def test_unpaired_it_says_so_refuses_an_operators_ticket_and_takes_an_agents(shared):
    bare = Face(shared, "bare")
    with mcp_client(bare) as client:
        assert "not paired" in client.error("list_hands")
        ticket = shared.call("invite", "face", "boss").ticket
        assert "--role agent" in bare.cli("mcp", "--pair", "--ticket", ticket, ok=False).stderr
        assert not [*bare.home.rglob("*.key"), *bare.home.rglob("*.json")]
        Face(shared, "boss").cli("join", ticket)
        bare.cli("mcp", "--pair", "--ticket", shared.call("invite", "face", "bot", role="agent").ticket)
        assert "study" in client.text("list_hands")
        bare.cli("set-url", shared.mind.url + "/moved")
        assert shared.mind.url + "/moved" in bare.cli("mcp", "--pair").stdout


@pytest.mark.slow
def test_a_home_that_is_an_observer_stays_one(shared):
    with mcp_client(shared.add_face("viewer", "observer")) as client:
        assert "study" in client.text("list_hands")
        assert "viewer has the role observer" in client.error("list_files")


@pytest.mark.slow
@pytest.mark.parametrize(("revision", "ending"), [("2024-11-05", signal.SIGINT), ("2025-06-18", None)])
def test_an_old_client_gets_only_the_protocol_and_its_leaving_withdraws_its_call(shared, revision, ending):
    ticket = shared.call("invite", "face", f"old-{revision}", role="agent").ticket
    server = Face(shared, revision).spawn("face", "mcp", "--ticket", ticket, stdin=subprocess.PIPE, bufsize=0)

    def send(method, **fields):
        server.stdin.write(json.dumps({"jsonrpc": "2.0", "method": method, **fields}).encode() + b"\n")

    hello = {"protocolVersion": revision, "capabilities": {}, "clientInfo": {"name": "old", "version": "1"}}
    send("initialize", id=1, params=hello)
    assert json.loads(server.stdout.readline())["result"]["protocolVersion"] == revision
    send("notifications/initialized")
    send("tools/call", id=2, params={"name": "write_file", "arguments": {"path": "left", "content": ""}})
    approval = shared.approval()
    if ending:
        server.send_signal(ending)
        server.wait(PATIENCE_S)
    assert all(json.loads(line)["jsonrpc"] == "2.0" for line in finish(server).stdout.splitlines())
    assert shared.call("run", approval.run, wait=True).status == "cancelled"


@pytest.mark.slow
def test_it_waits_out_a_mind_that_is_down_restarts_or_moves_and_repeats_nothing(world):
    world.start(top='default_mode = "yolo"')
    world.mind.kill()
    with mcp_client(world.face) as client:
        assert "Cannot reach Mind" in client.error("list_hands")
        world.mind.start({"HALFPI_CRASH_AT": "mind.after.request"})
        running = client.begin("exec_command", command=f"echo x >> tally; {UNTIL_GO}; echo done")
        world.mind.wait()
        world.mind.start()
        until(lambda: world.hand.read("tally"))
        world.mind.kill()
        world.hand.kill()
        world.mind.port = spare_port()
        for device in (world.face, world.hand):
            device.cli("set-url", f"ws://127.0.0.1:{world.mind.port}")
        world.mind.start()
        world.hand.start(wait=False)
        world.hand.go()
        text = text_of(running.result(PATIENCE_S))
        if "Not finished" in text:
            text = client.text("await_run", run=re.search(r"run_\w+", text)[0])
        assert text.startswith("done") and world.hand.read("tally") == "x\n"


@pytest.mark.slow
def test_a_call_whose_answer_never_came_can_be_made_again_and_is_done_once(world):
    world.start(top='default_mode = "yolo"', env={"HALFPI_CRASH_AT": "mind.after.request"})
    with mcp_client(world.face, "--wait", 1) as client:
        assert "cannot do it twice" in client.error("exec_command", command="echo x >> tally")
        world.mind.start()
        assert "carries on" in client.text("exec_command", command="echo x >> tally")
        (run,) = world.call("runs", all=True)
        assert world.call("run", run.id, wait=True).status == "succeeded" and world.hand.read("tally") == "x\n"
