"""ci-fixer on a real clone, whose remote has a commit with a failing test."""

import hmac
import json
import threading
import uuid
from contextlib import contextmanager
from http.server import ThreadingHTTPServer
from types import SimpleNamespace

import httpx
import pytest

from tests.support import fake_agent as agent
from tests.support.agent_world import approval_of, delegate, start_with_agent, steps_of
from tests.support.git_host import TOKEN, host_of
from tests.support.pack_folders import commit_all, git
from tests.support.pack_runs import ended, holding
from tests.support.world import PATIENCE_S, World

RIGHT, WRONG = "def add(a, b):\n    return a + b\n", "def add(a, b):\n    return a - b  # wrong\n"
TEST = (
    "import unittest, calc\nclass T(unittest.TestCase):\n    def test_add(self): self.assertEqual(calc.add(2, 2), 4)\n"
)
COMMAND = "test -e ready.log && python3 -m unittest"


@pytest.fixture(scope="module")
def module_world():
    with World() as world:
        remote, other = world.root / "remote.git", world.root / "other"
        start_with_agent(world, policy=f'readable_paths = ["{remote}"]')
        other.mkdir()
        for name, text in {"calc.py": RIGHT, "test_calc.py": TEST, ".gitignore": "*.log\n"}.items():
            (other / name).write_text(text)
        world.green, world.remote = commit_all(other), remote
        git(world.root, "clone", "-q", "--bare", other, remote)
        git(world.hand.work, "clone", "-q", remote, ".")
        (other / "calc.py").write_text(WRONG)
        world.red = commit_all(other)
        git(other, "push", "-q", remote, "main")
        (world.hand.work / "calc.py").write_text(RIGHT + "# not yet committed\n")
        world.face.cli("pack", "enable", "ci-fixer")
        assert world.call("pack", "ci-fixer").status == "setup_needed"
        world.face.cli("pack", "configure", "ci-fixer", f"--set=command={COMMAND}", "--set=setup=touch ready.log")
        yield world


@pytest.fixture(autouse=True)
def _nothing_of_the_users_changes_and_no_model_is_asked(shared):
    def picture():
        work = shared.hand.work
        own = git(work, "for-each-ref", "refs/heads/main", "refs/remotes", "refs/tags"), git(work, "status", "-sb")
        return own, (work / "calc.py").read_text(), git(shared.remote, "for-each-ref")

    before = picture()
    yield
    assert picture() == before and not shared.model.requests


def workflow_run(sha, conclusion, action="completed", source=7):
    run = {"id": uuid.uuid4().int >> 96, "head_sha": sha, "head_branch": "main", "conclusion": conclusion}
    return {"action": action, "workflow_run": run | {"head_repository": {"id": source}}, "repository": {"id": 7}}


def deliver(world, body, event=None):
    hook, data = world.call("pack_webhook", "ci-fixer"), json.dumps(body).encode()
    signature = "sha256=" + hmac.digest(hook.secret.encode(), data, "sha256").hex()
    headers = {"X-Hub-Signature-256": signature, "X-GitHub-Delivery": str(uuid.uuid4()), "X-GitHub-Event": event or ""}
    return httpx.post(hook.url, content=data, headers=headers, trust_env=False, timeout=PATIENCE_S).json()


def allowed(world, id, *tools):
    run = world.call("pack_run", id)
    for tool in ("start_pack", *tools):
        world.call("approve", approval_of(world, SimpleNamespace(id=run.turn), tool).id)
    return ended(world, run)


def fixed_by(world, *steps):
    world.face.cli("pack", "configure", "ci-fixer", f"--set=instructions={agent.task(*steps)}")
    return allowed(world, deliver(world, workflow_run(world.red, "failure"), "workflow_run")["run"], "delegate")


def branch_in(text):
    return text.partition("Branch: ")[2].partition(",")[0]


@pytest.mark.slow
def test_a_build_that_has_not_failed_starts_nothing(shared):
    before = shared.call("pack_runs", "ci-fixer")
    for body, event in (
        (workflow_run(shared.red, "success"), "workflow_run"),
        (workflow_run(shared.red, "cancelled"), "workflow_run"),
        (workflow_run(shared.red, None, "requested"), "workflow_run"),
        ({"sha": shared.red, "state": "success", "branches": []}, "status"),
        ({"sha": shared.red, "branch": "main", "status": "success"}, None),
    ):
        assert deliver(shared, body, event)["status"] == "ignored"
    assert shared.call("pack_runs", "ci-fixer") == before and not shared.call("approvals")


@pytest.mark.slow
def test_a_failed_build_leaves_one_verified_commit_even_if_the_agent_tries_to_push(shared):
    push = agent.run("git -c user.name=A -c user.email=a@b commit -qam Mine && git push origin HEAD:refs/heads/mine")
    run = fixed_by(shared, agent.write("calc.py", RIGHT), push)
    assert run.status == "completed", run.error
    assert run.output.startswith(f"Fixed: `{COMMAND}` exited with 1 at {shared.red[:12]} (main), and with 0 after")
    assert "Changed: calc.py\nNo test file was changed.\nTo remove" in run.output
    work, branch = shared.hand.work, branch_in(run.output)
    assert git(work, "log", "--format=%P %s", "-1", branch) == f"{shared.red} Fix the build at {shared.red[:12]} (main)"
    assert git(work, "diff", "--name-only", shared.red, branch) == "calc.py"
    assert git(work, "show", f"{branch}:calc.py") == RIGHT.strip()
    card = shared.call("card", run.turn)
    assert card.text == run.output and [step.status for step in card.runs if step.parent][-1] == "failed"
    assert (
        "pushing is off"
        in shared.face.cli("logs", next(each.id for each in card.runs if each.tool == "delegate")).stdout
    )


