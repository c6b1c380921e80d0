"""Which paths inside a workspace are off limits to file tools."""

import os
import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path

from halfpi_core.tools._git import GIT_CONTROLS, git_folder, linked_controls
from halfpi_core.tools._globs import Globs, escape
from halfpi_core.tools._names import fold, real
from halfpi_core.tools._worktrees import is_in_worktrees, origin_of


class Fence:
    """The rules for one call, with their links resolved as they are now. Letter case never gets a path past it."""

    def __init__(self, root: Path, deny: Sequence[str], protected: Sequence[Path], read_only: Sequence[Path]) -> None:
        self._root = root
        origin = origin_of(root)
        self._origin = fold(str(origin)).rstrip("/").split("/")[1:] if origin else None
        self._protected = _prefixes(protected)
        self._read_only_places = read_only
        self._controls: dict[Path, tuple[str, ...]] = {}
        patterns = [pattern.strip() for pattern in deny if pattern.strip()]
        self._relative = Globs(fold(re.sub(r"^(!?)\./", r"\1/", pattern)) for pattern in patterns)
        self._absolute = Globs(fold(form) for pattern in patterns for form in _absolute_forms(pattern, root))

    def against_reading(self, path: Path, *, folder: bool) -> str | None:
        """Why this absolute path must not be read or written, if it must not."""
        folded = fold(str(path))
        if f"{folded}/".startswith(self._protected):
            return "holds Half-Pi's own files or credentials, which no file tool may touch"
        parts = folded.split("/")[1:]
        inside = parts[len(self._root.parts) - 1 :] if path.parts[: len(self._root.parts)] == self._root.parts else []
        if is_in_worktrees("/".join(inside)):
            return "belongs to a git worktree, which is a workspace of its own"
        forms = [parts] if self._origin is None or not inside else [parts, self._origin + inside]  # and its original
        if self._relative.cover(inside, folder=folder) or any(self._absolute.cover(f, folder=folder) for f in forms):
            return "is denied by deny_paths in this Hand's hand.toml"
        return None

    def against_writing(self, path: Path) -> str | None:
        if _is_under(path, self._read_only):
            return "is part of the running Half-Pi installation, which no file tool may change"
        if _controls_git(path) or any(_is_under(path, self._linked(folder)) for folder in path.parents):
            return "is among git's hooks and config, which no file tool may change, because they run programs later"
        return None

    @cached_property
    def _read_only(self) -> tuple[str, ...]:
        return _prefixes(self._read_only_places)

    def _linked(self, folder: Path) -> tuple[str, ...]:
        if folder not in self._controls:
            self._controls[folder] = _linked_controls(folder)
        return self._controls[folder]


def _prefixes(paths: Iterable[Path]) -> tuple[str, ...]:
    """Each path as it is written and as it resolves now. Most share their folders, which are looked at only once."""
    resolved: dict[str, str] = {}
    forms = {form for path in map(str, paths) for form in (path, _resolve(path, resolved))}
    return tuple(fold(form).rstrip("/") + "/" for form in forms)


def _resolve(path: str, known: dict[str, str]) -> str:
    """As `real`, with one `lstat` for each name that is not yet known."""
    if path not in known:
        folder, _, name = path.rpartition("/")
        plain = folder and name not in ("", ".", "..") and not os.path.islink(path)  # noqa: PTH114 (never raises)
        known[path] = f"{_resolve(folder, known).rstrip('/')}/{name}" if plain else os.path.realpath(path)
    return known[path]


def _is_under(path: Path, prefixes: tuple[str, ...]) -> bool:
    return f"{fold(str(path))}/".startswith(prefixes)


def _absolute_forms(pattern: str, root: Path) -> list[str]:
    """What a pattern denies, counted from `/`. A leading slash may mean either that or the workspace, so both hold."""
    sign, pattern = ("!", pattern[1:]) if pattern.startswith("!") else ("", pattern)
    names = [name for name in pattern.split("/") if name]
    plain = next((index for index, name in enumerate(names) if re.search(r"[*?\[\\]", name)), len(names))
    start = Path(*names[:plain])
    bases = [real(root / start)] if real(root / start) != root / start else []  # denying a link denies its target
    if pattern.startswith(("/", "~")):
        written = Path("/", os.path.expanduser(start) if pattern[0] == "~" else start)  # noqa: PTH111 (never raises)
        bases += [written, real(written)]
    return [sign + ("/".join([escape(str(base)).rstrip("/"), *names[plain:]]) or "*") for base in bases]


def _controls_git(path: Path) -> bool:
    names = [fold(name) for name in path.parts]
    if names[-1] == ".git":
        return True
    if ".git" in names:
        return any(name in GIT_CONTROLS for name in names[names.index(".git") :])
    if names[-1] == "head" and any(os.path.lexists(path.parent / name) for name in GIT_CONTROLS):
        return True  # it would turn a folder with a config into a bare repository
    for folder, name in zip(path.parents, reversed(names), strict=False):
        if name in GIT_CONTROLS and os.path.isfile(folder / "HEAD"):  # noqa: PTH113 (never raises)
            return True  # a git folder under another name
    return False


def _linked_controls(top: Path) -> tuple[str, ...]:
    """If this is the top of a working tree. A config that names all of the tree does not make it read-only."""
    places = linked_controls(top, git_folder(top)) if os.path.lexists(top / ".git") else []
    return _prefixes(place for place in places if not top.is_relative_to(place))
