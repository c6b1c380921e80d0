import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.forking import popen
from tests.support.world import finish

NOTES = Path(__file__).parents[1] / "core/packs/samples/notes"


@pytest.fixture
def pack(tmp_path):
    """Runs `halfpi pack` where there is no Mind and no pairing."""

    def run(*args, status=0):
        env = {"HOME": str(tmp_path), "PATH": os.defpath, "TZ": "Asia/Shanghai", "LANG": "C.UTF-8"}
        argv = [sys.executable, "-P", "-m", "halfpi_face", "pack", *map(str, args)]
        done = finish(popen(argv, env=env, cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE), ok=None)
        assert done.returncode == status, done.stderr
        return done

    return run


def test_the_starter_is_valid_and_is_never_overwritten(pack, tmp_path):
    pack("new", "My Notes", "--tool")
    checked = json.loads(pack("check", "My Notes", "--strict", "--json").stdout)
    assert (checked["name"], checked["files"]) == ("my-notes", ["HAND.toml", "PROMPT.md", "count_files.py"])
    assert "already exists" in pack("new", "My Notes", status=1).stderr

    manifest = tmp_path / "My Notes/HAND.toml"
    text = manifest.read_text().replace("timeout", '"time\\u001bout"')
    manifest.write_text(text + '[[hand.triggers.events]]\ntype = "schedule.cron"\npattern = "0 8 * * *"\n')
    doubted = pack("check", "My Notes", "--strict", status=1)
    assert "Did you mean timeout?" in doubted.stderr and "\x1b" not in doubted.stderr
    assert "Runs its tool count_files without asking, at read: {python} {pack}/count_files.py" in doubted.stdout
    in_this_zone = pack("next", "My Notes", "--from", "2027-01-01", "--count", 1).stdout
    assert in_this_zone == "Fri 2027-01-01 08:00+08:00  Asia/Shanghai\n"


def test_next_uses_the_manifests_zone(pack):
    times = json.loads(pack("next", NOTES, "--from", "2027-03-27T00:00:00Z", "--count", 2, "--json").stdout)
    assert times == ["2027-03-27T02:30:00+01:00", "2027-03-28T03:00:00+02:00"]
    assert "Write it like" in pack("next", NOTES, "--from", "27/03/2027", status=1).stderr
