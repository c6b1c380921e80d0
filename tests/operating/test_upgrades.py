import json
import signal
import subprocess
import threading

import pytest

from tests.support.installations import NEXT_VERSION, Installation
from tests.support.model_server import call, held, say, shell
from tests.support.web import Web
from tests.support.world import UNTIL_GO, Hand, finish, until

pytestmark = pytest.mark.slow

WORK = f"echo once >>tally; {UNTIL_GO}; echo finished"


def has_version(world, version):
    return [(hand.version, hand.online) for hand in world.call("hands")] == [(version, True)]


def assert_it_ends_well(world, turn):
    world.hand.go()
    card = world.result(turn)
    assert (card.status, [run.status for run in card.runs]) == ("succeeded", ["succeeded"])
    assert "finished" in card.logs_tail and world.hand.read("tally") == "once\n"


def test_work_carries_on_while_each_part_moves_to_another_copy(world, tmp_path):
    hand, new = world.start().hand, Installation(tmp_path).install(NEXT_VERSION)
    asking = world.face.spawn("face", "ask", world.model.script(shell(WORK)), "--mode", "yolo", "--json")
    waiting = world.begin(call("write_file", path="later", content="x"), mode="normal")
    approval = world.approval(waiting)
    until(lambda: hand.read("tally"))

    new.runs(hand)
    hand.kill(signal.SIGTERM)
    hand.start()
    assert has_version(world, NEXT_VERSION) and NEXT_VERSION in world.face.cli("hands").stdout
    assert "Upgrade Mind" in world.face.cli("doctor", "--no-model").stdout

    new.runs(world.mind)
    world.mind.kill(signal.SIGTERM)
    world.mind.start()
    hand.go()
    card = json.loads(finish(asking).stdout)
    assert [run["status"] for run in card["runs"]] == ["succeeded"] and hand.read("tally") == "once\n"
    world.call("approve", approval.id)
    assert world.result(waiting).status == "succeeded" and hand.read("later") == "x"


def test_parts_whose_files_are_replaced_restart_themselves_and_work_carries_on(world, tmp_path):
    copy, web = Installation(tmp_path).install(), Web(world)
    copy.runs(world.mind, web)
    hand = world.start(start=False).hand
    copy.runs(hand)
    hand.start()
    client = web.start().client(web.token())
    turn = world.begin(shell(WORK))
    thinking = world.begin(held(say("Thought."), release := threading.Event()))
    until(lambda: hand.read("tally"))

    copy.install(NEXT_VERSION)
    until(lambda: has_version(world, NEXT_VERSION), "the Hand's new version")
    until(lambda: world.mind.log.count("Mind is listening") == web.log.count("The web Face is at") == 2)
    release.set()
    assert_it_ends_well(world, turn)
    assert world.result(thinking).text == "Thought."
    assert client.get("/openapi.json").json()["info"]["version"] == NEXT_VERSION
    assert client.get(f"/api/turns/{turn.id}").json()["status"] == "succeeded"
    assert hand.alive and world.mind.alive and web.alive


@pytest.mark.parametrize("sandbox", ["bubblewrap", "landlock"])
def test_keepers_and_their_fork_server_need_none_of_their_files(world, tmp_path, sandbox):
    hand, copy = world.start(start=False, policy=f'sandbox = "{sandbox}"').hand, Installation(tmp_path).install()
    copy.runs(hand)
    hand.start()
    if not world.call("hands")[0].sandbox:
        pytest.skip(f"needs {sandbox}")
    turn, endless = world.begin(shell(WORK)), world.begin(shell("sleep 4242"))
    sleeper = hand.process_of("sleep 4242")
    until(lambda: hand.read("tally"))
    hand.kill(signal.SIGTERM)
    copy.remove()

    hand.go()
    sleeper.kill()
    until(lambda: len(world.strays()) == 1, "only Mind to be left")
    copy.install(NEXT_VERSION)
    hand.start()
    assert_it_ends_well(world, turn)
    assert [(run.status, run.exit_code) for run in world.result(endless).runs] in ([("failed", 137)], [("failed", -9)])


