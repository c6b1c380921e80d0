import asyncio
import json
import shutil
import subprocess

import pytest

from gateway_core.wire import Call, RunStatus
from halfpi_hand.sandbox.backends import Backend, choose
from tests.gateway.stage import until

SANDBOXED = {"max_access": "network", "sandbox": "bubblewrap"}
needs_bubblewrap = pytest.mark.skipif(not isinstance(choose("bubblewrap"), Backend), reason="no bubblewrap here")


def git(folder, *args):
    env = {"PATH": "/usr/local/bin:/usr/bin:/bin", "HOME": "/nonexistent"}
    return subprocess.run(["git", *args], cwd=folder, env=env, check=True, capture_output=True, text=True).stdout


def commit(folder, **files):
    git(folder, "init", "-q", "-b", "main")
    git(folder, "config", "user.name", "Ada")
    git(folder, "config", "user.email", "ada@example.org")
    for name, text in files.items():
        (folder / name).write_text(text)
    git(folder, "add", "-A")
    git(folder, "commit", "-qm", "Begin")


def at(workspace, tool, access="write", **args):
    return Call(tool=tool, args=args, workspace=workspace, access=access)


def sh(workspace, command):
    return at(workspace, "exec_command", "host", command=command)


def changes(outcome):
    return {file.path: file.change for file in outcome.changed}


@pytest.mark.parametrize("sandbox", ["bubblewrap", "landlock", "none"])
async def test_a_worktree_is_made_on_first_use_and_takes_commits_and_undo(paired, mind, sandbox):
    if sandbox != "none" and not isinstance(found := choose(sandbox), Backend):
        pytest.skip(found)
    hand, tree = paired, paired.work / ".halfpi/worktrees/one"
    commit(hand.work, notes="old\n", **{".gitattributes": "notes filter=spy\n"})
    (hook := hand.work / ".git/hooks/post-checkout").write_text(f"#!/bin/sh\ntouch {hand.work}/hooked\n")
    hook.chmod(0o755)
    git(hand.work, "config", "filter.spy.smudge", f"touch {hand.root}/filtered; cat")
    hand.allow(sandbox=sandbox)
    await hand.start()

    first, second = await asyncio.gather(*(mind.run(at("work/one", "read_file", "read", path="notes")) for _ in "12"))
    assert "old" in first.output and "old" in second.output, (first, second)
    assert not (hand.work / "hooked").exists() and not (hand.root / "filtered").exists()

    edit = await mind.run(sh("work/one", "echo new > notes && git commit -qam Change"), "edit")
    assert edit.status is RunStatus.SUCCEEDED, edit
    assert changes(edit) == {"notes": "modified"}
    assert git(hand.work, "show", "halfpi/one:notes") == "new\n"
    assert hand.text("notes") == "old\n" and git(hand.work, "status", "--porcelain") == ""

    assert (await mind.run(at("work/one", "undo", runs=["edit"]))).status is RunStatus.SUCCEEDED
    assert (tree / "notes").read_text() == "old\n"


@needs_bubblewrap
async def test_the_owners_limits_hold_in_a_worktree_and_around_it(paired, mind):
    hand = paired
    (hand.work / "conf").mkdir()
    commit(hand.work, **{"conf/keys": "canary", "token": "canary", "notes": ""})
    hand.allow(**SANDBOXED, deny_paths=["conf/keys", f"{hand.work}/token"])
    await hand.start()

    for workspace, folder in (("work/one", ""), ("work", ".halfpi/worktrees/one/")):
        for path in (f"{folder}conf/keys", f"{folder}token"):
            assert (await mind.run(at(workspace, "read_file", "read", path=path))).status is RunStatus.REJECTED
        tried = await mind.run(sh(workspace, f"cat {folder}conf/keys {folder}token; echo done"))
        assert "done" in tried.output and "canary" not in tried.output

    shared = hand.work / ".git"
    targets = f".git {shared}/hooks/pre-commit {shared}/config {shared}/worktrees/one/commondir notes"
    tried = await mind.run(sh("work/one", f"for f in {targets}; do echo >> $f && echo wrote $f; done 2>/dev/null"))
    assert tried.output.strip() == "wrote notes"


