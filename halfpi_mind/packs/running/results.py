"""What a run's prepare steps gave, for the model and for the pack's later tools."""

from collections.abc import Iterator
from dataclasses import dataclass

from pydantic import JsonValue
from sqlalchemy import bindparam

from gateway_core.wire import JsonObject, Outcome, RunStatus
from halfpi_core.packs import Manifest, PrepareStep
from halfpi_mind.devices.records import Device
from halfpi_mind.runs import wording
from halfpi_mind.runs.records import Run
from halfpi_mind.store.schema import runs
from halfpi_mind.store.transaction import Reader

_r = runs.c
_OF_TURN = runs.select().where(_r.turn == bindparam("turn"), _r.step.is_not(None), _r.parent.is_(None)).order_by(_r.seq)


@dataclass(frozen=True)
class Result:
    step: PrepareStep
    device: str | None
    outcome: Outcome

    @property
    def ok(self) -> bool:
        return self.outcome.status is RunStatus.SUCCEEDED

    @property
    def offline(self) -> bool:
        """Mind gave the call up, unsent, because its Hand was away."""
        return not self.ok and self.outcome.remark == wording.stayed_offline(self.device or "", 0)

    @property
    def text(self) -> str:
        return self.outcome.output if self.ok and not self.outcome.remark else wording.result_for_model(self.outcome)

    @property
    def value(self) -> JsonValue:
        if self.outcome.pack and self.outcome.pack.data is not None:
            return self.outcome.pack.data
        return self.outcome.output if self.ok else self.text


def of_turn(reader: Reader, turn: str, manifest: Manifest) -> Iterator[Result]:
    """Of the steps that have ended, in order."""
    steps = {step.id: step for step in manifest.prepare}
    for run in map(Run.of, reader.all(_OF_TURN, turn=turn)):
        if outcome := run.result(reader):
            device = Device.referred_to(reader, run.hand).name if run.hand else None
            yield Result(steps[run.step or ""], device, outcome)


def for_tools(reader: Reader, turn: str, manifest: Manifest) -> JsonObject:
    """The `steps` on a tool's stdin."""
    single: JsonObject = {}
    several: dict[str, list[JsonValue]] = {}
    for result in of_turn(reader, turn, manifest):
        if result.step.each_device:
            entry: JsonObject = {"device": result.device, "ok": result.ok, "output": result.value}
            several.setdefault(result.step.id, []).append(entry | {"offline": result.offline})
        else:
            single[result.step.id] = result.value
    return {**single, **several}
