"""What a run is said to have changed."""

import hashlib
import os
import random
import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest

from gateway_core.wire import Access, Call, Report
from halfpi_hand.checkpoints import limits
from tests.support.checkpointed import tree, verbs

REPOSITORY = "git init -q; git add .; git commit -qm start --allow-empty"


async def test_a_persons_edits_between_runs_are_not_the_turns(bench):
    bench.person("echo old | tee a b >gone")
    first = await bench.sh("echo new >a; rm gone; touch added b")
    bench.person("echo mine >b")
    assert (verbs(first), first.uncovered) == ({"a": "modified", "gone": "deleted", "added": "added"}, ())
    assert (await bench.sh("true")).changed == ()


@pytest.mark.parametrize("tick_ns", [0, 10**12])
async def test_a_rewrite_with_the_same_size_and_mtime_is_noticed(bench, monkeypatch, tick_ns):
    monkeypatch.setattr(limits, "FINE_TICK_NS", tick_ns)
    bench.person("echo old >a; touch -d 2001-01-01 a")
    await bench.sh("sleep 0.02")
    assert verbs(await bench.sh("echo new >a; touch -d 2001-01-01 a")) == {"a": "modified"}


@pytest.mark.parametrize("index", ["--index-version 2", "--index-version 4", "--split-index"])
@pytest.mark.parametrize("ids", ["sha1", "sha256"])
async def test_tracked_files_are_covered_although_they_match_gitignore(bench, index, ids):
    bench.person("mkdir -p out/deep; printf 'out/\\n*.log\\n' >.gitignore; touch out/deep/{kept,junk} {a,b,c}.log")
    bench.person(f"git init -q --object-format={ids}; git add -f out/deep/kept a.log; git add -fN b.log")
    bench.person(f"git update-index {index}")
    outcome = await bench.sh("echo x | tee out/deep/* *.log >/dev/null")
    assert set(verbs(outcome)) == {"out/deep/kept", "a.log", "b.log"}
    assert outcome.uncovered == ("Files that git ignores changed, and cannot be restored: c.log, out/deep/junk.",)


@pytest.mark.parametrize(
    ("command", "paths"),
    [
        ("echo '*' >.gitignore; echo x >>seen; touch new", {".gitignore", "seen", "new"}),
        ("rm .gitignore", {".gitignore"}),
        ("mkdir new; echo '*' >new/.gitignore; touch new/a", {"new/.gitignore", "new/a"}),
        ("git add -f out/a; git rm -q --cached seen", set()),
        ("mkdir .cache; echo '*' >.cache/.gitignore; touch .cache/{CACHEDIR.TAG,a}", set()),
    ],
)
async def test_changing_what_is_ignored_neither_hides_nor_invents_changes(bench, command, paths):
    bench.person(f"mkdir out; echo out >.gitignore; touch out/a seen; {REPOSITORY}")
    outcome = await bench.sh(command)
    assert set(verbs(outcome)) == paths and any("out/" in sentence for sentence in outcome.uncovered)
    assert (await bench.sh("true")).changed == ()


async def test_a_file_tool_is_covered_in_an_ignored_folder(bench):
    bench.person("mkdir out; echo out >.gitignore; echo old >out/a")
    assert "-old\n+new\n" in (await bench.write("out/a", "new\n")).changed[0].diff
    await bench.undo()
    assert (bench.work / "out/a").read_text() == "old\n"


async def test_gits_control_files_are_flagged_and_undone_and_nothing_of_git_is_run(bench):
    bench.person(f"echo nested >.gitignore; {REPOSITORY}; git init -q nested; git init -q sub; git init -q --bare bare")
    bench.person("git config core.hooksPath tools; git config core.fsmonitor 'touch ran'; mkdir -p .git/modules/a/b")
    before = tree(bench.work)
    planted = {".git/config", ".git/hooks/pre-commit", "nested/.git/hooks/x", "sub/.git/config", "bare/hooks/update"}
    planted |= {".git/modules/a/b/config", ".git/commondir", "tools/pre-push", "other/.git"}
    outcome = await bench.sh(f"mkdir tools other; echo '#' | tee -a plain {' '.join(planted)} >/dev/null")
    assert {file.path for file in outcome.changed if "hooks and config" in file.warning} == planted
    assert outcome.changed[-1].path == "plain" and not any("HEAD" in sentence for sentence in outcome.uncovered)
    await bench.undo()
    assert tree(bench.work) == before


