"""Gets the commit into the repository. Only this step has the token, and it runs none of the project's code."""

import os
import re
import subprocess
from pathlib import Path

from halfpi_core.packkit import Call, Failure, Result

from . import limits
from .builds import Build, build_of
from .programs import git, try_git

_TOKEN = "FETCH_TOKEN"
_ONLY_OBJECTS = ("--quiet", "--no-tags", "--no-write-fetch-head", "--no-recurse-submodules", "--refmap=")


def find(call: Call) -> Result:
    build, branch = build_of(call), git("branch", "--show-current")
    if not (branch.startswith("halfpi/") and Path(".git").is_file()):
        raise Failure("This is not a worktree of Half-Pi's.", "Keep worktree = true in the manifest.", done=True)
    if build.from_fork:
        advice = f"If you trust its code: halfpi pack run ci-fixer --input commit={build.revision}"
        return Result(f"The build is of another repository's commit, so nothing was run. {advice}", done=True)
    base = _resolve(build) or _fetch(build, call.settings["remote"])
    where = base[:12] + (f" ({build.branch})" if build.branch else "")
    return Result(f"Found {where}.", data={"base": base, "branch": branch, "where": where})


def _resolve(build: Build) -> str | None:
    id = try_git("rev-parse", "--verify", "--quiet", "--end-of-options", f"{build.revision}^{{commit}}").stdout.strip()
    return id if id and (not build.exact or id.startswith(build.revision)) else None


def _fetch(build: Build, remote: str) -> str:
    """No branch, tag or remote-tracking branch moves."""
    missing = f"The repository has no commit {build.revision[: limits.LABEL_CHARS]}."
    if not re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", build.revision):
        raise Failure(f"{missing} Only a whole commit id can be fetched.", "Run `git fetch` there first.", done=True)
    try:
        arguments = (*_login(remote), "fetch", *_ONLY_OBJECTS, "--", remote, build.revision)
        said = f"failed: {try_git(*arguments, timeout_s=limits.FETCH_S).stderr.strip()[: limits.TAIL_BYTES]}\n"
    except subprocess.TimeoutExpired:
        said = f"took over {limits.FETCH_S} s."
    if id := _resolve(build):
        return id
    advice = (
        "The sandbox has none of your git credentials. A private remote needs an https address in the setting remote, "
        f"and a token that can read it: `halfpi pack secret ci-fixer {_TOKEN}`."
    )
    raise Failure(f"{missing} Fetching it from {remote} {said}", advice, done=True)


def _login(remote: str) -> list[str]:
    """Git's options for giving the token to the remote's own host: not to one that it redirects to, nor to a helper."""
    address = try_git("ls-remote", "--get-url", "--", remote).stdout.strip()
    if not (os.environ.get(_TOKEN) and (found := re.match(r"(https?://)(?:[^/]*@)?([\w.:\[\]-]+)/", address))):
        return []
    scope = f"credential.{found[1]}{found[2]}"
    helper = f"""!f() {{ printf 'password=%s\\n' "${_TOKEN}"; }}; f"""
    settings = ("credential.helper=", f"{scope}.username=x-access-token", f"{scope}.helper={helper}")
    return [word for setting in settings for word in ("-c", setting)]
