import json
import os
import re
import signal
import sqlite3
import threading
from collections import namedtuple
from contextlib import closing
from pathlib import Path

import pytest

import halfpi_core
from halfpi_core import HalfPiError
from halfpi_core.checkup import Subject, _local, check_disk, check_permissions, compare_versions
from halfpi_face._doctor.examining import _web
from halfpi_hand.checkup import _workspaces
from halfpi_hand.policy.source import LoadedPolicy
from halfpi_mind.checkup.local import Examination
from tests.support.web import Web
from tests.support.world import Device, World, until

THING = Subject("thing")


def examined(device, *options, program="face", **more):
    """The report, and its checks by `subject: name`, of which the worst counts."""
    done = device.run(program, "doctor", "--json", *options, ok=None, **more)
    report = json.loads(done.stdout)
    checks = sorted(report["checks"], key=lambda check: ["ok", "skipped", "warning", "failed"].index(check["status"]))
    assert all(check["fix"] for check in checks if check["status"] in ("warning", "failed")), checks
    assert done.returncode == (not report["ok"]) == any(check["status"] == "failed" for check in checks)
    return report, {f"{check['subject']}: {check['name']}": check for check in checks}


def failures(checks):
    return {name: f"{c['detail']} {c['fix']}" for name, c in checks.items() if c["status"] == "failed"}


def test_a_probe_keeps_what_it_found_before_it_raised_broke_or_fell_silent():
    never = threading.Event()

    def after_one(then):
        yield THING.ok("first", "")
        then()

    def refuse():
        raise HalfPiError("No.", "Do this.")

    def ends(then, wait_s=60):
        first, last = THING.probe("x", lambda: after_one(then), "Else this.", wait_s)
        assert (first.status, last.status) == ("ok", "failed")
        return last.detail, last.fix

    assert ends(refuse) == ("No.", "Do this.")
    assert ends(lambda: int("hunter2")) == ("The check broke (ValueError).", "Else this.")
    assert THING.probe("x", never.wait, "Else this.", 0.01) == [
        THING.failed("x", "There was no answer in 0.01 s.", "Else this.")
    ]
    never.set()


@pytest.mark.parametrize(("name", "mode"), [("..", 0o775), (".", 0o750), ("model.key", 0o640), ("service.json", 0o604)])
def test_what_others_can_reach_is_named(tmp_path, name, mode):
    (folder := tmp_path / "mind").mkdir(0o700)
    tmp_path.chmod(0o755)
    for file in ("model.key", "service.json"):
        (folder / file).touch(0o600)
    assert [check.status for check in check_permissions(THING, folder)] == ["ok"]
    (path := (folder / name).resolve()).chmod(mode)
    assert [(c.status, c.fix) for c in check_permissions(THING, folder)] == [("failed", f"Run `chmod go= {path}`.")]


@pytest.mark.parametrize(("free_mib", "status"), [(99, "failed"), (100, "warning"), (1024, "ok")])
def test_a_disk_that_fills_up_warns_and_then_fails(tmp_path, monkeypatch, free_mib, status):
    monkeypatch.setattr(_local.shutil, "disk_usage", lambda _: namedtuple("Usage", "free")(free_mib << 20))
    assert [check.status for check in check_disk(THING, tmp_path)] == [status]


def test_the_older_side_is_the_one_to_upgrade():
    assert compare_versions(THING, "0.9.0", "0.10.0").fix.startswith("Upgrade that device")
    assert compare_versions(THING, "0.10.0", "0.9.0").fix.startswith("Upgrade Mind")
    assert compare_versions(THING, "0.9.0", "0.9.0").status == "ok"


def test_an_empty_home_fails_and_stays_empty(shared):
    bare = Device(shared, "bare")
    for program, options in (("face", []), ("mind", []), ("hand", ["--all"])):
        assert "HALFPI_HOME" in "".join(failures(examined(bare, *options, program=program)[1]).values())
    assert list(bare.home.iterdir()) == []


