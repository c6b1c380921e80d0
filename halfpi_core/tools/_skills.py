"""Finding skills: folders with a SKILL.md, whose front matter names and describes them."""

import os
import re
from collections import deque
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from halfpi_core import _limits as limits
from halfpi_core._errors import HalfPiError
from halfpi_core._wording import shortened
from halfpi_core.tools._device import Device
from halfpi_core.tools._folder import children
from halfpi_core.tools._names import shown
from halfpi_core.tools._text import beginning
from halfpi_core.tools._workspace import Place, Workspace, locate

_HOMES = (".agents/skills", ".claude/skills", ".codex/skills", ".github/skills", "skills")
_HEADING = "The workspace's skills. When a task matches one, first read its file with read_file, and follow it:"
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?\n)(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL)
_BLOCK_SIGN = re.compile(r"[|>][-+\d]{0,2}(?=\s)")


@dataclass(frozen=True)
class _Skill:
    name: str
    description: str
    path: str


def list_skills(folders: Sequence[Place], device: Device) -> str:
    """The list for the model, or nothing. Of two skills with one name, that of the earlier folder counts."""
    skills: dict[str, _Skill] = {}
    for place in _skill_files(folders, device.workspace):
        if skill := _read(place, device):
            skills.setdefault(skill.name, skill)
        if len(skills) > limits.SKILLS_LISTED:
            break
    listed = list(skills.values())[: limits.SKILLS_LISTED]
    if not listed:
        return ""
    room = limits.SKILLS_CHARS - sum(len(skill.name) + len(skill.path) for skill in listed)
    each = min(limits.SKILL_DESCRIPTION_CHARS, max(1, room // len(listed)))
    lines = [f"- {skill.name} ({skill.path}): {shortened(skill.description, each)}" for skill in listed]
    more = ["There are more; list_files finds them."] * (len(skills) > len(listed))
    return "\n".join([_HEADING, *lines, *more])


def _skill_files(folders: Sequence[Place], workspace: Workspace) -> Iterator[Place]:
    """Breadth first within each home. Skills may be grouped in folders, but what is inside a skill is its own."""
    seen: set[tuple[str, ...]] = set()
    for home in (_step(folder, name, workspace) for folder in folders for name in _HOMES):
        waiting = deque([(home, 0)])
        while waiting and len(seen) < limits.SKILL_FOLDERS:
            place, depth = waiting.popleft()
            if place is None or place.parts in seen:
                continue
            seen.add(place.parts)
            try:
                found = children(place, limits.SKILL_FOLDERS)
            except OSError:
                continue
            files = [name for name, is_folder in found if name.lower() == "skill.md" and not is_folder]
            if files and (file := _step(place, files[0], workspace)):
                yield file
            if depth < limits.SKILL_DEPTH and not (files and depth):
                inner = (name for name, is_folder in found if is_folder and name != "node_modules")
                waiting.extend((_step(place, name, workspace), depth + 1) for name in inner)


def _step(folder: Place, relative: str, workspace: Workspace) -> Place | None:
    """None if it is missing or off limits. Only a link needs the whole of `locate`, which is slow."""
    path = folder.path / relative
    if not os.path.lexists(path):
        return None
    if "/" in relative or os.path.islink(path):  # noqa: PTH114 (never raises)
        with suppress(HalfPiError):
            return locate(workspace, str(path))
        return None
    denied = folder.fence.against_reading(path, folder=os.path.isdir(path))  # noqa: PTH112 (never raises)
    return None if denied else replace(folder, parts=(*folder.parts, relative))


def _read(place: Place, device: Device) -> _Skill | None:
    try:
        with place.open() as file:
            found = _FRONT_MATTER.match(beginning(file, limits.SKILL_HEAD_CHARS)[: limits.SKILL_HEAD_CHARS])
    except OSError:
        return None
    front = device.mask(found[1]) if found else ""
    if not (description := device.mask(_field(front, "description"))) or len(str(place)) > limits.NAME_BYTES:
        return None
    name = device.mask(_field(front, "name") or shown(place.path.parent.name))
    return _Skill(shortened(name, limits.SKILL_NAME_CHARS), description, device.mask(str(place)))


def _field(front: str, key: str) -> str:
    """A top-level value as one line. Each is read by itself, since much real front matter is not valid YAML."""
    if not (found := re.search(rf"""(?im)^["']?{key}["']?[ \t]*:(.*\n(?:[ \t].*\n|\n)*)""", front)):
        return ""
    value = found[1].strip()
    if value.startswith(("'", '"')):
        value = _unquoted(value)
    elif sign := _BLOCK_SIGN.match(f"{value}\n"):
        value = value[sign.end() :]
    elif key == "name":  # in a description, ` #` is more often text than a comment
        value = value.partition(" #")[0]
    return " ".join("".join(char if char.isprintable() else " " for char in value).split())


def _unquoted(value: str) -> str:
    import yaml

    with suppress(yaml.YAMLError, ValueError, OverflowError, RecursionError):
        if isinstance(text := yaml.load(value, yaml.BaseLoader), str):
            return text
    return value
