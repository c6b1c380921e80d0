"""Which Hands are online. The store's writer thread reads this too, one dictionary look-up at a time."""

import asyncio
import itertools
import time
from dataclasses import dataclass, field
from typing import TypeVar

from gateway_core import Link
from gateway_core.wire import FetchedLog, FetchedNotes, FetchLog, FetchNotes, Outcome, RawAnswer
from halfpi_mind import limits

_Answer = TypeVar("_Answer", FetchedLog, FetchedNotes)
_queries = itertools.count(1)


@dataclass(eq=False)
class HandLink:
    """A link on which a Hand has said which journal it keeps."""

    link: Link
    journal: str
    queries: dict[int, asyncio.Future[FetchedLog | None]] = field(default_factory=dict)
    raw: dict[int, asyncio.Future[RawAnswer | None]] = field(default_factory=dict)
    notes: dict[int, asyncio.Future[FetchedNotes | None]] = field(default_factory=dict)
    peeks: dict[str, asyncio.Future[Outcome | None]] = field(default_factory=dict)

    async def fetch(
        self, waiting: dict[int, asyncio.Future[_Answer | None]], request: FetchLog | FetchNotes
    ) -> _Answer | None:
        """Send it under a new query number. None if the Hand doesn't answer in time. Raises `GatewayError`."""
        query = next(_queries)
        waiting[query] = asyncio.get_running_loop().create_future()
        answer = waiting[query]
        try:
            async with asyncio.timeout(request.wait_s + limits.LOG_ANSWER_S):
                await self.link.send(request.model_copy(update={"query": query}))
                return await asyncio.shield(answer)
        except TimeoutError:
            return None
        finally:
            waiting.pop(query, None)

    def take(self, answer: FetchedLog | FetchedNotes | RawAnswer) -> None:
        """Pass an answer to whoever still waits for it."""
        match answer:
            case FetchedLog(query=query) if query in self.queries:
                self.queries.pop(query).set_result(answer)
            case FetchedNotes(query=query) if query in self.notes:
                self.notes.pop(query).set_result(answer)
            case RawAnswer(query=query) if query in self.raw:
                self.raw.pop(query).set_result(answer)


class Presence:
    def __init__(self) -> None:
        self._links: dict[str, HandLink] = {}
        self._last_heard: dict[str, float] = {}
        self._started = time.monotonic()

    def link(self, hand: str) -> HandLink | None:
        return self._links.get(hand)

    @property
    def listened_s(self) -> float:
        """Since Mind started."""
        return time.monotonic() - self._started

    def silent_s(self, hand: str) -> float:
        """How long an offline Hand has gone unheard while Mind was listening. No clock change moves it."""
        return time.monotonic() - self._last_heard.get(hand, self._started)

    def arrive(self, hand: str, link: HandLink) -> None:
        self._links[hand] = link

    def leave(self, hand: str) -> None:
        if link := self._links.get(hand):
            self._last_heard[hand] = time.monotonic()
            del self._links[hand]
            while link.queries:
                link.queries.popitem()[1].set_result(None)
            while link.raw:
                link.raw.popitem()[1].set_result(None)
            while link.peeks:
                link.peeks.popitem()[1].set_result(None)
