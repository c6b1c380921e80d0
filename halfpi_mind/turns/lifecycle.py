"""A turn's changes of state. Each is one conditional update and one event."""

from collections.abc import Sequence

from pydantic_core import to_json

from gateway_core.wire import Image, Mode, TurnStatus
from halfpi_mind import limits
from halfpi_mind.agent.context import note_context
from halfpi_mind.conversations import history
from halfpi_mind.conversations.desk import Desk
from halfpi_mind.errors import OverLimit
from halfpi_mind.faces.requests import Asker
from halfpi_mind.hands.place import Place
from halfpi_mind.notifications import causes
from halfpi_mind.packs import ending as pack_ending
from halfpi_mind.packs.records import TOPIC as PACKS
from halfpi_mind.packs.running import report, seclusion
from halfpi_mind.runs import batches
from halfpi_mind.runs import lifecycle as runs
from halfpi_mind.runs.records import Run, lost_runs
from halfpi_mind.runs.states import State
from halfpi_mind.store.contents import Shown
from halfpi_mind.store.transaction import new_id
from halfpi_mind.turns.records import Turn, TurnKind
from halfpi_mind.turns.states import NEXT, Cause
from halfpi_mind.web import known


def accept(
    desk: Desk,
    asker: Asker,
    kind: TurnKind,
    text: str,
    mode: Mode,
    place: Place,
    undoes: str | None = None,
    images: Sequence[Image] = (),
    agent: str | None = None,
    pack_run: str | None = None,
    timezone: str | None = None,
) -> Turn:
    if not undoes:
        seclusion.keep_out(desk)
    if sum(turn.state is not TurnStatus.CANCELLING for turn in desk.turns) >= limits.OPEN_TURNS_PER_CONVERSATION:
        raise OverLimit(f"{limits.OPEN_TURNS_PER_CONVERSATION} turns already wait here. Let some end, or cancel them.")
    turn = Turn(
        id=new_id("turn"),
        conversation=desk.conversation.id,
        seq=desk.next_seq,
        kind=kind,
        asked_by=asker.device,
        mode=mode,
        hand=place.hand,
        workspace=place.workspace,
        project=desk.conversation.project,
        undoes=undoes,
        request=desk.put(Shown(text=desk.redact(text)), to_json(images).decode() if images else None),
        chosen_model=desk.conversation.model,
        agent=agent,
        pack_run=pack_run,
        timezone=timezone,
        created_at=desk.now,
    ).insert(desk.tx)
    desk.turns.append(turn)
    if kind in (TurnKind.MODEL, TurnKind.AGENT):
        known.note_users_words(desk.tx, turn.conversation, text)
    about = {"mode": mode, "images": len(images) or None, "steerable": kind is TurnKind.MODEL or None}
    desk.emit("turn.accepted", turn.request, turn=turn.id, by=asker.name, **about)
    if desk.conversation.title is None:
        desk.conversation.title = desk.put(Shown(text=_title(desk.redact(text))))
    facts = {"device": asker.device, "mode": mode, "undoes": undoes, "agent": agent}
    desk.audit("turn.accepted", turn, turn.request, by=asker.name, **facts)
    return turn


