"""Which stored item a fetched one is, and what about it has changed."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from difflib import SequenceMatcher
from itertools import takewhile, zip_longest

from . import limits
from .items import Item

_TRACKING = re.compile(r"[?&](?:utm_\w+|fbclid|gclid|mc_[ce]id|phpsessid)=[^&#]*|;jsessionid=[^?#]*", re.IGNORECASE)
_WORD = re.compile(r"[\u2e80-\u9fff]\s*|[^\s\u2e80-\u9fff]+\s*")


def match(fetched: Sequence[Item], stored: Mapping[int, Item]) -> dict[Item, int]:
    """The row of each item that is known. Ids can be missing, shared or new at each fetch, so content goes first."""
    found: dict[Item, int] = {}
    new: set[Item] = set()

    def by(key: Callable[[Item], Hashable], *, only_if_unique: bool = False) -> None:
        taken, rows = set(found.values()), defaultdict(list)
        for row, item in stored.items():
            if row not in taken:
                rows[key(item)].append(row)
        uses = Counter(map(key, fetched))
        for item in (each for each in fetched if each not in new):
            if item not in found and (its := key(item)) and rows[its] and not (only_if_unique and uses[its] > 1):
                found[item] = rows[its].pop()

    by(lambda item: item)
    ids_hold = any(item.id for item in found)  # then the same words under a new id and date have been said again
    if ids_hold:
        new.update(_under_new_ids(fetched, stored))
    by(lambda item: (_place(item), item.title, item.text, ids_hold and item.published))
    by(lambda item: (item.title, item.text, item.published) if _is_telling(item) else None)
    by(lambda item: item.id, only_if_unique=True)
    by(_place, only_if_unique=True)
    by(lambda item: (item.title, item.published) if item.title and not item.link else None, only_if_unique=True)
    return found


def _under_new_ids(fetched: Sequence[Item], stored: Mapping[int, Item]) -> Iterator[Item]:
    """Those that nothing but an id tells apart, unless it is their place in a list that has grown."""
    known, listed = {item.id for item in stored.values()}, {item.id for item in fetched}
    exact = set(fetched)
    moved = {(item.title, item.text) for item in stored.values() if item.id in listed and item not in exact}
    for item in fetched:
        if item.id and item.id not in known and not (item.link or item.published or (item.title, item.text) in moved):
            yield item


def _place(item: Item) -> str:
    return _TRACKING.sub("", item.link).partition("://")[2].replace("&", "?", 1)


def _is_telling(item: Item) -> bool:
    return bool(item.title and item.published) or len(item.text) >= limits.TELLING_CHARS


def changes(old: Item, new: Item, ignore: Sequence[str]) -> Iterator[tuple[str, str]]:
    """Pairs of what stood there and what does now. One side is empty for a line that was added or removed."""
    before, after = _lines(old, ignore), _lines(new, ignore)
    if before == after:
        return
    for what, start, end, new_start, new_end in SequenceMatcher(None, before, after).get_opcodes():
        if what != "equal":
            for pair in zip_longest(before[start:end], after[new_start:new_end], fillvalue=""):
                yield _around_the_difference(*pair)


def _lines(item: Item, ignore: Sequence[str]) -> list[str]:
    lines = filter(None, (item.title, *item.text.split("\n")))
    return [line for line in lines if not any(text.casefold() in line.casefold() for text in ignore)]


def _around_the_difference(old: str, new: str) -> tuple[str, str]:
    sides = [_WORD.findall(old), _WORD.findall(new)]
    head = _shared_start(*sides)
    tail = _shared_start(*(words[head:][::-1] for words in sides))
    head, tail = max(head - limits.CONTEXT_WORDS, 0), max(tail - limits.CONTEXT_WORDS, 0)
    was, now = (
        "…" * bool(head) + "".join(words[head : len(words) - tail]).strip() + "…" * bool(tail) for words in sides
    )
    return was, now


def _shared_start(one: list[str], other: list[str]) -> int:
    return sum(takewhile(bool, map(str.__eq__, one, other)))