def test_a_store_of_a_newer_version_is_named(shared):
    later = Device(shared, "later")
    (folder := later.home / "mind").mkdir(0o700)
    (folder / "mind.toml").write_text(shared.model.config())
    with closing(sqlite3.connect(folder / "mind.db")) as store:
        store.executescript("CREATE TABLE alembic_version AS SELECT '9999' AS version_num")
    assert "newer Half-Pi (schema 9999)" in failures(examined(later, program="mind")[1])["mind: database"]


def test_a_remote_face_learns_of_mind_and_each_hand_and_its_tokens_are_counted(shared):
    shared.add_hand("nas", start=False)
    before = shared.call("usage").tokens
    report, checks = examined(shared.face)
    assert report["ok"] and report["tokens"] == shared.call("usage").tokens - before > 0
    fine = "face: link", "face: version", "mind: config", "mind: keys", "mind: store", "mind: model main"
    assert {checks[name]["status"] for name in (*fine, "hand study: link", "hand study: version")} == {"ok"}
    assert (checks["hand study: sandbox"]["status"] == "ok") == shared.call("hands")[-1].workspaces[0].sandboxed
    assert checks["hand nas: link"]["status"] == "warning"

    asked = len(shared.model.requests)
    done = shared.face.cli("doctor", "--no-model")
    assert "It spent no tokens." in done.stdout and "Fix: Run `halfpi doctor` on that device" in done.stdout
    report, checks = examined(shared.add_face("helper", "agent"))
    assert (checks["mind: model"]["status"], report["tokens"], len(shared.model.requests)) == ("skipped", 0, asked)


def test_a_workspace_that_holds_the_running_clone_is_warned_of(tmp_path):
    clone = Path(halfpi_core.__file__).parents[1]
    (tmp_path / "link").symlink_to(clone)
    (policy := tmp_path / "hand.toml").touch(0o600)
    for folder, warned in ((clone, True), (tmp_path / "link", True), (clone / "docs", False), (tmp_path, False)):
        policy.write_text(f'workspaces = [{{ name = "work", path = "{folder}" }}]')
        assert [check.status for check in _workspaces(LoadedPolicy.load(policy))] == ["warning"] * warned


def test_a_web_face_is_asked_for_a_page(shared, monkeypatch):
    web = Web(shared, home=shared.face.home).start()
    monkeypatch.setenv("HALFPI_HOME", str(shared.face.home))
    monkeypatch.setattr("halfpi_face._doctor.limits.WEB_S", 60)
    until(lambda: "The web Face is at" in web.log)
    assert [(c.name, c.status) for c in _web(shared.face.home / "face")] == [("process", "ok"), ("address", "ok")]
    web.kill()
    assert list(_web(shared.face.home / "face")) == []


@pytest.mark.slow
def test_a_hand_s_home_is_checked_without_disturbing_it(world):
    hand = world.start().hand
    _, checks = examined(hand)
    assert {checks[f"hand: {name}"]["status"] for name in ("process", "config", "link", "version", "journal")} == {"ok"}
    assert "restrictions hold" in checks["hand: sandbox"]["detail"] and hand.alive and "keeps dialling" not in hand.log

    world.call("revoke", "study")
    hand.wait()
    hand.configure(top='sandbox = "none"', tables='[mcp.notes]\ncommand = "no-such-program"')
    hand.work.rmdir()
    _, checks = examined(hand)
    failed = failures(checks)
    assert failed.keys() == {"hand: process", "hand: link", "hand: workspaces", "hand: mcp notes"}
    assert "revoked" in failed["hand: link"] and "halfpi-hand run" in failed["hand: process"]
    assert "`sandbox` on line 2" in checks["hand: sandbox"]["fix"]


