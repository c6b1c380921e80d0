"""The result of a run that is not logged, on its way to whoever started it. It is only ever in memory."""

import asyncio
from dataclasses import dataclass

from halfpi_mind.packs import limits


@dataclass(frozen=True)
class Result:
    starter: str
    """A device's id."""
    output: str | None
    error: str | None


class Handover:
    """For the event loop only."""

    def __init__(self) -> None:
        self._held: dict[str, Result] = {}

    def hold(self, turn: str, result: Result) -> None:
        self._held[turn] = result
        asyncio.get_running_loop().call_later(limits.HANDOVER_S, self._held.pop, turn, None)
        if len(self._held) > limits.HANDOVERS:
            del self._held[next(iter(self._held))]

    def held_for(self, turn: str, device: str) -> Result | None:
        result = self._held.get(turn)
        return result if result and result.starter == device else None
