"""The Hand's own decision on a call. Mind's approval is an input, never an override."""

from gateway_core import VERSION
from gateway_core.wire import Access, Call
from halfpi_core import Decision, FrozenCall, Verdict
from halfpi_core.tools import DELEGATE_TOOL, PACK_TOOL, is_host_command, shown
from halfpi_hand.agents.installed import against_agent
from halfpi_hand.policy.catastrophes import catastrophe
from halfpi_hand.policy.model import OfferedFolder
from halfpi_hand.policy.source import LoadedPolicy
from halfpi_hand.sandbox.obstacles import obstacle
from halfpi_hand.sandbox.paths import real, resolve, within_any


def decide(policy: LoadedPolicy, sent: Call, call: FrozenCall) -> Decision:
    """`sent` is what Mind said of the call, and `call` what this Hand makes of it."""
    reason = _against_policy(policy, sent, call) or _against_mind(sent, call)
    return Decision(Verdict.REFUSE, reason) if reason else Decision(Verdict.RUN)


def _against_policy(policy: LoadedPolicy, sent: Call, call: FrozenCall) -> str | None:
    rules = policy.rules
    if key := rules.key_against(call.tool):
        return f"This device's owner does not allow {call.tool}. See {policy.cite(key)}."
    if sent.pack and (key := rules.key_against_pack(sent.pack.name, sent.pack.digest)):
        return f"This device's owner does not allow the pack {shown(sent.pack.name)}. See {policy.cite(key)}."
    if call.tool == PACK_TOOL and not sent.pack:
        return "Only a pack's run can call a pack's tool."
    if call.runs_programs and (pattern := catastrophe(str(call.args.get("command", "")), rules.deny_commands)):
        return (
            f"This device's owner refuses commands like `{pattern}` at every level. See {policy.cite('deny_commands')}."
        )
    if call.tool == DELEGATE_TOOL and (reason := against_agent(rules, str(call.args["agent"]))):
        return reason
    if (workspace := rules.workspace(call.workspace)) is None:
        names = ", ".join(each.name for each in rules.workspaces) or "none"
        wanted = f" named {call.workspace!r}" if call.workspace is not None else ""
        return f"This device has no workspace{wanted}. It offers: {names}. See {policy.cite('workspaces')}."
    offered = rules.workspace(workspace.name.partition("/")[0]) or workspace  # a worktree is made on first use
    if not offered.path.is_dir():
        return f"The folder of workspace {offered.name}, {offered.path}, is gone. See {policy.cite('workspaces')}."
    changeable = [real(path) for path in (*(each.path for each in rules.workspaces), *rules.writable_paths)]
    if link := next((link for link in resolve(workspace.path)[1] if within_any(link, changeable)), None):
        return (
            f"The path of workspace {workspace.name} goes through the link {link}, which a command could have made."
            f" Its owner can give the real path. See {policy.cite('workspaces')}."
        )
    return _against_level(policy, workspace, sent, call)


def _against_level(policy: LoadedPolicy, workspace: OfferedFolder, sent: Call, call: FrozenCall) -> str | None:
    rules, why = policy.rules, ""
    if not call.access.exceeds(rules.max_access):
        return None
    if call.runs_programs and is_host_command(call.args, rules.host_commands):
        if sent.approved_by:
            return None
        return f"This command runs outside the sandbox, and only after an approval. See {policy.cite('host_commands')}."
    if call.runs_programs and call.access is Access.HOST and (reason := obstacle(rules, workspace)):
        why = f" {reason} Without a sandbox, every command counts as `host`."
    return (
        f"The call needs `{call.access}` access, and this device's owner allows at most `{rules.max_access}`.{why}"
        f" See {policy.cite('max_access')}."
    )


def _against_mind(sent: Call, call: FrozenCall) -> str | None:
    if sent.model_extra:
        fields = ", ".join(sorted(sent.model_extra))[:200]
        return (
            f"The call has fields that this Hand ({VERSION}) does not know, and they might restrict it: {fields}."
            " Upgrade Half-Pi on this Hand."
        )
    if call.access.exceeds(sent.access):
        return f"The call needs `{call.access}` access on this device, but Mind passed it only for `{sent.access}`."
    return None