@pytest.mark.slow
def test_mind_s_faults_are_named_whether_it_runs_or_not(world):
    mind, wrong_key = world.mind, "sk-wrong-0123456789"
    world.start(hand=False, env={"MODEL_KEY": wrong_key})
    report, checks = examined(mind)
    assert failures(checks).keys() == {"mind: model main"} and wrong_key not in json.dumps(report)
    assert checks["mind: public_url"]["status"] == "ok" and world.call("usage").tokens == 0
    world.model.violations.clear()

    mind.configure(tables="[budget]\ndaily_tokens = 0")
    assert examined(world.face, "--no-model")[1]["mind: config"]["fix"] == "Restart Mind."
    mind.restart()
    _, checks = examined(world.face)
    assert (checks["mind: budget"]["status"], checks["mind: model main"]["status"]) == ("warning", "skipped")

    mind.kill()
    assert failures(examined(mind)[1]).keys() == {"mind: process", "mind: keys"}
    assert "set-url" in failures(examined(world.face)[1])["face: link"]
    if not world.database:
        for file in mind.folder.glob("mind.db*"):
            file.write_bytes(b"damaged" * 1000)
        assert "halfpi-mind restore" in failures(examined(mind)[1])["mind: database"]
    (mind.folder / "mind.toml").write_text("modle = 1\n")
    assert "modle" in failures(examined(mind)[1])["mind: config"]


@pytest.mark.slow
def test_a_frozen_mind_and_a_file_that_never_answers_do_not_hang_it(world):
    world.start(hand=False)
    world.mind.process.send_signal(signal.SIGSTOP)
    (world.mind.home / "face").mkdir(0o700)
    os.mkfifo(world.mind.home / "face/pairing.json", 0o600)
    assert failures(examined(world.mind)[1]).keys() == {"mind: answer", "face: link"}


@pytest.mark.slow
def test_postgresql_is_checked_and_its_password_is_not_shown(postgresql):
    with World(database=postgresql.create_database()) as world:
        world.start(hand=False)
        _, checks = examined(world.mind, "--no-model", program="mind")
        assert "PostgreSQL takes" in checks["mind: store"]["detail"] and not failures(checks)
        world.mind.kill()
        with world.root.joinpath("host/mind/mind.toml").open("w") as file:
            file.write(f'database = "postgresql://ann:hunter2@127.0.0.1:{world.mind.port}/x"')
        report, checks = examined(world.mind, program="mind")
        assert "mind: database" in failures(checks) and "hunter2" not in json.dumps(report)


def database_check(folder, url=None):
    (folder / "mind.toml").write_text(f'database = "{url}"' if url else "")
    (check,) = (each for each in Examination(folder, None).run(try_models=False) if each.name == "database")
    return f"{check.status}: {check.detail} {check.fix}"


def test_a_home_that_is_half_restored_or_has_lost_its_database_setting_fails(tmp_path, monkeypatch):
    monkeypatch.setenv("HALFPI_HOME", str(tmp_path))
    assert database_check(tmp_path).startswith("skipped")
    (tmp_path / "mind.db.moved").touch()
    assert re.match("failed.*Put `database` back", database_check(tmp_path))
    (tmp_path / "restoring").mkdir()
    assert re.match("failed.*restore FILE` again", database_check(tmp_path))


@pytest.mark.slow
def test_a_database_that_mind_would_refuse_fails_and_is_left_as_it_was(postgresql, tmp_path, monkeypatch):
    monkeypatch.setenv("HALFPI_HOME", str(tmp_path))
    empty, taken, closed = postgresql.create_database(), postgresql.create_database(), postgresql.create_database("")
    postgresql.execute("CREATE TABLE people (id int)", taken)
    postgresql.execute("REVOKE CREATE ON SCHEMA public FROM PUBLIC", closed)
    latin = postgresql.create_database("OWNER halfpi ENCODING LATIN1 TEMPLATE template0")
    for url, said in {empty: "ok", taken: "failed.*'people'", closed: "failed.*GRANT", latin: "failed.*UTF8"}.items():
        assert re.match(said, database_check(tmp_path, url))
    (tmp_path / "mind.db").touch()
    assert re.match("failed.*move-to", database_check(tmp_path, empty))
    assert postgresql.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'", empty) == []

    with World(database=empty) as world:
        world.start(hand=False).mind.kill()
        assert re.match("failed.*another key", database_check(tmp_path, empty))
        assert database_check(world.mind.folder, empty).startswith("ok")