async def test_a_commit_and_a_commands_reach_are_said_to_be_uncovered(bench):
    bench.person(REPOSITORY)
    assert (await bench.sh("git status >/dev/null")).uncovered == ()
    outcome = await bench.sh("git commit -qm more --allow-empty", access=Access.NETWORK)
    assert outcome.changed == () and "network" in outcome.uncovered[0] and "HEAD or refs" in outcome.uncovered[1]


async def test_denied_and_protected_files_reach_neither_the_store_nor_a_diff(bench):
    bench.deny, bench.protected = ["*.pem"], [bench.work / "keys"]
    bench.person("mkdir keys; echo one | tee a.pem >keys/id; echo open >b")
    outcome = await bench.sh("echo two | tee a.pem >keys/id; echo token=hunter2-secret >b")
    assert list(verbs(outcome)) == ["b"] and "+token=[masked by halfpi]" in outcome.changed[0].diff
    bench.checkpoints.close()
    with closing(sqlite3.connect(next(bench.files.checkpoints.glob("*.db")))) as store:
        stored = {digest for (digest,) in store.execute("SELECT digest FROM chunks")}
    assert [hashlib.sha256(text).hexdigest() in stored for text in (b"one\n", b"two\n", b"open\n")] == [0, 0, 1]


async def test_diffs_apply_with_git(bench, tmp_path):
    dice = random.Random(1)
    names = ["with space", 'q"uote', "tab\tbed", "中文", os.fsdecode(b"\xff"), *map(str, range(40))]

    def fill():
        for name in names:
            lines = dice.choices(["a\n", "b\r\n", "\ufeffc\n", "\n", "d\x0c\n", *"efgh"], k=dice.randrange(3) * 30)
            (bench.work / name).write_bytes("".join(lines).encode())
        (bench.work / "long").write_text("".join(f"{n if dice.random() < 0.9 else 0}\n" for n in range(900)))

    fill()
    bench.person("echo x | tee gone swap >script; ln -s gone link")
    shutil.copytree(bench.work, tmp_path / "copy", symlinks=True)
    run = await bench.begin()
    fill()
    bench.person("rm gone; touch empty; chmod +x script; ln -sf script link; ln -sf script swap; echo y >new")
    patch = "".join(file.diff for file in (await bench.end(run)).changed)
    subprocess.run(["git", "apply", "--whitespace=nowarn"], input=patch.encode(), cwd=tmp_path / "copy", check=True)
    contents = [{path: content for path, (_, content) in tree(top).items()} for top in (bench.work, tmp_path / "copy")]
    assert contents[0] == contents[1] and os.access(tmp_path / "copy/script", os.X_OK)


@pytest.mark.parametrize("codec", ["gbk", "utf-16"])
async def test_a_diff_is_readable_and_masked_in_any_encoding(bench, codec):
    (bench.work / "a").write_bytes("你好，世界\n".encode(codec))
    run = await bench.begin()
    (bench.work / "a").write_bytes("你好，朋友 hunter2-secret\n".encode(codec))
    assert "-你好，世界\n+你好，朋友 [masked by halfpi]\n" in (await bench.end(run)).changed[0].diff


@pytest.mark.slow
async def test_a_report_is_bounded_and_undo_covers_what_it_leaves_out(bench, monkeypatch):
    monkeypatch.setattr(limits, "LISTED_FILES", 30)
    outcome = await bench.sh("for n in $(seq 40); do seq 20000 >$n; done; head -c 99 /dev/zero >0")
    sizes = [len(file.diff.encode()) for file in outcome.changed]
    assert max(sizes) <= limits.FILE_DIFF_BYTES < sum(sizes) <= limits.RUN_DIFF_BYTES
    assert "Binary files" in outcome.changed[0].diff and "30 of 41" in outcome.uncovered[0]
    assert Report.model_validate_json(Report(run="r1", outcome=outcome).model_dump_json()).outcome == outcome
    await bench.undo()
    assert tree(bench.work) == {}


