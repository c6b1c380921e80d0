"""What git needs inside the sandbox, and which of its files run programs later and so must not change."""

import os
import re
import subprocess
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice

from halfpi_hand.sandbox import limits
from halfpi_hand.sandbox.backends import system_program
from halfpi_hand.sandbox.jail.plan import is_within
from halfpi_hand.sandbox.paths import entries, parents, reachable, real, small_text

_CARRIED = (
    r"^(user\.(name|email)|init\.defaultbranch|core\.(autocrlf|eol|excludesfile)|pull\.(rebase|ff)|safe\.directory"
    r"|filter\.lfs\.(clean|smudge|process|required))$"
)
_NAMES_A_CONTROL = re.compile(r'^\s*(?:hookspath|path)\s*=\s*"?([^"\n]+?)"?\s*$', re.IGNORECASE | re.MULTILINE)
_WORKTREE = re.compile(r'^\s*worktree\s*=\s*"?([^"\n]+?)"?\s*$', re.MULTILINE)
_NOT_SEARCHED = {".git", "node_modules", ".venv", "venv", "target", "__pycache__", ".cache"}

_settings_by_text: dict[tuple[str, ...], tuple[tuple[str, str], ...]] = {}
"""git's last answer, where it depends on nothing but the text of the user's two files. Asking costs a process."""


@dataclass(frozen=True)
class Repository:
    top: str
    folder: str
    """The git folder that all its worktrees share."""


@dataclass
class Controls:
    read_only: list[str] = field(default_factory=list)
    pinned: list[str] = field(default_factory=list)
    forbidden: list[str] = field(default_factory=list)


def repository_of(workspace: str, home: str) -> Repository | None:
    """The one that the workspace is in or a worktree of. One that holds the whole home folder does not count."""
    for top in (workspace, *parents(workspace)):
        if is_within(home, top):
            break
        if os.path.isfile(f"{top}/.git"):
            return Repository(top, folder) if (folder := _linked_folder(top)) else None
        if os.path.lexists(f"{top}/.git"):
            ours = not os.path.islink(f"{top}/.git") and os.stat(f"{top}/.git").st_uid == os.getuid()
            return Repository(top, f"{top}/.git") if ours else None
    return None


def _linked_folder(top: str) -> str | None:
    """A command can write a `.git` file that names any repository, so that repository must point back."""
    folder = real(os.path.join(top, small_text(f"{top}/.git").removeprefix("gitdir:").strip()))
    if is_within(folder, top) or not os.path.isfile(f"{folder}/HEAD"):
        return None
    above = os.path.dirname(folder)
    if (back := small_text(f"{folder}/gitdir").strip()) and real(os.path.join(folder, back)) == f"{top}/.git":
        shared = os.path.dirname(above)
        return shared if os.path.basename(above) == "worktrees" and os.path.isfile(f"{shared}/HEAD") else None
    named = _WORKTREE.search(small_text(f"{folder}/config"))
    return folder if named and real(os.path.join(folder, named[1])) == top else None


def untracked_beside(repository: Repository, workspace: str) -> list[str]:
    """What the repository's folder holds outside the workspace that git does not track, ignored files included."""
    but = f":(exclude,literal){os.path.relpath(workspace, repository.top)}"
    listed = _git(repository.top, {}, "ls-files", "-z", "--others", "--directory", "--", but)
    if listed is None:
        return [entry.path for entry in entries(repository.top) if entry.name != ".git"]
    return [f"{repository.top}/{name}".rstrip("/") for name in listed]


def user_settings(workspace: str, environment: Mapping[str, str]) -> list[tuple[str, str]]:
    """The harmless part of the user's own git config, as it applies to that folder."""
    own = {name: environment[name] for name in ("HOME", "XDG_CONFIG_HOME") if name in environment}
    home = own.get("HOME", "")
    files = f"{home}/.gitconfig", f"{own.get('XDG_CONFIG_HOME') or f'{home}/.config'}/git/config"
    if not any(texts := tuple(map(small_text, files))):
        return []
    if known := _settings_by_text.get(texts):
        return list(known)
    found = _git(workspace, own, "config", "-z", "--global", "--includes", "--get-regexp", _CARRIED) or []
    settings = [(key, value) for key, _, value in (line.partition("\n") for line in found)]
    whole = all(len(os.fsencode(text)) < limits.SMALL_FILE_BYTES and "include" not in text.lower() for text in texts)
    if whole and texts == tuple(map(small_text, files)):
        _settings_by_text.clear()
        _settings_by_text[texts] = tuple(settings)
    return settings


