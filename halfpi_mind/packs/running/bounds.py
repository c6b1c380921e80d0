"""What a pack's manifest keeps its run from: other tools, other places, and waiting for ever."""

from pydantic import JsonValue

from halfpi_core import FrozenCall
from halfpi_core.packs import Manifest, PrepareStep
from halfpi_core.tools import PACK_TOOL
from halfpi_mind import limits
from halfpi_mind.conversations.desk import Desk
from halfpi_mind.devices.records import Device
from halfpi_mind.packs.running.work import Work, pack_run_of
from halfpi_mind.runs.records import Run
from halfpi_mind.runs.states import State
from halfpi_mind.runs.wording import stayed_offline
from halfpi_mind.store.schema import runs
from halfpi_mind.turns.records import Turn


def refusal(desk: Desk, turn: Turn, call: FrozenCall, hand: Device | None, step: str | None) -> str | None:
    """For Mind's gate. `step` is the id of the prepare step that makes the call, if the model does not."""
    manifest = Work.of(desk, turn).manifest
    name = str(call.args.get("tool")) if call.tool == PACK_TOOL else call.tool
    own, prepared = manifest.tool(name), step_named(manifest, step)
    if not manifest.permits(name) or (own is None) == (call.tool == PACK_TOOL) or (own and own.hidden and not prepared):
        return f"Mind refused: the pack {manifest.name} may not use {name[:80]}. Use the tools that you were offered."
    if own and own.checked_by and not _has_passed(desk, turn, own.checked_by, call.args.get("args")):
        return (
            f"Mind refused: call {own.checked_by} with exactly these arguments first, and {name} once that has passed."
        )
    if hand and prepared and prepared.roams:  # nobody is asked about a call that cannot be delivered
        away = desk.presence.link(hand.id) is None and wait_left_s(desk, hand.id, desk.now) <= 0
        return stayed_offline(hand.name, 0) if away or hand.offer is None else None
    if hand and (hand.id, call.workspace) != (turn.hand, turn.workspace):
        return f"Mind refused: the pack {manifest.name} works only on {desk.name_of(turn.hand)}, in {turn.workspace}."
    return None


def _has_passed(desk: Desk, turn: Turn, check: str, args: JsonValue) -> bool:
    """Whether the run's latest call of that tool with these arguments succeeded."""
    calls = runs.select().where(runs.c.turn == turn.id, runs.c.tool == PACK_TOOL).order_by(runs.c.seq.desc())
    for run in map(Run.of, desk.tx.all(calls)):
        made = run.arguments(desk.tx)
        if (made.get("tool"), made.get("args")) == (check, args):
            return run.state is State.SUCCEEDED
    return False


def instead_of_asking(desk: Desk, turn: Turn, call: FrozenCall, hand: Device, step: str | None) -> str | None:
    """One Hand's lack of a sandbox must not make all the others wait for a person, run after run."""
    if turn.pack_run is None or not call.runs_programs or hand.offer is None:
        return None
    manifest = Work.of(desk, turn).manifest
    prepared = step_named(manifest, step)
    if not (prepared and prepared.roams) or any(w.sandboxed for w in hand.offer.workspaces if w.name == call.workspace):
        return None
    return (
        f"Mind refused: {hand.name} has no sandbox, so this step would count as host there. Run `halfpi-hand doctor` "
        f"on {hand.name} for the fix, or allow it with `halfpi pack configure {manifest.name} --mode yolo`."
    )


def step_named(manifest: Manifest, id: str | None) -> PrepareStep | None:
    return next((step for step in manifest.prepare if step.id == id), None)


def patience_s(desk: Desk, run: Run) -> float:
    """How long a run waits for an offline Hand."""
    turn = desk.turn(run.turn)
    if turn.pack_run is None:
        return desk.limits.hand_wait_s
    manifest = pack_run_of(desk.tx, turn).manifest(desk.tx)
    step = step_named(manifest, run.step)
    return 0 if step and step.roams else manifest.wait_for_device


def wait_left_s(desk: Desk, hand: str, until: float) -> float:
    """A Hand always gets the time to dial in again, after Mind starts or a link drops."""
    redial = min(desk.limits.hand_wait_s, limits.REDIAL_ALLOWANCE_S) - desk.presence.silent_s(hand)
    return max(until - desk.now, redial)
