"""Telling the model of the packs whose intents the user's newest words match."""

import json
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import takewhile

from gateway_core.wire import PackTrigger
from halfpi_core.packs import EventType, Manifest, Parameter
from halfpi_mind.agent.items import Item
from halfpi_mind.conversations import history
from halfpi_mind.conversations.actors import Actors
from halfpi_mind.conversations.desk import Desk
from halfpi_mind.conversations.history import Kind
from halfpi_mind.conversations.jobs import Think
from halfpi_mind.devices.records import Device
from halfpi_mind.packs import admission, records, skips
from halfpi_mind.packs.chat import limits
from halfpi_mind.packs.chat.matching import verdicts
from halfpi_mind.packs.chat.starting import RUN_PACK
from halfpi_mind.packs.records import Pack
from halfpi_mind.store.contents import Shown
from halfpi_mind.store.database import Database
from halfpi_mind.store.transaction import Reader
from halfpi_mind.turns.records import Turn

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Intent:
    pack: str
    pattern: str
    priority: int


@dataclass
class Offerer:
    database: Database
    actors: Actors
    _none_at: int | None = None
    """The packs' mark at which none of them had an intent."""

    async def offer(self, job: Think, items: Sequence[Item]) -> bool:
        """Before a model call. True if it may have added to the history. Doing it again offers nothing twice."""
        unanswered = takewhile(lambda item: item.kind is not Kind.REPLY, reversed(items))
        words: list[str] = []
        for item in unanswered:
            if item.kind in (Kind.REQUEST, Kind.STEERING):
                words.append(item.entry.text)
            if item.kind is Kind.REQUEST:
                break
        if not words or not (intents := await self._intents(job.turn)):
            return False
        try:
            found = await verdicts([intent.pattern for intent in intents], words)
        except OSError as error:
            log.warning("The packs' chat intents cannot be tried: %s", error)
            return False
        notable = [(intent, verdict) for intent, verdict in zip(intents, found, strict=False) if verdict != "no"]
        if notable:
            await self.actors.insist(job.conversation, partial(_record, job=job, notable=notable), "offer")
        return bool(notable)

    async def _intents(self, turn: str) -> list[_Intent]:
        if (mark := await self.database.pulse_of(records.TOPIC).past(None)) == self._none_at:
            return []
        intents = await self.database.glance(partial(_intents_for, turn_id=turn))
        self._none_at = mark if intents is None else None
        return intents or []


def _intents_for(reader: Reader, turn_id: str) -> list[_Intent] | None:
    """Of the packs that the turn's asker may start, the highest priority first. None if no pack has any."""
    found = [
        _Intent(pack.id, event.pattern, event.priority)
        for pack in records.listed(reader)
        if not pack.paused
        for event in pack.manifest(reader).triggers.of(EventType.CHAT_INTENT)
    ]
    if not found:
        return None
    if (turn := Turn.referred_to(reader, turn_id)).pack_run:
        return []
    role = Device.referred_to(reader, turn.asked_by).role
    allowed = (it for it in found if admission.may_start(Pack.referred_to(reader, it.pack).manifest(reader), role))
    return sorted(allowed, key=lambda intent: -intent.priority)


def _record(desk: Desk, job: Think, notable: list[tuple[_Intent, str]]) -> None:
    if (turn := job.turn_if_waiting(desk)) is None:
        return
    offered = turn.offered.split()
    for intent, verdict in notable:
        pack = Pack.referred_to(desk.tx, intent.pack)
        if verdict == "slow":
            reason = f"Its chat intent took over {limits.PATTERN_S} s on a message. Simplify it: {intent.pattern}"
            skips.record(desk.tx, pack, PackTrigger.CHAT, reason)
        elif pack.id not in offered and len(offered) < limits.OFFERS:
            offered.append(pack.id)
            history.append(desk, turn.id, Kind.NOTE, desk.put(Shown(text=_offer(pack.manifest(desk.tx)))))
    turn.update(desk.tx, offered=" ".join(offered))


def _offer(manifest: Manifest) -> str:
    about = json.dumps(manifest.description[: limits.OFFER_CHARS // 4], ensure_ascii=False)
    inputs = "; ".join(map(_input, manifest.parameters))[: limits.OFFER_CHARS] or "none"
    return (
        f"The user's pack {manifest.name} may fit this request. If it does, start it with {RUN_PACK}."
        f" Its description: {about}. Its inputs: {inputs}."
    )


def _input(parameter: Parameter) -> str:
    choices = ", ".join(str(option.value) for option in parameter.options)
    facts = (f"one of {choices}" if choices else parameter.type, "required" * parameter.required)
    return f"{parameter.name} ({', '.join(filter(None, facts))}) {parameter.description or parameter.label}".strip()
