import shutil
import subprocess

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from halfpi_core import _limits as limits

TREE = ["a.py", "b.c", "ab/a", "ab/b.py", "ab/ab/b", "ab/ab/a.c", "b/a/b/a.py", "b/a b", "b/[a]"]
GLOBS = ["a", "b", "ab", "*", "**", "?", "*.py", "a*", "*b*", "[ab]", "[!a]*", "[a-c].?", r"\[a]", "[[:alpha:]]"]


async def listed(bench, **args):
    return (await bench("list_files", **args)).output.splitlines()


@pytest.mark.parametrize(
    ("args", "expected"),
    [
        ({"path": "ab"}, ["ab/a", "ab/ab/", "ab/ab/a.c", "ab/ab/b", "ab/b.py"]),
        ({"pattern": "*.py"}, ["a.py", "ab/b.py", "b/a/b/a.py"]),
        ({"pattern": "./*.py"}, ["a.py"]),
        ({"path": "ab", "pattern": "**/*.{py,c}"}, ["ab/ab/a.c", "ab/b.py"]),
        ({"path": "ab", "pattern": "ab/*.py"}, ["ab/b.py"]),
        ({"path": "a.py"}, ["a.py"]),
        ({"pattern": "[z-a"}, []),
    ],
)
async def test_a_listing_is_sorted_and_relative_to_the_workspace(bench, args, expected):
    for name in TREE:
        bench.put(name)
    assert await listed(bench, **args) == expected


async def test_ignored_files_are_left_out_unless_their_folder_is_named(bench):
    for name in (
        ".git/HEAD",
        "build/x.log",
        "src/a.log",
        "src/keep.log",
        "src/b",
        "mine",
        "nested/.git",
        "nested/c.log",
    ):
        bench.put(name)
    bench.put(".gitignore", "\ufeffbuild/\r\n*.log\r\n.gitignore\r\n")
    bench.put("src/.gitignore", "!keep.log")
    bench.put(".git/info/exclude", "mine")
    assert await listed(bench) == ["nested/", "nested/c.log", "src/", "src/b", "src/keep.log"]
    assert await listed(bench, path="src") == ["src/b", "src/keep.log"]
    assert await listed(bench, path="build") == ["build/x.log"]
    assert "ignored by git" in (await bench("list_files")).remark


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("git"), reason="needs git")
@settings(derandomize=True, database=None, deadline=None, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(
        st.tuples(
            st.sampled_from(["", "", "!", "/", "!/"]),
            st.lists(st.sampled_from(GLOBS), min_size=1, max_size=3),
            st.sampled_from(["", "", "/", " "]),
        ).map(lambda line: line[0] + "/".join(line[1]) + line[2]),
        max_size=4,
    )
)
async def test_git_agrees_on_what_is_ignored(bench, lines):
    def git(*args):
        command = [shutil.which("git"), *args]
        return subprocess.run(command, cwd=bench.root, env={}, capture_output=True, text=True, check=True).stdout

    if not bench.names():
        git("init")
        for name in TREE:
            bench.put(name)
    bench.put(".gitignore", "\n".join(lines))
    files = [name for name in await listed(bench) if not name.endswith("/")]
    assert files == sorted(git("ls-files", "--others", "--exclude-standard").splitlines())


async def test_a_pattern_full_of_stars_cannot_hang_the_hand(bench):
    bench.put("a/" * 40 + "a" * 200)
    bench.put(".gitignore", "*a" * 40 + "*b\n" + "**/a/" * 20 + "b")
    assert await listed(bench, pattern="*a" * 40 + "*c") == []
    assert "alternatives" in (await bench("list_files", pattern="{a,b}" * 50)).remark


async def test_a_listing_that_is_cut_keeps_the_top_of_the_tree(bench, monkeypatch):
    monkeypatch.setattr(limits, "LIST_ENTRIES", 4)
    for name in TREE:
        bench.put(name)
    outcome = await bench("list_files")
    assert outcome.output == "a.py\nab/\nb.c\nb/\n" and "Narrow" in outcome.remark


@pytest.mark.parametrize(
    ("limit", "remark"),
    [("SEARCH_TIME_S", "stopped after"), ("WALK_DEPTH", "limits"), ("FOLDER_ENTRIES", "after the first")],
)
async def test_a_listing_says_when_it_met_a_limit(bench, monkeypatch, limit, remark):
    monkeypatch.setattr(limits, limit, 0)
    bench.put("a/b")
    assert remark in (await bench("list_files")).remark
