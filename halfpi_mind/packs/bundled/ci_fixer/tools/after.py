"""After the agent: commit what it left, and test that commit. Nothing here goes by what the agent said."""

import json
import re
from collections.abc import Iterator, Sequence

from halfpi_core.packkit import Call, Failure, Result

from . import limits
from .before import NOTES, tidying
from .programs import git, git_paths, refs, set_up, shell, try_git

_TEST = re.compile(
    r"(^|/)(tests?|specs?|__tests__|__snapshots__|testdata|fixtures|e2e)/"
    r"|(^|[/_.-])(tests?|spec|conftest)[_.-][^/]*$|(?-i:[a-z](Tests?|Spec))\.\w+$",
    re.IGNORECASE,
)
_BUILD_SETTINGS = re.compile(
    r"(^|/)(\.github/|\.circleci/|\.ci/|\.gitlab-ci|(makefile|justfile|package\.json|pyproject\.toml|setup\.cfg"
    r"|\.?pytest\.(ini|toml)|tox\.ini|noxfile\.py|cargo\.toml|pom\.xml|build\.gradle(\.kts)?|(jest|vitest)\.config\.\w+)$)",
    re.IGNORECASE,
)


def is_test(path: str) -> bool:
    return bool(_TEST.search(path))


def commit(call: Call) -> Result:
    """One commit on the run's branch, whatever the agent committed or checked out. Then a clean tree of it."""
    place = call.steps["find"]
    litter = json.loads((call.scratch / NOTES).read_text())["litter"]
    git("symbolic-ref", "HEAD", f"refs/heads/{place['branch']}")
    git("reset", "--quiet", place["base"], "--")
    git("add", "--all")
    if litter:
        git("reset", "--quiet", place["base"], "--pathspec-from-file=-", "--pathspec-file-nul", stdin="\0".join(litter))
    if not git_paths("diff", "--cached", "--name-only"):
        lines = [f"Not fixed: the agent changed nothing at {place['where']}.", *_moved(call), tidying(place["branch"])]
        raise Failure("\n".join(lines), done=True)
    _commit(f"Try to fix the build at {place['where']}\n\nThis has not passed: {call.settings['command']}")
    id = git("rev-parse", "HEAD")
    git("clean", "-ffdxq")
    if trouble := set_up(call, "setup-again.log"):
        raise Failure(f"Not fixed. The attempt is on {place['branch']}. {trouble}", done=True)
    return Result(f"Committed {id[:12]}.", data={"id": id})


def verify(call: Call) -> Result:
    place, command, tried = call.steps["find"], call.settings["command"], call.steps["commit"]["id"]
    ran, before = shell(call, command, "after.log"), call.steps["reproduce"]["status"]
    git("reset", "--quiet", tried, "--")
    if not ran.status:
        _commit(f"Fix the build at {place['where']}\n\nThis failed before, and passes now: {command}", "--amend")
    lines = [
        f"{'Not fixed' if ran.status else 'Fixed'}: `{command}` exited with {before} at {place['where']}, "
        f"and with {ran.status} after the change.",
        f"Branch: {place['branch']}, commit {git('rev-parse', 'HEAD')[:12]}. The pack pushed nothing.",
        *_changes(git_paths("diff", "--name-only", "--no-renames", place["base"], tried), command),
        *_moved(call),
        tidying(place["branch"]),
        *([ran.tail] if ran.status else []),
    ]
    return Result("\n".join(lines), done=True, failed=bool(ran.status))


def _commit(message: str, *options: str) -> None:
    known = all(try_git("config", f"user.{key}").stdout.strip() for key in ("name", "email"))
    author = () if known else ("-c", "user.name=Half-Pi", "-c", "user.email=halfpi@localhost")
    git(*author, "commit", "--quiet", "--file=-", *options, stdin=message)


def _changes(paths: Sequence[str], command: str) -> Iterator[str]:
    yield f"Changed: {_listed(paths)}"
    tests = [path for path in paths if is_test(path)]
    yield f"TEST FILES WERE CHANGED, so read them first: {_listed(tests)}" if tests else "No test file was changed."
    named = {word.removeprefix("./") for word in re.split(r"""[\s;&|()"']+""", command)}
    if steering := [path for path in paths if path not in tests and (path in named or _BUILD_SETTINGS.search(path))]:
        yield f"Files that decide how the build runs were changed: {_listed(steering)}"


def _moved(call: Call) -> Iterator[str]:
    """Worktrees share their branches, and a push by a remote's name moves a remote-tracking one."""
    before, now = json.loads((call.scratch / NOTES).read_text())["refs"], refs()
    if moved := sorted(name for name in before | now if before.get(name) != now.get(name)):
        yield f"These moved while the agent worked. If you did not move them, it did: {_listed(moved)}"


def _listed(names: Sequence[str]) -> str:
    shown = [name[-limits.LABEL_CHARS :] for name in names[: limits.NAMES_SHOWN]]
    more = f" and {len(names) - len(shown):,} more" if len(names) > len(shown) else ""
    return ", ".join(name if name.isprintable() else ascii(name) for name in shown) + more
