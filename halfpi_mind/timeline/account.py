"""One turn's part in a path's history."""

import json
from collections.abc import Sequence
from itertools import groupby
from typing import Any, Literal

from sqlalchemy import Row, bindparam, select

from gateway_core.wire import Role, Verification, WhyChange, WhyTurn, Words
from halfpi_core.tools import DELEGATE_TOOL, RECEIVE_TOOL
from halfpi_mind.devices.records import Device
from halfpi_mind.memory.audience import Audience
from halfpi_mind.runs import wording
from halfpi_mind.runs.records import Run
from halfpi_mind.store import contents
from halfpi_mind.store.schema import contents as contents_table
from halfpi_mind.store.schema import conversations, devices, events, projects, runs, turns
from halfpi_mind.store.transaction import Reader, instant
from halfpi_mind.timeline import authority, files, limits, reasons, undoing, words
from halfpi_mind.timeline.files import Target
from halfpi_mind.timeline.remembered import Sight
from halfpi_mind.turns.records import Turn

_THROUGH: dict[str, Literal["command", "agent", "copy", "undo"]] = {
    "exec_command": "command",
    "pack_tool": "command",
    DELEGATE_TOOL: "agent",
    RECEIVE_TOOL: "copy",
    "undo": "undo",
}
_TURN = (
    select(
        turns,
        conversations.c.name.label("conversation_name"),
        projects.c.name.label("project_name"),
        devices.c.name.label("asker"),
        contents_table.c.shown,
    )
    .join_from(turns, conversations)
    .join(devices, devices.c.id == turns.c.asked_by)
    .outerjoin(projects, projects.c.id == turns.c.project)
    .outerjoin(contents_table, contents_table.c.id == turns.c.request)
    .where(turns.c.id == bindparam("turn"))
)
_RUNS = authority.RUNS.where(runs.c.id.in_(bindparam("ids", expanding=True))).order_by(runs.c.seq)
_STEERING = (
    select(events.c.facts, contents_table.c.shown)
    .outerjoin(contents_table, contents_table.c.id == events.c.content)
    .where(events.c.conversation == bindparam("conversation"), events.c.type == "steering")
    .where(events.c.seq.between(bindparam("first"), bindparam("last")))
    .order_by(events.c.seq)
)


def of(reader: Reader, target: Target, hand: Device, id: str, role: Role) -> WhyTurn:
    (row,) = reader.all(_TURN, turn=id)
    turn, changed = Turn.of(row), target.changes_in(reader, id)
    by_run = {run: list(rows) for run, rows in groupby(changed, lambda change: change.run)}
    shown_runs = reader.all(_RUNS, ids=list(by_run)[-limits.CHANGES_PER_TURN :])
    undone, undos = undoing.of(reader, target, id, {change.path for change in changed})
    action, memories, memory_count = reasons.of(reader, turn, Sight(Audience(role, turn.project), reader.now))
    return WhyTurn(
        turn=id,
        conversation=turn.conversation,
        conversation_name=row.conversation_name,
        project=row.project_name,
        at=instant(turn.created_at),
        status=turn.state,
        mode=turn.mode,
        agent=turn.agent,
        asked=Words(by=row.asker, text=words.said(row.shown, limits.REQUEST_CHARS)),
        steering=_steering(reader, turn, shown_runs[-1].seq),
        undoes=turn.undoes,
        changes=tuple(_change(reader, turn, run, by_run[run.id], hand.name) for run in shown_runs),
        change_count=len(by_run),
        verification=_verification(reader, turn, target, shown_runs),
        undone=undone,
        undos=undos,
        action=action,
        memories=memories,
        memory_count=memory_count,
    )


def _steering(reader: Reader, turn: Turn, until: int) -> tuple[Words, ...]:
    rows = reader.all(_STEERING, conversation=turn.conversation, first=turn.seq, last=until)
    ours = [(facts["by"], row.shown) for row in rows if (facts := json.loads(row.facts))["turn"] == turn.id]
    return tuple(Words(by=by, text=words.said(shown)) for by, shown in ours[-limits.STEERING_PER_TURN :])


def _change(reader: Reader, turn: Turn, run: Row[Any], changed: Sequence[Row[Any]], hand: str) -> WhyChange:
    verifying, listed = run.id == turn.verification, files.listed(changed, hand, run.workspace)
    steps, count = authority.steps(reader, run, [it.path for it in listed]) if run.tool == DELEGATE_TOOL else ((), 0)
    return WhyChange(
        run=run.id,
        at=instant(run.ended_at),
        through="verify" if verifying else _THROUGH.get(run.tool, "tool"),
        tool=run.tool,
        subject=words.said(run.shown),
        files=listed,
        file_count=len(changed),
        uncertain=any(change.uncertain for change in changed),
        authority=authority.of(run, verifying=verifying),
        steps=steps,
        step_count=count,
    )


def _verification(reader: Reader, turn: Turn, target: Target, changing: Sequence[Row[Any]]) -> Verification:
    if turn.verification is None:
        return Verification()
    run, remark = Run.referred_to(reader, turn.verification), ""
    status = wording.verdict(run.state.status, run.exit_code)
    if status == "not_run":
        remark = f"Its run: {wording.end(run.state.status, None).replace('_', ' ')}."
    elif (run.hand, run.workspace) != (target.hand, target.workspace):
        remark = "It ran in another place, and did not check this change."
    elif any(other.id != run.id and other.ended_at > run.created_at for other in changing):
        remark = "It may have missed a change by a background run that ended later."
    command = words.start(contents.shown(reader, turn.verify_command).text or "")
    return Verification(status=status, command=command, exit_code=run.exit_code, run=run.id, remark=remark)
