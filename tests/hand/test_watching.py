"""The Hand's watches, in this process and on a fast clock; and once in a real Hand."""

import asyncio
import errno
import os
import shutil
import subprocess
import sys

import pytest

from gateway_core.wire import FilesChanged, FilesNoted, FileWatch, Started, WatchFiles, WatchState
from halfpi_hand.checkpoints.checkpoints import Checkpoints
from halfpi_hand.files import HandFiles
from halfpi_hand.policy.source import PolicySource
from halfpi_hand.watching import bell, limits, watch
from halfpi_hand.watching.patterns import Patterns
from halfpi_hand.watching.service import WatchService
from tests.gateway.stage import until
from tests.support.fake_mind import call, sh
from tests.support.world import UNTIL_GO


def wanting(*patterns, **fields):
    return WatchFiles(
        watches=(FileWatch(id="w1", pack="tidy", digest="d" * 64, workspace="work", patterns=patterns, **fields),)
    )


def told(batch):
    return {file.path: file.change for group in batch.groups for file in group.files}


class Bench:
    def __init__(self, root):
        self.work, self.files, self.heard, self.link = root / "work", HandFiles(root / "hand"), asyncio.Queue(), None
        self.work.mkdir()
        self.files.folder.mkdir()
        self.allow()
        self.checkpoints = Checkpoints(self.files)

    def allow(self, line=""):
        self.files.policy.write_text(f'{line}\nworkspaces = [{{ name = "work", path = "{self.work}" }}]\n')

    def write(self, *paths, text="x"):
        for path in paths:
            (self.work / path).parent.mkdir(parents=True, exist_ok=True)
            (self.work / path).write_text(text)

    async def connect(self, *patterns, **fields):
        """A new link, to a new daemon. Returns the watch's problem."""
        await self.disconnect()
        around = watch.Surroundings(self.files.watches, PolicySource(self.files.policy), self.checkpoints, str)
        self.service = WatchService(around, self)

        async def serve():
            async with asyncio.TaskGroup() as self.tasks:
                await self.service.receive(wanting(*patterns, **fields), self.tasks)
                await asyncio.Future()

        self.link = asyncio.create_task(serve())
        return (await self.next()).problem

    async def disconnect(self):
        if self.link:
            self.link.cancel()
            await asyncio.wait([self.link])
            assert self.link.cancelled()

    async def send(self, message):
        self.heard.put_nowait(message)

    async def next(self):
        return await asyncio.wait_for(self.heard.get(), 30)

    async def batch(self):
        batch = await self.next()
        await self.service.receive(FilesNoted(watch=batch.watch, batch=batch.batch), self.tasks)
        return batch


@pytest.fixture
async def bench(tmp_path, monkeypatch):
    """It never looks by the clock, so a change that is found was notified."""
    for name, value in {"QUIET_S": 0.1, "STEP_MS": 10, "CHECK_S": 3600, "POLL_S": 3600}.items():
        monkeypatch.setattr(limits, name, value)
    monkeypatch.setattr(watch, "POLICY_CHECK_S", 0.02)
    bench = Bench(tmp_path.resolve())
    yield bench
    await bench.disconnect()
    bench.checkpoints.close()


@pytest.mark.parametrize(
    ("pattern", "matching", "others"),
    [
        ("*.md", "a.md x/y/a.md", "a.txt node_modules/a.md .git/a.md .halfpi/a.md"),
        ("notes/*.MD", "notes/a.md", "a.md x/notes/a.md notes/x/a.md"),
        ("./notes/**/*.md", "notes/a.md notes/x/y/a.md", "x/a.md"),
        ("inbox/", "inbox/a inbox/x/a", "a inbox/.a.swp inbox/a~ inbox/~$a.docx inbox/a.crdownload inbox/#a#"),
        ("inbox/**", "inbox/a inbox/x/a", "x/a inbox/4913 inbox/.halfpi-r1.tmp inbox/.~lock.a.odt#"),
        (". !*.log", "a x/a", "a.log x/a.log"),
        ("node_modules/*/package.json", "node_modules/x/package.json", "node_modules/x/y/package.json"),
    ],
)
def test_a_pattern_reaches_its_files_and_no_passing_ones(pattern, matching, others):
    patterns = Patterns(pattern.split())

    def reached(parts):
        return all(patterns.lead_through(parts[:end]) for end in range(1, len(parts))) and patterns.match(parts)

    assert [path for path in f"{matching} {others}".split() if reached(path.split("/"))] == matching.split()


