"""The conversation that is open: its settings and its transcript, kept in step with Mind."""

import asyncio
from collections.abc import Callable
from datetime import UTC, datetime
from typing import TypedDict, Unpack

from gateway_core.wire import ConversationInfo, Event, Image, Mode
from halfpi_face._client.face import Face
from halfpi_face._errors import Refused
from halfpi_face._transcript.entries import Result
from halfpi_face._transcript.fold import Fold
from halfpi_face._tui.limits import PAGE_EVENTS, RETRY_S, SETTLE_S

OWN_MODEL = "mind"
"""As an agent's name, it stands for none."""


class Settings(TypedDict, total=False):
    name: str | None
    hand: str | None
    workspace: str | None
    mode: Mode | None
    project: str | None
    model: str | None
    agent: str | None


def title_of(info: ConversationInfo) -> str:
    return info.name or info.title or "New conversation"


class Room:
    """A new one exists only here until something is sent, so that opening the UI leaves nothing behind."""

    def __init__(self, face: Face, info: ConversationInfo | None = None, **settings: Unpack[Settings]) -> None:
        self._face, self._unsent = face, settings
        self.info = info or _imagined(settings)
        self.fold = Fold(max(self.info.seq - PAGE_EVENTS, 0))
        self.images: dict[str, Image] = {}
        """By file name. They go with the next request."""
        self._opened_at, self._epoch = self.info.seq, face.epoch
        self._stored, self._stale, self._changing = asyncio.Event(), asyncio.Event(), asyncio.Lock()
        if info:
            self._stored.set()

    @property
    def loading(self) -> bool:
        return self.fold.cursor < self._opened_at

    @property
    def outdated(self) -> bool:
        """Mind has been restored from a backup since it was opened."""
        return self._epoch != self._face.epoch

    @property
    def steerable(self) -> bool:
        """A coding agent takes a message only between turns."""
        return self.fold.steerable and not self.info.agent

    async def stored(self) -> str:
        """Its id, after creating it on Mind if need be."""
        async with self._changing:
            if not self.info.id:
                self.info = await self._face.change_conversation(None, **self._unsent)
                self._epoch = self._face.epoch
                self._stored.set()
        return self.info.id

    async def change(self, **settings: Unpack[Settings]) -> None:
        async with self._changing:
            if self.info.id:
                self.info = await self._face.change_conversation(self.info.id, **settings)
            else:
                self._unsent.update(settings)
                self.info = _imagined(self._unsent)

    async def follow(self, heard: Callable[[], None]) -> None:
        """Keep in step, through any outage, until it is deleted or outdated. `heard` hears of each change."""
        await self._stored.wait()
        refreshing = asyncio.create_task(self._refresh_info(heard))
        try:
            while True:
                try:
                    await self._read(heard)
                    return
                except Refused as error:
                    if error.code == "not_found" or self.outdated:
                        return
                await asyncio.sleep(RETRY_S)
        finally:
            refreshing.cancel()
            await asyncio.gather(refreshing, return_exceptions=True)  # a lost pairing fails the reading too

    async def load_older(self) -> None:
        end = self.fold.start
        after, events = max(end - PAGE_EVENTS, 0), []
        async for event in self._face.events(self.info.id, after=after):
            events.append(event)
            if event.seq >= end:
                break
        if self.fold.start == end:  # and not trimmed meanwhile
            self.fold.prepend(after, events)

    async def fill(self, result: Result, *, diffs: bool) -> None:
        turn = result.event.turn or ""
        result.card = result.card or await self._face.card(turn)
        if diffs:
            result.diffs = await self._face.diff(turn)
        result.version += 1

    async def renew(self, result: Result) -> None:
        card = await self._face.card(result.event.turn or "")
        result.version += card != result.card
        result.card = card

    async def _read(self, heard: Callable[[], None]) -> None:
        async for item in self._face.follow(self.info.id, after=self.fold.cursor, epoch=self._epoch):
            if item.type == "conversation.deleted":
                return
            self.fold.take(item)
            if isinstance(item, Event) and item.seq > self._opened_at:
                self._stale.set()
            heard()

    async def _refresh_info(self, heard: Callable[[], None]) -> None:
        while await self._stale.wait():
            self._stale.clear()
            try:
                async with self._changing:
                    self.info = await self._face.conversation(self.info.id)
            except Refused:
                self._stale.set()
                await asyncio.sleep(RETRY_S)
            heard()
            await asyncio.sleep(SETTLE_S)


def _imagined(settings: Settings) -> ConversationInfo:
    blank = ConversationInfo(
        id="", name=None, mode=Mode.NORMAL, hand=None, workspace=None, seq=0, updated_at=datetime.now(UTC)
    )
    given = {name: value for name, value in settings.items() if value and (name, value) != ("agent", OWN_MODEL)}
    return blank.model_copy(update=given)
