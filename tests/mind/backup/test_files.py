"""A backup as a file: what it holds, what is refused, and what an interruption leaves."""

import gzip
import hashlib
import io
import json
import random
import shutil
import sqlite3
import subprocess
import tarfile
from contextlib import closing

import pytest

from halfpi_core import HalfPiError
from halfpi_mind.backup import limits
from halfpi_mind.backup.making import back_up
from halfpi_mind.backup.manifest import NAME
from halfpi_mind.backup.restoring import _point_config, restore
from halfpi_mind.config import load_mind_config
from halfpi_mind.store.location import Location
from tests.support.model_server import say
from tests.support.world import World, finish

KEYS = """
[models.second]
api = "openai"
name = "second"
api_key_file = "keys/second.key"
[models.third]
api = "openai"
name = "third"
api_key_file = "~/third.key"
"""


@pytest.fixture(scope="module")
def made():
    """A running Mind, with `backup`, and `said` for what the command printed."""
    with World() as world:
        (world.mind.folder / "keys").mkdir()
        (world.mind.folder / "keys/second.key").write_text("the-second-models-key")
        (world.user_home / "third.key").write_text("the-third-models-key")
        world.start(tables=KEYS, hand=False).ask(say("Noted."), conversation="notes")
        world.backup = world.root / "mind.backup"
        world.said = world.mind.cli("backup", world.backup).stdout
        yield world


@pytest.fixture(scope="module")
def members(made):
    with tarfile.open(made.backup) as tar:
        return {each.name: tar.extractfile(each).read() for each in tar}


def test_it_is_a_private_tar_that_says_what_it_leaves_out(made, members):
    assert made.backup.stat().st_mode & 0o777 == 0o600
    assert list(members) == [NAME, "mind.key", "owner.key", "mind.toml", "keys/second.key", "mind.db"]
    for listed in json.loads(members[NAME])["files"]:
        assert hashlib.sha256(members[listed["name"]]).hexdigest() == listed["sha256"]
    assert "the variable MODEL_KEY" in made.said and "third.key, which is outside" in made.said
    assert not list(made.root.glob(".halfpi-*"))


def test_an_empty_home_gets_the_keys_and_never_the_database_that_the_backup_names(members, tmp_path):
    settings = b'database = "postgresql:///elsewhere?host=' + bytes(tmp_path) + b'"\n'
    lines = [line for line in members["mind.toml"].splitlines(True) if not line.startswith(b"database")]
    (source := tmp_path / "source").write_bytes(packed(members | {"mind.toml": settings + b"".join(lines)}))
    (folder := tmp_path / "mind").mkdir()
    report = restore(folder, source, consult=True)
    assert (folder / "mind.toml").read_bytes() == b"".join(lines)
    assert (folder / "keys/second.key").read_text() == "the-second-models-key"
    assert all(not path.stat().st_mode & 0o077 for path in folder.rglob("*"))
    assert (report.kept, report.since, [each.name for each in report.devices]) == (None, None, ["laptop"])
    assert "third.key is missing" in str(report.warnings) and "made from PostgreSQL" in str(report.warnings)


def test_the_database_is_named_in_settings_whose_last_line_is_open(tmp_path):
    (path := tmp_path / "mind.toml").write_text('models.main.api = "openai"\nmodels.main.name = "m"')
    assert list(_point_config(path, Location.of("postgresql://db.example.org/halfpi", tmp_path))) == []
    config = load_mind_config(tmp_path)
    assert (config.database, config.default_model.name) == ("postgresql://db.example.org/halfpi", "m")


def test_the_services_variables_are_in_no_backup_and_outlast_a_restore(made, tmp_path):
    (made.mind.folder / "service.json").write_text('{"variables": {"MODEL_KEY": "earlier"}}')
    manifest = back_up(made.mind.folder, made.mind.location, tmp_path / "backup")
    (made.mind.folder / "service.json").unlink()
    assert "service.json" not in [each.name for each in manifest.files]
    (folder := tmp_path / "mind").mkdir()
    (folder / "service.json").write_text(saved := '{"variables": {"MODEL_KEY": "present"}}')
    report = restore(folder, tmp_path / "backup", consult=True)
    assert (folder / "service.json").read_text() == saved
    assert "MODEL_KEY" not in str(report.warnings)