async def test_a_burst_is_one_batch_of_what_differs_in_the_end(bench):
    bench.write("saved.md", "gone.md", "mode.md")
    assert await bench.connect("*.md") == ""
    bench.write("saved.md.tmp", "brief.md", "deep/er/NEW.MD", "other.txt", os.fsdecode(b"caf\xe9.md"), text="longer")
    (bench.work / "saved.md.tmp").replace(bench.work / "saved.md")
    (bench.work / "mode.md").chmod(0o600)
    for name in ("gone.md", "brief.md"):
        (bench.work / name).unlink()
    expected = {"saved.md": "modified", "gone.md": "deleted", "deep/er/NEW.MD": "added", r"caf\xe9.md": "added"}
    assert told(await bench.batch()) == expected


async def test_a_download_is_reported_once_it_has_replaced_its_placeholder(bench):
    bench.write("again.pdf")
    await bench.connect("*.pdf")
    parts = {"new.v2.pdf": "new.Xq3_k9Zb.v2.pdf.part", "again.pdf": "again.pdf.part"}
    bench.write(*parts.values(), text="%PDF")
    bench.write(*parts, "empty.pdf", text="")
    assert told(await bench.batch()) == {"empty.pdf": "added"}
    for (name, part), change in zip(parts.items(), ("added", "modified"), strict=True):
        (bench.work / part).replace(bench.work / name)
        assert told(await bench.batch()) == {name: change}


async def test_new_and_remade_folders_are_listened_to(bench):
    await bench.connect("in/**")
    for name in ("in/a/1", "in/a/2"):
        bench.write(name)
        assert told(await bench.batch()) == {name: "added"}
    shutil.rmtree(bench.work / "in")
    bench.write("in/a/3")
    assert told(await bench.batch()) == {"in/a/1": "deleted", "in/a/2": "deleted", "in/a/3": "added"}
    await asyncio.sleep(3 * limits.QUIET_S)  # until it is idle; too short a wait only tests less
    bench.write("in/a/4")
    assert told(await bench.batch()) == {"in/a/4": "added"}


async def test_nothing_denied_or_outside_is_named_even_if_it_was_allowed_before(bench, tmp_path):
    (outside := tmp_path / "outside").mkdir()
    (bench.work / "link").symlink_to(outside)
    bench.allow('deny_paths = ["secret/"]')
    bench.write("old.key")
    await bench.connect("*")
    bench.write("secret/a", "link/b", "new.key", "plain")
    assert told(await bench.next()) == {"new.key": "added", "plain": "added"}
    bench.allow('deny_paths = ["secret/", "*.key"]')
    await bench.connect("*")
    assert told(await bench.batch()) == {"plain": "added"}
    bench.write("last")
    assert told(await bench.batch()) == {"last": "added"}


async def test_the_owner_can_refuse_and_nothing_is_lost_meanwhile(bench):
    await bench.connect("*")
    bench.allow('deny_tools = ["list_files"]')
    bench.write("a")
    assert "`deny_tools` on line 1" in (await bench.next()).problem
    bench.allow()
    assert (await bench.next()).problem == ""
    assert told(await bench.batch()) == {"a": "added"}


async def test_a_batch_is_repeated_and_what_changed_without_a_link_follows_it(bench):
    await bench.connect("*")
    bench.write("a")
    first = await bench.next()
    await bench.disconnect()
    bench.write("b")
    await bench.connect("*")
    assert await bench.batch() == first
    assert told(await bench.batch()) == {"b": "added"}
    await bench.service.receive(WatchFiles(watches=()), bench.tasks)
    assert list(bench.files.watches.iterdir()) == []


