"""The agent loop, as one step from stored rows. It follows every change, so recovery is the ordinary path."""

from collections.abc import Container
from dataclasses import replace
from functools import partial

from gateway_core.wire import TurnStatus
from halfpi_mind import limits
from halfpi_mind.agent import context, loops
from halfpi_mind.approvals import lifecycle as approvals
from halfpi_mind.conversations import history
from halfpi_mind.conversations.desk import Desk
from halfpi_mind.conversations.jobs import Agenda, Job, Think
from halfpi_mind.delegations import outdating
from halfpi_mind.delegations import planning as delegations
from halfpi_mind.delegations import turns as agent_turns
from halfpi_mind.meetings import acting
from halfpi_mind.packs.history import keeping
from halfpi_mind.packs.running import concluding
from halfpi_mind.packs.running import step as packs
from halfpi_mind.packs.running.outfit import outfit_for
from halfpi_mind.packs.running.work import Work
from halfpi_mind.projects import verification
from halfpi_mind.runs import batches, delivery
from halfpi_mind.store import contents
from halfpi_mind.transfers import pairs
from halfpi_mind.turns import direct
from halfpi_mind.turns import lifecycle as turns
from halfpi_mind.turns.records import Turn, TurnKind


def advance(desk: Desk, under_way: Container[Job]) -> Agenda:
    """Take every step that needs nothing from outside the store, and say what is needed next."""
    agenda = Agenda()
    approvals.expire(desk, agenda)
    delivery.give_up_where_due(desk, agenda)
    delegations.withdraw_moot_questions(desk)
    outdating.end_outdated(desk)
    for turn in desk.turns:
        if turn.state is TurnStatus.CANCELLING:  # it waits for its Hands, and holds up no other turn
            turns.finish_cancelling(desk, turn)
        elif turn.open and turn.kind is TurnKind.CALL:  # it adds nothing to the history, so it needs no place in line
            _carry_on(desk, turn, agenda, under_way)
    for turn in desk.turns:
        if turn.open and turn.kind is not TurnKind.CALL and turn.state is not TurnStatus.CANCELLING:
            if turn.pack_run:
                packs.carry_on(desk, turn, agenda, partial(_carry_on, desk, turn, agenda, under_way))
            else:
                _carry_on(desk, turn, agenda, under_way)
            if turn.open:
                break
    delivery.plan_sends(desk, agenda, under_way)
    delegations.plan(desk, agenda, under_way)
    keeping.settle(desk)
    return agenda


def _carry_on(desk: Desk, turn: Turn, agenda: Agenda, under_way: Container[Job]) -> None:
    if turn.state is TurnStatus.QUEUED:
        if turn.action:
            acting.brief(desk, turn)
        turns.begin(desk, turn)
        if turn.kind is TurnKind.AGENT:
            agent_turns.begin(desk, turn)
    if not turn.open:
        return
    batch = batches.unanswered(desk, turn)
    pairs.drop_unneeded_senders(desk, batch)
    turns.show_waiting(desk, turn)
    if not all(run.settled for run in batch):
        delivery.release(desk, batches.ready(batch), agenda)
        delivery.release(desk, pairs.senders_due(batch), agenda)
        return
    batches.answer(desk, batch)
    if turn.kind in (TurnKind.DIRECT, TurnKind.CALL):
        direct.finish(desk, turn, batch)
    elif turn.verification and turn.pack_run:
        concluding.after_verification(desk, turn)
    elif turn.verification:
        verification.tell_model(desk, desk.run(turn.verification))
        turns.finish(desk, turn)
    elif turn.kind is TurnKind.AGENT:
        agent_turns.conclude(desk, turn, batch[0])
        _carry_on(desk, turn, agenda, under_way)
    elif batch and (call := loops.stuck_on(desk, turn, batch)):
        turns.fail(
            desk,
            turn,
            f"The model repeated the same failing call {limits.SAME_FAILURES} times, and was stopped: {call}.",
        )
    else:
        _think(desk, turn, agenda, under_way)


def _think(desk: Desk, turn: Turn, agenda: Agenda, under_way: Container[Job]) -> None:
    job = Think(desk.conversation.id, turn.id, turn.steps, crashes=turn.attempts)
    if job in under_way:
        agenda.jobs.append(job)
    elif turn.steps >= desk.limits.max_steps and turn.kind is not TurnKind.EXTRACTION:
        advice = "Ask it to go on, or raise `max_steps` under [limits] in mind.toml."
        turns.fail(desk, turn, f"The turn reached its limit of {desk.limits.max_steps} steps. {advice}")
    elif turn.pack_run and (spent := concluding.out_of_steps(desk, turn)):
        turns.fail(desk, turn, spent)
    elif turn.attempts >= limits.CRASHES_PER_STEP:
        turns.fail(desk, turn, f"Mind died {turn.attempts} times at the same step of this turn, so it was given up.")
    else:
        if not turn.attempts:
            turn.update(desk.tx, attempts=1)
        agenda.jobs.append(_prepared(desk, turn, replace(job, model=turn.chosen_model)))


def _prepared(desk: Desk, turn: Turn, job: Think) -> Think:
    if turn.kind is TurnKind.EXTRACTION:
        return replace(job, meeting=turn.meeting)
    if turn.kind is TurnKind.COMPACTION:
        return replace(job, focus=(contents.shown(desk.tx, turn.request).text or "").partition(": ")[2])
    if turn.pack_run:
        job = replace(job, outfit=outfit_for(desk, turn), model=Work.of(desk, turn).model)
    moved = not desk.conversation.context_digest  # by select_hand
    if moved:
        context.note_context(desk, turn)
    history.deliver_notes(desk, turn.id)
    return replace(job, briefing=context.briefing_for(desk, turn)) if moved or not turn.steps else job
