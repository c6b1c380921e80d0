"""Memory in the model's view. A history holds only ids, which get their text anew for each request."""

import json
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field

from sqlalchemy import true

from gateway_core.wire import MemoryInfo, Role
from halfpi_mind.agent.items import Item, note
from halfpi_mind.agent.view import groups_of, size, view
from halfpi_mind.conversations.history import Kind
from halfpi_mind.memory import bullets, calls, changes, limits, records
from halfpi_mind.memory.audience import Audience
from halfpi_mind.memory.infos import infos
from halfpi_mind.memory.records import Memory
from halfpi_mind.memory.states import State
from halfpi_mind.memory.text import clean, fingerprint
from halfpi_mind.models.interface import Reply, ToolCall
from halfpi_mind.models.memo import Memo
from halfpi_mind.store.database import Database
from halfpi_mind.store.schema import memories
from halfpi_mind.store.transaction import Reader

_PINNED = "The user has confirmed these memories, and pinned them for every request:"
_DECIDED = "The user has confirmed these decisions of that meeting:"
_GONE = "is no longer available. Don't rely on what it said."


@dataclass(frozen=True)
class Recollected:
    """A history as one turn's audience may see it now."""

    items: list[Item]
    memo: Memo
    pinned: list[Item] = field(default_factory=list)
    """One note, or none. It goes first, where it stays cached until the pins change."""
    pinned_ids: tuple[str, ...] = ()
    recalled: Mapping[int, Sequence[str]] = field(default_factory=dict)
    """The memories whose text is in the item at each position."""

    def view(self, budget: int, *, images: bool) -> list[Item]:
        return [*self.pinned, *view(self.items, budget - size([self.pinned]), images=images, memo=self.memo)]


class Recollector:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._no_pins_at: int | None = None

    async def recollect(self, items: list[Item], memo: Memo, turn: str, room: int) -> Recollected:
        """Where nothing is pinned, a history without these calls costs no query."""
        mark = await self._database.pulse_of(changes.TOPIC).past(None)
        about = memo.converted("memory", items, Item.is_reply, lambda some, _: list(filter(_is_about_memory, some)))
        if mark == self._no_pins_at and not about:
            return Recollected(items, memo)

        def look(reader: Reader) -> tuple[Recollected, int]:
            pins = records.count(reader, memories.c.pinned == true(), memories.c.state == State.CONFIRMED)
            return _recollect(reader, items, memo, Audience.of_turn(reader, turn), room), pins

        recollected, pins = await self._database.read(look)
        self._no_pins_at = None if pins else mark
        return recollected


def without_memory(reply: Reply) -> Reply:
    """For a summary, from which nothing could be taken back."""
    return calls.reworded(reply, {call.id: calls.WITHHELD for call in reply.calls if call.name == calls.PROPOSE})


def text_without_memory(item: Item) -> str:
    """Likewise for a summary."""
    return bullets.without(item.entry.text, set(_quoted(item)))


def _recollect(reader: Reader, items: list[Item], memo: Memo, audience: Audience, room: int) -> Recollected:
    made = list(_calls(items))
    decided = [item for item in items if item.kind is Kind.DECISIONS]
    naming = [*decided, *(result for _, _, result in made)]
    known = records.by_id(reader, (id for item in naming for id in calls.ids_in(item.entry.text)))
    quoted = records.by_id(reader, (id for item in items for id in _quoted(item)))
    barred = {id for id, memory in quoted.items() if not audience.may_read(memory, reader.now)}
    readable = {
        each.id: each for each in infos(reader, [m for m in known.values() if audience.may_read(m, reader.now)])
    }
    this_turn = max((item.position for item in items if item.kind is Kind.REQUEST), default=0)
    changed: dict[int, Item] = {}
    recalled: dict[int, list[str]] = {}
    withdrawn: set[int] = set()
    for item in items:
        if ids := [id for id in _quoted(item) if id in quoted]:
            recalled[item.position] = [id for id in ids if id not in barred]
            if barred.intersection(ids):
                changed[item.position] = item.saying(bullets.without(item.entry.text, barred))
                withdrawn.add(item.position)
    for item in decided:
        ids = calls.ids_in(item.entry.text)
        lines = (_line(id, readable[id].text) if id in readable else f"[{id}] {_GONE}" for id in ids)
        changed[item.position] = item.saying(note("\n".join([_DECIDED, *lines, ""])).text)
        recalled[item.position] = [id for id in ids if id in readable]
        if len(recalled[item.position]) < len(ids):  # they were for the turn whose request comes next
            withdrawn.update([i.position for i in items if i.kind is Kind.REQUEST and i.position > item.position][:1])
    for reply, call, result in made:
        ids = [id for id in calls.ids_in(result.entry.text) if id in known]
        if call.name == calls.RECALL and ids:
            lines = (_cited(readable[id]) if id in readable else f"[{id}] {_GONE}" for id in ids)
            remarks = (line for line in result.entry.text.splitlines() if not calls.ids_in(line))
            changed[result.position] = result.saying("\n".join([*lines, *remarks]))
            recalled[result.position] = [id for id in ids if id in readable]
            withdrawn |= {result.position} if len(recalled[result.position]) < len(ids) else set()
        elif call.name == calls.PROPOSE and (ids or reply.position < this_turn):
            text = _instead(call, known[ids[0]], audience, reader.now) if ids else calls.WITHHELD
            if reply.position < this_turn and audience.role is not Role.OPERATOR and not readable.keys() & ids:
                text = calls.WITHHELD  # it may be an operator's proposal
            if text is not None and isinstance(entry := changed.get(reply.position, reply).entry, Reply):
                changed[reply.position] = Item.of(Kind.REPLY, calls.reworded(entry, {call.id: text}), reply.position)
                withdrawn.add(reply.position)
            recalled.setdefault(reply.position, []).extend(id for id in ids if id in readable)
    shown = _without_reasoning([changed.get(item.position, item) for item in items], withdrawn)
    block, pinned = _pinned(records.visible(reader, audience, pinned=True), int(room * limits.PINNED_SHARE))
    return Recollected(list(shown), memo, block, pinned, recalled)


