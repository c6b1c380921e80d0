"""Running git, and the user's own commands."""

import os
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from halfpi_core import without_git_push
from halfpi_core.packkit import Call, Failure

from . import limits

_QUIET = ("core.hooksPath=/dev/null", "core.fsmonitor=", "commit.gpgSign=false", "gc.auto=0", "maintenance.auto=false")


def try_git(*arguments: str, stdin: str = "", timeout_s: float | None = None) -> subprocess.CompletedProcess[str]:
    settings = [word for setting in _QUIET for word in ("-c", setting)]
    return subprocess.run(
        ["git", "--literal-pathspecs", *settings, *arguments],
        input=stdin,
        capture_output=True,
        encoding="utf-8",
        errors="surrogateescape",
        env={**os.environ, "GIT_TERMINAL_PROMPT": "0"},
        timeout=timeout_s,
        check=False,
    )


def git(*arguments: str, stdin: str = "") -> str:
    if (done := try_git(*arguments, stdin=stdin)).returncode:
        raise Failure(f"Git failed in the worktree: {done.stderr.strip()[-limits.TAIL_BYTES :]}", done=True)
    return done.stdout.removesuffix("\n")


def git_paths(*arguments: str) -> list[str]:
    return git(arguments[0], "-z", *arguments[1:]).split("\0")[:-1]


def refs() -> dict[str, str]:
    """Without the branches of Half-Pi's worktrees, which other tasks move."""
    pairs = (line.split(" ") for line in git("for-each-ref", "--format=%(refname) %(objectname)").split("\n") if line)
    return {name: id for name, id in pairs if not name.startswith("refs/heads/halfpi/")}


@dataclass(frozen=True)
class Ran:
    status: int
    tail: str


def shell(call: Call, command: str, log: str, *, push: bool = True) -> Ran:
    """All its output goes to the run's file of that name."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("HALFPI_")}
    others = environment.pop("PYTHONPATH", "").split(os.pathsep)
    if kept := [path for path in others if path and not Path(path).is_relative_to(call.state.parent)]:
        environment["PYTHONPATH"] = os.pathsep.join(kept)  # or this package would hide a project's own `tools`
    if not push:
        environment = without_git_push(environment)
    with (call.output / log).open("w+b") as output:
        argv = [shutil.which("bash") or "sh", "-c", command]
        status = subprocess.call(argv, stdin=subprocess.DEVNULL, stdout=output, stderr=output, env=environment)
        output.seek(max(output.seek(0, os.SEEK_END) - limits.TAIL_BYTES, 0))
        return Ran(status, output.read(limits.TAIL_BYTES).decode(errors="replace").strip())


def set_up(call: Call, log: str) -> str | None:
    """What went wrong, if anything did. It has the network, and may run what the agent wrote."""
    if (setup := call.settings.get("setup")) and (ran := shell(call, setup, log, push=False)).status:
        return f"The setup command exited with {ran.status}:\n{ran.tail}"
    return None
