"""A pack run's timeout. It counts neither waits for a person or an offline Hand, nor the time that Mind was down."""

from sqlalchemy import bindparam, select

from halfpi_mind.approvals.states import State as Answer
from halfpi_mind.conversations.jobs import Agenda
from halfpi_mind.packs.running import limits
from halfpi_mind.packs.running.work import Doing, Stage, Work
from halfpi_mind.runs import batches
from halfpi_mind.runs.records import Run
from halfpi_mind.runs.states import State
from halfpi_mind.store.schema import approvals

_FIRST_APPROVER = (
    select(approvals.c.decided_by)
    .where(approvals.c.state == Answer.APPROVED, approvals.c.conversation == bindparam("conversation"))
    .order_by(approvals.c.ended_at)
    .limit(1)
)


def left_s(work: Work) -> float:
    return work.manifest.timeout - work.progress.worked_s - _unnoted_s(work)


def note(work: Work, agenda: Agenda) -> None:
    """Record what the run does from now on, and ask for a look when its time is up."""
    doing = _doing(work)
    if doing is not work.progress.doing or (doing is Doing.WORK and _is_stale(work)):
        stop(work)
        work.progress.update(work.desk.tx, doing=doing)
    if doing is Doing.WORK:
        agenda.review_within(max(min(left_s(work), limits.CLOCK_NOTED_EVERY_S - _unnoted_s(work)), 0))


def stop(work: Work) -> None:
    """Put the time since the last note where it belongs."""
    desk, run, progress = work.desk, work.run, work.progress
    if progress.doing is Doing.WAITING_FOR_PERSON:
        first = desk.tx.first(_FIRST_APPROVER, conversation=run.conversation)
        waited = run.approval_wait_s + max(desk.now - progress.since, 0)
        run.update(desk.tx, approval_wait_s=waited, approved_by=desk.name_of(first.decided_by if first else None))
    progress.update(desk.tx, worked_s=progress.worked_s + _unnoted_s(work), since=desk.now)


def _is_stale(work: Work) -> bool:
    passed = work.desk.now - work.progress.since
    return not 0 <= passed < min(limits.CLOCK_NOTED_EVERY_S, work.desk.presence.listened_s)


def _unnoted_s(work: Work) -> float:
    """A note is due every few seconds, so a far longer gap is a jump of the clock, or a machine that slept."""
    if work.progress.doing is not Doing.WORK:
        return 0
    passed = max(work.desk.now - work.progress.since, 0)
    return min(passed, work.desk.presence.listened_s, 3 * limits.CLOCK_NOTED_EVERY_S)


def _doing(work: Work) -> Doing:
    desk, turn = work.desk, work.turn
    asking = [run for run in desk.runs if run.turn == turn.id and run.state is State.NEEDS_APPROVAL]
    held_up = {run.parent for run in asking}
    awaited = [run for run in batches.unanswered(desk, turn) if not run.settled]
    if any(run.id not in held_up and _is_at_work(work, run) for run in awaited):
        return Doing.WORK
    if asking:
        return Doing.WAITING_FOR_PERSON
    return Doing.WAITING_FOR_DEVICE if awaited or work.progress.stage is Stage.DEVICE else Doing.WORK


def _is_at_work(work: Work, run: Run) -> bool:
    sent = run.state not in (State.NEEDS_APPROVAL, State.QUEUED) and not run.queued_behind
    return sent and (run.hand is None or work.desk.presence.link(run.hand) is not None)
