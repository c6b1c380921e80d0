"""What follows from a pack run's end, in the transaction that ends its turn."""

from gateway_core.wire import PackRunStatus, TurnStatus
from halfpi_mind.conversations.desk import Desk
from halfpi_mind.packs import state
from halfpi_mind.packs.history import tally
from halfpi_mind.packs.records import PackRun
from halfpi_mind.packs.running import clock
from halfpi_mind.packs.running.work import Work
from halfpi_mind.packs.triggers import causes as pack_events
from halfpi_mind.runs import lifecycle as runs
from halfpi_mind.store import contents
from halfpi_mind.turns.records import Turn

_ENDS = {
    TurnStatus.SUCCEEDED: PackRunStatus.COMPLETED,
    TurnStatus.FAILED: PackRunStatus.FAILED,
    TurnStatus.CANCELLED: PackRunStatus.CANCELLED,
}


def turn_ended(desk: Desk, turn: Turn) -> None:
    """Nothing that the run started outlives it, so its limits hold for background commands too."""
    work = Work.of(desk, turn)
    for run in desk.runs:
        if run.turn == turn.id and not run.state.ended:
            runs.cancel(desk, run, "Mind")
    clock.stop(work)
    completed = turn.state is TurnStatus.SUCCEEDED
    work.run.update(
        desk.tx,
        state=_ENDS[turn.state],
        output=contents.shown(desk.tx, turn.answer).text if completed else None,
        error=contents.shown(desk.tx, turn.error).error or work.run.error,
        ended_at=desk.now,
    )
    state.settle(desk.tx, work.run, keep=completed)
    work.progress.delete(desk.tx)
    ended(desk, work.run)


def ended(desk: Desk, pack_run: PackRun) -> None:
    """Its row is final."""
    facts = {"pack": pack_run.pack, "pack_run": pack_run.id, "status": pack_run.state}
    desk.audit("pack.ended", desk.turn(pack_run.turn), approved_by=pack_run.approved_by, **facts)
    pack_events.pack_run_ended(desk.tx, pack_run)
    tally.ended(desk, pack_run, pack_run.notify)