def config_text(settings: Sequence[tuple[str, str]]) -> str:
    lines = []
    for key, value in settings:
        section, *subsection, name = key.split(".")
        heading = " ".join([section, *(f'"{word}"' for word in subsection)])
        escaped = value.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n")
        lines.append(f'[{heading}]\n\t{name} = "{escaped}"\n')
    return "".join(lines)


def controls(workspace: str, repository: Repository | None) -> Controls:
    """Those of every repository near the top of the workspace. Creates the missing ones that must be held."""
    found = Controls()
    pending = deque([(repository.folder, repository.top)] if repository else [])
    for top in islice(_tops(workspace), limits.REPOSITORIES):
        if os.path.isfile(f"{top}/.git"):
            found.read_only.append(f"{top}/.git")
        else:
            pending.append((f"{top}/.git", top))
    for _ in range(limits.REPOSITORIES):
        if not pending:
            break
        folder, top = pending.popleft()
        if folder not in found.pinned and real(folder) == folder:
            _hold(folder, top, found)
            for inner in (*_git_folders(f"{folder}/worktrees"), *_git_folders(f"{folder}/modules")):
                found.pinned += [above for above in parents(inner) if is_within(above, folder)]
                pending.append((inner, top))
    return found


def _hold(folder: str, top: str, found: Controls) -> None:
    found.pinned.append(folder)
    linked = os.path.basename(os.path.dirname(folder)) == "worktrees"
    config = small_text(f"{folder}/../../config" if linked else f"{folder}/config")
    with suppress(OSError):
        if "worktreeconfig" in config.lower():
            _create(f"{folder}/config.worktree")
        if not linked:
            _create(f"{folder}/config")
            os.mkdir(f"{folder}/hooks")
    if not linked and not os.path.lexists(f"{folder}/commondir"):
        found.forbidden.append(f"{folder}/commondir")  # git would obey any placeholder, so there can be none
    found.read_only += [f"{folder}/{name}" for name in ("hooks", "config", "config.worktree", "commondir", "gitdir")]
    for named in map(os.path.expanduser, _NAMES_A_CONTROL.findall(config)):
        places = (real(os.path.join(base, named)) for base in (top, folder))
        found.read_only += [place for place in places if place not in (top, folder)]


def _create(path: str) -> None:
    with suppress(FileExistsError):
        os.close(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o644))


def _tops(workspace: str) -> Iterator[str]:
    folders = deque([(workspace, 0)])
    for _ in range(limits.REPOSITORY_SEARCH_FOLDERS):
        if not folders:
            return
        folder, depth = folders.popleft()
        if os.path.lexists(f"{folder}/.git"):
            yield folder
        if depth < limits.REPOSITORY_DEPTH:
            inner = (entry for entry in entries(folder) if entry.is_dir(follow_symlinks=False))
            folders += [(entry.path, depth + 1) for entry in inner if entry.name not in _NOT_SEARCHED]


def _git_folders(folder: str, depth: int = limits.SURVEY_DEPTH) -> Iterator[str]:
    """A submodule's name may have slashes in it."""
    for entry in entries(folder) if depth else ():
        if entry.is_dir(follow_symlinks=False):
            is_one = any(reachable(f"{entry.path}/{name}") for name in ("config", "commondir"))
            yield from [entry.path] if is_one else _git_folders(entry.path, depth - 1)


def _git(folder: str, environment: Mapping[str, str], *arguments: str) -> list[str] | None:
    """Runs outside the sandbox, so only for commands that start no hook or filter. None if it fails."""
    if not (git := system_program("git")):
        return None
    offline = {**environment, "GIT_ALLOW_PROTOCOL": "", "GIT_NO_LAZY_FETCH": "1"}
    said = output_of([git, "-c", "core.fsmonitor=", *arguments], folder, offline, limits.PROBE_S)
    return None if said is None else said.split("\0")[:-1]


def output_of(argv: list[str], folder: str, environment: Mapping[str, str], timeout_s: float) -> str | None:
    """None if it fails. Blocks."""
    try:
        done = subprocess.run(
            argv,
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=timeout_s,
            check=True,
        )
    except (OSError, subprocess.SubprocessError):
        return None
    return os.fsdecode(done.stdout)
