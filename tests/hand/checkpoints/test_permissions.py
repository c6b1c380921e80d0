"""Modes that hinder only a plain user. As root, the last test runs the others as one."""

import os
from pathlib import Path

import pytest

from tests.support.checkpointed import tree, verbs
from tests.support.plain_user import as_root, passes_as_a_plain_user

START = "mkdir -p d/e locked/inner; echo x | tee f d/g d/e/h locked/a >locked/inner/b; chmod -R a-w locked"


@pytest.mark.parametrize(
    "command",
    [
        "mkdir -p new/deep; echo x >new/deep/a; chmod -R a-w new",
        "chmod -R u+w locked; rm -r locked",
        "chmod u+w locked; rm locked/a; echo y >locked/new; chmod u-w locked",
        "chmod u+w locked/inner/b; echo y >locked/inner/b",
        "rm f; mkdir f; touch f/a; chmod 500 f",
        "echo y >d/g; touch d/new; chmod -R a-w d",
        "chmod 600 d",
        "chmod 000 d",
    ],
)
async def test_undo_is_not_hindered_by_modes_that_its_user_could_change(bench, command):
    bench.person(START)
    before = tree(bench.work)
    done = await bench.sh(command)
    undone = await bench.undo()
    assert "Kept" not in undone.remark and tree(bench.work) == before
    assert {folder.path for folder in undone.folders} == {folder.path for folder in done.folders}


async def test_changes_in_a_folder_that_a_later_run_sealed_are_undone_and_redone(bench):
    bench.person(START)
    await bench.sh("echo y | tee d/g >d/e/h")
    bench.person("echo mine >d/g")
    await bench.sh("chmod 000 d")
    undone = await bench.undo()
    assert verbs(undone) == {"d/e/h": "modified"} and "(edited since): d/g" in undone.remark
    assert [(bench.work / name).read_text() for name in ("d/g", "d/e/h")] == ["mine\n", "x\n"]
    assert verbs(await bench.undo()) == {"d/e/h": "modified"} and (bench.work / "d").stat().st_mode & 0o777 == 0


async def test_a_read_only_folder_that_stays_keeps_its_mode(bench):
    await bench.sh("mkdir new; touch top new/ours")
    bench.person("touch new/mine; chmod 555 new .")
    await bench.undo()
    assert list(tree(bench.work)) == ["new", "new/mine"]
    assert [(bench.work / name).stat().st_mode & 0o777 for name in (".", "new")] == [0o555, 0o555]


@pytest.mark.skipif(os.geteuid() == 0, reason="root can list any folder")
@pytest.mark.parametrize("folder", ["repo/.git/hooks", "repo/.git", "repo"])
async def test_a_hook_is_not_hidden_by_making_its_folder_unlistable(bench, folder):
    bench.person("git init -q repo; mkdir -p repo/.git/hooks plain")
    outcome = await bench.sh(f"echo true >repo/.git/hooks/pre-commit; chmod 111 {folder} plain")
    hooks, others = outcome.uncovered
    assert "hooks and config" in hooks and hooks.endswith(f": {folder}/.") and others.endswith(": plain/.")


@pytest.mark.slow
@as_root
def test_these_pass_as_a_plain_user():
    passes_as_a_plain_user(Path(__file__))
