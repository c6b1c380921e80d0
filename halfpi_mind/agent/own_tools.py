"""The tools that Mind carries out itself. Each is safe to do again, which is how they survive a crash."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Annotated, Any

from pydantic import Field

from gateway_core.wire import Access, Outcome, Role, RunStatus
from halfpi_core import Arguments, Tool, ToolFailed, ToolRuntime
from halfpi_core.tools import PACK_PROGRAMS
from halfpi_mind import limits
from halfpi_mind.config import MindConfig
from halfpi_mind.conversations.actors import Actors
from halfpi_mind.conversations.desk import Desk
from halfpi_mind.conversations.feed import Feeds
from halfpi_mind.errors import Refusal
from halfpi_mind.hands import worktrees
from halfpi_mind.hands.directory import describe
from halfpi_mind.hands.logs import Logs
from halfpi_mind.hands.place import Place
from halfpi_mind.hands.presence import Presence
from halfpi_mind.memory.calls import PROPOSE, RECALL
from halfpi_mind.memory.tools import MemoryTools, Propose, Recall
from halfpi_mind.packs.chat import drafting, starting
from halfpi_mind.packs.chat.calls import commit
from halfpi_mind.packs.probing import Prober
from halfpi_mind.runs import lifecycle, listing, wording
from halfpi_mind.runs.records import Run
from halfpi_mind.search.library import Library
from halfpi_mind.search.tool import SearchLibrary, search
from halfpi_mind.store import contents
from halfpi_mind.store.database import Database
from halfpi_mind.web.known import WEB_FETCH
from halfpi_mind.web.tools import Fetch, Search, Web


@dataclass(frozen=True)
class Reach:
    """What these tools can get at."""

    database: Database
    actors: Actors
    feeds: Feeds
    presence: Presence
    logs: Logs
    web: Web
    library: Library
    memory: MemoryTools
    config: MindConfig
    prober: Prober


@dataclass(frozen=True)
class Context:
    reach: Reach
    conversation: str
    turn: str
    run_id: str

    async def run(self, id: str) -> Run:
        """A run of this conversation. Those of others are out of the model's reach."""
        run = await self.reach.database.read(lambda reader: Run.get(reader, id)) if id.isprintable() else None
        if run is None or run.own or run.conversation != self.conversation:
            raise ToolFailed(f"This conversation has no run {id[:80]!r}. list_runs shows its runs.")
        return run


class Nothing(Arguments):
    pass


class ListHands(Arguments):
    tool: str | None = None
    """The start of an MCP tool's name."""


class SelectHand(Arguments):
    hand: str
    workspace: str | None = None


class OneRun(Arguments):
    run: str


class ReadOutput(OneRun):
    offset: Annotated[int, Field(gt=-(2**62), lt=2**62)] = 0


class AwaitRun(OneRun):
    timeout: Annotated[float, Field(gt=0, le=limits.AWAIT_RUN_S)] = 600


def _done(output: str, remark: str = "") -> Outcome:
    return Outcome(status=RunStatus.SUCCEEDED, output=output[: limits.OWN_OUTPUT_CHARS], remark=remark)


async def _list_hands(args: ListHands, context: Context) -> Outcome:
    reach = context.reach
    return _done(await reach.database.read(lambda reader: describe(reader, reach.presence, args.tool)))


async def _select_hand(args: SelectHand, context: Context) -> Outcome:
    def select(desk: Desk) -> None:
        turn, conversation = desk.turn(context.turn), desk.conversation
        before = Place(turn.hand, turn.workspace)
        place = before.choose(desk.tx, args.hand, args.workspace)
        for holder in desk.turns:  # queued turns follow, unless they were sent somewhere else
            if Place(holder.hand, holder.workspace) == before:
                holder.update(desk.tx, hand=place.hand, workspace=place.workspace)
        if Place(conversation.hand, conversation.workspace) == Place(
            before.hand, worktrees.parent_of(before.workspace)
        ):
            conversation.hand, conversation.workspace = place.hand, worktrees.parent_of(place.workspace)
        conversation.context_digest = ""

    try:
        await context.reach.actors.change(context.conversation, select, "selection")
    except Refusal as refusal:
        raise ToolFailed(str(refusal)) from None
    return _done(f"The current Hand is now {args.hand}.")


async def _list_runs(args: Nothing, context: Context) -> Outcome:
    runs = await context.reach.database.read(
        lambda reader: listing.newest(reader, context.reach.presence, context.conversation, every=True, most=100)
    )
    commands = [run for run in runs if run.tool in PACK_PROGRAMS and run.parent is None]
    return _done("\n".join(f"{run.id} {run.status} on {run.hand}: {run.subject}" for run in commands) or "None yet.")


