"""From a call to a run: through ToolRuntime and Mind's gate, into the store."""

import hashlib
import json
from dataclasses import dataclass
from typing import Any

from gateway_core.wire import JsonObject, Refuser
from halfpi_core import Admission, ToolRuntime, Verdict
from halfpi_core.tools import (
    DELEGATE_TOOL,
    DEVICE_TOOLS,
    PACK_TOOL,
    PEOPLES_TOOLS,
    RAW_EXEC,
    DelegateArguments,
    PackToolArguments,
    RawExecArguments,
    is_host_command,
)
from halfpi_mind.approvals import records as approvals
from halfpi_mind.conversations.desk import Desk
from halfpi_mind.devices.records import Device
from halfpi_mind.hands import served, worktrees
from halfpi_mind.runs import lifecycle, wording
from halfpi_mind.runs.gate import Gate
from halfpi_mind.runs.records import Run
from halfpi_mind.runs.states import Cause, State
from halfpi_mind.store.contents import Shown
from halfpi_mind.store.transaction import new_id
from halfpi_mind.turns.records import Turn

device_runtime: ToolRuntime[Any] = ToolRuntime(DEVICE_TOOLS)
"""Mind validates and decides with it. Only a Hand has a context to execute these tools in."""
peoples_runtime: ToolRuntime[Any] = ToolRuntime((*DEVICE_TOOLS, *PEOPLES_TOOLS, RAW_EXEC))


@dataclass(frozen=True)
class Intent:
    """A call as it was asked for, and where it would go."""

    tool: str
    args: JsonObject
    call: str | None = None
    own: bool = False
    hand: Device | None = None
    workspace: str | None = None
    subject: str | None = None
    step: str | None = None
    stored: JsonObject | None = None
    """What to store in place of arguments that hold memory."""


def admit_for_hand(intent: Intent, gate: Gate, runtime: ToolRuntime[Any] = device_runtime) -> Admission:
    if server := served.server_for(intent.hand, intent.tool):
        runtime = served.runtime_for(server, intent.tool)
    sandboxed = False
    if intent.hand and (offer := intent.hand.offer) and not is_host_command(intent.args, offer.host_commands):
        name = worktrees.parent_of(intent.workspace)
        sandboxed = any(workspace.sandboxed for workspace in offer.workspaces if workspace.name == name)
    return runtime.admit(intent.tool, intent.args, gate, workspace=intent.workspace, sandboxed=sandboxed)


def record(desk: Desk, turn: Turn, intent: Intent, admission: Admission, gate: Gate | None) -> Run:
    """Store a run as its gate decided: queued, waiting for an approval, or rejected."""
    call, verdict = admission.call, admission.decision.verdict
    command = RawExecArguments.model_validate(call.args) if call and call.tool == "exec_command" else None
    program = PackToolArguments.model_validate(call.args) if call and call.tool == PACK_TOOL else command
    args_json = call.args_json if call else json.dumps(intent.args)
    if intent.stored is not None:
        args_json = json.dumps(intent.stored, sort_keys=True, ensure_ascii=False)
    content = desk.put(
        Shown(subject=wording.subject({"command": intent.subject} if intent.subject else intent.args)), args_json
    )
    offer, rule = intent.hand.offer if intent.hand else None, gate.rule if gate else None
    task = DelegateArguments.model_validate(call.args) if call and call.tool == DELEGATE_TOOL else None
    timed = program or task or served.server_for(intent.hand, intent.tool)
    run = Run(
        id=new_id("run"),
        conversation=desk.conversation.id,
        turn=turn.id,
        seq=desk.next_seq,
        call=intent.call,
        step=intent.step,
        own=intent.own,
        hand=intent.hand.id if intent.hand else None,
        workspace=intent.workspace,
        tool=intent.tool,
        args=content,
        fingerprint=_fingerprint(turn, intent, args_json),
        project=turn.project,
        approved_by=gate.approved_by if gate and verdict is Verdict.RUN else None,
        rule=rule.id if rule else None,
        rule_kind=gate.rule_kind if gate else None,
        signed_for=offer.journal if offer and offer.approvers and verdict is Verdict.ASK else None,
        grant=rule.grant if rule else None,
        access=call.access if call else None,
        background=program.background if program else False,
        timeout_s=timed.timeout_s if timed else 0,
        state=State.NEEDS_APPROVAL if verdict is Verdict.ASK else State.QUEUED,
        created_at=desk.now,
    ).insert(desk.tx)
    desk.runs.append(run)
    announce(desk, turn, run)
    if verdict is Verdict.ASK:
        approvals.request(desk, run)
    elif verdict is Verdict.REFUSE:
        lifecycle.end(desk, run, Cause.REFUSED, admission.decision.reason, Refuser.MIND)
    return run


def _fingerprint(turn: Turn, intent: Intent, args_json: str) -> str:
    parts = (turn.id, intent.tool, intent.hand.id if intent.hand else "", intent.workspace or "", args_json)
    return hashlib.sha256("\n".join(parts).encode()).hexdigest()[:16]


def announce(desk: Desk, turn: Turn, run: Run) -> None:
    facts = {"access": run.access, "parent": run.parent}
    hand = desk.name_of(run.hand)
    desk.emit("run.created", run.args, turn=turn.id, run=run.id, hand=hand, tool=run.tool, status=run.state, **facts)
    authority = {"by": desk.name_of(turn.asked_by), "approved_by": desk.name_of(run.approved_by), "rule": run.rule}
    desk.audit("run.created", run, run.args, hand_id=run.hand, workspace=run.workspace, **facts, **authority)
