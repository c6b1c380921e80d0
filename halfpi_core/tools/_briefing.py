"""briefing: what a workspace has to say to an agent, in AGENTS.md files and skills."""

import os
from contextlib import suppress
from dataclasses import replace

from gateway_core.wire import Outcome, RunStatus
from halfpi_core import _limits as limits
from halfpi_core._errors import HalfPiError
from halfpi_core._runtime import Arguments
from halfpi_core.tools._device import Device
from halfpi_core.tools._masks import masked_slice
from halfpi_core.tools._names import PathText, shown
from halfpi_core.tools._skills import list_skills
from halfpi_core.tools._text import beginning
from halfpi_core.tools._threads import in_thread
from halfpi_core.tools._workspace import Place, locate

_NAMES = ("AGENTS.md", "agents.md", "Agents.md", "AGENTS.MD")


class BriefingArguments(Arguments):
    folder: PathText = ""
    """The project's, within the workspace."""


async def briefing(args: BriefingArguments, device: Device) -> Outcome:
    """What is missing, unreadable or off limits is left out. The same files always give the same text."""
    return await in_thread(lambda: _brief(args, device))


def _brief(args: BriefingArguments, device: Device) -> Outcome:
    project = locate(device.workspace, ".")
    if args.folder:
        with suppress(HalfPiError):
            project = locate(device.workspace, args.folder)
    way = [replace(project, parts=project.parts[:depth]) for depth in range(len(project.parts) + 1)]
    sections = [*_instructions(way, device), list_skills(way[::-1], device)]
    return Outcome(status=RunStatus.SUCCEEDED, output="\n\n".join(filter(None, sections)))


def _instructions(way: list[Place], device: Device) -> list[str]:
    """Outermost first. Short files are given whole, and long ones share the room that is left."""
    files = dict(filter(None, (_instructions_in(folder, device) for folder in way)))
    room, sections = limits.INSTRUCTIONS_CHARS, {}
    for done, path in enumerate(sorted(files, key=lambda path: len(files[path]))):
        text = files[path]
        end = min(len(text), room // (len(files) - done))
        room -= end
        rest = ""
        if end < len(text):
            end = text.rfind("\n", end // 2, end) + 1 or end
            line = text.count("\n", 0, end) + 1
            rest = f"\n[Cut here. read_file gives the rest, from offset={line}.]"
        body = masked_slice(device.mask, text, 0, end).rstrip()
        sections[path] = f"The workspace's instructions, from {device.mask(path)}. Follow them:\n{body}{rest}"
    return [sections[path] for path in files]


def _instructions_in(folder: Place, device: Device) -> tuple[str, str] | None:
    there = folder.path
    for name in (name for name in _NAMES if os.path.lexists(f"{there}/{name}")):  # `locate` is slow
        with suppress(HalfPiError, OSError), locate(device.workspace, str(there / name)).open() as file:
            text = beginning(file, limits.INSTRUCTIONS_CHARS + limits.MASK_CONTEXT_CHARS)
            return (shown("/".join((*folder.parts, name))), text) if text.strip() else None
    return None