def _title(request: str) -> str:
    """Its start, on one line. A cut is marked, and falls between words where it can."""
    line = " ".join(request[: 10 * limits.TITLE_CHARS].split())
    if len(line) <= limits.TITLE_CHARS:
        return line
    end = line.rfind(" ", limits.TITLE_CHARS // 2, limits.TITLE_CHARS)
    return line[: end if end > 0 else limits.TITLE_CHARS - 1].rstrip(" .,;:。") + "…"


def begin(desk: Desk, turn: Turn) -> None:
    """Its request enters the history only now, so a queued turn is not seen by the one before it."""
    _move(desk, turn, Cause.BEGUN)
    if turn.kind is TurnKind.MODEL and not turn.pack_run:  # a pack's is put together after its prepare steps
        history.deliver_notes(desk, turn.id)
        note_context(desk, turn)
        history.append(desk, turn.id, history.Kind.REQUEST, turn.request)


def show_waiting(desk: Desk, turn: Turn) -> None:
    for_approval = any(run.state is State.NEEDS_APPROVAL for run in desk.runs if run.turn == turn.id)
    if for_approval != (turn.state is TurnStatus.NEEDS_APPROVAL):
        _move(desk, turn, Cause.ASKED if for_approval else Cause.ANSWERED)


def finish(desk: Desk, turn: Turn) -> None:
    report.lead(desk, turn)
    _end(desk, turn, Cause.FINISHED)


def fail(desk: Desk, turn: Turn, error: str) -> None:
    """A pack run whose report is ready completes with that instead."""
    survives = report.survives(desk, turn)
    stop_batch(desk, turn, batches.unanswered(desk, turn), "Mind")
    if survives:
        report.lead(desk, turn, error)
        if turn.state is TurnStatus.NEEDS_APPROVAL:
            _move(desk, turn, Cause.ANSWERED)
        _end(desk, turn, Cause.FINISHED)
    else:
        _end(desk, turn, Cause.BROKE, desk.put(Shown(error=desk.redact(error))))


def end_cancelled(desk: Desk, turn: Turn) -> None:
    """All that it had to do was cancelled, and has ended."""
    _move(desk, turn, Cause.CANCEL_ASKED)
    _end(desk, turn, Cause.RUNS_ENDED)


def fail_current(desk: Desk, error: Exception) -> None:
    """After a fault in Mind itself: fail the turn that was being worked on, so that the conversation goes on."""
    if turn := next((t for t in desk.turns if t.open and t.state is not TurnStatus.CANCELLING), None):
        fail(desk, turn, f"Mind failed unexpectedly ({type(error).__name__}). Its log says more.")


def cancel(desk: Desk, turn: Turn, by: str) -> None:
    """Cancel a turn and all its runs. Of a turn that has ended, that leaves its background tasks."""
    if (turn.state, Cause.CANCEL_ASKED) in NEXT:
        if turn.kind in (TurnKind.MODEL, TurnKind.AGENT) and turn.state is not TurnStatus.QUEUED:
            history.leave_note(desk, desk.put(Shown(text="The user cancelled the previous request.")))
        _move(desk, turn, Cause.CANCEL_ASKED)
        desk.audit("turn.cancelled", turn, by=by)
    stop_batch(desk, turn, [run for run in desk.runs if run.turn == turn.id], by)
    for run in lost_runs(desk.tx, turn.id):
        runs.cancel(desk, desk.run(run), by)


def finish_cancelling(desk: Desk, turn: Turn) -> None:
    if all(run.state.ended for run in desk.runs if run.turn == turn.id):
        _end(desk, turn, Cause.RUNS_ENDED)


def stop_batch(desk: Desk, turn: Turn, stopped: list[Run], by: str) -> None:
    for run in stopped:
        runs.cancel(desk, run, by)
    batches.answer(desk, batches.unanswered(desk, turn))


def _move(desk: Desk, turn: Turn, cause: Cause) -> None:
    turn.update(desk.tx, state=NEXT[turn.state, cause])
    desk.emit("turn.status", turn=turn.id, status=turn.state)
    if turn.pack_run:
        desk.tx.topics.add(PACKS)


def _end(desk: Desk, turn: Turn, cause: Cause, error: str | None = None) -> None:
    turn.update(desk.tx, state=NEXT[turn.state, cause], open=False, error=error, ended_at=desk.now)
    desk.emit("turn.ended", error, turn=turn.id, status=turn.state)
    desk.audit("turn.ended", turn, error, status=turn.state)
    causes.turn_ended(desk, turn)
    if turn.pack_run:
        pack_ending.turn_ended(desk, turn)
