"""The names that Tab completes, which come from Mind."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

from gateway_core.wire import MemoryStatus
from halfpi_core.commandline import Lookup, Names
from halfpi_face._client.connecting import connect

if TYPE_CHECKING:
    from halfpi_face._client.face import Face

_MOST = 1000


def _from_mind(query: Callable[[Face], Awaitable[Names]]) -> Lookup:
    async def ask_once() -> Names:
        async with connect(connect_s=0, patience_s=0) as face:
            return await query(face)

    return lambda: asyncio.run(ask_once())


@_from_mind
async def _hands(face: Face) -> Names:
    return {hand.name: "online" if hand.online else "offline" for hand in await face.hands()}


@_from_mind
async def _workspaces(face: Face) -> Names:
    return {workspace.name: hand.name for hand in await face.hands() for workspace in hand.workspaces}


@_from_mind
async def _agents(face: Face) -> Names:
    return {agent.name: hand.name for hand in await face.hands() for agent in hand.agents}


@_from_mind
async def _devices(face: Face) -> Names:
    return {device.name: device.kind for device in await face.devices()}


@_from_mind
async def _conversations(face: Face) -> Names:
    return {found.name or found.id: found.title for found in await face.conversations(limit=_MOST)}


@_from_mind
async def _projects(face: Face) -> Names:
    return {project.name: "" for project in await face.projects()}


@_from_mind
async def _packs(face: Face) -> Names:
    return {pack.name: pack.status for pack in await face.packs()}


@_from_mind
async def _catalogues(face: Face) -> Names:
    return {each.name: each.source for each in await face.catalogues()}


@_from_mind
async def _meetings(face: Face) -> Names:
    return {meeting.id: meeting.title for meeting in await face.meetings(limit=_MOST)}


@_from_mind
async def _items(face: Face) -> Names:
    return {item.id: item.text for item in await face.items(statuses=["proposed", "open", "done"], limit=_MOST)}


@_from_mind
async def _models(face: Face) -> Names:
    return {model.name: model.model for model in await face.models()}


@_from_mind
async def _approvals(face: Face) -> Names:
    return {approval.id: f"{approval.tool} on {approval.hand}" for approval in await face.approvals()}


@_from_mind
async def _rules(face: Face) -> Names:
    return {rule.id: rule.subject for rule in await face.rules()}


@_from_mind
async def _targets(face: Face) -> Names:
    return {target.name: target.service for target in await face.notification_targets()}


def _memories(*statuses: MemoryStatus) -> Lookup:
    async def names(face: Face) -> Names:
        return {memory.id: memory.text for memory in await face.memories(statuses=statuses, limit=_MOST)}

    return _from_mind(names)


@_from_mind
async def _runs(face: Face) -> Names:
    return {run.id: run.subject for run in await face.runs(all=True)}


@_from_mind
async def _turns(face: Face) -> Names:
    """Those that have lately run something."""
    return {run.turn: run.subject for run in await face.runs(all=True)}


@_from_mind
async def _unfinished(face: Face) -> Names:
    runs = [run for run in await face.runs() if not run.status.ended]
    return {id: run.subject for run in runs for id in (run.id, run.turn)}


LOOKUPS = {
    "agent": _agents,
    "approval": _approvals,
    "catalogue": _catalogues,
    "conversation": _conversations,
    "device": _hands,
    "hand": _hands,
    "item": _items,
    "meeting": _meetings,
    "memory": _memories(),
    "model": _models,
    "pack": _packs,
    "pack_run": _packs,
    "project": _projects,
    "replaces": _memories(MemoryStatus.CONFIRMED),
    "rule": _rules,
    "run": _runs,
    "turn": _turns,
    "workspace": _workspaces,
    "approve turn": None,
    "audit by": _devices,
    "cancel target": _unfinished,
    "memory confirm memory": _memories(MemoryStatus.PROPOSED),
    "memory reject memory": _memories(MemoryStatus.PROPOSED),
    "notify remove name": _targets,
    "notify test name": _targets,
    "project edit name": _projects,
    "project edit prefer": _hands,
    "project edit remove_hand": _hands,
    "project memory-pack project": _projects,
    "project remove name": _projects,
    "project show name": _projects,
    "revoke name": _devices,
}
