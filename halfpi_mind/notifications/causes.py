"""What in a conversation is worth a notification, and in which words."""

from datetime import date

from gateway_core.wire import NotificationKind, RunStatus, TurnStatus
from halfpi_core.tools import MEMORY_TOOL
from halfpi_mind.approvals import questions
from halfpi_mind.conversations.desk import Desk
from halfpi_mind.conversations.records import UNLISTED_PREFIX
from halfpi_mind.evidence import changes
from halfpi_mind.notifications import records
from halfpi_mind.notifications.outbox import Notice, enqueue
from halfpi_mind.packs.running.work import START_PACK, pack_run_of
from halfpi_mind.runs import wording
from halfpi_mind.runs.records import Run
from halfpi_mind.spending import ledger
from halfpi_mind.store import contents
from halfpi_mind.turns.records import Turn, TurnKind


def approval_requested(desk: Desk, approval: str, run: Run) -> None:
    if run.tool == MEMORY_TOOL or not records.targets(desk.tx):
        return
    hand = desk.name_of(run.hand) or "Mind"
    if questions.is_question(run):
        title, summary = "A coding agent has a question", f"It works on {hand}"
        details = tuple(question.text for question in questions.questions_in(run.arguments(desk.tx)))
    else:
        title, summary = "An approval is waiting", f"{run.tool} needs {run.access} access on {hand}"
        details = (contents.shown(desk.tx, run.args).subject or "",)
    if (turn := desk.turn(run.turn)).pack_run:
        pack = pack_run_of(desk.tx, turn).manifest(desk.tx).name
        starting = run.own and run.tool == START_PACK
        summary = f"The pack {pack} asks to start" if starting else f"{summary}, for the pack {pack}"
    notice = Notice(
        kind=NotificationKind.APPROVAL,
        about=approval,
        conversation=run.conversation,
        title=title,
        summary=f"{summary}{_where(desk)}.",
        details=details[:4],
        path=f"/approvals#{approval}",
        command="halfpi approvals",
    )
    enqueue(desk.tx, notice)


def turn_ended(desk: Desk, turn: Turn) -> None:
    if not records.targets(desk.tx):
        return
    if turn.agent and (spent := ledger.used_up(desk.tx, desk.outbox.config.budget)):
        budget_ran_out(desk, spent)  # an agent spends first and reports later, so no call was refused
    if not _turn_is_news(desk, turn):
        return
    failed, verification = turn.state is TurnStatus.FAILED, _verification(desk, turn)
    ending = "failed" if failed else "finished"
    files = len(changes.net([row for row in changes.of_turn(desk.tx, turn.id) if row.run != turn.verification]))
    changed = f"{files or 'No'} file{'s' * (files != 1)} changed."
    request, answer, error = (contents.shown(desk.tx, id) for id in (turn.request, turn.answer, turn.error))
    notice = Notice(
        kind=NotificationKind.ENDED,
        about=turn.id,
        conversation=turn.conversation,
        title=f"A turn {ending}" + (f": verification {verification}" if verification else ""),
        summary=f"It {ending} after {wording.duration(desk.now - turn.created_at)}{_where(desk)}. {changed}"
        + (" Nothing verified that." if files and not verification else ""),
        details=(
            _labelled("Request", request.text),
            _labelled("Error", error.error) or _labelled("Answer", answer.text),
        ),
        path=f"/c/{turn.conversation}",
        command=f"halfpi show {turn.id}",
    )
    enqueue(desk.tx, notice)


def task_ended(desk: Desk, run: Run) -> None:
    """Nothing is said while the model that started it is still at work, since its turn's end will be announced."""
    if not run.background or run.parent or run.state.status is RunStatus.CANCELLED or not records.targets(desk.tx):
        return
    if (turn := desk.turn(run.turn)).open or not (_awaited(desk, run.created_at) or _from_a_browser(desk, turn)):
        return
    status, outcome = run.state.status, contents.shown(desk.tx, run.outcome)
    took, last_line = wording.duration(desk.now - run.created_at), (outcome.output or "").strip().rpartition("\n")[2]
    hand, was = desk.name_of(run.hand), "was " if status in (RunStatus.LOST, RunStatus.REJECTED) else ""
    notice = Notice(
        kind=NotificationKind.ENDED,
        about=run.id,
        conversation=run.conversation,
        title=f"A background task {was}{wording.end(status, None)}",
        summary=f"It ended after {took} on {hand}{_where(desk)}: {wording.end(status, run.exit_code)}.",
        details=(contents.shown(desk.tx, run.args).subject or "", _labelled("Last output", last_line)),
        path=f"/c/{run.conversation}",
        command=f"halfpi logs {run.id}",
    )
    enqueue(desk.tx, notice)


def budget_ran_out(desk: Desk, why: ledger.OverBudget) -> None:
    """Once a day for each setting, and again if that is raised and runs out too."""
    limit = getattr(desk.outbox.config.budget, why.setting, None)
    notice = Notice(
        kind=NotificationKind.BUDGET,
        about=f"budget {date.fromtimestamp(desk.now)} {why.setting} {limit}",
        conversation=desk.conversation.id,
        title="A budget ran out" if why.setting else "The budget cannot be kept",
        summary=str(why).replace("`", ""),
        details=(),
        path="/usage",
        command="halfpi usage",
    )
    enqueue(desk.tx, notice)


def _turn_is_news(desk: Desk, turn: Turn) -> bool:
    """A program that made a call, or ran `halfpi exec`, gets the result itself."""
    if (
        turn.state is TurnStatus.CANCELLED
        or turn.kind is TurnKind.CALL
        or turn.conversation.startswith(UNLISTED_PREFIX)
    ):
        return False
    if turn.kind is TurnKind.DIRECT:
        only_begun = any(run.turn == turn.id and run.background and not run.state.ended for run in desk.runs)
        return not only_begun and _awaited(desk, turn.created_at)
    return _awaited(desk, turn.created_at) or _from_a_browser(desk, turn)


def _awaited(desk: Desk, since: float) -> bool:
    """It was long; or somebody looked while it ran, and may have left."""
    took, outbox = max(desk.now - since, 0), desk.outbox
    return took >= outbox.config.notifications.long_s or outbox.attention.left_s(desk.conversation.id) > -took


def _from_a_browser(desk: Desk, turn: Turn) -> bool:
    """A phone can be put away before its page has said that it looks."""
    return desk.device(turn.asked_by).reading_key is not None


def _verification(desk: Desk, turn: Turn) -> str | None:
    if turn.verification is None:
        return None
    run = desk.run(turn.verification)
    return wording.verdict(run.state.status, run.exit_code).replace("not_run", "did not run")


def _where(desk: Desk) -> str:
    return f", in “{name}”" if (name := desk.conversation.name) else ""


def _labelled(label: str, text: str | None) -> str:
    return f"{label}: {text}" if text and text.strip() else ""
