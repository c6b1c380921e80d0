import base64
import json
import os
from pathlib import Path

import pytest

from halfpi_core.packkit import Call, Failure
from halfpi_mind.packs.bundled.ci_fixer.tools.after import commit, is_test
from halfpi_mind.packs.bundled.ci_fixer.tools.before import check_out, reproduce
from halfpi_mind.packs.bundled.ci_fixer.tools.builds import build_of
from halfpi_mind.packs.bundled.ci_fixer.tools.finding import find
from halfpi_mind.packs.bundled.ci_fixer.tools.programs import shell
from tests.support.pack_folders import commit_all, git
from tests.support.site import Site, page, redirect


@pytest.fixture
def call(tmp_path, monkeypatch):
    """Makes calls in a worktree."""
    (repository := tmp_path / "repository").mkdir()
    (repository / "lock").write_text("1")
    commit_all(repository)
    git(repository, "worktree", "add", "-b", "halfpi/task", tmp_path / "tree")
    monkeypatch.chdir(tmp_path / "tree")
    monkeypatch.setenv("HOME", str(tmp_path))
    steps = {}
    (tmp_path / "state").mkdir()

    def make(trigger=(), **settings):
        folders = dict.fromkeys(("state", "scratch", "output"), tmp_path / "state")
        return Call(**folders, settings=settings, steps=steps, trigger=dict(trigger))

    steps["find"] = find(make()).data
    return make


@pytest.mark.parametrize("sha", ["main", "--upload-pack=x", "abcdef1\n", "abc", 1234567, ["abcdef1"], None])
def test_a_delivery_names_a_commit_only_by_its_id(sha):
    trigger = {"kind": "webhook", "data": json.dumps({"sha": sha, "branch": "main"})}
    with pytest.raises(Failure, match="no commit id"):
        build_of(Call(state=Path(), scratch=Path(), output=Path(), trigger=trigger))


def test_tests_are_known_by_their_usual_names():
    tests = "tests/a.py a/test_b.py b_test.go c.spec.ts d.test.js conftest.py A/FooTest.java spec/x.rb app/tests.py"
    assert [path for path in tests.split() if not is_test(path)] == []
    assert [path for path in ("latest.py", "contest/a.py", "inspect.c", "src/attest_x.rs") if is_test(path)] == []


def test_the_users_own_checkout_is_never_reset(call, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path / "repository")
    with pytest.raises(Failure, match="not a worktree"):
        find(call())


def test_a_missing_program_or_a_broken_setup_is_not_the_builds_failure(call):
    with pytest.raises(Failure, match=r"could not start \(exit 127\)"):
        reproduce(call(command="no-such-program"))
    with pytest.raises(Failure, match="setup command exited with 3:\nno registry"):
        check_out(call(setup="echo no registry; exit 3"))


@pytest.mark.parametrize("verb", ["push", "send-pack", "-c push.recurseSubmodules=no push"])
def test_setup_cannot_push(call, tmp_path, verb):
    git(tmp_path, "init", "-q", "--bare", remote := tmp_path / "remote.git")
    with pytest.raises(Failure, match=r"pushing is off|push\.gpgsign"):
        check_out(call(setup=f"git {verb} {remote} HEAD:refs/heads/x"))
    assert not git(remote, "for-each-ref")
    check_out(call(setup=f"git clone -q {remote} {tmp_path}/copy && git fetch ../repository && git status"))


def test_what_the_failing_command_left_behind_is_no_change(call):
    reproduce(call(command="echo 2 > lock; mkdir out; touch out/a '*'; false"))
    with pytest.raises(Failure, match="the agent changed nothing"):
        commit(call(command="false"))
    Path("new.py").write_text("x")
    commit(call(command="false"))
    assert git(Path(), "show", "--name-only", "--format=") == "new.py"


def test_the_packs_own_package_does_not_hide_a_projects(call, monkeypatch, tmp_path):
    monkeypatch.setenv("HALFPI_PACK", pack := str(tmp_path / "bundle"))
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([pack, "/mine"]))
    assert shell(call(), 'echo "$PYTHONPATH$HALFPI_PACK"', "log").tail == "/mine"


@pytest.mark.parametrize(("user", "login"), [("", "x-access-token"), ("ann@", "ann")])
def test_the_token_goes_to_the_remotes_host_and_nowhere_else(call, monkeypatch, tmp_path, user, login):
    def login_of(visit):
        return base64.b64decode(visit.headers.get("authorization", "")[6:]).decode()

    monkeypatch.setenv("FETCH_TOKEN", token := "a $b 'c' %s\\n")
    git(Path(), "config", "credential.helper", f"store --file {tmp_path}/kept")
    refusal, trigger = page("", status=401, WWW_Authenticate="Basic"), {"kind": "webhook"}
    trigger["data"] = json.dumps({"sha": "1" * 40, "branch": "main"})
    with Site() as host, Site() as other:
        host.pages["/own/info/refs"] = lambda visit: page("") if token in login_of(visit) else refusal
        host.pages["/moved/info/refs"] = redirect(f"{other.url}/own/info/refs?service=git-upload-pack")
        other.pages["/own/info/refs"] = refusal
        for path in ("own", "moved"):
            with pytest.raises(Failure, match="no commit 1111"):
                find(call(trigger, remote=f"http://{user}127.0.0.1:{host.port}/{path}"))
    assert f"{login}:{token}" in map(login_of, host.visits)
    assert other.visits and not any(token in login_of(visit) for visit in other.visits)
    assert not (tmp_path / "kept").exists()