def _is_about_memory(item: Item) -> bool:
    if item.kind is Kind.DECISIONS or _quoted(item):
        return True
    return isinstance(item.entry, Reply) and any(c.name in (calls.RECALL, calls.PROPOSE) for c in item.entry.calls)


def _quoted(item: Item) -> list[str]:
    """The memories that a tool or a command has read from a Memory Pack."""
    return bullets.ids_in(item.entry.text) if item.kind in (Kind.RESULT, Kind.NOTE) else []


def _calls(items: Sequence[Item]) -> Iterator[tuple[Item, ToolCall, Item]]:
    for reply, *results in groups_of(items):
        if isinstance(reply.entry, Reply):
            for call, result in zip(reply.entry.calls, results, strict=True):
                if call.name in (calls.RECALL, calls.PROPOSE):
                    yield reply, call, result


def _cited(memory: MemoryInfo) -> str:
    day = f" on {memory.confirmed_at.astimezone():%Y-%m-%d}" if memory.confirmed_at else ""
    return f"{_line(memory.id, memory.text)}\n  (from {memory.source.label}; confirmed by {memory.confirmed_by}{day})"


def _line(id: str, text: str) -> str:
    return f"[{id}] " + text.replace("\n", "\n  ")


def _instead(call: ToolCall, memory: Memory, audience: Audience, now: float) -> str | None:
    """The text to show in the model's own proposal. None leaves its words, which stand while they wait or hold."""
    if memory.status(now) not in (State.PROPOSED, State.CONFIRMED) or not audience.covers(memory):
        return calls.WITHHELD
    with suppress(ValueError, KeyError, TypeError):
        if fingerprint(clean(json.loads(call.arguments)["text"])) == memory.fingerprint:
            return None
    return memory.text if audience.may_read(memory, now) else calls.WITHHELD


def _without_reasoning(items: Sequence[Item], withdrawn: set[int]) -> Iterator[Item]:
    """From a memory that was taken out to the end of that turn, the model's reasoning is likely to repeat it."""
    tainted = False
    for item in items:
        tainted = item.position in withdrawn or (tainted and item.kind is not Kind.REQUEST)
        if tainted and isinstance(item.entry, Reply) and item.entry.native:
            yield Item.of(item.kind, item.entry.model_copy(update={"native": None}), item.position)
        else:
            yield item


def _pinned(pins: Sequence[Memory], room: int) -> tuple[list[Item], tuple[str, ...]]:
    """The oldest that fit."""

    def block(count: int) -> Item:
        lines = [_PINNED, *(_line(memory.id, memory.text) for memory in pins[:count])]
        lines += [f"{len(pins) - count} more did not fit here; recall finds them."] * (count < len(pins))
        return Item.of(Kind.NOTE, note("\n".join(lines) + "\n"))

    count = next((count for count in range(len(pins), 0, -1) if block(count).tokens <= room), 0)
    return [block(count)] if pins else [], tuple(memory.id for memory in pins[:count])
