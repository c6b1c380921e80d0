"""Writing hand.toml, and changing it without disturbing its owner's comments."""

import fcntl
import json
import os
import re
from collections.abc import Iterator, MutableMapping, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

import tomlkit
from pydantic import ValidationError
from tomlkit.items import AoT, Array, InlineTable

from gateway_core import write_private
from gateway_core.wire import JsonObject, explain
from halfpi_core import HalfPiError
from halfpi_core.config_editing import editable, faithful_text
from halfpi_hand.policy import catastrophes
from halfpi_hand.policy.model import GLANCES, TOOLS, WORKSPACE_NAME, OfferedFolder, Policy
from halfpi_hand.policy.places import protected_places
from halfpi_hand.policy.source import LoadedPolicy

_CATASTROPHES = "".join(f"    {json.dumps(pattern)},\n" for pattern in catastrophes.DEFAULTS)
_TEMPLATE = f"""\
# What this device will do for Half-Pi. No message from Mind changes this file.
# A running Hand notices edits, and keeps its previous policy while the file has a mistake.

# Tells people and the model what this device is for.
description = ""

# The most that any call may do:
#   read     read the workspaces
#   write    also change them
#   network  also use the network
#   host     do all that your user can
# Without a sandbox, every command counts as host.
max_access = "network"

# What holds commands to their level: auto, bubblewrap, landlock, seatbelt or none. `halfpi-hand doctor` tries it.
sandbox = "auto"

# Lets commands at read see the whole system, except homes and secrets.
inspect = false

# More that sandboxed commands may read, and may change from write up, such as ["~/datasets"].
readable_paths = []
writable_paths = []

# Exact commands that may run outside the sandbox after an approval, whatever max_access says, such as ["git push"].
host_commands = []

# Refused at every level: a program, and arguments that it must all have. A seat belt, not a boundary.
deny_commands = [
{_CATASTROPHES}]

# The tools are {", ".join(tool for tool in TOOLS if tool not in GLANCES)}.
# With allow_tools set, all others are refused. Denying exec_command denies every way of running a program.
# allow_tools = ["read_file", "list_files", "grep"]
# An MCP server is a table at the end of this file, [mcp.NAME], with command and args. Its tools are NAME.TOOL.
# A coding agent is one too, [agents.NAME]. `halfpi-hand agent enable NAME` writes it.
deny_tools = []

# What file tools and sandboxed commands may not touch in a workspace, such as [".env", "*.pem", "private/"].
deny_paths = []

# Commands get only a few variables, such as PATH and HOME. Name more here, such as ["SSH_AUTH_SOCK", "AWS_*"].
pass_env = []

# Variables to set for commands, such as {{ CI = "1" }}.
set_env = {{}}

# Variables whose values are masked in output, besides those with names like *_TOKEN and *_KEY.
mask_env = []

# With keys here, anything above read needs one of those Faces' signature. `halfpi-hand trust KEY` adds one.
approvers = []

# The folders on offer. The first is the default.
workspaces = []
"""


