import json
import os
import plistlib
import shutil
import subprocess
import sys
from pathlib import Path

import httpx
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from halfpi_core.service import Installed, Manager, Service
from halfpi_core.supervision import HAND, MIND, WEB
from tests.support.managers import Managers, analyze, read_unit
from tests.support.model_server import say, shell
from tests.support.world import UNTIL_GO, Device, spare_port, until

AWKWARD = "a b%h%%$HOME${X}'\"\\;#灯<&"
LAUNCHD_KEYS = {
    **dict.fromkeys(("Label", "UserName", "ProcessType", "StandardOutPath", "StandardErrorPath"), str),
    **dict.fromkeys(("ThrottleInterval", "ExitTimeOut", "Umask"), int),
    **dict.fromkeys(("RunAtLoad", "AbandonProcessGroup"), bool),
    **dict.fromkeys(("EnvironmentVariables", "KeepAlive"), dict),
    "ProgramArguments": list,
}
"""Those that we use, with the types that launchd.plist(5) gives them."""

pytestmark = pytest.mark.skipif(
    not (shutil.which("systemd-analyze") or os.environ.get("CI")), reason="needs systemd-analyze"
)


@pytest.fixture
def managers(world):
    return Managers(world.root / "managers").put_in_place()


@pytest.fixture
def install(managers):
    """`install-service`, which finds only the stand-ins."""

    def run(device, program, *options, ok=True, **variables):
        path = f"{managers.bin}:{device.environment()['PATH']}"
        return device.run(program, "install-service", *options, ok=ok, env={"PATH": path, **variables})

    return run


def units(world):
    return sorted(world.user_home.glob(".config/systemd/user/*"))


def job_text(manager, part, home, options=(), session_only=False):
    return Installed(manager, session_only, "", [], {}).job(Service(part, home)).text(options)


@pytest.mark.parametrize("part", [MIND, HAND, WEB], ids=lambda part: part.name)
@pytest.mark.parametrize("python_in", ["plain", "a b", AWKWARD])
def test_systemd_accepts_each_unit_and_reads_awkward_text_as_it_is(tmp_path, monkeypatch, part, python_in):
    (python := tmp_path / python_in / "python").parent.mkdir()
    python.symlink_to(sys.executable)
    monkeypatch.setattr(sys, "executable", str(python))
    monkeypatch.setenv("PATH", f"/{AWKWARD}:/usr/bin")
    (unit := tmp_path / "x.service").write_text(job_text(Manager.SYSTEMD, part, tmp_path / AWKWARD, [f"--a={AWKWARD}"]))
    verified = analyze(unit)
    assert (verified.returncode, verified.stdout, verified.stderr) == (0, "", "")
    argv, variables, unit_settings = read_unit(unit)
    assert argv[-6:] == [str(python), "-P", "-m", part.package, part.command, f"--a={AWKWARD}"]
    assert (variables["PATH"], variables["HALFPI_HOME"]) == (f"/{AWKWARD}:/usr/bin", str(tmp_path / AWKWARD))
    assert (unit_settings["Restart"], unit_settings["OOMPolicy"]) == ("on-failure", "continue")
    assert unit_settings["KillMode"] == ("process" if part is HAND else "mixed")


def test_the_check_of_units_can_fail(tmp_path):
    (unit := tmp_path / "x.service").write_text(job_text(Manager.SYSTEMD, HAND, tmp_path).replace("=process", "=few"))
    assert "few" in analyze(unit).stderr


@settings(derandomize=True, database=None, deadline=None, max_examples=5)
@given(st.lists(st.text(" %$'\"\\;#{}ab灯", max_size=8), min_size=20, max_size=20))
def test_any_option_survives_both_formats(tmp_path_factory, values):
    home, options = tmp_path_factory.mktemp("units"), [f"--o={value}" for value in values]
    (unit := home / "x.service").write_text(job_text(Manager.SYSTEMD, WEB, home, options))
    assert read_unit(unit)[0][5:] == options
    assert plistlib.loads(job_text(Manager.LAUNCHD, WEB, home, options).encode())["ProgramArguments"][5:] == options


@pytest.mark.parametrize("part", [MIND, HAND, WEB], ids=lambda part: part.name)
@pytest.mark.parametrize("session_only", [False, True])
def test_a_launchd_job_has_only_documented_keys(tmp_path, part, session_only):
    job = plistlib.loads(job_text(Manager.LAUNCHD, part, tmp_path / AWKWARD, (), session_only).encode())
    assert {key: type(value) for key, value in job.items()}.items() <= LAUNCHD_KEYS.items()
    assert job["EnvironmentVariables"]["HALFPI_HOME"] == str(tmp_path / AWKWARD)
    assert job["EnvironmentVariables"]["PATH"] == os.environ["PATH"]
    assert (job["KeepAlive"], job["AbandonProcessGroup"]) == ({"SuccessfulExit": False}, part is HAND)
    assert ("UserName" in job) != session_only


