"""The contents of hand.toml."""

import re
from collections import Counter
from fnmatch import fnmatchcase
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field, field_validator, model_validator

from gateway_core.wire import Access
from halfpi_core import Settings
from halfpi_core.tools import (
    DEVICE_TOOLS,
    FILES_TOOL,
    MEMORY_TOOL,
    NEEDS_TOOL,
    PEOPLES_TOOLS,
    RAW_EXEC,
    RECEIVE_TOOL,
    SEND_TOOL,
    WORKTREES,
    server_of,
)
from halfpi_hand import limits
from halfpi_hand.agents.limits import AGENTS
from halfpi_hand.agents.settings import AgentName, AgentSettings
from halfpi_hand.mcp.limits import SERVERS
from halfpi_hand.mcp.settings import ServerName, ServerSettings
from halfpi_hand.policy import catastrophes
from halfpi_hand.policy.values import Assignments, FullPath, Variables

TOOLS = {tool.name: tool for tool in (*DEVICE_TOOLS, *PEOPLES_TOOLS, RAW_EXEC)}
EXEC_TOOL = "exec_command"
GLANCES = {
    "briefing": "read_file",
    "list_folder": "list_files",
    "list_documents": "read_document",
    NEEDS_TOOL: EXEC_TOOL,
    FILES_TOOL: "read_file",
}
"""Reads that nobody asks for by name, each with the tool that shows as much and whose policy it follows."""
_DENIED_WITH = {
    "read_document": "read_file",
    "list_documents": "list_files",
    SEND_TOOL: "read_file",
    RECEIVE_TOOL: "write_file",
    MEMORY_TOOL: "write_file",
}
_DIGEST = re.compile("[0-9a-f]{64}")
WORKSPACE_NAME = re.compile(r"\w[\w.-]{0,63}")


def _tool_name(name: str) -> str:
    if name not in TOOLS and not server_of(name):
        raise ValueError(f"there is no tool named {name!r}; there are {', '.join(TOOLS)}, and SERVER.TOOL for MCP")
    return name


def _command(command: str) -> str:
    if not command.strip():
        raise ValueError("expected a command")
    return command.strip()


def _signing_key(key: str) -> str:
    if not re.fullmatch("[0-9a-f]{64}", key.lower()):
        raise ValueError("expected a Face's signing key: the 64 characters that `halfpi whoami` prints")
    return key.lower()


def _workspace_name(name: str) -> str:
    if not WORKSPACE_NAME.fullmatch(name):
        raise ValueError("expected up to 64 letters, digits, dots, dashes and underscores")
    return name


_Tools = tuple[Annotated[str, AfterValidator(_tool_name)], ...]
_Patterns = Annotated[
    tuple[Annotated[str, Field(min_length=1, max_length=200)], ...], Field(max_length=limits.LISTED_PACKS)
]
_Paths = Annotated[tuple[FullPath, ...], Field(max_length=limits.EXTRA_PATHS)]
_Command = Annotated[str, Field(max_length=limits.LISTED_COMMAND_CHARS), AfterValidator(_command)]
_Commands = Annotated[tuple[_Command, ...], Field(max_length=limits.LISTED_COMMANDS)]


class OfferedFolder(Settings):
    name: Annotated[str, AfterValidator(_workspace_name)]
    path: FullPath


