"""Watches, as they travel on one Hand's link."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from gateway_core import GatewayError, Link
from gateway_core.wire import FilesChanged, FilesNoted, FileWatch, PackTrigger, WatchFiles, WatchState
from halfpi_core import crash_point
from halfpi_mind.limits import STORE_RETRY_S
from halfpi_mind.packs import records as packs
from halfpi_mind.packs import skips
from halfpi_mind.packs.files import firing, records
from halfpi_mind.packs.files.records import Watch
from halfpi_mind.packs.records import Pack
from halfpi_mind.store.database import Database
from halfpi_mind.store.transaction import Reader, Transaction
from halfpi_mind.store.writer import StoreUnavailable

OnFiles = FilesChanged | WatchState


@dataclass(frozen=True)
class WatchLink:
    database: Database
    hand: str
    link: Link
    redact: Callable[[str], str]

    async def direct(self) -> None:
        """Tell the Hand what to watch, now and whenever that changes."""
        pulse, mark, told = self.database.pulse_of(records.TOPIC), None, None
        with suppress(GatewayError):
            while True:
                mark = await pulse.past(mark)
                watches = await self.database.read(self._wanted)
                if (essence := [(watch.id, watch.digest) for watch in watches]) != told:
                    await self.link.send(WatchFiles(watches=watches))
                    told = essence

    async def take(self, news: OnFiles) -> None:
        news = type(news).model_validate_json(self.redact(news.model_dump_json()))
        while True:
            with suppress(StoreUnavailable):
                await self.database.write(partial(self._record, news=news))
                break
            await asyncio.sleep(STORE_RETRY_S)
        if isinstance(news, FilesChanged):
            crash_point("mind.files_noticed")
            with suppress(GatewayError):
                await self.link.send(FilesNoted(watch=news.watch, batch=news.batch))

    def _wanted(self, reader: Reader) -> tuple[FileWatch, ...]:
        return tuple(
            FileWatch(
                id=watch.id,
                pack=Pack.referred_to(reader, watch.pack).name,
                digest=watch.digest,
                workspace=watch.workspace[:200],
                patterns=tuple(watch.patterns.split("\n")),
                age_s=max(0, reader.now - watch.since),
            )
            for watch in records.matching(reader, hand=self.hand)
        )

    def _record(self, tx: Transaction, news: OnFiles) -> None:
        if isinstance(news, FilesChanged):
            firing.take(tx, self.hand, news)
        elif (watch := Watch.get(tx, news.watch)) and watch.hand == self.hand and watch.problem != news.problem:
            watch.update(tx, problem=news.problem)
            tx.topics.add(packs.TOPIC)
            if news.problem:
                reason = f"{records.UNWATCHED} {news.problem}"
                skips.record(tx, Pack.referred_to(tx, watch.pack), PackTrigger.EVENT, reason)
