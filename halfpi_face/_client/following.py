"""Turns, and reading a conversation as it happens."""

from collections import deque
from typing import Self

from gateway_core import Caller
from gateway_core.wire import Accepted, Cancel, Card, Delta, Event, ReadEvents, ShowTurn
from halfpi_face._client.sending import send, send_since


class Feed:
    """A conversation's events, each once and in order, with the deltas that arrive between them.

    It holds nothing open, so it needs no closing. Cancelling a wait for the next item loses nothing.
    It is for one reader at a time.
    """

    def __init__(
        self,
        caller: Caller,
        conversation: str,
        *,
        after: int,
        wait: bool,
        deltas: bool,
        turn: str | None = None,
        epoch: str | None = None,
    ) -> None:
        self.cursor = after
        """The `seq` of the last event that was read. Pass it as `after` to carry on from here."""
        self.epoch = epoch or (caller.welcome.epoch if after else None)
        """That of the cursor, once there is one. If Mind has been restored since, reading raises `Refused`."""
        self._caller, self._conversation, self._wait, self._turn = caller, conversation, wait, turn
        self._live = 0 if deltas else None
        self._events: deque[Event] = deque()
        self._deltas: deque[Delta] = deque()
        self._more = True

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Event | Delta:
        while True:
            item = await self._next()
            if self._turn is None:
                return item
            if item.turn == self._turn:
                if item.type == "turn.ended":
                    self._finish()
                return item

    async def _next(self) -> Event | Delta:
        while True:
            if self._deltas and self._deltas[0].after <= self.cursor:
                delta = self._deltas.popleft()
                if delta.after == self.cursor:  # an older one has been overtaken by events
                    return delta
            elif self._events:
                event = self._events.popleft()
                self.cursor = event.seq
                return event
            elif self._more:
                await self._fetch()
            else:
                raise StopAsyncIteration

    async def _fetch(self) -> None:
        page = await send_since(
            self._caller,
            self.epoch,
            ReadEvents,
            conversation=self._conversation,
            after=self.cursor,
            live=self._live,
            wait=self._wait,
        )
        self.epoch = self.epoch or self._caller.welcome.epoch
        self._conversation = page.conversation  # the id: a name can move to another conversation
        self._events.extend(page.events)
        self._deltas.extend(page.deltas)
        self._live = None if self._live is None else page.live
        self._more = self._wait or page.more

    def _finish(self) -> None:
        self._events.clear()
        self._deltas.clear()
        self._more = False


class Turn:
    """A request that Mind has on disk. It is carried out whether or not anybody waits for it."""

    def __init__(self, caller: Caller, accepted: Accepted) -> None:
        self.id = accepted.turn
        self.conversation = accepted.conversation
        """The conversation's id."""
        self._caller, self._after, self._epoch = caller, accepted.after, caller.welcome.epoch

    def __repr__(self) -> str:
        return f"<Turn {self.id} of {self.conversation}>"

    def __aiter__(self) -> Feed:
        return self.follow()

    def follow(self, *, deltas: bool = True) -> Feed:
        """This turn's events from its start to `turn.ended`, and its deltas from now on."""
        return Feed(
            self._caller,
            self.conversation,
            after=self._after,
            wait=True,
            deltas=deltas,
            turn=self.id,
            epoch=self._epoch,
        )

    async def card(self) -> Card:
        """The result card as it stands."""
        return await send(self._caller, ShowTurn, turn=self.id)

    async def result(self) -> Card:
        """The result card, once the turn has ended in any way. Cancelling the wait leaves the turn running."""
        return await send(self._caller, ShowTurn, turn=self.id, wait=True)

    async def cancel(self, *, request_id: str | None = None) -> None:
        """Returns once the cancellation is recorded; `result` says when the work has stopped."""
        await send(self._caller, Cancel, request_id, id=self.id)
