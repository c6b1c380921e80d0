"""`halfpi-mind move-to`, and the copy that it makes."""

import json
import shutil
import signal
import tomllib

import pytest
from sqlalchemy import text

from halfpi_core import HalfPiError
from halfpi_mind.store.copying import are_equal, copy_store, is_empty
from halfpi_mind.store.database import inspecting, rewriting
from halfpi_mind.store.location import Location
from halfpi_mind.store.moving import move_to
from halfpi_mind.store.transaction import Reader
from tests.support.model_server import call
from tests.support.postgresql import sqlite_only
from tests.support.world import World

pytestmark = sqlite_only


@pytest.fixture(scope="module")
def lived_in():
    """A world whose Mind has done some work and has stopped, with an approval still open."""
    with World() as world:
        world.start(top="# my own remark")
        world.call("add_project", "site", places=[{"hand": "study"}])
        world.call("upload_document", "notes.md", b"Backups run at three.", project="site")
        world.call("add_memory", "数据库每天凌晨备份。")
        world.ask(call("write_file", path="a", content="x\0y"), conversation="notes")
        world.waiting = world.begin(call("write_file", path="b", content="later"), mode="normal")
        world.approval(world.waiting)
        world.mind.kill(signal.SIGTERM)
        shutil.copytree(world.mind.folder, world.root / "pristine")
        yield world


@pytest.fixture
def folder(lived_in, tmp_path):
    return shutil.copytree(lived_in.root / "pristine", tmp_path / "mind")


def setting(folder):
    return tomllib.loads((folder / "mind.toml").read_text()).get("database")


def refusal(folder, url):
    before = setting(folder)
    with pytest.raises(HalfPiError) as caught:
        move_to(folder, url)
    assert setting(folder) == before and (folder / "mind.db").exists()
    return str(caught.value)


@pytest.mark.slow
def test_mind_carries_on_where_it_was(lived_in, postgresql):
    world, url = lived_in, postgresql.create_database()
    world.mind.start()
    events = world.call("events", "notes")
    assert "already running" in world.mind.cli("move-to", url, ok=False).stderr
    world.mind.kill()  # which leaves commits in the write-ahead log
    head = json.loads(world.mind.cli("audit", "verify", "--json").stdout)["head"]
    said = world.mind.cli("move-to", url).stdout
    assert "intact" in said and postgresql.password not in said
    settings = (file := world.mind.folder / "mind.toml").read_text()
    assert "# my own remark" in settings and [path.name for path in file.parent.glob("mind.db*")] == ["mind.db.moved"]

    file.write_text(settings.partition("\n")[2])
    assert "has been moved" in world.mind.cli("serve", ok=False).stderr
    file.write_text(settings)
    world.mind.start()
    assert world.call("events", "notes") == events
    world.call("approve", world.approval(world.waiting).id)
    assert (world.result(world.waiting).status, world.hand.read("b")) == ("succeeded", "later")
    world.call("add_memory", "备份放在NAS上。")
    assert len(world.face.json("memory", "search", "备份")) == 2
    world.mind.cli("audit", "verify", "--head", head)


@pytest.mark.slow
@pytest.mark.parametrize("point", ["copying", "copied", "configured"])
def test_a_move_that_is_killed_is_finished_by_the_next(lived_in, folder, postgresql, point):
    url = postgresql.create_database()
    crashing = {"HALFPI_HOME": str(folder.parent), "HALFPI_CRASH_AT": f"move.{point}"}
    assert lived_in.mind.cli("move-to", url, env=crashing, ok=False).returncode == -signal.SIGKILL
    assert (folder / "mind.db").exists() and bool(setting(folder)) == (point == "configured")
    postgresql.execute("UPDATE lease SET expires_at = 'epoch'", url)  # as it would in a few seconds
    kept = move_to(folder, url).kept
    with inspecting(Location(folder / kept)) as old, inspecting(Location(url=setting(folder))) as new:
        assert are_equal(old.connection, new.connection) and not (folder / "mind.db").exists()


@pytest.mark.slow
def test_a_database_with_another_store_or_an_outdated_copy_is_refused(folder, postgresql):
    url = postgresql.create_database()
    with inspecting(Location(folder / "mind.db")) as source, rewriting(Location(url=url)) as target:
        copy_store(source, target)
    postgresql.execute("DELETE FROM requests", url)
    assert "has changed since" in refusal(folder, url)
    postgresql.execute("UPDATE stores SET id = 'other'", url)
    assert "another store" in refusal(folder, url)
    postgresql.execute("CREATE TABLE invoices ()", url := postgresql.create_database())
    assert "not empty" in refusal(folder, url)
    assert postgresql.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'", url) == [("invoices",)]
    assert "should look like" in refusal(folder, "mysql://db/mind")


@pytest.mark.slow
def test_a_store_with_a_broken_trail_or_a_copy_that_differs_is_not_moved(folder, postgresql):
    url = postgresql.create_database()
    with rewriting(Location(url=url)) as target:
        target.execute(text("ALTER TABLE people ALTER created_at TYPE real"))
    assert "people differs" in refusal(folder, url)
    with rewriting(Location(folder / "mind.db")) as store:
        store.execute(text("UPDATE audit SET type = 'other' WHERE seq = 2"))
    url = postgresql.create_database()
    assert "broken at entry 2" in refusal(folder, url)
    with rewriting(Location(url=url)) as target:
        assert is_empty(target)


def test_a_store_comes_back_from_postgresql_as_it_went(folder, postgresql):
    with (
        rewriting(Location(folder / "mind.db")) as first,
        rewriting(Location(url=postgresql.create_database())) as between,
        rewriting(Location(folder / "back.db")) as last,
    ):
        assert copy_store(Reader(first), between) == copy_store(Reader(between), last) > 50
        words = text("SELECT rowid, terms FROM search_terms_memory")
        assert are_equal(first, last) and first.execute(words).all() == last.execute(words).all() != []


@pytest.mark.slow
def test_commands_log_in_as_the_service_does_and_say_where_a_missing_store_went(lived_in, folder, postgresql):
    def said(*command, ok=True, **variables):
        return lived_in.mind.cli(*command, ok=ok, env={"HALFPI_HOME": str(folder.parent), **variables}).stderr

    url, empty = (postgresql.create_database().replace(f":{postgresql.password}", "") for _ in range(2))
    (folder / "service.json").write_text(json.dumps({"variables": {"PGPASSWORD": postgresql.password}}))
    readers = ["backup", folder.parent / "nightly"], ["audit", "verify"], ["storage"]
    for command in (["move-to", url], *readers, ["restore", folder.parent / "nightly"]):
        said(*command)
    assert "authentication failed" in said("storage", ok=False, PGPASSWORD="the shell's")
    for settings, reason in {f'database = "{empty}"': "There is no store", "": "Put `database` back"}.items():
        (folder / "mind.toml").write_text(settings)
        for command in readers:
            assert reason in said(*command, ok=False)
