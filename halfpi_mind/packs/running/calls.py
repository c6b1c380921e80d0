"""What the names and arguments of a pack run's calls stand for. None of this allows anything."""

import re
from dataclasses import replace

from gateway_core.wire import ServedTool
from halfpi_mind.conversations.desk import Desk
from halfpi_mind.packs import tooling
from halfpi_mind.packs.running.bounds import step_named
from halfpi_mind.packs.running.work import Work
from halfpi_mind.runs.intake import Intent
from halfpi_mind.turns.records import Turn

_NAME_CHARS = 64


def is_own(desk: Desk, turn: Turn, tool: str) -> bool:
    return Work.of(desk, turn).manifest.tool(tool) is not None


def of_own_tool(desk: Desk, turn: Turn, intent: Intent) -> Intent:
    """Raises a `Refusal`."""
    work = Work.of(desk, turn)
    step = step_named(work.manifest, intent.step)
    return tooling.intent_for(desk.tx, work.run, intent, background=bool(step and step.background))


def as_meant(desk: Desk, turn: Turn, intent: Intent) -> Intent:
    """An MCP tool gets its real name, and a granted command that names no level the one that it was granted."""
    work = Work.of(desk, turn)
    if served := served_tools(work).get(intent.tool):
        return replace(intent, tool=served.name)
    if intent.tool == "exec_command" and intent.args.get("access") is None:
        for granted in work.manifest.commands:
            if granted.command == str(intent.args.get("command")).strip(" \n"):
                return replace(intent, args=intent.args | {"access": granted.access})
    return intent


def served_tools(work: Work) -> dict[str, ServedTool]:
    """The permitted MCP tools, by names that every provider takes."""
    wanted, named = work.manifest.mcp_servers, dict[str, ServedTool]()
    offer = work.desk.device(work.turn.hand).offer if wanted and work.turn.hand else None
    for tool in (
        tool for server in (offer.mcp_servers if offer else ()) if server.name in wanted for tool in server.tools
    ):
        name = re.sub(r"[^A-Za-z0-9_-]", "_", tool.name.replace(".", "__", 1))[:_NAME_CHARS]
        if name in named or work.manifest.tool(name):
            name = f"{name[: _NAME_CHARS - 8]}_{len(named)}"
        named[name] = tool
    return named
