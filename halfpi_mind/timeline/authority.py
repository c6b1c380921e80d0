"""Who or what let a run go ahead."""

from collections.abc import Collection
from typing import Any

from sqlalchemy import Row, bindparam, select

from gateway_core.wire import ApprovedStep, Authority
from halfpi_mind.store.schema import approvals, contents, devices, runs
from halfpi_mind.store.transaction import Reader
from halfpi_mind.timeline import limits, words

RUNS = (
    select(runs, devices.c.name.label("approver"), approvals.c.id.label("approval"), contents.c.shown)
    .select_from(runs)
    .outerjoin(devices, devices.c.id == runs.c.approved_by)
    .outerjoin(approvals, approvals.c.run == runs.c.id)
    .outerjoin(contents, contents.c.id == runs.c.args)
)
_STEPS = RUNS.where(
    runs.c.turn == bindparam("turn"), runs.c.parent == bindparam("parent"), runs.c.approved_by.is_not(None)
).order_by(runs.c.seq)


def of(run: Row[Any], *, verifying: bool = False) -> Authority:
    """Of a row of `RUNS`. A call that was waiting when a rule was made for it counts as the rule's."""
    if run.rule_kind == "pack":
        return Authority(kind="pack", by=run.approver, rule=run.rule, signed=bool(run.grant))
    if run.rule:
        return Authority(kind="rule", by=run.approver, rule=run.rule, rule_kind=run.rule_kind, signed=bool(run.grant))
    if run.approver is None:
        return Authority(kind="mode")
    if run.approval:
        return Authority(kind="person", by=run.approver, approval=run.approval, signed=bool(run.signature))
    return Authority(kind="project" if verifying else "typed", by=run.approver)


def steps(reader: Reader, delegation: Row[Any], paths: Collection[str]) -> tuple[tuple[ApprovedStep, ...], int]:
    """Some of the agent's steps that were approved, and the number of all."""
    rows = reader.all(_STEPS, turn=delegation.turn, parent=delegation.id)
    subjects = {row.id: words.said(row.shown) for row in rows}
    first = sorted(rows, key=lambda row: not any(path in subjects[row.id] for path in paths))[: limits.STEPS_PER_CHANGE]
    listed = (ApprovedStep(run=row.id, tool=row.tool, subject=subjects[row.id], authority=of(row)) for row in first)
    return tuple(listed), len(rows)
