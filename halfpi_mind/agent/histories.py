"""The working history: the latest summary, what stands through a compaction, and all that came after it."""

from collections import OrderedDict
from collections.abc import Sequence

from halfpi_mind import limits
from halfpi_mind.agent.items import Item, item_of
from halfpi_mind.conversations import history
from halfpi_mind.conversations.history import Kind
from halfpi_mind.models.memo import Memo
from halfpi_mind.store.database import Database


def standing(items: Sequence[Item]) -> list[Item]:
    """What no summary replaces: the context, the instructions, and the latest request with its steering."""
    last = {item.kind: item for item in items}
    request = last.get(Kind.REQUEST)
    steering = [item for item in items if item.kind is Kind.STEERING and request and item.position > request.position]
    return [last[kind] for kind in (Kind.CONTEXT, Kind.INSTRUCTIONS, Kind.REQUEST) if kind in last] + steering


def folded(items: Sequence[Item], summary: Item, upto: int) -> list[Item]:
    kept = [item for item in standing(items) if item.position <= upto]
    return [summary, *kept, *(item for item in items if item.position > upto and item.kind is not Kind.SUMMARY)]


class Histories:
    """The stored history is append-only, so of a conversation in use only its new end is read."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._known: OrderedDict[str, tuple[int, list[Item], Memo]] = OrderedDict()

    async def of(self, conversation: str) -> list[Item]:
        read, items, memo = self._known.pop(conversation, (0, [], Memo()))
        after = read
        for message in await self._database.glance(lambda reader: history.needed_since(reader, conversation, after)):
            item, read = item_of(message), message.position
            if message.kind is Kind.SUMMARY:
                items = folded(items, item, item.upto)
            else:
                items.append(item)
        self._known[conversation] = read, items, memo
        if len(self._known) > limits.CACHED_HISTORIES:
            self._known.popitem(last=False)
        return list(items)

    def memo(self, conversation: str) -> Memo:
        return known[2] if (known := self._known.get(conversation)) else Memo()

    def forget(self, conversation: str) -> None:
        self._known.pop(conversation, None)
