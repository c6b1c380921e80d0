import secrets
import signal
import socket
import subprocess
import threading
from contextlib import ExitStack, suppress
from pathlib import Path

import httpx
import pexpect
import psutil
import pytest

from tests.support import fake_agent
from tests.support.model_server import call, held, in_turn, say, shell
from tests.support.world import UNTIL_GO, Face, finish, spare_port, until

ANY_PORT = ("--listen", "127.0.0.1:0")


@pytest.fixture
def machine(world):
    """A home with a model and nothing else."""
    machine = Face(world, "machine")
    (machine.home / "mind").mkdir(mode=0o700)
    (machine.home / "mind" / "mind.toml").write_text(world.model.config())
    machine.keys = {"MODEL_KEY": world.model.key, "OPENAI_API_KEY": "sk-unused"}
    return machine


def folder(world, name):
    (path := world.root / name).mkdir()
    return path


def daemons(world):
    found = {}
    for process in world.strays():
        with suppress(psutil.Error):
            if process.cmdline()[3:5] in (["halfpi_mind", "serve"], ["halfpi_hand", "run"]):
                found[process.cmdline()[3].removeprefix("halfpi_")] = process
    return found


def test_up_starts_everything_shares_it_with_a_second_up_and_stops_it(world, machine, terminal):
    first, second = folder(world, "first"), folder(world, "second")
    (first / "halfpi_hand.py").write_text("raise SystemExit('shadowed')")
    child = terminal(machine, "up", "--plain", *ANY_PORT, "--mode", "yolo", env=machine.keys, cwd=first)
    child.expect_exact("halfpi invite hand")
    child.expect_exact("\n> ")
    started = daemons(world)
    assert not started["hand"].environ().keys() & machine.keys.keys()

    child.sendline(world.model.script(shell(f"echo begun-$((6*7)); {UNTIL_GO}")))
    child.expect_exact("begun-42")
    child.sendintr()
    child.expect_exact("The turn was cancelled.")

    assert "max_access = network" in machine.cli("up", second, "--max-access", "read", ok=False).stderr
    assert str(second) not in (machine.home / "hand" / "hand.toml").read_text()

    line = world.model.script(call("write_file", path="made", content="2"), say("Made."))
    done = machine.cli("up", second, input=f"/mode auto\n{line}\n", env=machine.keys)
    assert (done.stdout, (second / "made").read_text(), daemons(world)) == ("Made.\n", "2", started)

    child.sendline(world.model.script(shell(UNTIL_GO, background=True), call("write_file", path="made", content="1")))
    child.expect_exact("done")
    child.expect_exact("\n> ")
    child.sendline("/quit")
    child.expect(pexpect.EOF)
    assert (child.wait(), (first / "made").read_text(), world.strays()) == (0, "1", [])


@pytest.mark.slow
def test_up_warns_when_it_works_on_the_clone_that_it_runs_from(machine):
    done = machine.cli("up", Path(__file__).parents[2], "--no-web", *ANY_PORT, input="", env=machine.keys)
    assert "Half-Pi runs from this folder" in done.stderr


@pytest.mark.slow
def test_up_offers_host_access_where_there_is_no_sandbox(world, machine, terminal):
    (machine.home / "hand").mkdir(mode=0o700)
    (policy := machine.home / "hand" / "hand.toml").write_text('sandbox = "none"\nworkspaces = []\n')
    child = terminal(machine, "up", *ANY_PORT, env=machine.keys, cwd=folder(world, "work"))
    child.expect_exact("Allow commands here?")
    child.sendline("y")
    child.expect_exact("\n> ")
    child.sendline("/quit")
    child.expect(pexpect.EOF)
    assert 'max_access = "host"' in policy.read_text()


@pytest.mark.slow
def test_up_offers_the_agent_that_it_finds(world, machine, terminal):
    program = fake_agent.install(folder(world, "bin"), "claude")
    env = machine.keys | {"PATH": f"{program.parent}:/usr/bin:/bin"}
    child = terminal(machine, "up", "--plain", "--max-access", "host", *ANY_PORT, env=env, cwd=folder(world, "work"))
    child.expect_exact("Enable Claude Code?")
    child.sendline("y")
    child.expect_exact("\n> ")
    assert [agent["name"] for agent in machine.json("hands")[0]["agents"]] == ["claude"]
    child.sendline("/quit")
    child.expect(pexpect.EOF)