class PolicyDraft:
    """hand.toml as it is being edited. Nothing is written before `save`."""

    def __init__(self, path: Path) -> None:
        self._path = path
        saved = LoadedPolicy.load(path).text if path.exists() else None
        self._document = editable(saved or _TEMPLATE)
        self._unchanged = self._document.as_string() if saved else None

    @property
    def rules(self) -> Policy:
        """Raises whatever `save` would refuse."""
        self._text()
        try:
            return Policy.model_validate(self._document.unwrap())
        except ValidationError as error:
            raise HalfPiError(f"That would not be a valid policy: {explain(error)}.") from None

    def set(self, key: str, value: str | bool | Sequence[str]) -> None:
        self._document[key] = value

    def add_workspace(self, argument: str) -> OfferedFolder:
        """Offer `[NAME=]DIR`, unless it is on offer already."""
        name, folder = _parse(argument)
        offered = self.rules.workspaces
        for workspace in offered:
            if workspace.path.resolve() == folder and name in (None, workspace.name):
                return workspace
            if workspace.name == name:
                raise HalfPiError(f"The workspace {name} is already {workspace.path}.", "Choose another name.")
        fields = {"name": name or _free_name(folder, offered), "path": str(folder)}
        entries = self._entries()
        if isinstance(entries, Array):
            entry = tomlkit.inline_table()
            entry.update(fields)
            entries.multiline(True).append(entry)
        else:
            entries.append(fields)
        return self.rules.workspaces[-1]

    def remove_workspace(self, name_or_folder: str) -> OfferedFolder:
        offered = self.rules.workspaces
        folder = _resolve(name_or_folder)
        workspace = self.rules.workspace(name_or_folder) or next(
            (w for w in offered if w.path.resolve() == folder), None
        )
        if workspace is None:
            raise HalfPiError(f"There is no workspace {name_or_folder}.", "See `halfpi-hand workspace list`.")
        entries = self._entries()
        del entries[offered.index(workspace)]
        if isinstance(entries, AoT) and not entries:
            del self._document["workspaces"]
            self._document["workspaces"] = []
        return workspace

    def enable_agent(self, name: str, keys: JsonObject) -> None:
        if "agents" not in self._document:
            self._document["agents"] = tomlkit.table(is_super_table=True)
        agents = self._agents()
        if name not in agents:
            dotted = any(key and key.key == "agents" and key.is_dotted() for key, _ in self._document.body)
            agents[name] = tomlkit.inline_table() if dotted or isinstance(agents, InlineTable) else tomlkit.table()
        agents[name].update(keys)

    def disable_agent(self, name: str) -> None:
        if name not in self.rules.agents:
            raise HalfPiError(f"There is no agent {name}.", "See `halfpi-hand agent list`.")
        del self._agents()[name]
        if not self._document.unwrap().get("agents", True):
            del self._document["agents"]

    def save(self) -> None:
        """Atomic and durable. Where hand.toml is a link, its target is written."""
        if (text := self._text()) != self._unchanged:
            write_private(self._path.resolve(), text.encode())

    def _text(self) -> str:
        return faithful_text(self._path, self._document, self._document.unwrap(), "Make this change in an editor.")

    def _agents(self) -> MutableMapping[str, Any]:
        agents = self._document["agents"]
        assert isinstance(agents, MutableMapping)  # the file was valid
        return agents

    def _entries(self) -> Array | AoT:
        entries = self._document["workspaces"]
        assert isinstance(entries, Array | AoT)  # the file was valid
        return entries


@contextmanager
def editing(path: Path) -> Iterator[PolicyDraft]:
    """Edit an existing hand.toml, one process at a time, and save it unless the block raises."""
    lock = os.open(path.parent, os.O_RDONLY)
    try:
        fcntl.flock(lock, fcntl.LOCK_EX)
        LoadedPolicy.load(path)  # says so if there is none
        yield (draft := PolicyDraft(path))
        draft.save()
    finally:
        os.close(lock)


def _resolve(folder: str) -> Path:
    return Path(os.path.realpath(os.path.expanduser(folder)))  # noqa: PTH111 (pathlib raises for ~nobody and for loops)


def _parse(argument: str) -> tuple[str | None, Path]:
    name, equals, rest = argument.partition("=")
    named = bool(equals) and "/" not in name and not _resolve(argument).is_dir()
    given = rest if named else argument
    folder = _resolve(given)
    if named and not WORKSPACE_NAME.fullmatch(name):
        raise HalfPiError(f"{name!r} cannot name a workspace.", "Use up to 64 letters, digits, dots and dashes.")
    if not given or not folder.is_dir():
        raise HalfPiError(f"{given!r} is not a folder.", "Create it first, or name another.")
    if re.search("[\ud800-\udfff]", str(folder)):
        raise HalfPiError(f"The path {folder} is not valid Unicode.", "Rename the folder.")
    for place in protected_places():
        if folder.is_relative_to(place.resolve()):
            raise HalfPiError(f"{folder} is in {place}, which holds keys and is never offered.", "Name another folder.")
    return name if named else None, folder


def _free_name(folder: Path, offered: Sequence[OfferedFolder]) -> str:
    stem = re.sub(r"[^\w.-]+", "-", folder.name).strip(".-")[:56] or "workspace"
    taken = {workspace.name for workspace in offered}
    return next(name for n in count(1) if (name := stem if n == 1 else f"{stem}-{n}") not in taken)
