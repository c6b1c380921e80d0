"""Telling the devices of a new address: those that are connected at once, and the others when they next are."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial

from sqlalchemy import select

from gateway_core import GatewayError, Peer, check_announced, is_loopback, split_urls
from gateway_core.wire import Announce, Announcement, Heard, Hearer, Keeping, NewAddress, Role, ShowAnnouncement
from halfpi_mind import limits
from halfpi_mind.audit import chain as audit
from halfpi_mind.devices import records
from halfpi_mind.errors import Invalid
from halfpi_mind.faces.requests import Asker
from halfpi_mind.faces.router import Router
from halfpi_mind.store.database import Database
from halfpi_mind.store.schema import announcements, hearings
from halfpi_mind.store.transaction import Reader, Transaction, instant, new_id
from halfpi_mind.store.writer import StoreUnavailable
from halfpi_mind.tasks import Tasks


def announced_url(reader: Reader) -> str:
    row = reader.first(announcements.select())
    return str(row.url) if row else ""


class Announcer:
    """It holds a copy of the rows, so that a link costs no query."""

    def __init__(self, database: Database, tasks: Tasks, public_url: str | None, online: Callable[[str], bool]) -> None:
        self._database, self._tasks, self._public_url, self._is_online = database, tasks, public_url, online
        self._news: NewAddress | None = None
        self._heard: dict[str, Keeping] = {}
        self._peers: dict[int, Peer] = {}
        self._one_at_a_time = asyncio.Lock()

    def register(self, router: Router) -> None:
        router.add(Announce, self.announce, Role.OPERATOR)
        router.add(ShowAnnouncement, self.show, Role.OBSERVER)
        self._spread_soon()

    @contextmanager
    def telling(self, peer: Peer) -> Iterator[None]:
        self._peers[id(peer)] = peer
        peer.link.on_heard = partial(self._on_heard, peer)
        self._tell(peer)
        try:
            yield
        finally:
            del self._peers[id(peer)]

    async def announce(self, command: Announce, asker: Asker) -> Announcement | None:
        try:
            url = check_announced(command.url) if command.url else ""
        except GatewayError as error:
            raise Invalid(f"{error} {error.advice}".strip()) from None

        def store(tx: Transaction) -> None:
            tx.execute(hearings.delete())
            tx.execute(announcements.delete())
            tx.insert(announcements, id=new_id("ann"), url=url, made_by=asker.name, created_at=tx.now)
            audit.record(tx, "address.announced", by=asker.name, url=url)
            tx.on_commit.append(self._spread_soon)

        await self._database.write(lambda tx: asker.once(tx, None, partial(store, tx)))
        with suppress(TimeoutError):  # so that the answer shows those that are online as having heard
            async with asyncio.timeout(limits.ANNOUNCE_WAIT_S):
                while True:
                    mark = await self._database.pulse.past(None)
                    report = await self._database.read(self._report)
                    if not report or all(each.keeping or not each.online for each in report.devices):
                        return report
                    await self._database.pulse.past(mark)
        return await self._database.read(self._report)

    async def show(self, command: ShowAnnouncement, asker: Asker) -> Announcement | None:
        return await self._database.read(self._report)

    def _spread_soon(self) -> None:
        self._tasks.start(self._spread())

    async def _spread(self) -> None:
        async with self._one_at_a_time:
            row, self._heard = await self._database.read(lambda r: (r.first(announcements.select()), _hearings(r)))
            self._news = NewAddress(announcement=row.id, url=row.url) if row else None
            for peer in self._peers.values():
                self._tell(peer)

    def _tell(self, peer: Peer) -> None:
        if self._news and self._heard.get(peer.welcome.device) is not Keeping.STORED:
            peer.link.forward(self._news)

    def _on_heard(self, peer: Peer, heard: Heard) -> None:
        """A link's answer counts once for each announcement, so that no device can keep the store busy."""
        device, known = peer.welcome.device, self._heard.get(peer.welcome.device)
        is_current = self._news is not None and heard.announcement == self._news.announcement
        if is_current and (known is None or (known is not Keeping.STORED and heard.keeping is Keeping.STORED)):
            self._heard[device] = heard.keeping
            self._tasks.start(self._record(device, heard))

    async def _record(self, device: str, heard: Heard) -> None:
        def record(tx: Transaction) -> None:
            if tx.get(announcements, heard.announcement):
                tx.execute(hearings.delete().where(hearings.c.id == device))
                tx.insert(hearings, id=device, keeping=heard.keeping)

        try:
            await self._database.write(record)
        except StoreUnavailable:
            self._heard.pop(device, None)

    def _report(self, reader: Reader) -> Announcement | None:
        if (row := reader.first(announcements.select())) is None:
            return None
        heard = _hearings(reader)
        devices = tuple(
            Hearer(name=each.name, kind=each.kind, online=self._is_online(each.id), keeping=heard.get(each.id))
            for each in records.listed(reader)
        )
        return Announcement(
            url=row.url, by=row.made_by, at=instant(row.created_at), devices=devices, warnings=self._warnings(row.url)
        )

    def _warnings(self, address: str) -> tuple[str, ...]:
        warnings, urls = [], split_urls(address)
        if any(map(is_loopback, urls)):
            warnings.append("Only a device that reaches Mind over loopback already takes a loopback URL.")
        if urls and not set(urls) & set(split_urls(self._public_url or "")):
            warnings.append("Webhooks use `public_url`. Change that in mind.toml when Mind moves.")
        return tuple(warnings)


def _hearings(reader: Reader) -> dict[str, Keeping]:
    return {row.id: Keeping(row.keeping) for row in reader.all(select(hearings))}
