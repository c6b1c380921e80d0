"""The tools that Mind carries out only for packs. Each is safe to do again."""

import json
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from gateway_core.wire import Access, JsonObject, Mode, Outcome, PackResult, RunStatus
from halfpi_core import Arguments, Tool, ToolFailed, ToolRuntime
from halfpi_mind.agent.own_tools import Context, own_runtime
from halfpi_mind.conversations.desk import Desk
from halfpi_mind.errors import Forbidden, Refusal
from halfpi_mind.limits import OWN_OUTPUT_CHARS
from halfpi_mind.packs import state
from halfpi_mind.packs.running import limits, timeline
from halfpi_mind.packs.running.work import START_PACK, pack_run_of
from halfpi_mind.store.transaction import Reader
from halfpi_mind.turns.records import Turn

_Key = Annotated[str, Field(min_length=1, max_length=limits.STATE_KEY_CHARS, pattern=r"^[^\x00-\x1f]*$")]


def _as_text(value: object) -> object:
    """Models often give a number or an object."""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


class StartPack(Arguments):
    """What the person who approves the run is shown."""

    pack: str
    trigger: str
    device: str | None = None
    mode: Mode
    access: Access
    inputs: JsonObject | None = None
    data: str | None = None


class GetState(Arguments):
    key: _Key | None = None


class SetState(Arguments):
    key: _Key
    value: Annotated[str, Field(max_length=limits.STATE_VALUE_CHARS, pattern=r"^[^\x00]*$"), BeforeValidator(_as_text)]


def _done(output: str, remark: str = "") -> Outcome:
    return Outcome(status=RunStatus.SUCCEEDED, output=output, remark=remark)


async def _start_pack(args: StartPack, context: Context) -> Outcome:
    return _done("Approved.")


async def _get_state(args: GetState, context: Context) -> Outcome:
    def look(reader: Reader) -> dict[str, str]:
        run = pack_run_of(reader, Turn.referred_to(reader, context.turn))
        return state.values(reader, run.pack, run.id, args.key)

    found = await context.reach.database.read(look)
    if args.key is not None:
        return _done(found[args.key]) if found else _done("", "Nothing is stored under that key.")
    if len(everything := json.dumps(found, ensure_ascii=False)) <= OWN_OUTPUT_CHARS:
        return _done(everything)
    return _done("\n".join(found)[:OWN_OUTPUT_CHARS], "These are only the keys, since the values are too long.")


async def _set_state(args: SetState, context: Context) -> Outcome:
    def write(desk: Desk) -> None:
        if (turn := desk.turn(context.turn)).open:
            run = pack_run_of(desk.tx, turn)
            if any(step.keep and step.id == args.key for step in run.manifest(desk.tx).prepare):
                raise Forbidden(f"Only the pack's step {args.key} writes that key. Choose another.")
            state.write(desk.tx, run, args.key, args.value)

    try:
        await context.reach.actors.insist(context.conversation, write, "pack_state")
    except Refusal as refusal:
        raise ToolFailed(str(refusal)) from None
    return _done("It will be kept if this run completes.")


async def _timeline(args: timeline.Span, context: Context) -> Outcome:
    reach = context.reach
    try:
        account = await reach.database.read(lambda r: timeline.account(r, args, context.turn, reach.config.links_url))
    except Refusal as refusal:
        raise ToolFailed(str(refusal)) from None
    output = timeline.within(account, OWN_OUTPUT_CHARS // 4)
    return Outcome(status=RunStatus.SUCCEEDED, output=output, pack=PackResult(data=account))


_TOOLS: tuple[Tool[Any, Context], ...] = (
    Tool(START_PACK, "", StartPack, lambda args: args.access, _start_pack),
    Tool("get_state", "Read what earlier runs kept: one key, or all.", GetState, lambda _: Access.READ, _get_state),
    # As a write, it keeps its place among the calls of a reply.
    Tool("set_state", "Keep a text for later runs. Empty removes it.", SetState, lambda _: Access.WRITE, _set_state),
    Tool("timeline", timeline.DESCRIPTION, timeline.Span, lambda _: Access.READ, _timeline),
)

pack_runtime = ToolRuntime((*own_runtime.tools.values(), *_TOOLS))
"""All of Mind's own tools. Only a pack run's calls are admitted through it."""
