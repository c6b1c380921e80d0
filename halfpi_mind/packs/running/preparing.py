"""Prepare steps: the calls that a manifest makes before the model is asked. Each is an ordinary run."""

import json
import shlex

from pydantic import JsonValue

from gateway_core.wire import JsonObject, Outcome, RunStatus
from halfpi_core.packs import PrepareStep, as_text, fill, fill_text, template_values
from halfpi_mind.agent import calls
from halfpi_mind.devices import records as devices
from halfpi_mind.errors import OverLimit, Refusal
from halfpi_mind.hands.place import Place
from halfpi_mind.packs import state
from halfpi_mind.packs.running import concluding, limits, results, roaming
from halfpi_mind.packs.running.work import Work
from halfpi_mind.runs import wording
from halfpi_mind.runs.intake import Intent
from halfpi_mind.runs.records import Run
from halfpi_mind.runs.states import State
from halfpi_mind.turns import lifecycle as turns
from halfpi_mind.web import known


def begin_next(work: Work) -> None:
    desk, turn, step = work.desk, work.turn, work.manifest.prepare[work.progress.steps]
    work.progress.update(desk.tx, steps=work.progress.steps + 1)
    args = _arguments(step, template_values(work.manifest, work.inputs))
    if step.tool == known.WEB_FETCH:
        known.note_users_words(desk.tx, turn.conversation, as_text(args.get("url")))
    places = [Place(turn.hand, turn.workspace)]
    if step.each_device:
        places = [Place(hand.id) for hand in devices.hands(desk.tx)]
    elif step.any_device:
        try:
            places = [Place(roaming.any_hand(work).id)]
        except Refusal as refusal:
            turns.fail(desk, turn, str(refusal))
            return
    for place in places:
        calls.record(desk, turn, Intent(step.tool, args, step=step.id), place)


def ends_the_run(work: Work, batch: list[Run]) -> bool:
    """Act on the step that has just settled. True unless the next one is due."""
    if work.turn.verification:
        concluding.after_verification(work.desk, work.turn)
        return True
    if not batch or (step := work.manifest.prepare[work.progress.steps - 1]).each_device:
        return False
    if step.keep and batch[0].state is State.SUCCEEDED:
        try:
            _keep(work, step)
        except Refusal as refusal:
            turns.fail(work.desk, work.turn, f"The result of the step {step.id} cannot be kept. {refusal}")
            return True
    if concluding.end_if_told(work, batch):
        return True
    if not (run := batch[0]).state.ended or run.state is State.SUCCEEDED:
        return False
    said = wording.result_for_model(run.result(work.desk.tx) or Outcome(status=RunStatus.FAILED))
    said = said.removesuffix("\n[Failed.]")  # as the error begins by saying
    turns.fail(work.desk, work.turn, f"The step {step.id} failed: {said[-limits.FAILURE_CHARS :]}")
    return True


def _keep(work: Work, step: PrepareStep) -> None:
    value = results.for_tools(work.desk.tx, work.turn.id, work.manifest)[step.id]
    text = json.dumps(value, ensure_ascii=False)
    if len(text) > limits.STATE_VALUE_CHARS or len(step.id) > limits.STATE_KEY_CHARS:
        most = f"{limits.STATE_VALUE_CHARS:,} characters, and its key {limits.STATE_KEY_CHARS}"
        raise OverLimit(f"A value of a pack's state holds up to {most}.")
    state.write(work.desk.tx, work.run, step.id, text)


def _arguments(step: PrepareStep, values: dict[str, JsonValue]) -> JsonObject:
    args = {name: fill(template, values) for name, template in step.args.items()}
    if step.tool == "exec_command":
        if isinstance(template := step.args.get("command"), str):
            args["command"] = shell_line(template, values)
        args["background"] = step.background or args.get("background")
    return {name: value for name, value in args.items() if value is not None}


def shell_line(template: str, values: dict[str, JsonValue]) -> str:
    """A value that a shell could read as more than a word goes through a variable, whatever quotes surround it."""
    words: dict[str, JsonValue] = {}
    lines = []
    for number, (name, value) in enumerate(values.items()):
        words[name] = text = as_text(value)
        if text and shlex.quote(text) != text and fill_text(template, {name: ""}) != template:
            words[name] = f'"$halfpi_{number}"'
            lines.append(f"halfpi_{number}={shlex.quote(text)}")
    return "\n".join([*lines, fill_text(template, words)])
