"""A pack run's next step, from stored rows: its approval, its device, its prepare steps, and then the model."""

from collections.abc import Callable

from gateway_core.wire import PackRunStatus, Refuser, TurnStatus
from halfpi_mind.conversations.desk import Desk
from halfpi_mind.conversations.jobs import Agenda
from halfpi_mind.devices import records as devices
from halfpi_mind.devices.records import Device
from halfpi_mind.errors import Refusal
from halfpi_mind.hands import worktrees
from halfpi_mind.hands.place import Place
from halfpi_mind.packs import placing
from halfpi_mind.packs.history import news
from halfpi_mind.packs.running import bounds, clock, concluding, preparing, request, roaming, starting
from halfpi_mind.packs.running.work import Doing, Stage, Work
from halfpi_mind.runs import batches, delivery
from halfpi_mind.runs.records import Run
from halfpi_mind.runs.states import State
from halfpi_mind.runs.wording import duration, stayed_offline
from halfpi_mind.store import contents
from halfpi_mind.turns import lifecycle as turns
from halfpi_mind.turns.records import Turn


def carry_on(desk: Desk, turn: Turn, agenda: Agenda, as_any_turn: Callable[[], None]) -> None:
    work = Work.of(desk, turn)
    if turn.state is TurnStatus.QUEUED:
        turns.begin(desk, turn)
        if work.manifest.requires_approval:
            starting.ask_first(work)
    if clock.left_s(work) <= 0:
        advice = "Raise `timeout` in its manifest if it needs longer."
        turns.fail(desk, turn, f"The run reached its timeout of {duration(work.manifest.timeout)}. {advice}")
    while turn.open and work.progress.stage is not Stage.THINKING and _before_the_model(work, agenda):
        pass
    if turn.open and work.progress.stage is Stage.THINKING:
        concluding.end_if_told(work, batches.unanswered(desk, turn))
        if turn.open:
            as_any_turn()
    if turn.open:
        clock.note(work, agenda)
        _tell_if_offline(work, agenda)


def _before_the_model(work: Work, agenda: Agenda) -> bool:
    """Take one step. False if the run has to wait."""
    desk, turn = work.desk, work.turn
    batch = batches.unanswered(desk, turn)
    turns.show_waiting(desk, turn)
    if not all(run.settled for run in batch):
        delivery.release(desk, batches.ready(batch), agenda)
        return False
    batches.answer(desk, batch)
    if work.progress.stage is Stage.APPROVAL:
        _after_approval(work, batch)
    elif work.progress.stage is Stage.DEVICE:
        return _start(work, agenda)
    elif not preparing.ends_the_run(work, batch):
        if work.progress.steps < len(work.manifest.prepare):
            preparing.begin_next(work)
        else:
            request.put_to_model(work)
            work.progress.update(desk.tx, stage=Stage.THINKING)
    return True


def _after_approval(work: Work, batch: list[Run]) -> None:
    desk, turn = work.desk, work.turn
    if (asked := next((run for run in batch if run.state is not State.SUCCEEDED), None)) is None:
        clock.stop(work)
        work.progress.update(desk.tx, stage=Stage.DEVICE, doing=Doing.WAITING_FOR_DEVICE)
        return
    remark = contents.shown(desk.tx, asked.outcome).remark or ""
    if asked.refused_by is Refuser.USER or asked.state is State.CANCELLED:  # a person's choice is no failure
        work.run.update(desk.tx, error=remark)
        turns.end_cancelled(desk, turn)
    else:
        turns.fail(desk, turn, remark)


def _start(work: Work, agenda: Agenda) -> bool:
    desk, turn = work.desk, work.turn
    if placing.works_at_home(work.manifest):
        try:
            hand, _ = Place(turn.hand, turn.workspace).resolve(desk.tx)
            if desk.presence.link(hand.id) is None:
                _wait_for(work, hand, agenda)
                return False
            hand, workspace = worktrees.place_of(desk.tx, desk.conversation).resolve(desk.tx)
        except Refusal as refusal:
            turns.fail(desk, turn, str(refusal))
            return False
        turn.update(desk.tx, hand=hand.id, workspace=workspace)
    elif any(step.any_device for step in work.manifest.prepare) and not _has_any_hand(work, agenda):
        return False
    turn.update(desk.tx, chosen_model=starting.model_for(work))
    work.run.update(desk.tx, state=PackRunStatus.RUNNING, started_at=desk.now)
    work.progress.update(desk.tx, stage=Stage.PREPARING)
    request.vouch_for_urls(work)
    return True


def _has_any_hand(work: Work, agenda: Agenda) -> bool:
    """While all are offline, the run waits in the first one's name for whichever comes."""
    desk = work.desk
    try:
        hand = roaming.first_online(work)
    except Refusal as refusal:
        turns.fail(desk, work.turn, str(refusal))
        return False
    if work.turn.hand != hand.id:
        work.turn.update(desk.tx, hand=hand.id, workspace=None)
    if desk.presence.link(hand.id):
        return True
    agenda.hands.update(each.id for each in devices.hands(desk.tx))
    _wait_for(work, hand, agenda)
    return False


def _wait_for(work: Work, hand: Device, agenda: Agenda) -> None:
    desk, patience = work.desk, work.manifest.wait_for_device
    if (left := bounds.wait_left_s(desk, hand.id, work.progress.since + patience)) <= 0:
        turns.fail(desk, work.turn, stayed_offline(hand.name, patience))
        return
    if not work.progress.found_offline:
        waiting = f"{hand.name} is offline. The run waits for it, for up to {duration(max(left, 1))}."
        desk.emit("note", desk.put(contents.Shown(text=waiting)), turn=work.turn.id)
    agenda.hands.add(hand.id)
    agenda.review_within(left)


def _tell_if_offline(work: Work, agenda: Agenda) -> None:
    """A Hand that dials in again at once, as after a restart of Mind, is no news."""
    desk, hand = work.desk, work.turn.hand
    awaited = work.progress.stage is Stage.DEVICE or any(
        run.hand == hand and run.state in (State.QUEUED, State.SENT, State.RUNNING) and bounds.patience_s(desk, run)
        for run in batches.unanswered(desk, work.turn)
    )
    offline = hand is not None and awaited and desk.presence.link(hand) is None
    if offline != work.progress.found_offline:
        work.progress.update(desk.tx, found_offline=offline)
        if not offline:
            news.hand_online(desk.tx, work.run)
    if hand and offline and (left := bounds.wait_left_s(desk, hand, desk.now)) > 0:
        agenda.review_within(left)
    elif hand and offline:
        news.hand_offline(desk.tx, work.run, desk.device(hand).name)
