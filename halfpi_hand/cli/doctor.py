"""`doctor`."""

import asyncio
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from gateway_core.wire import JsonObject
from halfpi_core import HalfPiError, home
from halfpi_core.console import print_json, printable
from halfpi_hand.cli.options import AsJson
from halfpi_hand.files import HandFiles
from halfpi_hand.policy.model import Policy
from halfpi_hand.policy.source import LoadedPolicy

if TYPE_CHECKING:
    from halfpi_hand.sandbox.doctor.checks import Finding

_COUNTS_AS_HOST = "Every command counts as `host` access."


def doctor(
    quick: Annotated[bool, typer.Option("--quick", help="Only name the sandbox; try nothing.")] = False,
    everything: Annotated[
        bool, typer.Option("--all", help="Also check its config, link and disk, as `halfpi doctor` does.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Try each restriction of the sandbox, each MCP server and each coding agent. Exits 1 if one fails."""
    if not everything:
        _try_confinement(quick, as_json)
        return
    if quick:
        raise HalfPiError("--quick and --all do not go together.", "Leave one out.")
    from halfpi_core.checkup import finish
    from halfpi_hand.checkup import examine_hand

    finish(examine_hand(HandFiles(home() / "hand")), as_json=as_json)


def _try_confinement(quick: bool, as_json: bool) -> None:
    from halfpi_hand.agents.doctor import try_agents
    from halfpi_hand.mcp.doctor import try_servers
    from halfpi_hand.sandbox.backends import Backend, choose
    from halfpi_hand.sandbox.doctor.checks import examine
    from halfpi_hand.sandbox.obstacles import obstacle

    path = home() / "hand" / "hand.toml"
    policy = LoadedPolicy.load(path) if path.exists() else LoadedPolicy(Policy(workspaces=()), path, "")
    rules = policy.rules
    chosen = choose(rules.sandbox)
    backend = chosen if isinstance(chosen, Backend) else None
    findings = asyncio.run(examine(rules.sandbox)) if backend and not quick else []
    obstacles = {workspace: obstacle(rules, workspace) for workspace in rules.workspaces}
    servers = [] if quick else asyncio.run(try_servers(policy))
    agents = [] if quick else asyncio.run(try_agents(rules))
    if as_json:
        report: JsonObject = {
            "sandbox": backend.kind.value if backend else None,
            "reason": None if backend else str(chosen),
            "landlock_abi": backend.landlock_abi if backend else None,
            "checks": [finding.model_dump() for finding in findings],
            "mcp_servers": [asdict(server) for server in servers],
            "agents": [asdict(agent) for agent in agents],
            "workspaces": [
                {"name": workspace.name, "path": str(workspace.path), "sandboxed": not reason, "reason": reason}
                for workspace, reason in obstacles.items()
            ],
        }
        print_json(report)
    elif backend:
        version = f" (the kernel has Landlock ABI {backend.landlock_abi})" if backend.landlock_abi else ""
        print("\n".join([f"Sandbox: {backend.kind}{version}", *map(_line, findings)]))
        for workspace, reason in obstacles.items():
            verdict = f"not sandboxed. {reason} {_COUNTS_AS_HOST}" if reason else "sandboxed."
            print(printable(f"Workspace {workspace.name} ({workspace.path}): {verdict}"))
    else:
        print(printable(f"This device has no sandbox: {chosen}. {_COUNTS_AS_HOST}"))
    for trial in () if as_json else (*servers, *agents):
        print(printable(str(trial)))
    broken = not all(server.works for server in servers) or any(agent.problem for agent in agents)
    if broken or any(finding.status == "fails" for finding in findings):
        raise typer.Exit(1)


def _line(finding: "Finding") -> str:
    detail = f"\n{'':13}{finding.detail}" if finding.detail else ""
    return f"  {finding.status.replace('_', ' '):11}{finding.claim}{detail}"
