"""Asking Hands whether they have what their packs need."""

import asyncio
import logging
import math
import time
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice

from pydantic import TypeAdapter

from gateway_core.wire import JsonObject, Outcome, RunStatus
from halfpi_core.tools import NEEDS_TOOL
from halfpi_mind.hands.peeks import peek
from halfpi_mind.hands.presence import HandLink, Presence
from halfpi_mind.packs import limits, needs, records
from halfpi_mind.packs.needs import KINDS, Need
from halfpi_mind.packs.records import Pack
from halfpi_mind.store.database import Database
from halfpi_mind.store.transaction import Reader
from halfpi_mind.store.writer import StoreUnavailable

log = logging.getLogger(__name__)


@dataclass
class _Question:
    """What a Hand is asked, and what it offered then. Its policy decides the answer too."""

    advert: str | None
    wanted: set[Need] = field(default_factory=set)
    urgent: bool = field(default=False, compare=False)
    """The last answer keeps a pack from running, so only a new one will do."""


@dataclass(frozen=True)
class _Asked:
    link: HandLink
    question: _Question
    at: float
    answered: bool

    def settles(self, link: HandLink, question: _Question, since: float) -> bool:
        """A Hand that did not answer is left alone for a while, or each caller in line would wait for it."""
        fresh_s = 0 if question.urgent and self.answered else limits.NEEDS_FRESH_S
        return (self.link, self.question) == (link, question) and self.at + fresh_s > since


class Prober:
    def __init__(self, database: Database, presence: Presence) -> None:
        self._database, self._presence = database, presence
        self._asked: dict[str, _Asked] = {}
        self._locks: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    async def run(self) -> None:
        """Until cancelled: ask a Hand when it connects, and when its policy or its packs' needs change."""
        pulse = self._database.pulse_of(records.TOPIC)
        while True:
            mark = await pulse.past(None)
            try:
                await self._ask(None, -math.inf)
            except Exception:
                log.exception("The needs of packs cannot be checked")
            await pulse.past(mark)

    async def refresh(self, pack: str | None = None) -> None:
        """Before that pack's status, or that of all, is shown or decided on. A slow Hand keeps its last answer."""
        await self._ask(pack, time.monotonic())

    async def _ask(self, pack: str | None, since: float) -> None:
        """An answer to the same question on the same link will do, if it was still good at `since`."""
        questions = await self._database.read(lambda reader: _questions(reader, pack))
        await asyncio.gather(*(self._probe(hand, question, since) for hand, question in questions.items()))

    async def _probe(self, hand: str, question: _Question, since: float) -> None:
        async with self._locks[hand]:
            link, last = self._presence.link(hand), self._asked.get(hand)
            if link is None or (last and last.settles(link, question, since)):
                return
            at, found = time.monotonic(), await _found(link, question.wanted)
            with suppress(StoreUnavailable):
                if found is not None and found != await self._database.read(lambda r: needs.findings(r, hand)):
                    await self._database.write(lambda tx: needs.store(tx, hand, found))
                self._asked[hand] = _Asked(link, question, at, answered=found is not None)


def _questions(reader: Reader, name: str | None) -> dict[str, _Question]:
    """For each Hand, the needs of all its packs. With a name, only for the Hand of that pack, if it has needs."""
    chosen = records.named(reader, name) or Pack.get(reader, name) if name else None
    if name and not (chosen and chosen.removed_at is None and needs.to_probe(chosen.manifest(reader))):
        return {}
    questions: dict[str, _Question] = {}
    concerned = set()
    for pack in records.listed(reader):
        if (wanted := needs.to_probe(pack.manifest(reader))) and (hand := needs.hand_of(reader, pack)):
            question = questions.setdefault(hand.id, _Question(hand.advert))
            question.wanted |= wanted
            if chosen is None or chosen.id == pack.id:
                concerned.add(hand.id)
                question.urgent |= bool(chosen or not pack.paused) and any(needs.lacking(reader, pack))
    return {hand: questions[hand] for hand in concerned}


async def _found(link: HandLink, wanted: set[Need]) -> dict[Need, bool] | None:
    found: dict[Need, bool] = {}
    waiting = iter(sorted(wanted))
    while batch := list(islice(waiting, limits.NEEDS_PER_PROBE)):
        names = {kind: [name for its_kind, name in batch if its_kind == kind] for kind in KINDS}
        args: JsonObject = {kind: [*names[kind]] for kind in KINDS}
        outcome = await peek(link, NEEDS_TOOL, args, None, limits.PROBE_S)
        if outcome is None or (answer := _answer(outcome, names)) is None:
            return None
        found |= answer
    return found


def _answer(outcome: Outcome, names: dict[str, list[str]]) -> dict[Need, bool] | None:
    if outcome.status is RunStatus.REJECTED:  # its owner won't say, so only a secret that Mind carries counts
        return {("variables", name): False for name in names["variables"]}
    try:
        said = TypeAdapter(dict[str, list[bool]]).validate_json(outcome.output)
        return {(kind, name): there for kind in KINDS for name, there in zip(names[kind], said[kind], strict=True)}
    except (ValueError, KeyError):
        return None
