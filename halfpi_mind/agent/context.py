"""What the model is told about its situation. It goes into the history, so the system prompt never changes."""

import hashlib
import re
import time
from contextlib import suppress

from halfpi_core.tools import DELEGATE_TOOL
from halfpi_mind import limits
from halfpi_mind.conversations import history
from halfpi_mind.conversations.desk import Desk
from halfpi_mind.conversations.jobs import Briefing
from halfpi_mind.delegations import starting as delegations
from halfpi_mind.devices import records as devices
from halfpi_mind.devices.records import Device
from halfpi_mind.errors import NotFound
from halfpi_mind.hands import served, worktrees
from halfpi_mind.hands.place import Place
from halfpi_mind.packs.running.work import Work
from halfpi_mind.projects import records as projects
from halfpi_mind.projects.records import Project
from halfpi_mind.store.contents import Shown
from halfpi_mind.turns.records import Turn

INSTRUCTED = re.compile(r"Project (\w[\w .-]{0,63}) is on .*?The user's instructions for it:\n", re.DOTALL)
"""Finds the project whose instructions a context holds."""


def note_context(desk: Desk, turn: Turn) -> None:
    """Append the date, the mode and the Hands, if they differ from what the model was last told."""
    lines = [f"Today is {time.strftime('%A %Y-%m-%d', time.localtime(desk.now))}. Mode: {turn.mode}."]
    lines += _for_a_pack(desk, turn) if turn.pack_run else _about_hands(desk, turn)
    if project := projects.active(desk.tx, turn.project):
        lines += _about(desk, project)
    text = " ".join(lines)
    digest = hashlib.sha256(f"{desk.conversation.id}\n{text}".encode()).hexdigest()
    if digest != desk.conversation.context_digest:
        desk.conversation.context_digest = digest
        history.append(desk, turn.id, history.Kind.CONTEXT, desk.put(Shown(text=text)))


def _about_hands(desk: Desk, turn: Turn) -> list[str]:
    hands = devices.hands(desk.tx, limits.HANDS_IN_CONTEXT + 1)
    lines = [describe(hand) for hand in hands[: limits.HANDS_IN_CONTEXT]] or ["No Hand has joined yet."]
    if len(hands) > limits.HANDS_IN_CONTEXT:
        lines.append("list_hands shows the others.")
    with suppress(NotFound):
        hand, workspace = Place(turn.hand, turn.workspace).resolve(desk.tx)
        lines.append(f"Current Hand: {hand.name}" + (f", workspace {workspace}." if workspace else "."))
    return lines


def _for_a_pack(desk: Desk, turn: Turn) -> list[str]:
    """It hears of no other Hand."""
    if turn.hand is None or turn.workspace is None or (offer := desk.device(turn.hand).offer) is None:
        return []
    agents = delegations.mention(offer) if Work.of(desk, turn).manifest.permits(DELEGATE_TOOL) else ""
    return [f"You work on {desk.name_of(turn.hand)} ({offer.os}), in the workspace {turn.workspace}.{agents}"]


def briefing_for(desk: Desk, turn: Turn) -> Briefing | None:
    """None while the turn has no Hand, or may read no file."""
    if turn.pack_run and not Work.of(desk, turn).manifest.permits("read_file"):
        return None
    try:
        hand, workspace = Place(turn.hand, turn.workspace).resolve(desk.tx)
    except NotFound:
        return None
    link = desk.presence.link(hand.id) if hand.offer and "briefing" in hand.offer.tools else None
    project = projects.active(desk.tx, turn.project)
    place = project.places(desk.tx).get(hand.id) if project else None
    folder = place.path if place and place.workspace == worktrees.parent_of(workspace) else ""
    return Briefing(hand.id, link, workspace, folder, desk.conversation.briefing_digest)


def _about(desk: Desk, project: Project) -> list[str]:
    places = [
        f"{place.hand}, workspace {place.workspace}" + (f", folder {place.path}" if place.path else "")
        for place in project.places(desk.tx).values()
    ]
    lines = [f"Project {project.name} is on {'; and on '.join(places)}."]
    if project.verify:
        lines.append(f"After you change files, Half-Pi checks them by running: {project.verify}\n")
    if project.instructions:
        lines.append(f"The user's instructions for it:\n{project.instructions}\n")
    return lines


def describe(hand: Device) -> str:
    if (offer := hand.offer) is None:
        return f"Hand {hand.name}: has not connected yet."
    workspaces = ", ".join(workspace.name for workspace in offer.workspaces)
    listed = ", ".join(f"`{command[:200]}`" for command in offer.host_commands[:10])
    exact = f" With approval, exactly these run outside its sandbox: {listed}." if listed else ""
    description = f"{' '.join(offer.description.split())[:200]}; " if offer.description else ""
    more = exact + served.mention(offer) + delegations.mention(offer)
    return f"Hand {hand.name}: {description}{offer.os}; workspaces: {workspaces}.{more}"
