import json
import os
import time
from dataclasses import asdict
from pathlib import Path

import pytest

from halfpi_core.packkit import Call, Failure
from halfpi_core.packs import Bundle, Rights
from halfpi_mind.packs.bundled.health.tools import limits
from halfpi_mind.packs.bundled.health.tools.backups import backup_age
from halfpi_mind.packs.bundled.health.tools.judging import judge
from halfpi_mind.packs.bundled.health.tools.measuring import disks, units_in
from halfpi_mind.packs.bundled.health.tools.readings import Reading
from halfpi_mind.packs.bundled.health.tools.settings import settings_for

SETTINGS = {"disk_percent": 90, "inode_percent": 90, "memory_percent": 90, "load_per_core": 2, "backup_hours": 26}
OFFLINE = "offline"


def story(*readings, **settings):
    """For each run in turn: how its text starts, whether it alerts, and whether the model is asked."""
    before, told = "", []
    for reading in readings:
        away = reading == OFFLINE
        entry = {"device": "nas", "ok": not away, "offline": away, "output": "" if away else [asdict(reading)]}
        folders = dict.fromkeys(("state", "scratch", "output"), Path())
        result = judge(Call(**folders, settings=SETTINGS | settings, steps={"before": before, "measure": [entry]}))
        before, start = json.dumps(result.data), result.text.partition(":")[0].partition("\n")[0]
        assert result.notify == (start != "Nothing has changed.")
        told.append((start if result.notify else "") + "?" * (not result.done))
    return told


def disk(value, limit=90, spiky=False):
    return Reading("disk /", "some text", value, limit, limit - 5, spiky)


def test_its_rights_say_that_it_works_on_every_device():
    text = (Path(limits.__file__).parents[1] / "HAND.toml").read_bytes()
    for manifest, place in ((text, "every device"), (text.replace(b"any_device = true", b""), "the default device")):
        assert f"Works on: {place}" in Rights.of(Bundle.of({"HAND.toml": manifest, "PROMPT.md": b"Go"}).manifest).lines


def test_a_figure_that_hovers_at_its_limit_alerts_once():
    assert story(*map(disk, (89, 90, 89, 91, 85, 84, 89))) == ["", "New problem?", "", "", "", "Recovered", ""]


def test_raising_the_limit_ends_a_problem():
    assert story(disk(91), disk(91, limit=92)) == ["New problem?", "Recovered"]


def test_a_spike_is_no_problem_until_it_is_seen_twice():
    assert story(*(disk(value, spiky=True) for value in (99, 10, 99, 99, 99))) == ["", "", "", "New problem?", ""]


def test_neither_blindness_nor_silence_is_a_recovery():
    blind = disk(None)
    assert story(disk(95), blind, blind, disk(10)) == ["New problem?", "Cannot check", "", "Recovered"]
    assert story(disk(95), OFFLINE, OFFLINE, disk(95), disk(10)) == [
        "New problem?",
        "New problem",
        "",
        *["Recovered"] * 2,
    ]


def test_a_laptop_may_sleep_and_a_misspelt_device_is_told():
    assert story(disk(95), OFFLINE, disk(95), devices={"NAS": {"skip": "offline"}}) == ["New problem?", "", ""]
    assert story(disk(1), disk(1), devices={"nsa": {}}) == ["Cannot check", ""]


@pytest.mark.parametrize("own", [95, {"disk_percent": 101}, {"skip": ["dsik"]}, {"services": ["x"] * 51}, {"a": 1}])
def test_a_wrong_override_is_named_on_every_hand(own):
    with pytest.raises(Failure, match=r"The setting devices\.nas"):
        settings_for(SETTINGS | {"devices": {"nas": own}}, "study")


def test_a_disk_is_counted_as_df_does(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "statvfs", lambda _: os.statvfs_result((4096, 4096, 1000, 150, 100, 200, 3, 3, 0, 255)))
    settings = settings_for(SETTINGS | {"disks": [str(tmp_path), str(tmp_path / "gone")]}, "nas")
    assert [reading.value for reading in disks(settings)] == [90, 99, None]


def test_a_backups_age_is_that_of_its_newest_real_file(tmp_path, monkeypatch):
    for name, hours, text in (
        ("a [1]/old.gz", 50, "x"),
        ("b/c/new.gz", 3, "x"),
        ("b/empty.gz", 0, ""),
        ("z", -99, "x"),
    ):
        (path := tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        os.utime(path, (time.time() - hours * 3600,) * 2)
    (tmp_path / "b/loop").symlink_to(tmp_path)
    (tmp_path / "latest").symlink_to("a [1]")
    monkeypatch.chdir(tmp_path)
    wanted = {".": 3, "a [1]": 50, "*/*.gz": 50, "b/*": 3, "latest": 50, "b/empty.gz": 26, "gone/*": 26, "z": None}
    assert {pattern: (value := backup_age(pattern, 26).value) and round(value) for pattern in wanted} == wanted
    monkeypatch.setattr(limits, "BACKUP_ENTRIES", 1)
    assert backup_age(".", 26).value is None


def test_a_unit_is_found_in_either_version_of_cgroups():
    assert units_in("0::/system.slice/system-getty.slice/getty@tty1.service\n") == {"getty@tty1.service"}
    assert units_in("3:cpu:/\n1:name=systemd:/system.slice/nginx.service\n") == {"nginx.service"}
