"""`report_from`: a step's text is the run's output. The model can add to it, but not change it or hold it back."""

from halfpi_mind.conversations.desk import Desk
from halfpi_mind.packs.running import limits, results
from halfpi_mind.packs.running.work import Stage, Work
from halfpi_mind.runs import batches
from halfpi_mind.store import contents
from halfpi_mind.store.contents import Shown
from halfpi_mind.turns.records import Turn


def survives(desk: Desk, turn: Turn) -> bool:
    """Whether the run completes in spite of a failure now. A tool's or the verify command's verdict still counts."""
    if turn.verification or _text(desk, turn) is None:
        return False
    outcomes = (run.result(desk.tx) for run in batches.unanswered(desk, turn))
    return not any(outcome and outcome.pack and outcome.pack.done for outcome in outcomes)


def lead(desk: Desk, turn: Turn, error: str | None = None) -> None:
    """Put the report before the answer, or before the reason why there is none."""
    if (text := _text(desk, turn)) is None:
        return
    if error is None:
        rest = f"The model adds: {contents.shown(desk.tx, turn.answer).text or ''}"
    else:
        rest = f"The model added nothing. {error[: limits.FAILURE_CHARS]}"
    turn.update(desk.tx, answer=desk.put(Shown(text=desk.redact(f"{text.rstrip()}\n\n{rest}"))))
    desk.emit("reply", turn.answer, turn=turn.id)


def _text(desk: Desk, turn: Turn) -> str | None:
    if turn.pack_run is None:
        return None
    work = Work.of(desk, turn)
    if work.manifest.report_from is None or work.progress.stage is not Stage.THINKING:
        return None
    ended = results.of_turn(desk.tx, turn.id, work.manifest)
    return next((each.text for each in ended if each.step.id == work.manifest.report_from), None)
