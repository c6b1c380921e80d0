"""Getting runs to their Hands, and knowing when to stop waiting for one."""

from collections.abc import Container
from dataclasses import replace

from gateway_core.wire import Access, Call, Dispatch, Halt
from halfpi_core.tools import MEMORY_TOOL
from halfpi_mind import limits
from halfpi_mind.approvals.records import proofs_of
from halfpi_mind.conversations.desk import Desk
from halfpi_mind.conversations.jobs import Agenda, Job, Send, UseOwnTool
from halfpi_mind.devices.records import Device
from halfpi_mind.memory_files import carrying
from halfpi_mind.packs.carrying import with_pack
from halfpi_mind.packs.running import bounds
from halfpi_mind.runs import lifecycle, wording
from halfpi_mind.runs.records import Run, claim
from halfpi_mind.runs.states import Cause, State


def release(desk: Desk, ready: list[Run], agenda: Agenda) -> None:
    """Commit each run to its Hand's present journal, or start its wait for that Hand."""
    queued = [run for run in ready if run.state is State.QUEUED]
    claimed = claim(desk.tx, queued)
    for run in queued:
        if run.id not in claimed:
            agenda.review_within(limits.LOCKED_RUN_RETRY_S)
        elif run.hand is None:
            lifecycle.move(desk, run, Cause.SENT)
        elif link := desk.presence.link(run.hand):
            lifecycle.move(desk, run, Cause.SENT, journal=link.journal, sent_at=desk.now)
        elif run.waiting_since is None:
            run.update(desk.tx, waiting_since=desk.now)
            desk.emit("run.waiting", turn=run.turn, run=run.id, hand=desk.device(run.hand).name)
            agenda.review_within(max(bounds.wait_left_s(desk, run.hand, desk.now + bounds.patience_s(desk, run)), 0))


def plan_sends(desk: Desk, agenda: Agenda, under_way: Container[Job]) -> None:
    """Everything unfinished is sent once on each link; the Hand's journal makes that safe."""
    for run in desk.runs:
        if run.state is State.LOST and run.open and run.cancel_wanted:
            _plan_late_halt(desk, run, agenda)
        if run.state.ended or run.access is None or run.parent:
            continue
        if run.hand is None:
            if run.state in (State.SENT, State.RUNNING):
                args = run.arguments(desk.tx)
                agenda.jobs.append(UseOwnTool(run.conversation, run.turn, run.id, run.tool, run.access, args))
            continue
        agenda.hands.add(run.hand)
        if run.journal is None:
            continue
        agenda.runs[run.id] = run.hand, run.turn
        if (link := desk.presence.link(run.hand)) and link.journal == run.journal:
            job = Send(run.id, link, halt=run.state is State.CANCELLING)
            fresh = job not in under_way
            agenda.jobs.append(replace(job, message=_message(desk, run, run.journal, run.access)) if fresh else job)


def _plan_late_halt(desk: Desk, run: Run, agenda: Agenda) -> None:
    """Cancel a lost run on a Hand that is back. One that is still away is told when it says what it is running."""
    if run.hand and (link := desk.presence.link(run.hand)) and link.journal == run.journal:
        agenda.hands.add(run.hand)
        halt = Halt(run=run.id, journal=link.journal, started=run.started)
        agenda.jobs.append(Send(run.id, link, halt=True, message=halt))
    elif run.answered:
        run.update(desk.tx, open=False)


def give_up_where_due(desk: Desk, agenda: Agenda) -> None:
    for run in desk.runs:
        if run.hand is None or run.state.ended or run.parent:
            continue
        link = desk.presence.link(run.hand)
        if link and run.journal in (None, link.journal):
            continue
        hand = desk.device(run.hand)
        if link:
            lifecycle.end(desk, run, Cause.UNKNOWABLE, f"{hand.name} no longer has the journal that it was sent to.")
        elif run.journal is None:
            _review_wait(desk, run, hand, agenda)
        else:
            _review_lease(desk, run, hand, agenda)


def _review_wait(desk: Desk, run: Run, hand: Device, agenda: Agenda) -> None:
    if hand.revoked_at is not None:
        lifecycle.end(desk, run, Cause.UNDELIVERABLE, f"It never started: {hand.name} was removed.")
    elif run.waiting_since is not None:
        patience = bounds.patience_s(desk, run)
        if (left := bounds.wait_left_s(desk, hand.id, run.waiting_since + patience)) > 0:
            agenda.review_within(left)
        else:
            lifecycle.end(desk, run, Cause.UNDELIVERABLE, wording.stayed_offline(hand.name, patience))


def _review_lease(desk: Desk, run: Run, hand: Device, agenda: Agenda) -> None:
    """A lease ends a grace period after both the run's timeout and the last word from its Hand.

    Silence counts only while Mind listens, so neither its own downtime nor a jump of its clock loses a run.
    """
    grace, silent = desk.limits.lease_grace_s, desk.presence.silent_s(hand.id)
    age = max(desk.now - (run.sent_at or 0), silent)  # the clock may have been set back since
    if run.queued_behind:
        age = silent  # at the earliest, it started when its Hand fell silent
    if hand.revoked_at is not None:
        lifecycle.end(desk, run, Cause.UNKNOWABLE, f"{hand.name} was removed while it held the run.")
    elif (left := max(run.timeout_s - age, -silent) + grace) > 0:
        agenda.review_within(left)
    else:
        remark = f"{hand.name} has been silent for {wording.duration(silent)}, past the run's lease."
        lifecycle.end(desk, run, Cause.UNKNOWABLE, remark)


def _message(desk: Desk, run: Run, journal: str, access: Access) -> Dispatch | Halt:
    if run.state is State.CANCELLING:
        return Halt(run=run.id, journal=journal, started=run.started)
    call = Call(
        tool=run.tool,
        args=run.arguments(desk.tx),
        workspace=run.workspace,
        access=access,
        turn=run.turn,
        asked_by=desk.name_of(desk.turn(run.turn).asked_by),
        approved_by=desk.name_of(run.approved_by),
        proofs=proofs_of(desk, run),
        enclosure=carrying.enclosure_for(desk, run) if run.tool == MEMORY_TOOL else None,
    )
    return Dispatch(run=run.id, journal=journal, call=with_pack(desk, run, call), started=run.started)
