"""file.changed through a real Mind and Hand. A last change that must start a run shows that no earlier one did."""

import json
import re
import threading

import pytest

from gateway_core.wire import NoticedFiles
from halfpi_mind.packs.files import limits
from halfpi_mind.packs.files.records import Changes
from tests.support.model_server import call, held, say, shell
from tests.support.pack_folders import install
from tests.support.store import sql
from tests.support.world import until


def watching(world, name, pattern, *steps, wait=True):
    """Installs it, and returns a list that gets the changes which each of its runs is told of."""
    told = []

    def first(request):
        text = "".join(message.text for message in request.messages)
        told.append({each["path"]: each["change"] for each in map(json.loads, re.findall(r'{"path".*?}', text))})
        return steps[0] if steps else say("Seen.")

    trigger = f'[[hand.triggers.events]]\ntype = "file.changed"\npattern = "{pattern}"'
    (world.hand.work / name).mkdir(exist_ok=True)
    install(world, name, first, *steps[1:], top='mode = "yolo"', tables=trigger, requires=("file.write", "shell.exec"))
    if wait:
        until_watched(world, pattern)
    return told


def until_watched(world, pattern):
    ((id,),) = until(lambda: sql(world, f"select id from pack_watches where patterns = '{pattern}'"))
    until((world.hand.folder / "watches" / id).exists)


def completed(world, name, count):
    def runs():
        found = world.call("pack_runs", name)
        return found if [run.status for run in found] == ["completed"] * count else None

    return until(runs, f"{count} runs of {name}")


def test_changes_that_wait_add_up_to_what_differs_in_the_end():
    def group(**files):
        return NoticedFiles(files=[{"path": path, "change": change} for path, change in files.items()])

    changes = Changes()
    changes.add(group(a="added", b="added", c="deleted", d="modified"), None)
    changes.add(group(a="deleted", b="modified", c="added", d="deleted"), None)
    assert changes.files == {"b": "added", "c": "modified", "d": "deleted"}
    changes.add(group(**dict.fromkeys(map(str, range(200)), "added")), None)
    assert (len(changes.files), changes.more) == (200, 3)


@pytest.mark.slow
def test_a_persons_edits_during_a_run_start_one_more_and_its_own_writes_and_their_undo_start_none(shared):
    folder, go = shared.hand.work / "tidy", threading.Event()
    writes = call("write_file", path="tidy/own.md", content="x"), shell("echo x >> tidy/log.md")
    told = watching(shared, "tidy", "tidy/*.md", *writes, held(say("Tidied."), go))
    (folder / "a.md").write_text("a")
    until(lambda: any(request.waiting.is_set() for request in shared.model.requests))
    for name in ("b.md", "c.md"):
        (folder / name).write_text("by a person")
        until(lambda name=name: sql(shared, f"select 1 from pack_watches where waiting like '%{name}%'"))
    go.set()
    second, _ = completed(shared, "tidy", 2)
    assert (second.trigger, second.detail) == ("event", "file.changed 2 files in work")
    shared.result(shared.call("undo", second.turn))
    assert shared.hand.read("tidy/log.md") == "x\n"
    (folder / "a.md").unlink()
    completed(shared, "tidy", 3)
    assert told == [{"tidy/a.md": "added"}, {"tidy/b.md": "added", "tidy/c.md": "added"}, {"tidy/a.md": "deleted"}]


@pytest.mark.slow
def test_two_packs_that_write_each_others_files_stop_after_one_round(shared):
    ping = watching(shared, "ping", "ping/", shell("echo x >> pong/ball"))
    pong = watching(shared, "pong", "pong/", shell("echo x >> ping/ball"))
    (shared.hand.work / "ping/serve").touch()
    until(lambda: sql(shared, "select 1 from pack_skips where reason = 'ping → pong → ping is a cycle.'"))
    assert (ping, pong) == ([{"ping/serve": "added"}], [{"pong/ball": "added"}])


@pytest.mark.slow
def test_a_pack_that_files_never_let_rest_is_paused_and_misses_what_changes_meanwhile(shared):
    told, folder = watching(shared, "busy", "busy/*"), shared.hand.work / "busy"
    (folder / "1").touch()
    completed(shared, "busy", 1)
    sql(shared, f"update pack_watches set streak = {limits.STREAK_RUNS} where patterns = 'busy/*'")
    (folder / "2").touch()
    assert "50 times without a break" in until(lambda: shared.call("pack", "busy").problems)[0].cause
    until(lambda: not sql(shared, "select 1 from pack_watches where patterns = 'busy/*'"))
    (folder / "3").touch()
    shared.call("enable_pack", shared.call("review_pack", "busy"))
    until_watched(shared, "busy/*")
    (folder / "4").touch()
    completed(shared, "busy", 2)
    assert told == [{"busy/1": "added"}, {"busy/4": "added"}]


@pytest.mark.slow
def test_a_hand_that_will_not_watch_shows_in_the_packs_status_until_it_does(shared):
    shared.hand.configure(top='deny_packs = ["barred"]')
    told = watching(shared, "barred", "barred/*", wait=False)
    until(lambda: any("not being watched" in each.cause for each in shared.call("pack", "barred").problems))
    (shared.hand.work / "barred/a").touch()
    shared.hand.configure()
    completed(shared, "barred", 1)
    assert told == [{"barred/a": "added"}] and shared.call("pack", "barred").status == "idle"


@pytest.mark.slow
def test_each_change_starts_one_run_whichever_process_was_down(world):
    world.start(env={"HALFPI_CRASH_AT": "mind.files_noticed"})
    told, folder = watching(world, "inbox", "inbox/*"), world.hand.work / "inbox"
    (folder / "unacknowledged").touch()
    world.mind.wait()
    world.hand.kill()
    (folder / "unseen").touch()
    world.mind.start()
    until(lambda: world.call("pack_runs", "inbox"))
    world.hand.start()
    completed(world, "inbox", 2)
    assert told == [{"inbox/unacknowledged": "added"}, {"inbox/unseen": "added"}]