@pytest.mark.parametrize("room", ["nothing", "the keys", "the store"])
def test_a_full_disk_is_named_and_the_earlier_backup_stays(made, members, tmp_path, room):
    mount = ["mount", "-t", "tmpfs", "-o", "size=16m", "tmpfs", tmp_path]
    if not shutil.which("mount") or subprocess.run(mount, capture_output=True).returncode:
        pytest.skip("this user may not mount a tmpfs")
    try:
        (target := tmp_path / "mind.backup").write_bytes(earlier := made.backup.read_bytes())
        free = {"nothing": 0, "the keys": 64 << 10, "the store": len(members["mind.db"]) + (32 << 10)}[room]
        (tmp_path / "junk").write_bytes(bytes(shutil.disk_usage(tmp_path).free - free))
        with pytest.raises(HalfPiError, match=f"Cannot write {target}: No space") as refusal:
            back_up(made.mind.folder, made.mind.location, target)
        assert "restore" not in refusal.value.advice
        assert target.read_bytes() == earlier and {path.name for path in tmp_path.iterdir()} == {"junk", target.name}
    finally:
        subprocess.run(["umount", "--lazy", tmp_path], check=True)


def test_it_is_not_restored_while_mind_runs(made):
    assert "Stop it" in made.mind.cli("restore", made.backup, ok=False).stderr
    assert made.ask(say("Fine.")).text == "Fine."


@pytest.mark.parametrize(
    ("name", "reason"),
    [("host/mind/mind.key", "left alone"), ("user", "is a folder"), ("nowhere/mind.backup", "Cannot write")],
)
def test_it_replaces_nothing_but_a_backup(made, name, reason):
    with pytest.raises(HalfPiError, match=reason):
        back_up(made.mind.folder, made.mind.location, made.root / name)


def test_a_home_without_a_store_has_no_backup(tmp_path):
    with pytest.raises(HalfPiError, match="no store"):
        back_up(tmp_path, Location.of(None, tmp_path), tmp_path / "backup")
    assert not list(tmp_path.iterdir())


def packed(members, *, extra=(), **claims):
    """With a manifest that fits the files, but for the claims. `extra` are headers to put before the last file."""
    files = {name: data for name, data in members.items() if name != NAME}
    listed = [{"name": name, "size": len(it), "sha256": hashlib.sha256(it).hexdigest()} for name, it in files.items()]
    manifest = json.dumps(json.loads(members[NAME]) | {"files": listed} | claims).encode()
    with tarfile.open(fileobj=(out := io.BytesIO()), mode="w", format=tarfile.GNU_FORMAT) as tar:
        for name, data in {NAME: manifest, **files}.items():
            for header in extra if name == list(files)[-1] else ():
                tar.addfile(header)
            tar.addfile(sized(name, len(data)), io.BytesIO(data))
    return gzip.compress(out.getvalue(), 1)


def sized(name, size, type=tarfile.REGTYPE):
    info = tarfile.TarInfo(name)
    info.size, info.type = size, type
    return info


def listing(members, name, /, **changes):
    return [each | changes if each["name"] == name else each for each in json.loads(members[NAME])["files"]]


def altered(members, folder, script):
    (path := folder / "altered.db").write_bytes(members["mind.db"])
    with closing(sqlite3.connect(path)) as store:
        store.executescript(script)
    return packed(members | {"mind.db": path.read_bytes()})


def without(members, name):
    return {other: data for other, data in members.items() if other != name}


