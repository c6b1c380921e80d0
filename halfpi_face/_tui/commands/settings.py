"""Choosing how, where and with what the next turn runs."""

import asyncio
import shlex
from contextlib import suppress
from pathlib import Path

from gateway_core.wire import HandInfo, Mode
from halfpi_core import HalfPiError
from halfpi_face._client.images import load_image
from halfpi_face._terminal.projects import project_place
from halfpi_face._terminal.records import place
from halfpi_face._transcript import wording
from halfpi_face._tui import text as t
from halfpi_face._tui.commands.context import Context
from halfpi_face._tui.dialogs.picker import Item
from halfpi_face._tui.limits import IMAGES
from halfpi_face._tui.state.room import OWN_MODEL
from halfpi_face._tui.state.survey import Survey
from halfpi_face._tui.status import lamp

MODES = {
    Mode.STRICT.value: "only read",
    Mode.NORMAL.value: "ask before any change",
    Mode.AUTO.value: "change the workspace unasked",
    Mode.YOLO.value: "never ask",
}


def hand_state(hand: HandInfo) -> str:
    heard = f", last heard {t.ago(hand.last_heard_at)}" if hand.last_heard_at else ""
    return "online" if hand.online else f"offline{heard}"


def places(survey: Survey) -> dict[str, str]:
    return {
        place(hand.name, workspace): hand_state(hand)
        for hand in survey.hands
        for workspace in (None, *(each.name for each in hand.workspaces if len(hand.workspaces) > 1))
    }


def models(survey: Survey) -> dict[str, str]:
    return {
        each.name: f"{each.model} · {wording.tokens(each.context_window)} tokens{' · takes images' * each.images}"
        for each in survey.models
    }


async def mode(context: Context, name: str) -> None:
    if chosen := name or await context.choose("Mode", _items(MODES)):
        if chosen not in MODES:
            raise HalfPiError(f"There is no mode {chosen}.", f"Choose from {', '.join(MODES)}.")
        await context.room.change(mode=Mode(chosen))
        later = ", from the next turn on" if context.room.fold.running else ""
        context.remark(f"{chosen}: {MODES[chosen]}{later}")


def next_mode(current: Mode) -> Mode:
    """No slip of a key leads to yolo."""
    return {Mode.NORMAL: Mode.AUTO, Mode.AUTO: Mode.STRICT}.get(current, Mode.NORMAL)


async def model(context: Context, name: str) -> None:
    known = models(context.session.survey)
    if chosen := name or await context.choose("Model", _items(known)):
        if chosen not in known:
            raise HalfPiError(f"There is no model {chosen}.", f"mind.toml has: {', '.join(known) or 'none'}.")
        await context.room.change(model=chosen, agent=OWN_MODEL if context.room.info.agent else None)


async def hand(context: Context, where: str) -> None:
    items = [item for each in context.session.survey.hands for item in _workspaces(each)]
    if chosen := where or await context.choose("Hands", items, "None. `halfpi invite hand NAME` adds one."):
        name, _, workspace = chosen.partition(":")
        context.session.check_place(name, workspace)
        await context.room.change(hand=name, workspace=workspace or None)


async def project(context: Context, name: str) -> None:
    items = _items({each.name: project_place(each.places[0]) for each in await context.face.projects()})
    if chosen := name or await context.choose("Projects", items, "None. `halfpi project add` makes one."):
        found = await context.face.project(chosen)
        await context.room.change(project=found.name, hand=None, workspace=None)
        await context.room.stored()  # Mind knows what place and mode follow from it


async def image(context: Context, path: str) -> None:
    images = context.room.images
    if not path:
        context.remark("The images were taken off." if images else "Give a file: /image FILE")
        images.clear()
    elif len(images) >= IMAGES:
        raise HalfPiError(f"A request takes at most {IMAGES} images.", "/image alone takes them off.")
    else:
        file = _dropped(path)
        images[path if file.name in images else file.name] = await asyncio.to_thread(load_image, file)


def _dropped(path: str) -> Path:
    """A file that is dragged into a terminal arrives quoted for a shell."""
    with suppress(ValueError, OSError, RuntimeError):
        if not Path(path).expanduser().exists():
            (path,) = shlex.split(path)
        return Path(path).expanduser()
    return Path(path)


def _items(abouts: dict[str, str]) -> list[Item]:
    return [Item(name, t.label(name), t.label(about, t.DIM)) for name, about in abouts.items()]


def _workspaces(hand: HandInfo) -> list[Item]:
    state = t.label(hand_state(hand), t.GOOD if hand.online else t.BAD)
    items = []
    for each in hand.workspaces:
        sandbox = "sandboxed" if each.sandboxed else "no sandbox"
        facts = (f"up to {hand.max_access}", sandbox, each.path, f"Half-Pi {hand.version}", hand.os)
        where = place(hand.name, each.name)
        items.append(Item(where, lamp(hand, where), state, t.label(" · ".join(facts), t.DIM)))
    return items or [Item(hand.name, lamp(hand), state)]
