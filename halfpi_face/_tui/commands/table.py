"""Every `/` command, and the help that is made from them."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from functools import partial

from rich.text import Text

from gateway_core.wire import ItemKind
from halfpi_core import HalfPiError
from halfpi_face._tui import text as t
from halfpi_face._tui.commands import (
    agents,
    browsers,
    conversations,
    documents,
    meetings,
    memory,
    memory_files,
    packs,
    searching,
    settings,
    timeline,
    work,
)
from halfpi_face._tui.commands.context import Context
from halfpi_face._tui.dialogs.pager import Pager
from halfpi_face._tui.prompt.completion import Offer
from halfpi_face._tui.state.survey import Survey


@dataclass(frozen=True)
class Command:
    run: Callable[[Context, str], Awaitable[None]]
    argument: str
    about: str
    choices: Callable[[Survey], Mapping[str, str]] = lambda _: {}
    offline: bool = False
    """It is of use while Mind is out of reach."""


KEYS = {
    "Enter": "send; during a turn, steer it",
    "Tab": "complete; during a turn, queue the message instead",
    "Ctrl+J": "a new line; so is Alt+Enter, or \\ and Enter",
    "↑ ↓": "earlier requests",
    "Esc": "cancel the turn",
    "@hand:path": "name a file, with completion",
    "!command": "run it yourself; with !!, at the Hand's highest access",
    "PgUp PgDn": "scroll; End goes to the end",
    "Ctrl+O": "unfold or fold every call; a click does one",
    "Tab, if empty": "walk through calls and cards: fold, log, diff, undo",
    "Shift+Tab": "the next mode: normal, auto, strict",
    "Ctrl+R": "conversations",
    "Ctrl+T": "background tasks",
    "Ctrl+G": "go to the approval that waits",
    "Ctrl+C": "copy the selection, or clear, or cancel; twice, leave",
    "Ctrl+D": "leave",
}


async def _help(context: Context, _: str) -> None:
    def section(title: str, abouts: Mapping[str, str]) -> list[Text]:
        rows = (Text.assemble((f"{name:<22}", t.ACCENT), about) for name, about in abouts.items())
        return [t.label(title, "bold"), *rows]

    commands = {f"{name} {command.argument}": command.about for name, command in COMMANDS.items()}
    await context.show(Pager("Help", [*section("Keys", KEYS), Text(), *section("Commands", commands)]))


async def _quit(context: Context, _: str) -> None:
    context.app.exit()


COMMANDS = {
    "/help": Command(_help, "", "keys and commands", offline=True),
    "/new": Command(conversations.new, "[NAME]", "start another conversation"),
    "/resume": Command(conversations.resume, "[NAME]", "search conversations, and switch"),
    "/search": Command(searching.search, "TEXT", "search documents and past conversations"),
    "/mode": Command(settings.mode, "[MODE]", "how much runs without asking", lambda _: settings.MODES),
    "/model": Command(settings.model, "[NAME]", "switch the model", settings.models),
    "/delegate": Command(agents.delegate, "AGENT TEXT", "hand a task to a coding agent", agents.offered),
    "/agent": Command(agents.bind, "[NAME]", "who takes the next turns: a coding agent, or mind", agents.choices),
    "/hand": Command(settings.hand, "[NAME]", "see the Hands, and choose where to work", settings.places),
    "/project": Command(settings.project, "[NAME]", "work on a project"),
    "/memory-pack": Command(memory_files.show, "[sync]", "the project's file of memory on each Hand"),
    "/memory": Command(memory.browse, "[WORDS]", "search memory; edit, pin and forget"),
    "/review": Command(memory.review, "", "confirm or reject proposed memories and items"),
    "/remember": Command(memory.remember, "TEXT", "add a memory to this project; or --personal"),
    "/given": Command(memory.given, "[TURN]", "the memories and sources that a turn had"),
    "/meeting": Command(meetings.add, "FILE", "add notes or a transcript, and have it read"),
    "/meetings": Command(meetings.browse, "", "meetings: confirm or reject their items"),
    "/actions": Command(meetings.listing(ItemKind.ACTION), "[OWNER]", "action items: start, give away, mark done"),
    "/risks": Command(meetings.listing(ItemKind.RISK), "[OWNER]", "risks from meetings"),
    "/packs": Command(packs.browse, "[NAME]", "automations: run, schedule, pause, and see their runs"),
    "/catalogue": Command(packs.catalogue, "[WORDS]", "find a pack, and install it"),
    "/docs": Command(documents.docs, "[add PATH|sync]", "the project's documents", lambda _: documents.CHOICES),
    "/diff": Command(work.diff, "[TURN]", "what the last turn to change files did"),
    "/undo": Command(work.undo, "[TURN]", "take that back"),
    "/why": Command(timeline.why, "PATH", "who changed a file, who approved, and the decision behind it"),
    "/timeline": Command(timeline.timeline, "[PROJECT]", "meetings, decisions, turns and changes, in order"),
    "/image": Command(settings.image, "FILE", "attach an image to the next request", offline=True),
    "/queue": Command(work.queue, "TEXT", "send this once the turn has ended", offline=True),
    "/unqueue": Command(work.unqueue, "", "take back the last queued message"),
    "/cancel": Command(work.cancel, "", "cancel the turn", offline=True),
    "/tasks": Command(work.tasks, "", "background tasks and their logs"),
    "/task": Command(work.task, "COMMAND", "run a command in the background", offline=True),
    "/log": Command(work.log, "RUN", "a command's output"),
    "/compact": Command(conversations.compact, "[FOCUS]", "summarise the history, to free context"),
    "/usage": Command(work.usage, "", "tokens, cost and budgets"),
    "/web": Command(browsers.web, "[NAME]", "a link and a QR code that sign a browser or a phone in"),
    "/copy": Command(work.copy, "", "copy the last reply", offline=True),
    "/rename": Command(conversations.rename, "[NAME]", "name this conversation"),
    "/export": Command(conversations.export, "[FILE]", "save this conversation as Markdown"),
    "/delete": Command(conversations.delete, "", "erase this conversation"),
    "/quit": Command(_quit, "", "leave", offline=True),
}
_ALIASES = {
    "/phone": "/web",
    "/pack": "/packs",
    "/catalog": "/catalogue",
    "/exit": "/quit",
    "/clear": "/new",
    "/hands": "/hand",
    "/cost": "/usage",
    "/conversations": "/resume",
}
_ALONE_TOO = ("/image",)


def offers(survey: Survey) -> dict[str, Offer]:
    return {name: Offer(each.about, each.argument, partial(each.choices, survey)) for name, each in COMMANDS.items()}


def is_command(text: str) -> bool:
    """A path such as /etc/hosts is none."""
    word = text.split(maxsplit=1)[0]
    return text.startswith("/") and word[1:].isascii() and word[1:].replace("-", "").isalpha()


async def run(context: Context, text: str) -> None:
    word, *rest = text.split(maxsplit=1)
    name = _ALIASES.get(word.lower(), word.lower())
    if (command := COMMANDS.get(name)) is None:
        advice = "/help lists them. To send this as a message, put a space before it."
        likely = get_close_matches(name, COMMANDS, n=1)
        raise HalfPiError(f"There is no command {word}.", f"Did you mean {likely[0]}?" if likely else advice)
    if not rest and command.argument[:1].isalpha() and name not in _ALONE_TOO:
        raise HalfPiError(f"{name} needs more: {name} {command.argument}")
    if not (command.offline or context.session.survey.online):
        raise HalfPiError(f"{name} needs Mind, which is out of reach.", "Try again when it is back.")
    await command.run(context, "".join(rest))
