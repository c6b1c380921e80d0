"""A batch: the calls of one reply. Its reads run side by side, and each change runs alone, in order."""

from gateway_core.wire import Access
from halfpi_core.tools import PACK_TOOL
from halfpi_mind.conversations import history
from halfpi_mind.conversations.desk import Desk
from halfpi_mind.runs import wording
from halfpi_mind.runs.records import Run
from halfpi_mind.store.contents import Shown
from halfpi_mind.turns.records import Turn


def unanswered(desk: Desk, turn: Turn) -> list[Run]:
    return [run for run in desk.runs if run.turn == turn.id and not run.answered and run.parent is None]


def ready(batch: list[Run]) -> list[Run]:
    """The runs that no earlier one holds up."""
    unsettled = [run for run in batch if not run.settled]
    changes = [index for index, run in enumerate(unsettled) if _changes(run)]
    return unsettled[: max(changes[0], 1)] if changes else unsettled


def _changes(run: Run) -> bool:
    """A pack's tool writes to its own folders at any level. The calls of one prepare step are on different Hands."""
    return run.access is not Access.READ or (run.tool == PACK_TOOL and run.step is None)


def answer(desk: Desk, batch: list[Run]) -> None:
    """Give each call its one result in the history."""
    for run in batch:
        if run.call is not None:
            content = run.outcome or desk.put(Shown(text=wording.interim_result(run)))
            history.append(desk, run.turn, history.Kind.RESULT, content, run.call)
        run.update(desk.tx, answered=True, open=not run.state.ended)
