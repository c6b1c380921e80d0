"""What has been worked out from a history before, so that a request pays only for the history's new end."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

T = TypeVar("T")
R = TypeVar("R")


@dataclass
class _Known:
    given: list[Any] = field(default_factory=list)
    made: list[Any] = field(default_factory=list)
    names: set[str] = field(default_factory=set)


class Memo:
    """One conversation's. It holds that conversation's text, and so goes with its cached history.

    A history is converted in stretches that each begin with a reply. The outcome must not depend on where it is cut.
    """

    def __init__(self) -> None:
        self._known: dict[Hashable, _Known] = {}

    def converted(
        self,
        key: Hashable,
        history: Sequence[T],
        is_reply: Callable[[T], bool],
        convert: Callable[[Sequence[T], set[str]], list[R]],
    ) -> list[R]:
        """What `convert(history, set())` gives. In that set it may keep the names that it has used so far.

        `key` holds all else that the outcome depends on. Where the history's start has changed, it begins again.
        """
        history, known = list(history), self._known.pop(key, None)
        last = next((index for index in reversed(range(len(history))) if is_reply(history[index])), 0)
        if known is None or not _begins_with(history, known.given, is_reply):
            known = _Known()
        if fresh := history[len(known.given) : last]:
            known.made += convert(fresh, known.names)
            known.given += fresh
        self._known[key] = known
        return known.made + convert(history[last:], set(known.names))


def _begins_with(history: list[T], start: list[T], is_reply: Callable[[T], bool]) -> bool:
    """Comparing is quick, since the elements are usually the very same objects."""
    return len(start) < len(history) and is_reply(history[len(start)]) and history[: len(start)] == start