class SlowStop:
    """A manager, and a clock, for a service that runs and takes ten minutes to stop."""

    def __init__(self):
        self.now, self.gone_at, self.started = 0, None, False

    def monotonic(self):
        return self.now

    def sleep(self, _):
        self.now += 10

    def run(self, argv, timeout, **_):
        loaded = self.gone_at is None or self.now < self.gone_at
        if "bootout" in argv:
            self.gone_at = self.now + 600
        if {"restart", "--now"} & set(argv) and timeout < 600:
            raise subprocess.TimeoutExpired(argv, timeout)
        self.started |= "restart" in argv or ("bootstrap" in argv and not loaded)
        return subprocess.CompletedProcess(argv, "print" in argv and not loaded, b"", b"")


@pytest.mark.parametrize("manager", Manager)
def test_a_mind_that_drains_for_long_is_waited_for(tmp_path, monkeypatch, manager):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    monkeypatch.setattr(subprocess, "run", (slow := SlowStop()).run)
    monkeypatch.setattr("halfpi_core.service._launchd.time", slow)
    job = Installed(manager, True, "", [], {}).job(service := Service(MIND, tmp_path))
    for folder in (service.folder, job.path.parent):
        folder.mkdir(parents=True)
    job.path.write_text(text := job.text([], drain_s=600))
    job.install(text)
    assert slow.started
    slow.gone_at = None
    job.uninstall()
    assert slow.gone_at is None or slow.now >= slow.gone_at


