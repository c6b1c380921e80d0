"""What `permissions.requires` can name, and the tools that each name gives."""

from collections.abc import Iterable

from halfpi_core.tools._served import server_of

CAPABILITIES = {
    "file.read": ("read_file", "list_files", "grep"),
    "file.write": ("write_file", "edit_file"),
    "shell.exec": ("exec_command", "list_runs", "read_output", "await_run", "cancel_run"),
    "web.fetch": ("web_fetch",),
    "web.search": ("web_search",),
    "memory.read": ("recall",),
    "memory.propose": ("propose_memory",),
    "documents.search": ("search",),
    "hands.list": ("list_hands",),
    "agent.delegate": ("delegate",),
    "timeline.read": ("timeline",),
}
STATE_TOOLS = ("get_state", "set_state")
ROLES = ("operator.read", "operator.write")
RESERVED_TOOLS = frozenset(
    ("use_hand", "select_hand", "copy", "undo", "pack_tool", "start_pack", "run_pack", "draft_pack", *STATE_TOOLS)
).union(*CAPABILITIES.values())
"""A pack's own tool may not take one of these names."""
MCP = "mcp."


def tools_of(capabilities: Iterable[str]) -> frozenset[str]:
    """The built-in tools that these give. It leaves out the state tools, MCP tools and a pack's own."""
    return frozenset(tool for capability in capabilities for tool in CAPABILITIES.get(capability, ()))


def servers_of(capabilities: Iterable[str]) -> tuple[str, ...]:
    """The MCP servers whose tools these give."""
    return tuple(capability.removeprefix(MCP) for capability in capabilities if capability.startswith(MCP))


def permits(capabilities: tuple[str, ...], tool: str) -> bool:
    return tool in tools_of(capabilities) or tool in STATE_TOOLS or server_of(tool) in servers_of(capabilities)