@pytest.mark.parametrize("limit", ["FILE_BYTES", "WORKSPACE_BYTES"])
async def test_a_file_that_is_too_large_to_copy_is_still_watched(bench, monkeypatch, limit):
    monkeypatch.setattr(limits, limit, 100)
    bench.person("seq 100 | tee big >still")
    outcome = await bench.sh("echo small >big")
    assert verbs(outcome) == {"big": "modified"} and "cannot be undone" in outcome.changed[0].warning
    assert "big" in outcome.uncovered[0] and "big" in (await bench.undo()).remark


async def test_in_a_workspace_that_is_too_large_hooks_are_still_flagged(bench, monkeypatch):
    monkeypatch.setattr(limits, "WORKSPACE_ENTRIES", 100)
    bench.person("git init -q")
    for name in ("first", "second"):
        outcome = await bench.sh(f"touch $(seq 200) .git/hooks/{name}")
        assert list(verbs(outcome)) == [f".git/hooks/{name}"] and "too large" in outcome.uncovered[0]


async def test_without_room_the_run_goes_on_and_says_so(bench, monkeypatch):
    monkeypatch.setattr(limits, "NEEDS_FREE_BYTES", 2**62)
    for outcome in (await bench.sh("touch a"), await bench.write("b", "")):
        assert "no room" in outcome.uncovered[0]
    assert set(tree(bench.work)) == {"a", "b"} and not bench.files.checkpoints.exists()


async def test_a_halt_does_not_wait_for_a_checkpoint(bench):
    await bench.checkpoints.before_command("r1", None, bench.workspace_at(bench.work), Access.WRITE, lambda: True)
    bench.person("touch a")
    assert (await bench.end("r1")).changed == ()


async def test_a_damaged_store_is_started_anew(bench):
    bench.files.checkpoints.mkdir()
    (bench.files.checkpoints / "store-1.db").write_bytes(b"junk" * 2000)
    assert "no checkpoint" in (await bench.sh("touch a")).uncovered[0]
    assert verbs(await bench.sh("touch b")) == {"b": "added"}


async def test_commands_that_overlap_are_uncertain_where_they_could_both_reach(bench):
    bench.person("mkdir inner")
    outer = await bench.begin()
    inner = await bench.sh("touch inner/a", folder="inner")
    bench.person("touch b")
    assert [(file.path, file.uncertain) for file in inner.changed] == [("a", True)]
    assert {file.path: file.uncertain for file in (await bench.end(outer)).changed} == {"inner/a": True, "b": False}
    assert "--uncertain" in (await bench.undo(outer)).remark and set(tree(bench.work)) == {"inner", "inner/a"}
    await bench.undo(outer, uncertain=True)
    assert set(tree(bench.work)) == {"inner"}


async def test_a_file_tools_change_is_not_blamed_on_a_command(bench):
    command = await bench.begin()
    bench.person("echo first >both; touch own")
    written = [await bench.write(path, "tool\n") for path in ("new/file", "both")]
    assert not any(outcome.changed[0].uncertain for outcome in written)
    outcome = await bench.end(command)
    assert {file.path: file.uncertain for file in outcome.changed} == {"both": True, "own": False}
    assert "tool" not in outcome.changed[0].diff
    await bench.undo(uncertain=True)
    assert tree(bench.work) == {}


@pytest.mark.parametrize("sandbox", ["bubblewrap", "landlock"])
async def test_a_sandbox_adds_no_changes_and_a_hook_is_either_refused_or_flagged(mind, paired, sandbox):
    subprocess.run(["git", "init", "-q", "--template=", paired.work], check=True, env=paired.env)
    paired.allow(sandbox=sandbox)
    if not (await paired.start()).workspaces[0].sandboxed:
        pytest.skip(f"{sandbox} does not work here")
    command = "touch a; mkdir -p .git/hooks; touch .git/hooks/pre-commit"
    outcome = await mind.run(Call(tool="exec_command", args={"command": command}, access="write"))
    planted = {".git/hooks/pre-commit": True} if (paired.work / ".git/hooks/pre-commit").exists() else {}
    assert {file.path: bool(file.warning) for file in outcome.changed} == {"a": False} | planted
    assert outcome.uncovered == ()
