"""What is happening in a conversation right now, for the Faces that wait on it.

Faces pull from a feed and nothing is pushed to them, so a slow one only misses deltas.
"""

import asyncio
import itertools
import time
from collections import deque
from collections.abc import Awaitable, Callable, Collection, Iterator
from contextlib import contextmanager
from typing import TypeVar
from weakref import WeakValueDictionary

from gateway_core.wire import Delta
from halfpi_mind import limits

T = TypeVar("T")

_numbers = itertools.count(time.time_ns() // 1000)  # above the cursors that an earlier process gave out


class Feed:
    def __init__(self) -> None:
        self.seq: int | None = None
        """The last event's, if one was committed while this feed lived."""
        self.open_turns: frozenset[str] = frozenset()
        """As of that commit."""
        self.next_commit = asyncio.Event()
        self.next_change = asyncio.Event()
        """Set by a commit or a delta. Take either event before looking at the state, then wait on it."""
        self._deltas: deque[tuple[int, Delta]] = deque()
        self._chars = 0
        self._open_runs: Collection[str] = ()
        self._draft_from: int | None = None

    def committed(self, seq: int, open_turns: frozenset[str], open_runs: Collection[str]) -> None:
        self._open_runs = open_runs
        if seq and seq != self.seq:
            self.seq, self.open_turns = seq, open_turns
            self.next_commit.set()
            self.next_commit = asyncio.Event()
            self._changed()

    def publish(self, type: str, turn: str, text: str, offset: int = 0, run: str | None = None) -> None:
        """Add a delta. The oldest ones make room for it."""
        delta = Delta(type=type, after=self.seq or 0, turn=turn, run=run, offset=offset, text=text)
        self._deltas.append((next(_numbers), delta))
        self._chars += len(text)
        while self._chars > limits.FEED_CHARS or len(self._deltas) > limits.FEED_DELTAS:
            self._chars -= len(self._deltas.popleft()[1].text)
        self._changed()

    @contextmanager
    def drafting(self) -> Iterator[None]:
        """Around a model call. What is published meanwhile is one reply, which no event has summed up yet."""
        self._draft_from = start = next(_numbers)
        try:
            yield
        finally:
            if self._draft_from == start:  # a cancelled call may end after the next has begun
                self._draft_from = None

    def forget(self) -> None:
        self._deltas.clear()
        self._chars = 0

    def deltas(self, live: int, first_seq: int, last_seq: int) -> tuple[list[Delta], int]:
        """Those past the cursor `live` that follow an event up to `last_seq`, and the new cursor.

        One that is older than `first_seq` is moved up to it if its command or reply is still under way.
        """
        if first_seq > (self.seq or 0):  # that commit may have ended them, and `committed` is about to tell
            return [], live
        if self._deltas and live > self._deltas[-1][0]:
            live = 0  # from a process whose clock was ahead
        fresh = list(itertools.takewhile(lambda entry: entry[0] > live, reversed(self._deltas)))
        due = [(number, delta) for number, delta in reversed(fresh) if delta.after <= last_seq]
        wanted = [
            delta if delta.after >= first_seq else delta.model_copy(update={"after": first_seq})
            for number, delta in due
            if delta.after >= first_seq or self._is_under_way(number, delta)
        ]
        return wanted, due[-1][0] if due else live

    async def until(self, look: Callable[[], Awaitable[T]], enough: Callable[[T], bool]) -> T:
        """Look after each commit, until what is seen is enough."""
        while True:
            commit = self.next_commit
            if enough(seen := await look()):
                return seen
            await commit.wait()

    async def while_open(self, turn: str) -> None:
        """Wait for as long as the turn is known to be unfinished. It asks nothing of the store."""
        while turn in self.open_turns:
            await self.next_commit.wait()

    def _is_under_way(self, number: int, delta: Delta) -> bool:
        if delta.run:
            return delta.run in self._open_runs
        return self._draft_from is not None and number > self._draft_from and delta.turn in self.open_turns

    def _changed(self) -> None:
        self.next_change.set()
        self.next_change = asyncio.Event()


class Feeds:
    """A feed lives while its conversation's actor or a waiting Face holds it."""

    def __init__(self) -> None:
        self._feeds: WeakValueDictionary[str, Feed] = WeakValueDictionary()

    def of(self, conversation: str) -> Feed:
        if (feed := self._feeds.get(conversation)) is None:
            feed = self._feeds[conversation] = Feed()
        return feed