class Policy(Settings):
    description: Annotated[str, Field(max_length=limits.DESCRIPTION_CHARS)] = ""
    max_access: Access = Access.NETWORK
    allow_tools: _Tools | None = None
    deny_tools: _Tools = ()
    allow_packs: _Patterns | None = None
    deny_packs: _Patterns = ()
    deny_paths: tuple[Annotated[str, Field(min_length=1)], ...] = ()
    pass_env: Variables = ()
    mask_env: Variables = ()
    set_env: Assignments = Field(default_factory=dict)
    sandbox: Literal["auto", "bubblewrap", "landlock", "seatbelt", "none"] = "auto"
    inspect: bool = False
    readable_paths: _Paths = ()
    writable_paths: _Paths = ()
    host_commands: _Commands = ()
    deny_commands: _Commands = catastrophes.DEFAULTS
    approvers: Annotated[tuple[Annotated[str, AfterValidator(_signing_key)], ...], Field(max_length=100)] = ()
    mcp: Annotated[dict[ServerName, ServerSettings], Field(max_length=SERVERS)] = Field(default_factory=dict)
    agents: Annotated[dict[AgentName, AgentSettings], Field(max_length=AGENTS)] = Field(default_factory=dict)
    workspaces: Annotated[tuple[OfferedFolder, ...], Field(max_length=limits.WORKSPACES)]
    """Required, and last in the file that we write, so that a half-saved file is invalid and not a laxer policy."""

    @field_validator("workspaces")
    @classmethod
    def _names_differ(cls, workspaces: tuple[OfferedFolder, ...]) -> tuple[OfferedFolder, ...]:
        for name, count in Counter(workspace.name for workspace in workspaces).items():
            if count > 1:
                raise ValueError(f"{count} workspaces are named {name!r}")
        return workspaces

    @model_validator(mode="after")
    def _servers_exist(self) -> Self:
        for tool in (*self.deny_tools, *(self.allow_tools or ())):
            if (server := server_of(tool)) and server not in self.mcp:
                raise ValueError(f"allow_tools or deny_tools names {tool!r}, but there is no [mcp.{server}]")
        return self

    def workspace(self, name: str | None) -> OfferedFolder | None:
        """The one of that name; with no name, the first. WORKSPACE/NAME is a worktree, which may not exist yet."""
        above, slash, worktree = (name or "").partition("/")
        if slash and (parent := self.workspace(above)) and WORKSPACE_NAME.fullmatch(worktree):
            return parent.model_copy(update={"name": name, "path": parent.path / WORKTREES / worktree})
        return next((offered for offered in self.workspaces if name in (None, offered.name)), None)

    def key_against(self, tool: str) -> str | None:
        """The key that forbids this tool, if one does."""
        if server := server_of(tool):
            return self.key_against_server(server) or self._key_against_served(server, tool)
        if tool in self.deny_tools or (TOOLS[tool].runs_programs and EXEC_TOOL in self.deny_tools):
            return "deny_tools"
        if _DENIED_WITH.get(tool) in self.deny_tools:
            return "deny_tools"
        if tool in GLANCES:
            return self.key_against(GLANCES[tool])
        if self.allow_tools is not None and tool not in self.allow_tools:
            return "allow_tools"
        return None

    def key_against_pack(self, name: str, digest: str) -> str | None:
        """The key that forbids this pack, if one does. An entry is a name, a glob of names, or a whole digest."""

        def listed(entries: tuple[str, ...]) -> bool:
            return any(
                entry == digest if _DIGEST.fullmatch(entry) else fnmatchcase(name.lower(), entry)
                for entry in map(str.lower, entries)
            )

        if listed(self.deny_packs):
            return "deny_packs"
        return "allow_packs" if self.allow_packs is not None and not listed(self.allow_packs) else None

    def key_against_server(self, server: str) -> str | None:
        """The key that forbids all tools of this MCP server, if one does. Nothing keeps one from running programs."""
        if EXEC_TOOL in self.deny_tools or f"{server}.*" in self.deny_tools:
            return "deny_tools"
        if self.allow_tools is not None and server not in map(server_of, self.allow_tools):
            return "allow_tools"
        return None

    def _key_against_served(self, server: str, tool: str) -> str | None:
        if any(fnmatchcase(tool, pattern) for pattern in self.deny_tools):
            return "deny_tools"
        if self.allow_tools is not None and not any(fnmatchcase(tool, pattern) for pattern in self.allow_tools):
            return "allow_tools"
        return None if self.mcp[server].lists(tool.partition(".")[2]) else f"mcp.{server}"