async def test_files_written_since_mind_wanted_the_watch_are_new(bench):
    bench.write("a")
    await bench.connect("*", age_s=600)
    assert told(await bench.batch()) == {"a": "added"}


async def test_a_damaged_ledger_begins_anew_without_a_flood(bench):
    bench.write("a")
    bench.files.watches.mkdir()
    (bench.files.watches / "w1").write_text('["half')
    await bench.connect("*", age_s=600)
    bench.write("b")
    assert told(await bench.batch()) == {"b": "added"}


async def test_a_batch_is_bounded_and_too_many_files_are_a_problem(bench, monkeypatch):
    await bench.connect("*")
    bench.write(*map(str, range(230)))
    assert [(len(group.files), group.more) for group in (await bench.next()).groups] == [(200, 30)]
    monkeypatch.setattr(limits, "FILES", 100)
    assert "Over 100 files match. Give its file.changed trigger a narrower pattern" in await bench.connect("*")


async def test_a_file_that_is_still_being_written_holds_up_no_other(bench, monkeypatch):
    monkeypatch.setattr(limits, "RESTLESS_S", 0.2)
    await bench.connect("*")
    look = watch.Watch._look

    async def growing(self):
        with (bench.work / "download").open("a") as file:
            file.write("x")
        return await look(self)

    monkeypatch.setattr(watch.Watch, "_look", growing)
    bench.write("a")
    assert told(await bench.batch()) == {"a": "added"}
    monkeypatch.setattr(watch.Watch, "_look", look)
    assert told(await bench.batch()) == {"download": "added"}


async def test_at_the_systems_limit_it_looks_by_the_clock(bench, monkeypatch, caplog):
    def refuse(*_):
        raise OSError(errno.ENOSPC, "OS file watch limit reached")

    monkeypatch.setattr(bell, "_notifications", refuse)
    monkeypatch.setattr(limits, "POLL_S", 0.05)
    assert await bench.connect("*") == ""
    for name in "ab":
        bench.write(name)
        assert told(await bench.batch()) == {name: "added"}
    assert caplog.text.count("fs.inotify.max_user_watches") == 1


@pytest.mark.slow
def test_a_hand_that_watches_nothing_does_not_import_the_library():
    code = "import sys, halfpi_hand.daemon; sys.exit('watchfiles' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


async def test_a_real_hand_names_the_turns_whose_runs_made_each_change_even_after_a_crash(paired, mind):
    def of(turn, call):
        return call.model_copy(update={"turn": turn})

    work = paired.work
    for name in ("doomed.md", "both.md"):
        (work / name).write_text("old")
    (work / ".gitignore").write_text("ignored.md\n")
    await paired.start(HALFPI_CRASH_AT="hand.noticed")
    await mind.link.send(wanting("*.md"))
    await mind.take(WatchState, problem="")
    await mind.next_link(mind.link.close())  # nothing looks on this link, so all of the following is one batch
    (work / "both.md").write_text("a person's edit")
    await mind.run(of("t1", call("edit_file", path="both.md", old_text="edit", new_text="words")))
    await mind.run(of("t1", call("write_file", path="written.md", content="x")))
    await mind.run(of("t1", call("write_file", path="reworked.md", content="x")))
    await mind.dispatch("r1", of("t2", sh(f"rm doomed.md; echo x > made.md; echo x > ignored.md; {UNTIL_GO}")))
    await mind.take(Started, run="r1")
    (work / "go").touch()
    await mind.outcome("r1")
    await asyncio.sleep(0.02)  # a tick of the file system's clock
    for name in ("reworked.md", "mine.md"):
        (work / name).write_text("by a person")
    await mind.link.send(wanting("*.md"))
    await until(lambda: paired.process.returncode is not None)
    await paired.start()
    await mind.link.send(wanting("*.md"))
    batch = await mind.take(FilesChanged)
    assert {group.turns: [file.path for file in group.files] for group in batch.groups} == {
        (): ["both.md", "mine.md", "reworked.md"],
        ("t1",): ["written.md"],
        ("t2",): ["doomed.md", "ignored.md", "made.md"],
    }
