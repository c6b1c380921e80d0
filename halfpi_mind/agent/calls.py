"""From a call, the model's or a prepare step's, to its run."""

from dataclasses import replace

from pydantic import ValidationError
from pydantic_core import from_json

from gateway_core.wire import JsonObject, explain
from halfpi_core import Admission, Decision, ToolRuntime, Verdict
from halfpi_core.tools import DELEGATE_TOOL, server_of
from halfpi_mind import limits
from halfpi_mind.agent.own_tools import Context, SelectHand, own_runtime
from halfpi_mind.agent.prompt import USE_HAND, UseHand
from halfpi_mind.conversations.desk import Desk
from halfpi_mind.delegations import starting as delegations
from halfpi_mind.errors import Invalid, NotFound, Refusal
from halfpi_mind.hands.place import Place
from halfpi_mind.models.interface import ToolCall
from halfpi_mind.packs import tooling
from halfpi_mind.packs.chat import calls as chat
from halfpi_mind.packs.running import calls as packs
from halfpi_mind.packs.running.tools import pack_runtime
from halfpi_mind.runs import intake
from halfpi_mind.runs.gate import Gate
from halfpi_mind.runs.intake import Intent
from halfpi_mind.runs.wording import label
from halfpi_mind.transfers.tool import COPY, record_copy
from halfpi_mind.turns.records import Turn


def record_all(desk: Desk, turn: Turn, calls: tuple[ToolCall, ...]) -> None:
    place = Place(turn.hand, turn.workspace)
    for index, call in enumerate(calls):
        intent = Intent(label(call.name), {}, call.id, own=call.name in _runtime(turn).tools)
        try:
            if index >= limits.CALLS_PER_REPLY:
                raise Invalid(f"One reply may make {limits.CALLS_PER_REPLY} calls; make the rest in the next.")
            intent = replace(intent, args=_arguments(call))
        except Refusal as refusal:
            intake.record(desk, turn, intent, _refused(refusal), None)
        else:
            place = record(desk, turn, intent, place)


def record(desk: Desk, turn: Turn, intent: Intent, place: Place) -> Place:
    """Record one call's run, and return the place for the calls after it."""
    name, runtime, gate = intent.tool, _runtime(turn), None
    intent = replace(intent, own=name in runtime.tools)
    try:
        if turn.pack_run and packs.is_own(desk, turn, name):
            device, workspace = place.resolve(desk.tx)
            intent = packs.of_own_tool(desk, turn, replace(intent, hand=device, workspace=workspace))
            admission = tooling.admit(intent, gate := Gate(desk, turn, device, step=intent.step))
        elif name == COPY:
            record_copy(desk, turn, intent, place)
            return place
        elif name in chat.TOOLS:
            chat.record(desk, turn, intent, place, runtime)
            return place
        elif intent.own:
            admission = runtime.admit(name, intent.args, gate := Gate(desk, turn, None))
        else:
            intent, hand, workspace = _unwrap(packs.as_meant(desk, turn, intent) if turn.pack_run else intent)
            device, workspace = place.resolve(desk.tx, hand, workspace)
            intent = replace(intent, hand=device, workspace=workspace)
            if intent.tool == DELEGATE_TOOL:
                delegations.start(desk, turn, intent, device)
                return place
            admission = intake.admit_for_hand(intent, gate := Gate(desk, turn, device, step=intent.step))
    except Refusal as refusal:
        admission = _refused(refusal)
    intake.record(desk, turn, intent, admission, gate)
    if name == "select_hand" and admission.call and admission.decision.verdict is Verdict.RUN:
        chosen = SelectHand.model_validate(admission.call.args)
        try:
            return place.choose(desk.tx, chosen.hand, chosen.workspace)
        except NotFound:
            return Place(unknown=True)  # the calls after it were not meant for the old Hand
    return place


def _runtime(turn: Turn) -> ToolRuntime[Context]:
    return pack_runtime if turn.pack_run else own_runtime


def _refused(refusal: Refusal) -> Admission:
    return Admission(None, Decision(Verdict.REFUSE, str(refusal)))


def _arguments(call: ToolCall) -> JsonObject:
    if len(call.arguments.encode()) > limits.CALL_ARGUMENT_BYTES:
        raise Invalid(f"A call's arguments may be {limits.CALL_ARGUMENT_BYTES >> 20} MiB at most.")
    return _parse(call.arguments)


def _parse(text: str) -> JsonObject:
    try:
        args = from_json(text.strip() or "{}", allow_inf_nan=False)
    except ValueError as error:
        raise Invalid(f"The arguments are not valid JSON: {error}.") from None
    if not isinstance(args, dict):
        raise Invalid("The arguments must be a JSON object.")
    return args


def _unwrap(intent: Intent) -> tuple[Intent, str | None, str | None]:
    """The call as its Hand will see it, and the Hand and the workspace that it names."""
    if server_of(intent.tool):
        return intent, None, None
    args = dict(intent.args)
    if intent.tool == USE_HAND:
        if isinstance(inner := args.get("args"), str):  # small models often encode it twice
            args["args"] = _parse(inner)
        try:
            outer = UseHand.model_validate(args)
        except ValidationError as error:
            raise Invalid(f"Invalid arguments for {USE_HAND}: {explain(error)}.") from None
        if server_of(outer.tool):  # here `hand` and `workspace` may be the tool's own arguments
            exact = replace(intent, tool=label(outer.tool), args=outer.args or {})
            return exact, outer.hand, outer.workspace and label(outer.workspace)
        args = {"workspace": outer.workspace, **(outer.args or {})}
        if args.setdefault("hand", outer.hand) != outer.hand:
            raise Invalid(f"{USE_HAND} names two different Hands.")
        intent = replace(intent, tool=label(outer.tool))
    hand, workspace = args.pop("hand", None), args.pop("workspace", None)
    if not isinstance(hand, str | None) or not isinstance(workspace, str | None):
        raise Invalid("`hand` and `workspace` must be names.")
    return replace(intent, args=args), hand, workspace and label(workspace)
