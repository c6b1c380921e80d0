"""Turns that a person typed. They have their runs from the start, and no model."""

from collections.abc import Sequence

from gateway_core.wire import Accepted
from halfpi_mind.conversations import history
from halfpi_mind.conversations.desk import Desk
from halfpi_mind.errors import Invalid
from halfpi_mind.faces.requests import Asker
from halfpi_mind.hands.place import Place
from halfpi_mind.runs import intake, wording
from halfpi_mind.runs.gate import Gate
from halfpi_mind.runs.intake import Intent
from halfpi_mind.runs.records import Run
from halfpi_mind.runs.states import State
from halfpi_mind.store import contents
from halfpi_mind.store.contents import Shown
from halfpi_mind.turns import lifecycle
from halfpi_mind.turns.records import Turn, TurnKind


def accept(desk: Desk, asker: Asker, text: str, intents: Sequence[Intent], undoes: str | None = None) -> Accepted:
    turn = lifecycle.accept(desk, asker, TurnKind.DIRECT, text, desk.conversation.mode, Place(), undoes=undoes)
    runs = []
    for intent in intents:
        gate = Gate(desk, turn, intent.hand, typed_by=asker.device)
        admission = intake.admit_for_hand(intent, gate, intake.peoples_runtime)
        if admission.call is None:
            raise Invalid(admission.decision.reason)
        runs.append(intake.record(desk, turn, intent, admission, gate).id)
    return Accepted(turn=turn.id, conversation=turn.conversation, after=turn.seq - 1, runs=tuple(runs))


def finish(desk: Desk, turn: Turn, batch: list[Run]) -> None:
    """Its runs have ended or, in the background, begun. The model hears of what a person's runs did."""
    done = [run for run in batch if run.state is State.SUCCEEDED or run.started]
    if done and turn.kind is TurnKind.DIRECT:
        said = "\n".join(filter(None, (_remark(desk, run) for run in done if not run.background)))
        undid = Shown(text=f"The user undid a turn's changes. {said}")
        history.leave_note(desk, desk.put(undid) if turn.undoes else _account(desk, done[0]))
        turn.update(desk.tx, answer=desk.put(Shown(text=said)))
    undone = [run for run in batch if run.state is not State.SUCCEEDED and not (run.background and run.started)]
    if failed := next((run for run in undone if not _called_off(run)), None):
        end = f"The run ended as {wording.end(failed.state.status, failed.exit_code)}."
        lifecycle.fail(desk, turn, _remark(desk, failed) or end)
    elif undone:
        lifecycle.end_cancelled(desk, turn)
    else:
        lifecycle.finish(desk, turn)


def _called_off(run: Run) -> bool:
    """A run that its Hand cut short unasked, by stopping, fails its turn with that cause."""
    return run.state is State.CANCELLED and (run.cancel_wanted or not run.journal)


def _account(desk: Desk, run: Run) -> str:
    """Returns its content. The output is in the body, where retention can let it go."""
    end = wording.end(run.state.status, run.exit_code)
    headline = f"The user ran {run.id} ({contents.shown(desk.tx, run.args).subject}): {end}."
    note = wording.note_for_model(headline, run.state.status, contents.shown(desk.tx, run.outcome))
    return desk.put(Shown(text=headline), note)


def _remark(desk: Desk, run: Run) -> str:
    return contents.shown(desk.tx, run.outcome).remark or ""
