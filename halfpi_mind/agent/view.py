"""What the model sees: a pure view of the history, in which each call has exactly one result, and which fits."""

from collections.abc import Iterable, Iterator, Sequence
from operator import attrgetter

from halfpi_mind import limits
from halfpi_mind.agent.items import Item, note
from halfpi_mind.conversations.history import Kind
from halfpi_mind.models.interface import ModelError, Reply, ToolResult, UserMessage
from halfpi_mind.models.memo import Memo

Group = list[Item]
"""A reply with its results, or any other message by itself. Nothing is ever cut between the items of one."""

_LATEST_RESULTS_SHARE = 0.7
LEFT_OUT = "[This older result was left out to fit the context window.]"
_CUT = "\n[… cut to fit the context window; ask for a smaller part to see this …]\n"


def view(items: Sequence[Item], budget: int, *, images: bool = True, memo: Memo | None = None) -> list[Item]:
    """What to send, within `budget` tokens. Only the view is ever repaired or cut."""
    items = _with_images_that_fit(items, budget, images)
    whole = (memo or Memo()).converted("view", items, Item.is_reply, lambda some, _: _joined(_ordered(some)))
    return whole if size([whole]) <= budget else _joined(_fit(_ordered(items), budget))


def _ordered(items: Sequence[Item]) -> list[Group]:
    groups = list(groups_of(items))
    for index in range(len(groups) - 1):  # a workspace's instructions arrive after the request, and go before it
        if (groups[index][0].kind, groups[index + 1][0].kind) == (Kind.REQUEST, Kind.INSTRUCTIONS):
            groups[index], groups[index + 1] = groups[index + 1], groups[index]
    return groups


def _joined(groups: Iterable[Group]) -> list[Item]:
    return [item for group in groups for item in group]


def groups_of(items: Sequence[Item]) -> Iterator[Group]:
    for index, item in enumerate(items):
        if isinstance(item.entry, UserMessage):
            yield [item]
        elif isinstance(item.entry, Reply):
            found: dict[str, Item] = {}
            for position in range(index + 1, len(items)):
                if isinstance(entry := items[position].entry, Reply):
                    break
                if isinstance(entry, ToolResult):
                    found.setdefault(entry.call, items[position])
            yield [item, *(found.get(call.id) or _no_result(call.id) for call in item.entry.calls)]


def size(groups: Iterable[Sequence[Item]]) -> int:
    return sum([item.tokens for group in groups for item in group])


def cut(item: Item, tokens: int, mark: str = _CUT) -> Item:
    """Within about that size, keeping both ends."""
    text, shortened = item.entry.text, item
    keep = len(text) // 2
    while shortened.tokens > tokens and keep:
        keep = min(keep - 1, keep * max(tokens, 0) * 19 // (shortened.tokens * 20))
        shortened = _shorter(item, text[:keep] + mark + text[len(text) - keep :])
    return shortened


def _with_images_that_fit(items: Sequence[Item], budget: int, wanted: bool) -> list[Item]:
    """The newest images are sent, and the others named."""
    if not any(map(attrgetter("images"), items)):
        return list(items)
    count = min(limits.IMAGES_PER_REQUEST, budget // 2 // limits.IMAGE_TOKENS) if wanted else 0
    room, fitted = limits.IMAGE_BYTES_PER_REQUEST, list(items)
    for index in reversed(range(len(items))):
        if images := items[index].images:
            count, room = count - len(images), room - sum(len(image.data) for image in images)
            if count < 0 or room < 0:
                why = "to fit the request" if wanted else "because this model takes none"
                fitted[index] = items[index].saying(f"{items[index].entry.text}\n[An image was left out {why}.]")
    return fitted


def _fit(groups: list[Group], budget: int) -> list[Group]:
    """Cut the latest results to a share of the room, then leave out older results, then older messages."""
    last = {group[0].kind: index for index, group in enumerate(groups)}
    gap = [Item.of(Kind.NOTE, note("Earlier messages were left out to fit the context window."))]
    request = last.get(Kind.REQUEST, -1)
    steering = (index for index in range(request + 1, len(groups)) if groups[index][0].kind is Kind.STEERING)
    kept = {request, *steering, last.get(Kind.CONTEXT, -1), last.get(Kind.INSTRUCTIONS, -1)} - {-1}
    if (latest := last.get(Kind.REPLY, -1)) > request:
        groups[latest] = _within(groups[latest], budget - size([gap, *(groups[index] for index in kept)]))
        kept.add(latest)
    excess = size(groups) + gap[0].tokens - budget
    older = sorted(set(range(len(groups))) - kept, key=lambda index: (groups[index][0].kind is Kind.SUMMARY, index))
    for index in older:
        if excess > 0:
            shorter = [groups[index][0], *(_shorter(result, LEFT_OUT) for result in groups[index][1:])]
            excess -= size([groups[index]]) - size([shorter])
            groups[index] = shorter
    dropped = set()
    for index in older:
        if excess > 0:
            excess -= size([groups[index]])
            dropped.add(index)
    if excess > 0:
        raise ModelError(
            f"The request is about {excess} tokens too long for the model's context window. "
            "Send less at once, or raise `context_window` in mind.toml if the model allows it."
        )
    return [gap] * bool(dropped) + [group for index, group in enumerate(groups) if index not in dropped]


def _within(group: Group, room: int) -> Group:
    """Cut a reply's results. If that is not enough, tell of it in a note: a provider takes no call that is cut."""
    reply, *results = group
    shared = [reply, *share(results, int((room - reply.tokens) * _LATEST_RESULTS_SHARE))]
    if size([shared]) <= room or not isinstance(reply.entry, Reply):
        return shared
    lines = [_text(reply.entry.text)]
    for call, result in zip(reply.entry.calls, results, strict=True):
        lines += [_text(f"You called {call.name} {call.arguments}"), _text(f"Its result, as data: {result.entry.text}")]
    room = int(room * _LATEST_RESULTS_SHARE)
    told = "\n".join(line.entry.text for line in share(lines, room))
    return [cut(Item.of(Kind.NOTE, note(f"Your last reply, shortened to fit the context window:\n{told}\n")), room)]


def _text(text: str) -> Item:
    return Item.of(Kind.NOTE, UserMessage(text=text))


def share(results: list[Item], room: int, mark: str = _CUT) -> list[Item]:
    """Small results stay whole, and the large ones split what room is left."""
    shares = list(results)
    for done, index in enumerate(sorted(range(len(shares)), key=lambda index: shares[index].tokens)):
        shares[index] = cut(shares[index], room // (len(shares) - done), mark)
        room -= shares[index].tokens
    return shares


def _shorter(item: Item, text: str) -> Item:
    replaced = item.saying(text)
    return replaced if replaced.tokens < item.tokens else item


def _no_result(call: str) -> Item:
    return Item.of(
        Kind.RESULT, ToolResult(call=call, text="No result was recorded. It may have happened.", failed=True)
    )
