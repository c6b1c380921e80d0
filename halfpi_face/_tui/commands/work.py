"""Looking at what was done, and taking it back."""

from rich.text import Text

from gateway_core.wire import Card, RunInfo
from halfpi_core import HalfPiError, counted
from halfpi_face._limits import LOOK_BACK_TURNS
from halfpi_face._terminal.cards import evidence
from halfpi_face._terminal.records import outcome
from halfpi_face._terminal.screen import OutputCleaner
from halfpi_face._transcript import wording
from halfpi_face._transcript.entries import Reply, Result
from halfpi_face._tui import text as t
from halfpi_face._tui.commands.context import Context
from halfpi_face._tui.dialogs.base import Confirmation
from halfpi_face._tui.dialogs.pager import Pager
from halfpi_face._tui.dialogs.picker import Item, Picker, among
from halfpi_face._tui.limits import LOG_BYTES, PAGER_LINES
from halfpi_face._tui.transcript.drawing import patch

_NAMED_FILES = 8


async def diff(context: Context, turn: str) -> None:
    card = await _changes(context, turn)
    rows = patch(await context.face.diff(card.turn))
    if len(rows) > PAGER_LINES:
        rows[PAGER_LINES:] = [t.label(f"… `halfpi diff {card.turn}` prints the rest", t.WARN)]
    await context.show(Pager(f"Changes to {counted(len(card.changed_files), 'file')}", rows))


async def undo(context: Context, turn: str) -> None:
    card = await _changes(context, turn)
    files = card.changed_files
    details = [t.from_line(line) for line in evidence(card)[: min(len(files), _NAMED_FILES)]]
    title = f"Take back the changes to {counted(len(files), 'file')}?"
    if await context.show(Confirmation(title, details, "undo")):
        await context.face.undo(card.turn)


async def tasks(context: Context, _: str) -> None:
    survey, deeds = context.session.survey, {"enter": "show its log", "ctrl+x": "stop it"}
    await survey.look()
    items = [_task(run) for run in sorted(survey.tasks, key=lambda run: run.status.ended)]
    if picked := await context.show(Picker("Background tasks", among(items), deeds, "None. /task COMMAND starts one.")):
        if picked.key == "enter":
            await log(context, picked.value)
        else:
            await context.face.cancel(picked.value)
            context.remark("Stopping it.")


async def task(context: Context, command: str) -> None:
    context.session.run_command(command, background=True)


async def log(context: Context, run: str) -> None:
    pages = [page async for page in context.face.log(run, offset=-LOG_BYTES)]
    rows = t.lines(OutputCleaner().clean("".join(page.text for page in pages)).rstrip() or "(no output)")
    if pages[0].offset or len(rows) > PAGER_LINES:
        rows = [t.label(f"… `halfpi logs {run}` prints it from the start", t.WARN), *rows[-PAGER_LINES:]]
    await context.show(Pager((await context.face.run(run)).subject, rows, at_end=True))


async def queue(context: Context, text: str) -> None:
    context.session.say(text, queued=True)


async def cancel(context: Context, _: str) -> None:
    if turn := context.session.turn_at_work:
        await context.face.cancel(turn)


async def unqueue(context: Context, _: str) -> None:
    queued = [event.turn for event in context.room.fold.pending if event.type == "turn.accepted" and event.turn]
    if not queued:
        raise HalfPiError("Nothing is queued.")
    await context.face.cancel(queued[-1])


async def copy(context: Context, _: str) -> None:
    replies = [entry for entry in context.room.fold.entries if isinstance(entry, Reply)]
    if not replies:
        raise HalfPiError("There is no reply to copy yet.")
    context.app.copy_to_clipboard("\n".join(line.plain for line in t.lines(replies[-1].text)))
    context.remark("Copied the last reply.")


async def usage(context: Context, _: str) -> None:
    report, info = await context.face.usage(), context.room.info
    rows = [
        t.label(f"This conversation  {info.tokens:,} tokens" + f", {wording.cost(info.cost_usd)}" * bool(info.tokens)),
        t.label(f"Today              {report.tokens:,} tokens, {wording.cost(report.cost_usd)}"),
    ]
    for name, limit in report.budget.model_dump(exclude_none=True).items():
        amount = wording.cost(limit) if name.endswith("usd") else f"{limit:,} tokens"
        rows.append(t.label(f"Budget             {amount} a {'turn' if name.startswith('turn') else 'day'}"))
    rows.append(Text())
    for day in report.days:
        used = f"{wording.tokens(day.usage.input_tokens)} in, {wording.tokens(day.usage.output_tokens)} out"
        facts = (day.model, counted(day.calls, "call"), used, wording.cost(day.cost_usd))
        rows.append(t.label(f"{day.day}  ", t.DIM) + t.dotted(*map(t.label, facts)))
    await context.show(Pager("Usage", rows))


async def _changes(context: Context, turn: str) -> Card:
    """That turn's card, or that of the last one to change files."""
    results = [entry for entry in context.room.fold.entries if isinstance(entry, Result)]
    known = [(turn, None)] if turn else [(each.event.turn or "", each.card) for each in results[-LOOK_BACK_TURNS:]]
    for candidate, fetched in reversed(known):
        if (card := fetched or await context.face.card(candidate)).changed_files:
            return card
    raise HalfPiError("That turn changed no file." if turn else "No recent turn of this conversation changed files.")


def _task(run: RunInfo) -> Item:
    style = t.ACCENT if not run.status.ended else t.GOOD if run.status == "succeeded" else t.BAD
    state = t.dotted(t.label(run.hand, t.DIM), t.label(t.ago(run.created_at), t.DIM), t.label(outcome(run), style))
    return Item(run.id, t.label(run.subject), state)
