"""Tools that hand a whole task to Mind's model or a coding agent, and follow it."""

from collections.abc import Iterator, Sequence
from typing import Annotated, Any

from pydantic import Field

from gateway_core.wire import Card, CardFile, FileDiff, Mode, RunStatus, TurnStatus
from halfpi_core import Arguments
from halfpi_face._mcp import limits
from halfpi_face._mcp.calls import Call
from halfpi_face._mcp.tool import Effect, Reply, ServerTool
from halfpi_face._mcp.tools.runs import APPROVAL, Timeout


class Ask(Arguments):
    text: Annotated[str, Field(description="The task. Whoever takes it knows nothing of your chat.")]
    conversation: Annotated[str | None, Field(description="One that you started, to follow up; or a new name.")] = None
    hand: str | None = None
    workspace: str | None = None
    project: str | None = None
    mode: Annotated[Mode | None, Field(description="You can only lower it, for good. strict only reads.")] = None
    model: str | None = None
    agent: Annotated[str | None, Field(description="One of the Hand's coding agents, in place of the model.")] = None
    worktree: Annotated[bool, Field(description="Work in a git worktree and branch of its own.")] = False
    detach: Annotated[bool, Field(description="Return the turn's id at once.")] = False


class OneTurn(Arguments):
    turn: str


class AwaitTurn(OneTurn):
    timeout: Timeout = None


class GetDiff(OneTurn):
    path: Annotated[str | None, Field(description="Only this file.")] = None
    offset: Annotated[int, Field(ge=0, description="In characters.")] = 0


async def _ask(args: Ask, call: Call) -> Reply:
    options = args.model_dump(exclude={"text", "detach"})
    turn = await call.start(lambda face, request_id: face.ask(args.text, request_id=request_id, **options))
    call.next_step = _keep_waiting(turn.id)
    card = await _card(turn.id, call)
    return _reply(card if args.detach else await _wait(card, call))


async def _get_card(args: OneTurn, call: Call) -> Reply:
    return Reply(_reply(await _card(args.turn, call)).text)


async def _await_turn(args: AwaitTurn, call: Call) -> Reply:
    return _reply(await _wait(await _card(args.turn, call), call, args.timeout or 0))


async def _cancel_turn(args: OneTurn, call: Call) -> Reply:
    await call.link.run(lambda face: face.cancel(args.turn))
    return Reply(_reply(await _wait(await _card(args.turn, call), call, limits.CANCEL_S)).text)


async def _get_diff(args: GetDiff, call: Call) -> Reply:
    files = [file for file in await call.link.run(lambda face: face.diff(args.turn)) if args.path in (None, file.path)]
    whole = "".join(
        f"# {file.change} {file.hand}:{file.path}\n{file.diff.removesuffix(chr(10)) or _missing(file)}\n"
        for file in files
    )
    end = args.offset + limits.DIFF_CHARS
    rest = f"\n[Characters {args.offset} to {end} of {len(whole)}. Go on with offset={end}.]" * (end < len(whole))
    return Reply(whole[args.offset : end] + rest or ("There is no more." if whole else "No changes are recorded."))


async def _card(turn: str, call: Call) -> Card:
    return await call.link.run(lambda face: face.card(turn))


async def _wait(card: Card, call: Call, most_s: float = 0) -> Card:
    return await call.follow(card, lambda face, wait: face.card(card.turn, wait=wait), _waiting_for, most_s)


def _waiting_for(card: Card) -> str | None:
    if card.status.ended:
        return None
    if card.status is TurnStatus.NEEDS_APPROVAL:
        return f"{card.turn} waits for {APPROVAL}."
    doing = [f"{run.tool} {run.subject}" for run in card.runs if run.status is RunStatus.RUNNING]
    return f"{card.turn} is {card.status}{f': {doing[-1]}' if doing else '.'}"


def _keep_waiting(turn: str) -> str:
    return f'Do not ask again: await_turn(turn="{turn}") gives its result, and cancel_turn stops it.'


def _reply(card: Card) -> Reply:
    return Reply("\n".join(_lines(card)), failed=card.status in (TurnStatus.FAILED, TurnStatus.CANCELLED))


def _lines(card: Card) -> Iterator[str]:
    """The records first, and last what the model or agent said, so that it cannot pass for them."""
    yield f"Turn {card.turn} in conversation {card.conversation} ({card.mode} mode): {card.status}"
    if waiting := _waiting_for(card):
        yield f"Not finished: {waiting} {_keep_waiting(card.turn)}"
    if card.error:
        yield f"Error: {card.error}"
    if card.worktree:
        yield f"Branch: halfpi/{card.worktree}"
    if (earlier := len(card.runs) - limits.CARD_RUNS) > 0:
        yield f"({earlier} earlier runs are left out.)"
    for run in card.runs[-limits.CARD_RUNS :]:
        end = f", refused by {run.refused_by}: {run.remark[:300]}" if run.refused_by else ""
        end += f", exit code {run.exit_code}" if run.exit_code else ""
        yield _one_line(f"Run {run.id} on {run.hand}: {run.tool} {run.subject} [{run.status}{end}]")
    yield from _files(card.changed_files + card.changed_folders)
    yield from (_one_line(f"Not covered by the diff: {gap}") for gap in card.uncovered)
    if (check := card.verification).command or card.changed_files:
        yield _one_line(f"Verification: {check.status} {check.command or ''} {check.remark}")
    for label, output in (("Verification's output", check.logs_tail), ("Commands' output", card.logs_tail)):
        if output:
            yield f"{label} ends:\n" + "\n".join(f"| {line}" for line in output.splitlines())
    if card.text:
        cut = "\n[The rest of the answer is cut.]" * (len(card.text) > limits.ANSWER_CHARS)
        yield f"\nAnswer:\n{card.text[: limits.ANSWER_CHARS]}{cut}"


def _files(files: Sequence[CardFile]) -> Iterator[str]:
    for file in sorted(files, key=lambda file: not file.warning)[: limits.CARD_FILES]:
        doubt = " (uncertain: another run was changing the workspace)" if file.uncertain else ""
        yield _one_line(f"File {file.change}: {file.hand}:{file.path}{doubt} {file.warning}")
    if (more := len(files) - limits.CARD_FILES) > 0:
        yield f"({more} more files; get_diff has them.)"


def _one_line(text: str) -> str:
    return " ".join(text.splitlines()).strip()


TOOLS: tuple[ServerTool[Any], ...] = (
    ServerTool(
        "ask",
        "Ask Half-Pi",
        "Hand a whole task to Half-Pi's own model, or to a coding agent on a Hand. Returns the turn's result card.",
        Effect.ANYTHING,
        Ask,
        _ask,
    ),
    ServerTool(
        "await_turn",
        "Wait for a turn",
        "Wait for a turn that had not finished, and get its card.",
        Effect.READS,
        AwaitTurn,
        _await_turn,
    ),
    ServerTool(
        "get_card",
        "Show a turn's card",
        "A turn as it stands: its status, runs, changed files, verification and answer.",
        Effect.READS,
        OneTurn,
        _get_card,
    ),
    ServerTool(
        "get_diff", "Show a turn's diff", "What a turn changed in files, as diffs.", Effect.READS, GetDiff, _get_diff
    ),
    ServerTool(
        "cancel_turn", "Cancel a turn", "Stop a turn of yours, and its runs.", Effect.STOPS, OneTurn, _cancel_turn
    ),
)


def _missing(file: FileDiff) -> str:
    return "(this diff has expired)" if file.expired else "(past the quota for diffs)"
