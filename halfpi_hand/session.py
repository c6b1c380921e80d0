"""One link to Mind: what the Hand offers, and what it does with each message."""

import asyncio
import logging
import time
from contextlib import suppress

from gateway_core import Link
from gateway_core.wire import (
    Ack,
    Advert,
    AgentAnswer,
    Chunk,
    Dispatch,
    FeedRaw,
    FetchedBundle,
    FetchedLog,
    FetchLog,
    FetchNotes,
    FetchRaw,
    FilesNoted,
    Halt,
    LogPage,
    Pull,
    ReleasedPacks,
    WatchFiles,
    Welcome,
    Withheld,
)
from halfpi_core.transfer import Ferry
from halfpi_hand import limits
from halfpi_hand.advert import Advertiser
from halfpi_hand.agents.service import AgentService
from halfpi_hand.packs.lazy import Packs
from halfpi_hand.raw.service import RawService
from halfpi_hand.runs.desk import RunDesk
from halfpi_hand.runs.logs import read_page
from halfpi_hand.runs.uplink import Uplink
from halfpi_hand.watching.service import WatchService

log = logging.getLogger(__name__)

_NO_LOG = "This Hand has no log of that run: it was not a command, never started here, or its log has been pruned."
_TOO_MANY_QUERIES = f"This Hand is at its limit of {limits.LOG_QUERIES} log queries at once. Try again shortly."


class Session:
    def __init__(
        self,
        link: Link,
        advertiser: Advertiser,
        desk: RunDesk,
        uplink: Uplink,
        raw: RawService,
        agents: AgentService,
        ferry: Ferry,
        watches: WatchService,
        packs: Packs,
    ) -> None:
        self._link, self._advertiser, self._desk, self._uplink = link, advertiser, desk, uplink
        self._raw, self._agents, self._ferry = raw, agents, ferry
        self._watches, self._packs = watches, packs
        self._advertised: Advert | None = None
        self._queries: set[asyncio.Task[None]] = set()

    async def serve(self, welcome: Welcome) -> None:
        """Until the link ends. Cancelling changes no run."""
        await self._advertise()
        log.info(
            "Connected to Mind as %s.",
            welcome.name,
            extra={"event": "mind.online", "device": welcome.device, "url": self._link.url},
        )
        self._uplink.link = self._link
        try:
            async with self._ferry.using(self._link), asyncio.TaskGroup() as tasks:
                tasks.create_task(self._desk.catch_up())
                tasks.create_task(self._keep_advertising())
                tasks.create_task(self._packs.report(self._link, self._desk.active.values))
                await self._listen(tasks)
        finally:
            self._uplink.link = None

    async def _listen(self, tasks: asyncio.TaskGroup) -> None:
        while True:
            match message := await self._link.receive():
                case Dispatch() | Halt():
                    await self._desk.receive(message)
                    if isinstance(message, Halt):
                        self._raw.discard(message.run)
                case FetchRaw() | FeedRaw():
                    await self._raw.receive(message, self._link, tasks)
                case FetchNotes():
                    await self._agents.fetch(message, self._link, tasks)
                case AgentAnswer():
                    await self._agents.answer(message)
                case Chunk() | Pull() | Withheld():
                    self._ferry.take(message)
                case WatchFiles() | FilesNoted():
                    await self._watches.receive(message, tasks)
                case FetchedBundle() | ReleasedPacks() if self._packs.present:
                    self._packs.present.take(message)
                case Ack():
                    await self._desk.acknowledge(message.run)
                case FetchLog():
                    await self._take_query(message, tasks)

    async def _take_query(self, message: FetchLog, tasks: asyncio.TaskGroup) -> None:
        if len(self._queries) >= limits.LOG_QUERIES:
            await self._link.send(FetchedLog(query=message.query, error=_TOO_MANY_QUERIES))
            return
        query = tasks.create_task(self._answer(message))
        self._queries.add(query)
        query.add_done_callback(self._queries.discard)

    async def _advertise(self) -> None:
        if (advert := self._advertiser.current()) != self._advertised:
            await self._link.send(advert)
            self._advertised = advert

    async def _keep_advertising(self) -> None:
        advertised, due_at = None, 0.0
        while True:
            await asyncio.sleep(limits.ADVERT_CHECK_S)
            if (basis := self._advertiser.basis()) != advertised or time.monotonic() >= due_at:
                advertised, due_at = basis, time.monotonic() + limits.POLICY_CHECK_S
                await self._advertise()

    async def _answer(self, query: FetchLog) -> None:
        try:
            page = await self._page(query)
            answer = FetchedLog(query=query.query, page=page, error=None if page else _NO_LOG)
        except OSError as error:
            answer = FetchedLog(query=query.query, error=f"The Hand cannot read that log: {error.strerror}.")
        await self._link.send(answer)

    async def _page(self, query: FetchLog) -> LogPage | None:
        spool, offset, page = self._desk.spool(query.run), query.offset, None
        with suppress(TimeoutError):
            async with asyncio.timeout(query.wait_s):
                while True:
                    run = self._desk.active.get(query.run)
                    if run is None and not spool.claim.exists():
                        return None
                    page = read_page(spool, offset, ended=run is None or (spool.claim.exists() and spool.is_retired()))
                    if run is None or page.ended or page.text:
                        break
                    offset = page.next if offset < 0 else offset
                    await run.news.wait()
        return page