BAD = {
    "empty": (lambda m, _: b"", "not a Half-Pi backup"),
    "text": (lambda m, _: b"hello\n" * 200, "not a Half-Pi backup"),
    "a bare store": (lambda m, _: m["mind.db"], "not a Half-Pi backup"),
    "another tar": (lambda m, _: gzip.compress(sized("a", 0).tobuf() + bytes(1024)), "not a Half-Pi backup"),
    "half": (lambda m, _: (whole := packed(m))[: len(whole) // 2], "cut short"),
    "no last byte": (lambda m, _: packed(m)[:-1], "cut short"),
    "more at the end": (lambda m, _: packed(m) + gzip.compress(b"more"), "more than its manifest lists"),
    "endless zeros": (lambda m, _: packed(m) + gzip.compress(bytes(10**6)), "more than its manifest lists"),
    "newer format": (lambda m, _: packed(m, format=2, files="anything"), "newer Half-Pi"),
    "newer schema": (lambda m, _: packed(m, revision="9999"), "newer Half-Pi"),
    "huge manifest": (lambda m, _: packed(m, more="x" * limits.MANIFEST_BYTES), "over the limit"),
    "wrong sum": (lambda m, _: packed(m, files=listing(m, "mind.key", sha256="0" * 64)), "checksum"),
    "huge store": (lambda m, _: packed(m, files=listing(m, "mind.db", size=2**59)), "MiB are free"),
    "huge key": (lambda m, _: packed(m, files=listing(m, "mind.key", size=2**30)), "over the limit"),
    "twice": (lambda m, _: packed(m, files=listing(m, "owner.key", name="MIND.key")), "twice"),
    "a link": (lambda m, _: packed(m, extra=[sized("mind.db", 0, tarfile.SYMTYPE)]), "not where"),
    "no key": (lambda m, _: packed(without(m, "mind.key")), "mind.key is missing"),
    "bad key": (lambda m, _: packed(m | {"mind.key": b"{}"}), "key in the backup"),
    "bad settings": (lambda m, _: packed(m | {"mind.toml": b"[["}), "not TOML"),
    "no database": (lambda m, _: packed(m | {"mind.db": b"x" * 4096}), "not a Half-Pi database"),
    "a trigger": (lambda m, at: altered(m, at, "CREATE TRIGGER t AFTER INSERT ON audit BEGIN SELECT 1; END"), "trig"),
    "a lost table": (lambda m, at: altered(m, at, "DROP TABLE rules"), "lacks some"),
    "no rows": (lambda m, at: altered(m, at, "DELETE FROM stores"), "not as Mind writes it"),
    "a false revision": (lambda m, at: altered(m, at, "UPDATE alembic_version SET version_num = '0'"), "describes"),
    **{
        name: (lambda m, _, name=name: packed(m | {name: b"x"}), "no backup holds|twice")
        for name in ("../out", "keys/../../out", "lock", "mind.db-wal", "restoring/new/a", "mind.key/a", "a\x1b[2J")
    },
}


@pytest.mark.parametrize("case", BAD)
def test_a_bad_file_is_refused_and_changes_nothing(members, tmp_path, case):
    make, reason = BAD[case]
    (source := tmp_path / "source").write_bytes(make(members, tmp_path))
    (folder := tmp_path / "mind").mkdir()
    (folder / "mind.key").write_text("the present key")
    with pytest.raises(HalfPiError, match=reason):
        restore(folder, source, consult=True)
    assert {path.name: path.read_text() for path in folder.iterdir()} == {"mind.key": "the present key"}
    assert not (tmp_path / "out").exists()


def test_a_flipped_bit_or_a_cut_anywhere_is_noticed(made, tmp_path):
    whole, chance = made.backup.read_bytes(), random.Random(1)
    (folder := tmp_path / "mind").mkdir()
    for at in chance.sample(range(10, len(whole) - 9), 25):  # not gzip's header, or the spare bits of its last byte
        for data in (whole[:at], whole[:at] + bytes([whole[at] ^ 1 << chance.randrange(8)]) + whole[at + 1 :]):
            (tmp_path / "source").write_bytes(data)
            if not unpacks_alike(data, whole):
                with pytest.raises(HalfPiError, match=r"damaged|newer|MiB are free"):
                    restore(folder, tmp_path / "source", consult=True)


def unpacks_alike(data, whole):
    try:
        return gzip.decompress(data) == gzip.decompress(whole)
    except Exception:
        return False


def test_a_damaged_store_is_kept_and_a_broken_trail_is_only_named(members, tmp_path):
    settings = {"mind.toml": b""}
    (source := tmp_path / "source").write_bytes(altered(members | settings, tmp_path, "UPDATE audit SET at = 0"))
    (folder := tmp_path / "mind").mkdir()
    (folder / "mind.db").write_text("garbage " * 100)
    report = restore(folder, source, consult=True)
    assert "broken at entry 1" in report.warnings[0] and "cannot be read" in report.warnings[1]
    assert (folder / report.kept / "mind.db").read_text() == "garbage " * 100


@pytest.mark.slow
def test_a_backup_that_is_made_while_mind_writes_is_of_one_moment(either):
    world = either.start(hand=False)
    world.mind.cli("backup", backup := world.root / "mind.backup")
    earlier = backup.read_bytes()
    world.mind.cli("backup", backup, ok=False, env={"HALFPI_CRASH_AT": "mind.backup.written"})
    assert backup.read_bytes() == earlier
    cards = [world.ask(say("Noted."), conversation="notes")]
    process = world.mind.spawn("mind", "backup", backup)
    while process.poll() is None:
        cards.append(world.ask(say("Noted."), conversation="notes"))
    finish(process)
    assert {card.status for card in cards} == {"succeeded"}
    world.mind.kill()
    world.mind.cli("restore", backup)
    world.mind.cli("audit", "verify")
    world.mind.start()
    events = world.call("events", "notes")
    assert [event.seq for event in events] == list(range(1, world.call("conversation", "notes").seq + 1))
    accepted = [event.turn for event in events if event.type == "turn.accepted"]
    assert accepted == [card.turn for card in cards[: len(accepted)]]


@pytest.mark.slow
def test_a_restore_that_is_killed_leaves_the_old_home_or_is_finished_by_the_next(either):
    world, mind = either.start(hand=False), either.mind
    mind.cli("backup", backup := world.root / "mind.backup")
    on_sqlite = ["mind.restore.prepared", "mind.restore.moved", "mind.restore.moved:2", "mind.restore.moved:6"]
    for number, point in enumerate(["mind.restore.loading", "mind.restore.loaded"] if world.database else on_sqlite):
        world.ask(say(words := f"Said after the backup, time {number}."), conversation="later")
        mind.kill()
        mind.cli("restore", backup, ok=False, env={"HALFPI_CRASH_AT": point})
        if point == "mind.restore.prepared":
            mind.start()
            assert words in world.call("export", "later")
            continue
        assert "has not finished" in mind.cli("serve", "--listen", f"127.0.0.1:{mind.port}", ok=False).stderr
        mind.cli("restore", backup)
        assert any(words in said_in(path) for path in mind.folder.glob("before-restore-*/mind.db"))
        mind.start()
        assert world.call("conversations") == []
    mind.cli("audit", "verify")


@pytest.mark.slow
def test_a_restore_that_postgresql_never_finished_can_be_made_into_sqlite(made, postgresql, tmp_path):
    (folder := tmp_path / "mind").mkdir()
    (folder / "mind.toml").write_text(f'database = "{postgresql.create_database()}"')
    crashing = {"HALFPI_HOME": str(tmp_path), "HALFPI_CRASH_AT": "mind.restore.loading"}
    made.mind.cli("restore", made.backup, ok=False, env=crashing)
    assert (folder / "restoring").exists()
    (folder / "mind.toml").write_text("")
    restore(folder, made.backup, consult=True)
    assert "Noted." in said_in(folder / "mind.db") and not (folder / "restoring").exists()


def test_a_restore_into_postgresql_does_not_pass_over_the_sqlite_store(made, postgresql, tmp_path):
    (folder := tmp_path / "mind").mkdir()
    restore(folder, made.backup, consult=True)
    (folder / "mind.toml").write_text(f'database = "{postgresql.create_database()}"')
    with pytest.raises(HalfPiError, match="store is still") as caught:
        restore(folder, made.backup, consult=True)
    assert "move-to" in caught.value.advice and not (folder / "restoring").exists()


def said_in(path):
    with closing(sqlite3.connect(path)) as store:
        return str(store.execute("SELECT shown FROM contents").fetchall())
