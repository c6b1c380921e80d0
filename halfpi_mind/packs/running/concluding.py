"""The ways in which a pack run comes to its end: a tool's `done`, the model's last word, or a Hand that stays away."""

from halfpi_core.tools import PACK_TOOL
from halfpi_mind.conversations import history
from halfpi_mind.conversations.desk import Desk
from halfpi_mind.packs.running import limits
from halfpi_mind.packs.running.work import Work
from halfpi_mind.projects import verification
from halfpi_mind.runs import batches, wording
from halfpi_mind.runs.records import Run
from halfpi_mind.runs.states import State
from halfpi_mind.store import contents
from halfpi_mind.store.contents import Shown
from halfpi_mind.store.schema import runs
from halfpi_mind.turns import lifecycle as turns
from halfpi_mind.turns.records import Turn


def end_if_told(work: Work, batch: list[Run]) -> bool:
    """Whether one of these runs has settled the pack run's end. Only its verify command can then be left."""
    desk, turn = work.desk, work.turn
    for run in batch:
        if run.state is State.FAILED and run.hand and run.journal is None:
            turns.fail(desk, turn, contents.shown(desk.tx, run.outcome).remark or "")
            return True
        if run.tool != PACK_TOOL or not (outcome := run.result(desk.tx)) or not outcome.pack:
            continue
        if outcome.pack.notify not in (None, work.run.notify):
            work.run.update(desk.tx, notify=outcome.pack.notify)
        if outcome.pack.done and run.state is State.SUCCEEDED:
            _complete(work, outcome.output)
        elif outcome.pack.done:
            turns.fail(desk, turn, (outcome.output or wording.result_for_model(outcome))[-limits.FAILURE_CHARS :])
        else:
            continue
        return True
    return False


def takes_last_word(desk: Desk, turn: Turn) -> bool:
    """The model has made no call. With `result_from` that completes nothing, and it is reminded once."""
    work = Work.of(desk, turn)
    if (tool := work.manifest.result_from) is None:
        return True
    if work.progress.reminded or _was_denied(work):
        said = (contents.shown(desk.tx, turn.answer).text or "")[: limits.FAILURE_CHARS]
        turns.fail(desk, turn, f"The model stopped before {tool} had completed the run. It said: “{said}”")
    else:
        work.progress.update(desk.tx, reminded=True)
        reminder = f"This run completes only through the tool {tool}. Call it, or say why you cannot."
        history.leave_note(desk, desk.put(Shown(text=reminder)))
    return False


def out_of_steps(desk: Desk, turn: Turn) -> str | None:
    """Why the model may not be asked again, if it may not."""
    most = Work.of(desk, turn).manifest.agent.max_iterations
    return (
        f"The run reached its limit of {most} model requests (max_iterations)." if most and turn.steps >= most else None
    )


def after_verification(desk: Desk, turn: Turn) -> None:
    """Nobody reads the card of an unattended run, so a check that did not pass fails it."""
    run = desk.run(turn.verification or "")
    if run.state is State.SUCCEEDED:
        turns.finish(desk, turn)
    else:
        end = wording.end(run.state.status, run.exit_code)
        turns.fail(desk, turn, f"The project's verify command did not pass: {end}. See `halfpi logs {run.id}`.")


def _complete(work: Work, text: str) -> None:
    desk, turn = work.desk, work.turn
    turns.stop_batch(desk, turn, batches.unanswered(desk, turn), "Mind")
    turn.update(desk.tx, answer=desk.put(Shown(text=text)))
    desk.emit("reply", turn.answer, turn=turn.id)
    if not verification.start(desk, turn):
        turns.finish(desk, turn)


def _was_denied(work: Work) -> bool:
    """A reminder would only have the same person asked again."""
    denied = runs.select().where(runs.c.turn == work.turn.id, runs.c.tool == PACK_TOOL, runs.c.refused_by == "user")
    return work.desk.tx.first(denied) is not None
