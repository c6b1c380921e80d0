import itertools
import os
import shutil
import subprocess

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from halfpi_face import FileDiff
from halfpi_face._terminal.patches import applicable

versions = st.none() | st.lists(st.sampled_from(["a\n", "b\r\n", "-- c\n", "\n", "\\d"]), max_size=9).map("".join)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("git"), reason="git is the judge")
def test_git_takes_a_file_from_its_first_version_to_its_last(tmp_path):
    file = tmp_path / "f"

    def git(*args, input=None):
        env = {"PATH": os.environ["PATH"], "HOME": str(tmp_path)}
        return subprocess.run(
            ["git", *args], input=input, cwd=tmp_path, env=env, capture_output=True, check=True
        ).stdout

    def put(text):
        file.unlink(missing_ok=True)
        if text is not None:
            file.write_bytes(text.encode())
        git("add", "-A")
        return git("write-tree").decode().strip()

    @settings(derandomize=True, database=None, deadline=None, max_examples=40)
    @given(st.lists(versions, min_size=3, max_size=5))
    @example(["a\n" * 9, "b\n" + "a\n" * 9 + "b", "", None])
    @example(["a\n", "b\n", None, "c\n", None])
    @example(["a\n", "b\n", None, "c\n"])
    @example([None, "a\n", None, "b\n"])
    def check(history):
        diffs = []
        for (old, before), (new, after) in itertools.pairwise((text, put(text)) for text in history):
            if old != new:
                change = "added" if old is None else "deleted" if new is None else "modified"
                text = git("diff", before, after).decode()
                diffs.append(FileDiff(run="r", hand="h", workspace="w", path="f", change=change, diff=text))
        put(history[0])
        if diffs and (patch := applicable(diffs)) != "":
            git("apply", input=patch.encode())
        assert (file.read_bytes().decode() if file.exists() else None) == history[-1]

    git("init", "-q")
    check()


@pytest.mark.parametrize("ranges", ["-1 +" + "1" * 5000, "-1 +1," + "1" * 5000, "-1 +x"], ids=range(3))
def test_a_hunk_whose_place_cannot_be_read_gives_no_patch(ranges):
    def diff(change, text):
        return FileDiff(run="r", hand="h", workspace="w", path="f", change=change, diff=f"--- a/f\n{text}")

    assert applicable([diff("modified", f"@@ {ranges} @@\n-a\n+b\n"), diff("deleted", "@@ -1 +0,0 @@\n-b\n")]) is None
