"""Upgrades and downgrades, with a real migration after today's last."""

import pytest

from tests.support.later_version import NEXT, upgraded
from tests.support.model_server import say
from tests.support.postgresql import shared_server

pytestmark = pytest.mark.slow


def names(world):
    return [each.name for each in world.call("conversations")]


def serve(world, **options):
    return world.mind.cli("serve", "--listen", f"127.0.0.1:{world.mind.port}", ok=False, **options).stderr


def test_a_migration_backs_up_first_and_that_backup_is_the_way_back(either):
    world, mind = either.start(hand=False), either.mind
    world.ask(say("Noted."), conversation="notes")
    world.call("add_memory", "Ann takes tea.")
    mind.kill()
    with upgraded(world):
        mind.start()
        assert names(world) == ["notes-migrated"]
        assert world.ask(say("Still here."), conversation="notes-migrated").text == "Still here."
        mind.cli("audit", "verify")
        mind.kill()
    backup = mind.folder / f"before-schema-{NEXT}.backup"
    assert str(backup) in mind.log
    assert "newer Half-Pi" in serve(world)
    for command in (["backup", "no.backup"], ["audit", "verify"], ["storage"]):
        assert "newer Half-Pi" in mind.cli(*command, ok=False).stderr
    if world.database:
        assert "Create an empty database" in mind.cli("restore", backup, ok=False).stderr
        world.database = shared_server().create_database()
        mind.configure()
    mind.cli("restore", backup)
    mind.start()
    assert names(world) == ["notes"]
    assert "Ann takes tea." in str(world.call("search_memory", "tea"))
    mind.kill()

    with upgraded(world):  # and the later version takes the older backup
        mind.cli("restore", backup)
        mind.start()
        assert names(world) == ["notes-migrated"]
        mind.cli("audit", "verify")


def test_a_migration_that_fails_or_is_killed_or_has_no_backup_changes_nothing(either):
    world, mind = either.start(hand=False), either.mind
    world.ask(say("Noted."), conversation="notes")
    mind.kill()
    for last in ("op.execute('SELECT * FROM nowhere')", "1 / 0", "op.execute('DELETE FROM people')"):
        with upgraded(world, last):
            assert "so it is unchanged" in serve(world)
    with upgraded(world):
        serve(world, env={"HALFPI_CRASH_AT": "mind.migrating"})
        (backup,) = mind.folder.glob("before-*")
        backup.write_text("in the way")
        assert "cannot be backed up" in serve(world)
    mind.start()
    assert names(world) == ["notes"]
    mind.cli("audit", "verify")
