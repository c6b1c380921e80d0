"""The suite's own machinery, where a fault would hide other faults."""

import os
import stat
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import pytest

from tests.support import forking
from tests.support.forking.server import PRELOADED
from tests.support.world import finish

PIPES = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}


def halfpi(start, folder, *args, **env):
    argv = [sys.executable, "-P", "-m", "halfpi_face", *args]
    return start(argv, env={"HOME": str(folder), "LANG": "C.UTF-8"} | env, cwd=folder, **PIPES)


@pytest.fixture
def forks(pytestconfig):
    if sys.platform != "linux" or pytestconfig.option.real_start:
        pytest.skip("every start is real")


def test_a_fork_ends_as_a_real_start_does(forks, tmp_path):
    forked, real = (halfpi(start, tmp_path, "pack", "check", b"\xff") for start in (forking.popen, subprocess.Popen))
    assert isinstance(forked, forking.Fork)
    forked, real = finish(forked, ok=False), finish(real, ok=False)
    assert (forked.returncode, forked.stdout, forked.stderr) == (real.returncode, real.stdout, real.stderr)


def test_a_fork_takes_the_folder_and_umask_that_it_is_given(forks, tmp_path):
    before = os.umask(0o077)
    try:
        finish(halfpi(forking.popen, tmp_path, "pack", "new", "notes"))
    finally:
        os.umask(before)
    assert stat.S_IMODE((tmp_path / "notes/HAND.toml").stat().st_mode) == 0o600


def test_a_variable_that_python_reads_as_it_starts_gets_a_real_start(tmp_path):
    done = finish(halfpi(forking.popen, tmp_path, "--version", PYTHONPROFILEIMPORTTIME="1"))
    assert "| halfpi_face" in done.stderr


@pytest.mark.real_start
def test_the_mark_gets_a_real_start(tmp_path):
    with halfpi(forking.popen, tmp_path, "--version") as process:
        assert os.waitpid(process.pid, 0) == (process.pid, 0)


def test_all_that_is_preloaded_exists():
    assert [name for names in PRELOADED.values() for name in names.split() if not find_spec(name)] == []


@pytest.mark.parametrize(
    ("arguments", "ran"),
    [(".", "quick"), (". --slow", "quick slow"), (". -m slow", "slow"), ("test_two.py", "quick slow")],
)
def test_slow_tests_are_left_out_unless_asked_for(tmp_path, arguments, ran):
    (tmp_path / "test_two.py").write_text(
        "import pytest\ndef test_quick(): pass\n@pytest.mark.slow\ndef test_slow(): pass\n"
    )
    env = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTHONPATH": str(Path(__file__).parents[1])}
    argv = [sys.executable, "-m", "pytest", "-p", "tests.support.selection", "-v", *arguments.split()]
    output = subprocess.check_output(argv, env=env, cwd=tmp_path, text=True)
    assert [name for name in ("quick", "slow") if f"test_{name} PASSED" in output] == ran.split()
    assert ("Slow tests left out: 1." in output) == (ran == "quick")
