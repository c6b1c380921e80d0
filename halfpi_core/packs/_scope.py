"""A pack's rights in the form that a signed grant holds. Mind and the signing Face must arrive at the same."""

from gateway_core.wire import Access
from halfpi_core._modes import Verdict, verdict_of
from halfpi_core._statements import PackScope, Scope
from halfpi_core.packs._capabilities import tools_of
from halfpi_core.packs._manifest import Manifest


def scope_of(manifest: Manifest, digest: str, workspace: str, *, own: bool = True) -> Scope:
    """`manifest` is as configured. Outside its `own` place, a pack has only the tools of the steps that roam."""

    def runs(tool: str, access: Access = Access.READ) -> bool:
        here = own or any(step.roams and step.tool == tool for step in manifest.prepare)
        return here and verdict_of(manifest.mode, access) is not Verdict.REFUSE

    built_in = [*tools_of(manifest.permissions.requires), *(f"{server}.*" for server in manifest.mcp_servers)]
    stepped = [step.tool for step in manifest.prepare if step.roams and manifest.tool(step.tool) is None]
    pack = PackScope(
        name=manifest.name,
        digest=digest,
        tools={tool.name: tool.access for tool in manifest.tools if not tool.approval and runs(tool.name, tool.access)},
        commands={each.command: each.access for each in manifest.commands if runs("exec_command", each.access)},
        permitted=tuple(sorted(set(built_in if own else stepped))),
        worktrees=own and manifest.worktree,
    )
    unasked = [access for access in Access if verdict_of(manifest.mode, access) is Verdict.RUN]
    return Scope(workspace=workspace, access=unasked[-1], pack=pack)
