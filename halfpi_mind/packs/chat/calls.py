"""Deciding on a model's call about packs, and carrying it out."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, TypeVar

from pydantic import ValidationError

from gateway_core.wire import explain
from halfpi_core import Decision, ToolFailed, ToolRuntime, Verdict
from halfpi_core.packs import PackError
from halfpi_mind.conversations.actors import Actors
from halfpi_mind.conversations.desk import Desk
from halfpi_mind.errors import Forbidden, Invalid, Refusal
from halfpi_mind.hands.place import Place
from halfpi_mind.packs.chat import drafting, starting
from halfpi_mind.runs import intake
from halfpi_mind.runs.gate import Gate
from halfpi_mind.turns.records import Turn

T = TypeVar("T")

TOOLS = (drafting.DRAFT_PACK, starting.RUN_PACK)


def record(desk: Desk, turn: Turn, intent: intake.Intent, place: Place, runtime: ToolRuntime[Any]) -> None:
    """A draft waits for an operator, whatever the mode. Raises a `Refusal` before it stores anything."""
    if turn.pack_run:
        raise Forbidden("A pack can neither draft nor start a pack.")
    given = {name: value for name, value in intent.args.items() if value is not None}
    with _refusing(intent.tool):
        if intent.tool == drafting.DRAFT_PACK:
            draft = drafting.completed(desk, turn, drafting.Draft.model_validate(given), place)
            args, name, gate = draft.model_dump(mode="json"), draft.name, None
        else:
            call = starting.completed(desk.tx, turn, starting.Offered.model_validate(given))
            args, name, gate = call.model_dump(mode="json"), call.pack, Gate(desk, turn, None)
    admission = runtime.admit(intent.tool, args, gate or (lambda _: Decision(Verdict.ASK)))
    intake.record(desk, turn, replace(intent, args=args, subject=name), admission, gate)


async def commit(actors: Actors, conversation: str, tool: str, change: Callable[[Desk], T]) -> T:
    """Raises `ToolFailed`."""
    try:
        with _refusing(tool):
            return await actors.insist(conversation, change, tool)
    except Refusal as refusal:
        raise ToolFailed(str(refusal)) from None


@contextmanager
def _refusing(tool: str) -> Iterator[None]:
    try:
        yield
    except ValidationError as error:
        raise Invalid(f"Invalid arguments for {tool}: {explain(error)}.") from None
    except PackError as error:
        raise Invalid(f"{error} {error.advice}".strip()) from None