async def _read_output(args: ReadOutput, context: Context) -> Outcome:
    run = await context.run(args.run)
    try:
        page = await context.reach.logs.read(run.id, args.offset)
    except Refusal as refusal:
        raise ToolFailed(str(refusal)) from None
    skipped = f"Bytes {args.offset} to {page.offset} were not kept. " if 0 <= args.offset < page.offset else ""
    rest = f"Go on with offset={page.next}." if page.next < page.size or not page.ended else "That is the end."
    return _done(page.text, f"{skipped}Bytes {page.offset} to {page.next} of {page.size}. {rest}")


async def _await_run(args: AwaitRun, context: Context) -> Outcome:
    run = await context.run(args.run)
    with suppress(TimeoutError):
        async with asyncio.timeout(args.timeout):
            feed = context.reach.feeds.of(context.conversation)
            run = await feed.until(lambda: context.run(args.run), lambda seen: seen.state.ended)
    if (content := run.outcome) is None:
        return _done(f"{run.id} has not ended after {wording.duration(args.timeout)}.")
    outcome = Outcome.model_validate_json(await context.reach.database.read(lambda r: contents.body(r, content)))
    return _done(wording.result_for_model(outcome))


async def _cancel_run(args: OneRun, context: Context) -> Outcome:
    run = await context.run(args.run)

    def cancel(desk: Desk) -> bool:
        asker = desk.device(desk.turn(context.turn).asked_by)
        if allowed := asker.role is Role.OPERATOR or desk.turn(run.turn).asked_by == asker.id:
            lifecycle.cancel(desk, desk.run(run.id), "the model")
        return allowed

    if not await context.reach.actors.insist(context.conversation, cancel, "cancel"):
        raise ToolFailed(f"An agent asked for this turn, and {run.id} is not its own to cancel.")
    return await _await_run(AwaitRun(run=run.id, timeout=limits.CANCEL_WAIT_S), context)


async def _web_fetch(args: Fetch, context: Context) -> Outcome:
    return await context.reach.web.fetch(args, context.conversation)


async def _web_search(args: Search, context: Context) -> Outcome:
    return await context.reach.web.search(args, context.conversation)


async def _search(args: SearchLibrary, context: Context) -> Outcome:
    return await search(context.reach.library, args, context.turn)


async def _propose_memory(args: Propose, context: Context) -> Outcome:
    return await context.reach.memory.propose(args, context.conversation, context.run_id)


async def _recall(args: Recall, context: Context) -> Outcome:
    return await context.reach.memory.recall(args, context.turn)


async def _draft_pack(args: drafting.Draft, context: Context) -> Outcome:
    install = partial(drafting.install, run_id=context.run_id, draft=args)
    return await commit(context.reach.actors, context.conversation, drafting.DRAFT_PACK, install)


async def _run_pack(args: starting.Offered, context: Context) -> Outcome:
    reach, start = context.reach, partial(starting.start, run_id=context.run_id, call=args)
    await reach.prober.refresh(args.pack)
    return await starting.result(
        reach.database, await commit(reach.actors, context.conversation, starting.RUN_PACK, start)
    )


def _read(args: Arguments) -> Access:
    return Access.READ


_TOOLS: tuple[Tool[Any, Context], ...] = (
    Tool("list_hands", "List the user's devices (Hands) and their workspaces.", ListHands, _read, _list_hands),
    Tool("select_hand", "Make a Hand the current one.", SelectHand, _read, _select_hand),
    Tool("list_runs", "List this conversation's commands and their run ids.", Nothing, _read, _list_runs),
    Tool(
        "read_output",
        "Page a command's output by byte offset (negative: from the end).",
        ReadOutput,
        _read,
        _read_output,
    ),
    Tool("await_run", "Wait for a background command to end.", AwaitRun, _read, _await_run),
    Tool("cancel_run", "Stop a background command.", OneRun, _read, _cancel_run),
    Tool("search", "Search the project's documents and past conversations.", SearchLibrary, _read, _search),
    Tool(PROPOSE, "Propose one lasting fact to remember. The user confirms.", Propose, _read, _propose_memory),
    Tool(RECALL, "Search the user's confirmed memories.", Recall, _read, _recall),
    Tool(WEB_FETCH, "Read a web page.", Fetch, _read, _web_fetch),
    Tool("web_search", "Search the web.", Search, _read, _web_search),
    Tool(drafting.DRAFT_PACK, drafting.DESCRIPTION, drafting.Draft, lambda args: args.level, _draft_pack),
    Tool(starting.RUN_PACK, starting.DESCRIPTION, starting.Offered, lambda args: args.level, _run_pack),
)

own_runtime = ToolRuntime(_TOOLS)