PART = """
import sys, time
from halfpi_core.supervision import HAND, _limits, supervised
_limits.LOOK_S, _limits.HOLD_S = 3600, float(sys.argv[1])
with supervised(HAND):
    print("ready", flush=True)
    sys.stdin.readline()
    try:
        import halfpi_hand.packs.needs
    except ImportError as error:
        print(error)
"""


@pytest.mark.parametrize("whole", [True, False])
def test_an_import_just_after_an_upgrade_never_mixes_the_two_versions(tmp_path, whole):
    copy = Installation(tmp_path / "venv").install()
    with part_of(copy, tmp_path, PART, "60" if whole else "1") as part:
        copy.install(NEXT_VERSION)
        if not whole:
            (copy.site / "halfpi_hand/daemon.py").unlink()
        done = finish(part, ok=None, input="\n")
    assert (done.returncode, "do not load" in done.stdout) == ((75, False) if whole else (0, True))


def part_of(copy, tmp_path, script, *words):
    """A process that runs the script from that copy, as a service. It has said that it is ready."""
    variables = {"HALFPI_SERVICE": "systemd", "HALFPI_HOME": str(tmp_path), "HOME": str(tmp_path)}
    argv, pipe = [copy.python, "-P", "-c", script, *words], subprocess.PIPE
    part = subprocess.Popen(argv, env=variables, stdin=pipe, stdout=pipe, stderr=pipe)
    assert part.stdout.readline() == b"ready\n"
    return part


def test_a_change_in_a_clone_restarts_nothing(tmp_path):
    copy = Installation(tmp_path / "venv").install()
    (copy.site / "pyproject.toml").touch()
    with part_of(copy, tmp_path, PART, "60") as part:
        (copy.site / "gateway_core/_version.py").touch()
        done = finish(part, input="\n")
    assert (done.stdout, done.stderr) == ("", "")


def test_an_upgrade_that_drops_the_databases_driver_is_not_followed(tmp_path):
    copy = Installation(tmp_path / "venv").install()
    (driver := copy.site / "psycopg.py").touch()
    with part_of(copy, tmp_path, f"import psycopg\n{PART}", "1") as part:
        copy.install(NEXT_VERSION)
        driver.write_text("raise ImportError")
        assert "do not load" in finish(part, input="\n").stdout


STOPPING = """
import asyncio, sys
from halfpi_core import Stopping
from halfpi_core.supervision import HAND, _limits, supervised
_limits.LOOK_S = float(sys.argv[1])
async def main():
    stop = Stopping(asyncio.get_running_loop(), 600)
    print("ready", flush=True)
    await stop.asked.wait()
    print("draining", flush=True)
    if sys.stdin.readline().strip():
        import halfpi_hand.packs.needs
with supervised(HAND):
    asyncio.run(main())
"""


@pytest.mark.parametrize("first", ["stop", "upgrade"])
def test_a_part_that_is_told_to_stop_during_an_upgrade_stays_stopped(tmp_path, first):
    copy = Installation(tmp_path / "venv").install()
    with part_of(copy, tmp_path, STOPPING, "3600" if first == "stop" else "0.1") as part:
        acts = {"stop": part.terminate, "upgrade": lambda: copy.install(NEXT_VERSION)}
        acts.pop(first)()
        assert part.stdout.readline() == b"draining\n"
        acts.popitem()[1]()
        assert finish(part, ok=None, input="load more\n" if first == "stop" else "\n").returncode == 0


def test_a_hand_that_was_started_by_join_follows_an_upgrade_without_joining_again(world, tmp_path):
    hand, copy = Hand(world.start(hand=False), "attic", relay=False), Installation(tmp_path).install()
    copy.runs(hand)
    ticket = world.call("invite", "hand", hand.name).ticket
    hand._launch(("hand", "join", ticket, "--workspace", hand.work, "--run"), None, hand.online)
    copy.install(NEXT_VERSION)
    until(lambda: has_version(world, NEXT_VERSION), "the Hand's new version")
    assert world.ask(shell("echo still")).logs_tail.strip() == "still"
    assert hand.log.count("Joined Mind") == 1 and hand.kill(signal.SIGTERM) == 0
