"""Before the agent: get to the commit, and see it fail."""

import json
import re
import subprocess
from pathlib import Path

from halfpi_core.packkit import Call, Failure, Result

from . import limits
from .builds import Build, build_of
from .programs import git, git_paths, refs, set_up, shell, try_git

NOTES = "before.json"
"""In the scratch folder, which the agent cannot reach."""
_CANNOT_START = (126, 127)


def check_out(call: Call) -> Result:
    build, branch = build_of(call), git("branch", "--show-current")
    if not (branch.startswith("halfpi/") and Path(".git").is_file()):
        raise Failure("This is not a worktree of Half-Pi's.", "Keep worktree = true in the manifest.", done=True)
    if build.from_fork:
        advice = f"If you trust its code: halfpi pack run ci-fixer --input commit={build.revision}"
        return Result(f"The build is of another repository's commit, so nothing was run. {advice}", done=True)
    base = _resolve(build) or _fetch(build, call.settings["remote"])
    git("reset", "--quiet", "--hard", base)
    where = base[:12] + (f" ({build.branch})" if build.branch else "")
    if trouble := set_up(call, "setup.log"):
        raise Failure(f"The failure at {where} was not reproduced. {trouble}", done=True)
    return Result(f"Checked out {where}.", data={"base": base, "branch": branch, "where": where})


def reproduce(call: Call) -> Result:
    command, place = call.settings["command"], call.steps["check_out"]
    ran = shell(call, command, "before.log")
    if not ran.status:
        text = f"`{command}` passes at {place['where']}, so no agent was started. The build may be flaky, or differ."
        return Result(f"{text}\n{tidying(place['branch'])}", done=True)
    if ran.status in _CANNOT_START:
        advice = "Check the settings command and setup: a worktree has no ignored files, such as .venv."
        raise Failure(f"`{command}` could not start (exit {ran.status}):\n{ran.tail}\n", advice, done=True)
    git("reset", "--quiet", "--hard", place["base"])
    litter = git_paths("ls-files", "--others", "--exclude-standard", "--directory", "--no-empty-directory")
    (call.scratch / NOTES).write_text(json.dumps({"litter": litter, "refs": refs()}))
    return Result(f"`{command}` exited with {ran.status}:\n{ran.tail}", data={"status": ran.status})


def tidying(branch: str) -> str:
    return f"To remove the worktree, on the Hand: halfpi-hand worktree remove {branch.removeprefix('halfpi/')} --force"


def _resolve(build: Build) -> str | None:
    id = try_git("rev-parse", "--verify", "--quiet", "--end-of-options", f"{build.revision}^{{commit}}").stdout.strip()
    return id if id and (not build.exact or id.startswith(build.revision)) else None


def _fetch(build: Build, remote: str) -> str:
    """Only objects come. No branch, tag or remote-tracking branch moves."""
    whole = re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", build.revision)
    said = "Only a whole commit id can be fetched."
    if whole:
        options = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--refmap=")
        try:
            done = try_git("fetch", *options, "--", remote, build.revision, timeout_s=limits.FETCH_S)
            said = f"Fetching it from {remote} failed: {done.stderr.strip()[: limits.TAIL_BYTES]}\n"
        except subprocess.TimeoutExpired:
            said = f"Fetching it from {remote} took over {limits.FETCH_S} s."
    if whole and (id := _resolve(build)):
        return id
    advice = (
        "The sandbox has none of your git credentials. Run `git fetch` in the workspace, "
        "and then `halfpi pack run ci-fixer --input commit=COMMIT`."
    )
    raise Failure(f"The repository has no commit {build.revision[: limits.LABEL_CHARS]}. {said}", advice, done=True)
