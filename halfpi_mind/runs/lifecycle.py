"""A run's changes of state. Each is one conditional update and one event."""

from gateway_core.wire import Outcome, PackResult, Refuser, RunStatus
from halfpi_core.tools import MEMORY_TOOL
from halfpi_mind import limits
from halfpi_mind.approvals import records as approvals
from halfpi_mind.conversations import history
from halfpi_mind.conversations.desk import Desk
from halfpi_mind.evidence import changes
from halfpi_mind.memory_files import carrying
from halfpi_mind.notifications import causes
from halfpi_mind.packs.triggers import causes as pack_events
from halfpi_mind.runs import wording
from halfpi_mind.runs.records import Run
from halfpi_mind.runs.states import NEXT, Cause, State
from halfpi_mind.store import contents
from halfpi_mind.store.contents import Shown


def move(desk: Desk, run: Run, cause: Cause, **values: object) -> None:
    """Take a run to a state that is not an end."""
    before = run.state.status
    run.update(desk.tx, state=NEXT[run.state, cause], **values)
    if run.state.status is not before:
        desk.emit("run.status", turn=run.turn, run=run.id, status=run.state.status)


def end(desk: Desk, run: Run, cause: Cause, remark: str, refused_by: Refuser | None = None) -> None:
    """End a run on Mind's own authority."""
    state = NEXT[run.state, cause]
    _conclude(desk, run, state, Outcome(status=state.status, remark=remark), refused_by)


def end_as_reported(desk: Desk, run: Run, outcome: Outcome) -> None:
    refuser = Refuser.MIND if run.own else Refuser.HAND
    state = NEXT[run.state, outcome.status]
    _conclude(desk, run, state, outcome, refuser if state is State.REJECTED else None)


def cancel(desk: Desk, run: Run, by: str) -> None:
    """A run that no Hand holds ends now. One that was sent ends when its Hand says so."""
    if run.state in (State.NEEDS_APPROVAL, State.QUEUED):
        end(desk, run, Cause.CANCEL_ASKED, f"Cancelled by {by} before it started.")
    elif run.parent:  # a step that has begun stops only with its agent
        return
    elif run.state in (State.SENT, State.RUNNING):
        move(desk, run, Cause.CANCEL_ASKED, cancel_wanted=True)
        desk.audit("run.cancelled", run, by=by)
        if run.own:
            end_as_reported(desk, run, Outcome(status=RunStatus.CANCELLED, remark=f"Cancelled by {by}."))
    elif run.state is State.LOST and run.late_outcome is None:  # its Hand may still be running it
        if not any(other is run for other in desk.runs):
            desk.runs.append(run)
        run.update(desk.tx, cancel_wanted=True, open=True)


def store_outcome(desk: Desk, run: Run, outcome: Outcome) -> str:
    """Store what a run produced, and which files it changed."""
    output, remark = desk.redact(outcome.output), desk.redact(outcome.remark)
    kept = outcome.model_copy(update={"output": output, "remark": remark, "changed": (), "folders": (), "data": ""})
    if kept.pack:
        result = PackResult.model_validate_json(desk.redact(kept.pack.model_dump_json()))
        kept = kept.model_copy(update={"pack": result})
    shown = Shown(
        output=output[-limits.SHOWN_OUTPUT_CHARS :],
        remark=remark[: limits.SHOWN_REMARK_CHARS],
        uncovered=outcome.uncovered or None,
    )
    changes.store(desk, run, outcome.changed + outcome.folders)
    return desk.put(shown, kept.model_dump_json(exclude_defaults=True))


def tell_later(desk: Desk, run: Run, outcome: str, status: RunStatus, exit_code: int | None, *, late: bool) -> None:
    """Put news of a run that nobody waits for into the conversation. It starts no turn, and so costs nothing."""
    subject, shown = contents.shown(desk.tx, run.args).subject, contents.shown(desk.tx, outcome)
    headline = wording.news(run, subject or run.tool, status, exit_code, late=late)
    content = desk.put(Shown(text=headline), wording.note_for_model(headline, status, shown))
    history.leave_note(desk, content)
    desk.emit("note", content, turn=run.turn, run=run.id)


def _close_steps(desk: Desk, delegation: Run, *, lost: bool) -> None:
    for step in desk.runs:
        if step.parent != delegation.id or not step.open:
            continue
        step.update(desk.tx, answered=True, open=not step.state.ended)
        if step.state in (State.NEEDS_APPROVAL, State.QUEUED):
            end(desk, step, Cause.CANCEL_ASKED, "Its delegation ended first.")
        elif not step.state.ended:
            status = RunStatus.LOST if lost else RunStatus.CANCELLED
            end_as_reported(desk, step, Outcome(status=status, remark="Its delegation ended with no result for it."))


def _conclude(desk: Desk, run: Run, state: State, outcome: Outcome, refused_by: Refuser | None) -> None:
    if run.state is State.NEEDS_APPROVAL:
        approvals.withdraw(desk, run)
    if run.is_delegation:
        _close_steps(desk, run, lost=state is State.LOST)
    content = store_outcome(desk, run, outcome)
    run.update(
        desk.tx,
        state=state,
        open=not run.answered,
        outcome=content,
        exit_code=outcome.exit_code,
        refused_by=refused_by,
        ended_at=desk.now,
    )
    desk.emit(
        "run.ended", content, turn=run.turn, run=run.id, status=state, exit_code=run.exit_code, refused_by=refused_by
    )
    facts = {"status": state, "exit_code": run.exit_code, "refused_by": refused_by}
    desk.audit("run.ended", run, content, changed_files=len(outcome.changed) or None, **facts)
    pack_events.run_ended(desk, run)
    if run.tool == MEMORY_TOOL:
        carrying.ended(desk, run, outcome)
    if run.answered and not run.parent and (run.background or state is not State.CANCELLED):
        tell_later(desk, run, content, state.status, run.exit_code, late=False)
        causes.task_ended(desk, run)