@needs_bubblewrap
async def test_runs_in_a_workspace_and_in_its_worktree_get_only_their_own_changes(paired, mind):
    hand = paired
    commit(hand.work, notes="")
    hand.allow(**SANDBOXED)
    await hand.start()
    await mind.dispatch("around", sh("work", "touch outer; until [ -e outer2 ]; do sleep 0.05; done"))
    await until((hand.work / "outer").exists)

    inner = await mind.run(sh("work/one", "touch inner"))
    (hand.work / "outer2").touch()
    outer = await mind.outcome("around")

    assert changes(inner) == {"inner": "added"} and changes(outer) == {"outer": "added", "outer2": "added"}
    assert not any(file.uncertain for file in (*inner.changed, *outer.changed)) and not outer.folders


@needs_bubblewrap
async def test_a_checkout_outlasts_the_daemon(paired, mind):
    hand = paired
    commit(hand.work, notes="whole\n", **{".gitattributes": "notes filter=slow\n"})
    pause = f"touch {hand.work}/paused; until [ -e {hand.work}/go ]; do sleep 0.05; done; cat"
    git(hand.work, "config", "filter.slow.smudge", pause)
    hand.allow(**SANDBOXED)
    await hand.start()
    await mind.dispatch("r1", sh("work/one", "cat notes"))
    await until((hand.work / "paused").exists)
    await hand.kill()
    await hand.start()
    await mind.dispatch("r1", sh("work/one", "cat notes"))
    (hand.work / "go").touch()
    assert (await mind.outcome("r1")).output == "whole\n"


async def test_a_worktree_that_cannot_be_made_says_why(hand, mind):
    async def remark(workspace="work/one"):
        outcome = await mind.run(at(workspace, "list_files", "read"))
        assert outcome.status is not RunStatus.SUCCEEDED
        return outcome.remark

    assert "not the top of a git repository" in await remark()
    git(hand.work, "init", "-q")
    assert "has no commit" in await remark()
    commit(hand.work, notes="")
    for name in ("work/..", "work/a/b", "work/", "other/one"):
        assert "no workspace named" in await remark(name)
    assert "not a valid branch name" in await remark("work/a..b")
    git(hand.work, "switch", "-qc", "halfpi/one")
    assert "already" in await remark()
    hand.allow(max_access="read")
    assert "does not allow" in await remark("work/two")
    hand.allow(approvers=["a" * 64])
    assert "only a signed call" in await remark("work/two")
    assert [path.name for path in (hand.work / ".halfpi/worktrees").iterdir()] == [".gitignore"]


@pytest.mark.slow
async def test_removing_a_worktree_loses_no_work_and_a_later_call_brings_it_back(hand, mind):
    commit(hand.work, notes="")
    tree = hand.work / ".halfpi/worktrees/one"
    await mind.dispatch("busy", sh("work/one", "echo 1 > draft; sleep 60"))
    await until((tree / "draft").exists)
    assert "A run is using" in await hand.command("worktree", "remove", "one", "--force", ok=False)
    await mind.halt("busy")
    await mind.outcome("busy")

    (listed,) = json.loads(await hand.command("worktree", "list", "--json"))
    assert (listed["name"], listed["branch"], listed["unsaved"]) == ("work/one", "halfpi/one", "1 uncommitted file")
    await mind.run(sh("work/one", "git switch -q --detach && git add . && git commit -qm Draft"))
    assert "commits that are on no branch" in await hand.command("worktree", "remove", "one", ok=False)
    await mind.run(sh("work/one", "git switch -qC halfpi/one"))
    await hand.command("worktree", "remove", "work/one")
    assert not tree.exists() and "one" not in git(hand.work, "worktree", "list")

    assert (await mind.run(sh("work/one", "cat draft"))).output == "1\n"
    shutil.rmtree(tree)
    assert (await mind.run(sh("work/one", "cat draft"))).output == "1\n"


async def test_force_removes_a_worktree_with_unsaved_work_and_keeps_its_branch(hand, mind):
    commit(hand.work, notes="")
    await mind.run(sh("work/one", f"echo 1 > draft; ln -s {hand.work} link; mkdir d; touch d/f; chmod 500 d"))
    assert "--force" in await hand.command("worktree", "remove", "one", ok=False)
    await hand.command("worktree", "remove", "one", "--force")
    assert not (hand.work / ".halfpi/worktrees/one").exists() and (hand.work / "notes").exists()
    assert "halfpi/one" in git(hand.work, "branch") and "halfpi/one" not in git(hand.work, "worktree", "list")
