"""The health pack on real Hands: study with bubblewrap or whatever the machine has, and nas with Landlock."""

import json
import os
import shutil
import signal
import subprocess
import time

import psutil
import pytest

from tests.support.inboxes import Ntfy
from tests.support.model_server import failure, say
from tests.support.pack_runs import completed
from tests.support.world import World, until

CALM = {"disk_percent": 100, "inode_percent": 100, "memory_percent": 100, "load_per_core": 1000}


@pytest.fixture(scope="module")
def module_world():
    with World() as world, Ntfy() as inbox:
        world.start(tables="[limits]\nhand_wait_s = 1")
        world.add_hand("nas", policy='sandbox = "landlock"')
        world.inbox = inbox
        world.call("add_notification_target", inbox.url, details=True, kinds=["pack"])
        world.face.cli("pack", "configure", "health", "--schedule", "off")
        world.face.cli("pack", "enable", "health")
        yield world


def configure(world, **settings):
    every = CALM | {"services": [], "backups": [], "disks": ["/", "."], "devices": {}} | settings
    world.face.cli("pack", "configure", "health", *(f"--set={key}={json.dumps(value)}" for key, value in every.items()))


def check(world):
    until(lambda: all(run.status.ended for run in world.call("pack_runs", "health")))
    return completed(world, "health").output


def alert(world, words):
    return until(lambda: next((each.text for each in world.inbox.received if words in each.text), None), words)


def answer_with(world, monkeypatch, step):
    """The pack's prompt names no script."""
    monkeypatch.setattr(world.model, "step_for", lambda request: world.model.requests.append(request) or step)


def test_the_figures_are_the_computers_own_and_a_quiet_run_costs_nothing(shared):
    assert shared.call("pack", "health").status == "idle"
    configure(shared)
    run = shared.face.json("pack", "run", "health")
    lines = dict(line.split(": ", 2)[1:] for line in run["output"].splitlines() if line.startswith("Fine"))
    df = subprocess.run(["df", "--output=pcent,ipcent", "/"], capture_output=True, text=True, check=True)
    disk, inodes = (word.rstrip("%") for word in df.stdout.split()[-2:])
    for hand in ("study", "nas"):
        assert abs(int(lines[f"{hand}, disk /"].partition("%")[0]) - int(disk)) <= 1
        assert inodes == "-" or abs(int(lines[f"{hand}, inodes /"].partition("%")[0]) - int(inodes)) <= 1
        assert abs(int(lines[f"{hand}, memory"].partition("%")[0]) - psutil.virtual_memory().percent) < 20
        assert f"on {os.cpu_count()} core" in lines[f"{hand}, load"]
    assert run["output"].startswith("Nothing has changed.") and not shared.model.requests and not shared.inbox.received


@pytest.mark.slow
def test_a_problem_is_told_once_and_so_is_its_end_whether_or_not_the_model_works(shared, monkeypatch):
    backup = shared.hands["nas"].work / "db.sql"
    backup.write_text("data")
    os.utime(backup, (time.time() - 30 * 3600,) * 2)
    configure(shared, devices={"nas": {"backups": ["*.sql"]}})
    told, asked = len(shared.inbox.received), len(shared.model.requests)
    answer_with(shared, monkeypatch, say("The nightly job may have stopped."))
    problem = "nas, backup *.sql: the newest file is 30.0 h old (limit 26 h)"
    assert check(shared).startswith(f"New problem: {problem}\n")
    assert "The model adds: The nightly job may have stopped." in alert(shared, problem)
    assert check(shared).startswith(f"Nothing has changed.\n\nStill a problem: {problem}")
    backup.touch()
    check(shared)
    alert(shared, "Recovered: nas, backup *.sql")
    assert (len(shared.inbox.received), len(shared.model.requests)) == (told + 2, asked + 1)
    answer_with(shared, monkeypatch, failure(400, "out of credit"))
    backup.write_text("")
    assert "The model added nothing." in check(shared)
    alert(shared, "New problem: nas, backup *.sql: no file is there, or only empty ones")


@pytest.mark.slow
def test_what_the_sandbox_hides_is_not_healthy_and_the_named_fix_works(shared):
    vault, program = shared.root / "vault", shared.root / "tinyd"
    vault.mkdir()
    (vault / "dump").write_text("data")
    program.symlink_to(shutil.which("sh"))
    with subprocess.Popen([program, "-c", "read line"], stdin=subprocess.PIPE):
        configure(shared, services=["tinyd"], backups=[str(vault)], disks=[str(vault)])
        text = check(shared)
        for hand in ("study", "nas"):
            assert f"Cannot check: {hand}, backup {vault}: " in text and "readable_paths" in text
        if "bubblewrap" in shared.hand.cli("doctor", "--quick", ok=None).stdout.partition("\n\n")[0]:
            assert "Cannot check: study, service tinyd: The sandbox hides other processes. Set inspect = true" in text
            assert f"Cannot check: study, disk {vault}: " in text
        fix = f'inspect = true\nreadable_paths = ["{vault}"]'
        shared.hand.configure(top=fix)
        shared.hands["nas"].configure(top=f'sandbox = "landlock"\n{fix}')
        text = until(lambda: "annot check" not in (text := check(shared)) and text)
        assert "study, service tinyd: running" in text and "nas, service tinyd: running" in text
        assert f"study, backup {vault}: the newest file is 0.0 h old" in text and f"study, disk {vault}: " in text
    text = check(shared)
    assert all(f"New problem: {hand}, service tinyd: not running" in text for hand in ("study", "nas"))


@pytest.mark.slow
def test_a_wrong_setting_fails_the_run_and_is_named(shared):
    configure(shared, devices={"nas": {"disk": 95}})
    failed = shared.face.json("pack", "run", "health", ok=False)
    assert "The setting devices.nas.disk is wrong. The settings are disks, disk_percent," in failed["error"]


@pytest.mark.slow
def test_any_hand_may_be_away_or_lack_a_sandbox_without_holding_up_the_rest(shared):
    configure(shared)
    study, nas, asked = shared.hand, shared.hands["nas"], len(shared.model.requests)
    for away in (nas, study):
        away.kill(signal.SIGTERM)
        until(lambda away=away: not away.online())
        assert check(shared).startswith(f"New problem: {away.name}, Hand: offline.")
        away.start()
        alert(shared, f"Recovered: {away.name}, Hand: it answers")  # its connecting has started a run
    for away in (nas, study):
        until(lambda: shared.call("pack", "health").status == "idle")
        away.kill(signal.SIGTERM)
    until(lambda: not nas.online() and not study.online())
    shared.call("run_pack", "health")
    until(lambda: any("The pack health is waiting for" in title for title in shared.inbox.titles))
    told = len(shared.inbox.received)
    study.start()
    assert "New problem: nas, Hand: offline." in shared.inbox.message(told + 1).text
    nas.configure(top='sandbox = "none"')
    nas.start()
    assert "nas has no sandbox, so this step would count as host" in alert(shared, "Cannot check: nas, Hand:")
    assert not shared.call("approvals") and len(shared.model.requests) == asked