def test_homes_with_one_name_get_different_services(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    homes = (tmp_path / ".local/share/halfpi", tmp_path / "a/halfpi", tmp_path / "b/halfpi", tmp_path / "灯")
    names = [Service(HAND, home).name for home in homes]
    assert len(set(names)) == 4 and names[0] == "halfpi-hand" and all(name.isascii() for name in names)


def test_printing_changes_nothing_and_shows_no_secret(world, managers, install):
    world.mind.configure(tables="[limits]\ndrain_s = 600")
    before = sorted(world.root.rglob("*"))
    secrets = {"MODEL_KEY": world.model.key, "HTTPS_PROXY": "http://ann:hunter2@127.0.0.1:1"}
    for manager in Manager:
        done = install(world.mind, "mind", "--print", "--manager", manager, **secrets)
        assert "660" in done.stdout and "HTTPS_PROXY, MODEL_KEY" in done.stderr
        assert world.model.key not in done.stdout + done.stderr and "hunter2" not in done.stdout + done.stderr
    assert sorted(world.root.rglob("*")) == before


def test_what_could_not_start_is_refused_before_anything_is_written(world, managers, install):
    bare = Device(world, "bare")
    world.mind.configure()
    for device, words, cause in (
        (bare, ["mind"], "halfpi-mind setup"),
        (bare, ["hand"], "has not joined"),
        (bare, ["face", "--listen", "0.0.0.0:1"], "plain HTTP"),
        (bare, ["face", "--tls-cert", "gone.pem"], "gone.pem"),
        (bare, ["face", "--env", "TOKEN=hunter2"], "--env takes the name"),
        (Device(world, "two\nlines"), ["face"], "control character"),
        (world.mind, ["mind"], "MODEL_KEY is not set"),
        (world.mind, ["mind", "--listen", "15708"], "HOST:PORT"),
    ):
        said = install(device, *words, ok=False).stderr
        assert cause in said and "hunter2" not in said
    assert managers.calls() == [] and units(world) == []


def test_without_a_user_s_systemd_nothing_is_left_behind(world, managers, install):
    managers.refuse("systemctl")
    assert "not through su or sudo" in install(world.mind, "face", ok=False).stderr
    assert units(world) == [] and list(world.root.rglob("service.json")) == []


@pytest.mark.slow
def test_a_user_who_may_not_linger_is_told_what_to_run(world, managers, install):
    managers.refuse("enable-linger")
    port = spare_port()
    done = install(world.mind, "face", "--listen", f"127.0.0.1:{port}", ok=False)
    assert "is running" in done.stdout and "sudo loginctl enable-linger" in done.stderr
    assert httpx.get(f"http://127.0.0.1:{port}/openapi.json", trust_env=False, timeout=60).status_code == 200
    (world.mind.home / "face/service.json").write_text("{")
    assert "Removed" in install(world.mind, "face", "--uninstall").stdout
    assert units(world) == [] and "no such service" in install(world.mind, "face", "--uninstall").stdout


@pytest.mark.slow
def test_installing_again_keeps_the_options_or_names_what_is_lost(world, managers, install):
    listen, url = f"--listen=127.0.0.1:{spare_port()}", "--url=https://pi.example.org"
    world.mind.configure()
    install(world.mind, "face", listen, url, HALFPI_LOG_FORMAT="json")
    (unit,) = units(world)
    assert "no longer gets HALFPI_LOG_FORMAT." in install(world.mind, "face").stderr
    assert read_unit(unit)[0][-3:] == ["web", listen, url]
    assert f"no longer gets {url}." in install(world.mind, "face", listen).stderr
    assert read_unit(unit)[0][-2:] == ["web", listen]
    install(world.mind, "face", "--uninstall")
    assert "--listen" not in install(world.mind, "face", "--print").stdout


@pytest.mark.slow
def test_mind_runs_from_its_unit_with_a_key_that_the_unit_does_not_hold(world, managers, install):
    world.start(hand=False)
    options = "--listen", f"127.0.0.1:{world.mind.port}"
    said = install(world.mind, "mind", *options, ok=False, MODEL_KEY="k").stderr
    assert "already running" in said and f"`kill {(world.mind.folder / 'lock').read_text().strip()}`" in said
    world.mind.kill()
    install(world.mind, "mind", *options, "--env", "EXTRA", MODEL_KEY=world.model.key, EXTRA=AWKWARD, UNRELATED="x")
    (unit,), saved = units(world), world.mind.folder / "service.json"
    assert [call.split()[2] for call in managers.calls()[:5]] == [
        "enable-linger",
        "show",
        "daemon-reload",
        "enable",
        "restart",
    ]
    assert world.model.key not in unit.read_text() and saved.stat().st_mode & 0o077 == 0
    assert world.ask(say("One.")).text == "One."

    again = install(world.mind, "mind")  # as doctor advises, and from a shell without the key
    assert f"It keeps {'='.join(options)}." in again.stdout and read_unit(unit)[0][-1] == "=".join(options)
    assert json.loads(saved.read_text())["variables"] == {"EXTRA": AWKWARD, "MODEL_KEY": world.model.key}
    assert world.ask(say("Two.")).text == "Two."

    def doctor(**variables):
        path = f"{managers.bin}:{world.mind.environment()['PATH']}"
        return world.mind.cli("doctor", "--no-model", ok=None, env={"PATH": path, **variables}).stdout

    assert f"ok       service      {unit}" in doctor()
    managers.act(["systemctl", "--user", "disable", "--now", unit.name])
    saved.write_text(saved.read_text().replace("MODEL_KEY", "OLD_KEY"))
    said = doctor(MODEL_KEY=world.model.key)
    assert f"systemctl --user restart {unit.stem}" in said and "MODEL_KEY is not set" in said

    install(world.mind, "mind", "--uninstall")
    assert managers.status(unit.name) == "0" and not unit.exists() and not saved.exists()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("options", "once_revoked"),
    [(["--manager=systemd"], "78"), (["--manager=launchd"], "0"), (["--manager=launchd", "--session-only"], "0")],
)
def test_a_hand_s_command_outlasts_a_restart_and_a_revoked_hand_stays_down(
    world, managers, install, options, once_revoked
):
    world.start(start=False, policy='pass_env = ["COLOUR"]')
    hand = world.hand
    install(hand, "hand", *options, COLOUR=AWKWARD)
    turn = world.begin(shell(f'echo "$COLOUR" >>seen; echo "$PATH" >path; {UNTIL_GO}'))
    until(lambda: hand.read("path"))
    install(hand, "hand", *options)
    hand.go()
    assert [run.status for run in world.result(turn).runs] == ["succeeded"]
    assert hand.read("seen") == f"{AWKWARD}\n" and hand.read("path").startswith(f"{managers.bin}:")
    assert any(call.startswith("sudo ") for call in managers.calls()) == (options == ["--manager=launchd"])

    (name,) = (Path(pid).stem for pid in managers.folder.glob("*.pid"))
    world.call("revoke", "study")
    assert until(lambda: managers.status(name)) == once_revoked
    assert all("RestartPreventExitStatus=78\n" in unit.read_text() for unit in units(world))
    assert "Removed" in install(hand, "hand", "--uninstall").stdout
    assert list(world.user_home.rglob("*.plist")) == [] and units(world) == []