@pytest.mark.slow
def test_up_carries_on_after_kill_9_of_itself_or_mind_and_stops_only_what_it_started(world, machine):
    def chatting(*options):
        options = (*options, "--no-web")
        process = machine.spawn("face", "up", work, *options, env=machine.keys, stdin=subprocess.PIPE, bufsize=0)
        process.stdin.write(b"hello\n")
        assert process.stdout.readline() == b"done\n", finish(process, ok=None)
        return process

    work = folder(world, "work")
    chatting(*ANY_PORT, "--max-access", "read").kill()
    orphans = daemons(world)
    orphans["mind"].kill()
    until(lambda: "mind" not in daemons(world), "Mind to die")

    process = chatting(*ANY_PORT)  # on another port, which the Hand that still runs must learn
    answer = say("It came back.")
    process.stdin.write(world.model.script(in_turn(held(answer, threading.Event()), answer)).encode() + b"\n")
    assert process.stdout.read(1) == b"I"
    daemons(world)["mind"].kill()
    assert process.stdout.readline() == b"t came back.\n"
    assert machine.json("hands")[0]["max_access"] == "read"
    process.send_signal(signal.SIGHUP)
    assert process.wait() == 128 + signal.SIGHUP
    assert daemons(world) == {"hand": orphans["hand"]}


@pytest.mark.slow
def test_a_busy_default_port_is_avoided_and_sigterm_stops_everything(world, machine):
    with ExitStack() as stack:
        try:
            stack.enter_context(socket.create_server(("127.0.0.1", 15708)))
        except OSError:
            pytest.skip("something else has the default port, and may let go of it")
        process = machine.spawn("face", "up", folder(world, "work"), env=machine.keys, stdin=subprocess.PIPE, bufsize=0)
        process.stdin.write(b"/hands\n")
        assert process.stdout.readline().startswith(b"NAME"), finish(process, ok=None)
    process.stdin.write(world.model.script(held(say("A slow answer."), threading.Event())).encode() + b"\n")
    until(lambda: world.model.requests, "the turn to start")
    process.terminate()
    assert "15708 is busy" in finish(process, ok=False).stderr
    assert world.strays() == []


@pytest.mark.slow
def test_a_mind_that_cannot_start_is_quoted(world, machine):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        listen = f"127.0.0.1:{taken.getsockname()[1]}"
        said = machine.cli("up", folder(world, "work"), "--listen", listen, env=machine.keys, ok=False).stderr
    assert "Mind did not start" in said and listen in said and "another program" in said


@pytest.mark.slow
def test_a_pairing_with_another_mind_is_left_alone(world):
    world.start(hand=False)
    pairing = world.face.home / "face" / "pairing.json"
    before = pairing.read_bytes()
    assert "another Mind" in world.face.cli("up", *ANY_PORT, ok=False).stderr

    (world.face.home / "mind").mkdir(mode=0o700)
    (world.face.home / "mind" / "mind.toml").write_text(world.model.config())
    assert "another Mind" in world.face.cli("up", *ANY_PORT, env={"MODEL_KEY": world.model.key}, ok=False).stderr
    assert (pairing.read_bytes(), [left.pid for left in world.strays()]) == (before, [world.mind.process.pid])


@pytest.mark.slow
def test_up_keeps_a_web_face_running_and_one_ticket_waiting_for_this_machines_browser(world, machine):
    def started():
        options = (*ANY_PORT, "--web-listen", f"127.0.0.1:{port}")
        process = machine.spawn("face", "up", work, *options, env=machine.keys, stdin=subprocess.PIPE, bufsize=0)
        return process, next(line for line in process.stderr if line.startswith(b"Web")).split()[1].decode()

    def sign_in(link):
        return browser.post("/api/session", json={"ticket": link}).status_code

    def signed_in():
        with suppress(httpx.TransportError):
            return browser.get("/api/session").json()["name"].endswith("-browser")

    work, port = folder(world, "work"), spare_port()
    url, secret = f"http://127.0.0.1:{port}", {"Halfpi-Secret": secrets.token_hex(32)}
    with httpx.Client(base_url=url, headers=secret, trust_env=False, timeout=60) as browser:
        (first, withdrawn), (second, link) = started(), started()
        assert link.startswith(f"{url}/pair#") and [sign_in(withdrawn), sign_in(link)] == [403, 200]
        finish(second)
        (web,) = (process for process in world.strays() if process.cmdline()[3:5] == ["halfpi_face", "web"])
        assert not web.environ().keys() & machine.keys.keys()
        web.kill()
        until(lambda: not web.is_running() and signed_in(), "the web Face to be back")
        third, address = started()
    assert address == url and f"{url}/pair#" in finish(third, input="/web\n").stdout
    finish(first)
    assert world.strays() == []
