"""An approval's row, and its changes of state."""

import logging

from sqlalchemy import bindparam

from gateway_core.wire import Proof
from halfpi_core import ApprovalStatement
from halfpi_mind.approvals import questions
from halfpi_mind.approvals.states import NEXT, Cause, State
from halfpi_mind.conversations.desk import Desk
from halfpi_mind.devices.records import Device
from halfpi_mind.errors import NotFound
from halfpi_mind.notifications import causes, outbox
from halfpi_mind.runs.records import Run
from halfpi_mind.store.rows import Stored
from halfpi_mind.store.schema import approvals
from halfpi_mind.store.transaction import Reader, new_id

log = logging.getLogger(__name__)

_PENDING = approvals.select().where(approvals.c.state == State.PENDING, approvals.c.run == bindparam("run"))


class Approval(Stored):
    table = approvals

    conversation: str
    run: str
    project: str | None
    state: State = State.PENDING
    decided_by: str | None = None
    created_at: float
    expires_at: float
    ended_at: float | None = None


def find_approval(reader: Reader, id: str) -> Approval:
    if (approval := Approval.get(reader, id)) is None:
        raise NotFound(f"There is no approval {id!r}. `halfpi approvals` lists the pending ones.")
    return approval


def pending_for(reader: Reader, run: Run) -> Approval | None:
    row = reader.first(_PENDING, run=run.id)
    return Approval.of(row) if row else None


def request(desk: Desk, run: Run) -> None:
    statement = statement_of(desk.tx, run, desk.device(run.hand)) if run.hand else None
    approval = Approval(
        id=statement.id if statement else new_id("appr"),
        conversation=run.conversation,
        run=run.id,
        project=run.project,
        created_at=desk.now,
        expires_at=desk.now + desk.limits.approval_wait_s,
    ).insert(desk.tx)
    desk.emit("approval.requested", turn=run.turn, run=run.id, approval=approval.id)
    ids = {"event": "approval.requested", "approval": approval.id, "turn": run.turn, "run": run.id}
    desk.tx.on_commit.append(lambda: log.info("Approval requested.", extra=ids))
    causes.approval_requested(desk, approval.id, run)


def close(desk: Desk, approval: Approval, run: Run, cause: Cause, by: str | None = None, **facts: object) -> None:
    """End a pending approval. `by` is the Face that decided, and `facts` are for the audit trail."""
    approval.update(desk.tx, state=NEXT[approval.state, cause], decided_by=by, ended_at=desk.now)
    outbox.withdraw(desk.tx, approval.id)
    name, status = desk.name_of(by), approval.state
    desk.emit("approval.ended", run.answers, turn=run.turn, run=run.id, approval=approval.id, status=status, by=name)
    desk.audit("approval.ended", run, run.answers, by=name, device=by, approval=approval.id, status=status, **facts)


def statement_of(reader: Reader, run: Run, hand: Device) -> ApprovalStatement | None:
    """What its approver signs, if its Hand wants a signature. It is made anew each time, since it holds content."""
    if run.signed_for is None or run.workspace is None or run.access is None:
        return None
    args = run.arguments(reader)
    if run.answers:
        args["answers"] = list(questions.answers_to(reader, run))
    return ApprovalStatement(
        hand=hand.public_key,
        journal=run.signed_for,
        run=run.id,
        turn=run.turn,
        workspace=run.workspace,
        access=run.access,
        tool=run.tool,
        args=args,
    )


def proofs_of(desk: Desk, run: Run) -> tuple[Proof, ...]:
    grants = (Proof.model_validate_json(run.grant),) if run.grant else ()
    if (
        run.hand
        and run.signature
        and run.approved_by
        and (statement := statement_of(desk.tx, run, desk.device(run.hand)))
    ):
        signer = desk.device(run.approved_by).signing_key
        return Proof(statement=statement.text, signer=signer, signature=run.signature), *grants
    return grants


def withdraw(desk: Desk, run: Run) -> None:
    if approval := pending_for(desk.tx, run):
        close(desk, approval, run, Cause.RUN_ENDED)