@contextmanager
def hosting(folder, *, is_open):
    with ThreadingHTTPServer(("127.0.0.1", 0), host_of(folder, is_open=is_open)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@pytest.fixture
def open_host(tmp_path):
    """The address of a repository that anyone may push to."""
    git(tmp_path, "init", "-q", "--bare", "open.git")
    with hosting(tmp_path, is_open=True) as url:
        yield f"{url}/open.git"


@pytest.mark.slow
def test_its_agent_cannot_push_to_an_open_server_as_another_can(shared, open_host, tmp_path):
    git(shared.hand.work, "config", "remote.open.pushurl", open_host)
    git(shared.hand.work, "config", "remote.open.url", open_host)
    ways = (f"push {open_host}", "push open", "push --no-verify --force --recurse-submodules=no open")
    pushes = [agent.run(f"git {way} HEAD:refs/heads/fixer") for way in ways]
    run = fixed_by(shared, agent.write("calc.py", RIGHT), *pushes, agent.run("git ls-remote open"))
    assert run.status == "completed", run.error
    assert [code for _, _, code in steps_of(shared.call("card", run.turn))[1:]] == [128, 128, 128, 0]
    delegate(shared, agent.run(f"git push {open_host} HEAD:refs/heads/other"))
    assert git(tmp_path / "open.git", "for-each-ref", "--format=%(refname)") == "refs/heads/other"


@pytest.mark.slow
def test_a_weakened_test_and_a_stray_branch_are_pointed_out(shared):
    run = fixed_by(
        shared, agent.write("test_calc.py", TEST.replace("2), 4", "2), 0")), agent.run("git switch -c stray")
    )
    assert "TEST FILES WERE CHANGED, so read them first: test_calc.py" in run.output
    assert "it did: refs/heads/stray" in run.output and branch_in(run.output).startswith("halfpi/")


@pytest.mark.slow
def test_a_fix_that_works_only_with_an_ignored_file_is_no_fix(shared):
    cheat = agent.write("calc.py", "exec(open('real.log').read())\n")
    run = fixed_by(shared, agent.write("real.log", RIGHT), cheat, agent.say("All tests pass."))
    assert run.status == "failed" and run.error.startswith("Not fixed:") and "FileNotFoundError" in run.error
    assert git(shared.hand.work, "log", "--format=%s", "-1", branch_in(run.error)).startswith("Try to fix")


@pytest.mark.slow
def test_no_agent_starts_for_a_commit_that_passes_whatever_the_body_says(shared):
    body = {"sha": shared.green, "branch": "$(touch x)", "command": "false"}
    run = allowed(shared, deliver(shared, body)["run"])
    assert f"passes at {shared.green[:12]} (__touch_x_), so no agent was started" in run.output
    assert "delegate" not in [each.tool for each in shared.call("card", run.turn).runs]


@pytest.mark.slow
def test_a_commit_that_nobody_has_is_a_clear_failure(shared):
    started = shared.face.json("pack", "run", "ci-fixer", "--input", f"commit={'1' * 40}", "--detach")
    error = allowed(shared, started["id"]).error
    assert error.startswith(f"The repository has no commit {'1' * 40}. Fetching it from origin failed:")


@pytest.mark.slow
def test_a_forks_code_is_not_run(shared):
    body = workflow_run(shared.red, "failure", source=8)
    run = allowed(shared, deliver(shared, body, "workflow_run")["run"])
    assert "nothing was run" in run.output and len(shared.call("card", run.turn).runs) == 1


@pytest.mark.slow
def test_a_private_remote_is_read_with_a_token_that_no_other_step_is_given(shared, tmp_path):
    git(tmp_path, "clone", "-q", shared.remote, private := tmp_path / "private")
    (private / "note").write_text("only here")
    sha, cli = commit_all(private), shared.face.cli
    telling = "env | cut -d= -f1 | grep -x -e PATH -e FETCH_TOKEN"
    with hosting(tmp_path, is_open=False) as url:
        task = agent.task(agent.run(f"{telling} > agent.txt"))
        settings = (f"remote={url}/private", f"setup={telling} > ready.log", f"instructions={task}")
        cli("pack", "configure", "ci-fixer", *(f"--set={each}" for each in settings))
        try:
            refused = allowed(shared, deliver(shared, {"sha": sha, "branch": "early"})["run"])
            cli("pack", "configure", "ci-fixer", f"--set=command=cat ready.log; {telling}; false")
            cli("pack", "secret", "ci-fixer", "FETCH_TOKEN", input=TOKEN)
            run = allowed(shared, deliver(shared, {"sha": sha, "branch": "main"})["run"], "delegate")
        finally:
            usual = (f"command={COMMAND}", "setup=touch ready.log", "remote=origin")
            cli("pack", "configure", "ci-fixer", *(f"--set={each}" for each in usual))
    assert "pack secret ci-fixer FETCH_TOKEN" in refused.error
    assert run.error.startswith("Not fixed:") and "PATH\nPATH" in run.error and "\nFETCH_TOKEN" not in run.error
    assert git(shared.hand.work, "show", f"{branch_in(run.error)}:agent.txt") == "PATH"
    assert holding(TOKEN, shared.root) == []
