"""One Hand's link. Mind trusts it only about the runs that it holds."""

import asyncio
import logging
import time
from contextlib import suppress
from dataclasses import dataclass
from functools import partial

from gateway_core import GatewayError, Peer, ProtocolError
from gateway_core.wire import (
    Ack,
    Advert,
    Chunk,
    FetchBundle,
    FetchedLog,
    FetchedNotes,
    FilesChanged,
    Halt,
    HeldPacks,
    Output,
    Pull,
    Queued,
    RawAnswer,
    Report,
    Started,
    WatchState,
    Withheld,
)
from halfpi_core import crash_point
from halfpi_mind import limits
from halfpi_mind.conversations.actors import Actors
from halfpi_mind.conversations.desk import Surroundings
from halfpi_mind.conversations.feed import Feeds
from halfpi_mind.conversations.jobs import Follow
from halfpi_mind.delegations.following import Follower
from halfpi_mind.documents.following import Librarian
from halfpi_mind.hands.presence import HandLink
from halfpi_mind.memory_files import records as memory_files
from halfpi_mind.packs import records as packs
from halfpi_mind.packs.files.link import OnFiles, WatchLink
from halfpi_mind.packs.supplying import Supplier
from halfpi_mind.packs.triggers import causes as pack_events
from halfpi_mind.runs import reports
from halfpi_mind.runs.records import Run
from halfpi_mind.store.database import Database
from halfpi_mind.store.schema import devices
from halfpi_mind.store.writer import StoreUnavailable
from halfpi_mind.tasks import Tasks
from halfpi_mind.transfers.relay import Relay

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class HandSessions:
    database: Database
    actors: Actors
    feeds: Feeds
    surroundings: Surroundings
    tasks: Tasks
    copies: Relay
    follower: Follower
    librarian: Librarian

    async def serve(self, peer: Peer) -> None:
        """Serve until the link ends, which changes no run."""
        hand, presence = peer.welcome.device, self.surroundings.presence
        try:
            async with asyncio.timeout(limits.ADVERT_WAIT_S):
                advert = await peer.link.receive()
            if not isinstance(advert, Advert):
                raise ProtocolError("A Hand must begin with its advert.")
        except TimeoutError:
            return
        unstored = None if await self._store(hand, advert) else advert
        here = HandLink(peer.link, advert.journal)
        presence.arrive(hand, here)
        self.database.pulse.beat()
        self._offer_changed()
        self.actors.hand_changed(hand)
        self.tasks.start(self._tell_packs(peer.welcome.name))
        log.info("Hand %s is online.", peer.welcome.name, extra={"event": "hand.online", "device": hand})
        try:
            await self._listen(hand, here, unstored)
        finally:
            presence.leave(hand)
            self.copies.leave(peer.link)
            self.actors.hand_changed(hand)
            log.info("Hand %s is offline.", peer.welcome.name, extra={"event": "hand.offline", "device": hand})
            self.tasks.start(self._note_last_heard(hand, time.time() - peer.link.silent_s))

    async def _listen(self, hand: str, here: HandLink, unstored: Advert | None) -> None:
        room = asyncio.Semaphore(limits.REPORTS_AT_ONCE)
        async with Tasks() as recording:
            recording.start(self.librarian.follow(hand))
            supplier = Supplier(self.database, hand, here.link, recording)
            watches = WatchLink(self.database, hand, here.link, self.surroundings.redact)
            recording.start(watches.direct())
            storing = recording.start(self._store_later(hand, unstored)) if unstored else None
            with suppress(GatewayError):
                while True:
                    match await here.link.receive():
                        case Report(run=run, outcome=outcome) if run in here.peeks:
                            here.peeks.pop(run).set_result(outcome)
                            here.link.offer(Ack(run=run))
                        case Queued() | Started() | Report() | FilesChanged() | WatchState() as news:
                            await room.acquire()
                            work = watches.take(news) if isinstance(news, OnFiles) else self._record(hand, here, news)
                            recording.start(work).add_done_callback(lambda _: room.release())
                        case Chunk() | Pull() | Withheld() as traffic:
                            await self.copies.take(hand, here.link, traffic)
                        case FetchBundle() | HeldPacks() as about_packs:
                            await supplier.take(about_packs)
                        case Output() as output:
                            self._relay(hand, output)
                        case FetchedLog() | FetchedNotes() | RawAnswer() as answer:
                            here.take(answer)
                        case Advert() as advert if advert.journal == here.journal:
                            if storing:
                                storing.cancel()
                            if not await self._store(hand, advert):
                                storing = recording.start(self._store_later(hand, advert))
                        case Advert():
                            break  # a new journal needs a new link

    async def _store(self, hand: str, advert: Advert) -> bool:
        """False if the store is full. The Hand stays online then, or its runs' leases would run out."""
        text = self.surroundings.redact(advert.model_dump_json())
        try:
            await self.database.write(lambda tx: tx.update(devices, hand, {"advert": text, "last_heard_at": tx.now}))
        except StoreUnavailable:
            return False
        self._offer_changed()
        return True

    def _offer_changed(self) -> None:
        """Its policy may now allow what it refused."""
        for topic in (memory_files.TOPIC, packs.TOPIC):
            self.database.pulse_of(topic).beat()

    async def _store_later(self, hand: str, advert: Advert) -> None:
        while not await self._store(hand, advert):
            await asyncio.sleep(limits.STORE_RETRY_S)

    async def _tell_packs(self, name: str) -> None:
        with suppress(StoreUnavailable):
            await self.database.write(partial(pack_events.hand_connected, name=name))

    async def _note_last_heard(self, hand: str, at: float) -> None:
        with suppress(StoreUnavailable):
            await self.database.write(lambda tx: tx.update(devices, hand, {"last_heard_at": at}))

    def _relay(self, hand: str, output: Output) -> None:
        if held := self.actors.holder(output.run, hand):
            text = self.surroundings.redact(output.text)
            self.feeds.of(held[0]).publish("output", held[1], text, output.offset, output.run)

    async def _record(self, hand: str, here: HandLink, news: Queued | Started | Report) -> None:
        conversation = await self._conversation(hand, news.run)
        answer: Ack | Halt | None = None
        if isinstance(news, Report):
            if conversation:
                try:
                    await self.follower.drain(Follow(conversation, news.run, here))
                except GatewayError:
                    return  # the report comes again on the next link
                await self.actors.insist(conversation, partial(reports.ended, report=news), "report")
                self.librarian.notice(hand, news.outcome)
            answer = Ack(run=news.run)  # also for a run that Mind has no record of, or it would come for ever
        elif conversation and isinstance(news, Queued):
            await self.actors.insist(conversation, partial(reports.queued, news=news), "queued")
        elif conversation:
            answer = await self.actors.insist(conversation, partial(reports.started, run_id=news.run), "started")
        elif isinstance(news, Started):
            log.warning("A Hand is running %s, which Mind has no record of. `halfpi-hand log` shows it.", news.run)
        if answer:
            with suppress(GatewayError):
                await here.link.send(answer)
            crash_point("mind.acknowledged")

    async def _conversation(self, hand: str, run_id: str) -> str | None:
        """That of a run which was sent to this Hand."""
        if held := self.actors.holder(run_id, hand):
            return held[0]
        run = await self.database.glance(lambda reader: Run.get(reader, run_id))
        return run.conversation if run and run.hand == hand and run.journal else None
