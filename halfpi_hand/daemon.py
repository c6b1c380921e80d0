"""The daemon. This is the one place that wires a Hand together."""

import asyncio
import logging
import signal
import time
from collections.abc import Coroutine
from contextlib import suppress
from typing import Any

from gateway_core import DeviceRevoked, GatewayError, Link, Pairing, PairingBook, stay_connected
from gateway_core.wire import Kind, Welcome
from halfpi_core import Stopping, exclusive
from halfpi_core.transfer import Notes
from halfpi_hand import limits
from halfpi_hand.advert import Advertiser
from halfpi_hand.agents.delegations import Delegations
from halfpi_hand.agents.service import AgentService
from halfpi_hand.checkpoints.checkpoints import Checkpoints
from halfpi_hand.files import HandFiles
from halfpi_hand.grants.notary import Notary
from halfpi_hand.grants.shelf import Shelf
from halfpi_hand.journal.database import JournalDamaged, set_aside
from halfpi_hand.journal.journal import Journal
from halfpi_hand.journal.reserve import Reserve
from halfpi_hand.keeper.client import ForkServer
from halfpi_hand.mcp.servers import Servers
from halfpi_hand.packs.lazy import Packs
from halfpi_hand.policy.source import PolicySource
from halfpi_hand.raw.service import RawService
from halfpi_hand.runs.anteroom import Anteroom
from halfpi_hand.runs.commands import Commands
from halfpi_hand.runs.desk import RunDesk
from halfpi_hand.runs.executor import Executor
from halfpi_hand.runs.logs import prune_logs
from halfpi_hand.runs.queue import Queue
from halfpi_hand.runs.uplink import Uplink
from halfpi_hand.sandbox.sandbox import Sandbox
from halfpi_hand.session import Session
from halfpi_hand.transfers.placing import Placer
from halfpi_hand.transfers.transfers import Transfers
from halfpi_hand.watching.service import WatchService
from halfpi_hand.watching.watch import Surroundings
from halfpi_hand.worktrees.maker import WorktreeMaker

log = logging.getLogger(__name__)


def run_daemon(files: HandFiles) -> None:
    """Serve until a signal says otherwise. Raises the reason if Mind will not have this Hand."""
    pairing, policy, reserve = Pairing.load(files.folder, Kind.HAND), PolicySource(files.policy), Reserve(files.reserve)
    reserve.make_room()
    with exclusive(files.lock, "A Hand"):
        try:
            asyncio.run(_Daemon(files, pairing, policy, reserve).run())
        except JournalDamaged as error:
            set_aside(files.journal, error)
            asyncio.run(_Daemon(files, pairing, policy, reserve).run())


class _Daemon:
    def __init__(self, files: HandFiles, pairing: Pairing, policy: PolicySource, reserve: Reserve) -> None:
        self._files, self._pairing, self._policy, self._reserve = files, pairing, policy, reserve
        self._uplink, self._keeper = Uplink(), ForkServer()
        self._checkpoints = Checkpoints(files)
        self._delegations = Delegations(files.agents)
        self._packs = Packs(files.packs, self._uplink, lambda: self._pairing.identity)
        notes = Notes(files.copies)
        placer = Placer(notes, policy, self._checkpoints)
        self._transfers = Transfers(notes, placer, self._uplink, lambda: self._pairing.identity)
        self._leave, self._stop = asyncio.Event(), asyncio.Event()
        self._draining = asyncio.Event()
        self._dismissal: GatewayError | None = None
        self._offline = ""
        self._unpruned_bytes = 0

    async def run(self) -> None:
        self._stopping = Stopping(asyncio.get_running_loop(), limits.STOPPING_S, self._on_signal)
        try:
            async with Journal.open(self._files.journal, self._reserve) as journal:
                await _race(self._work(journal), self._leave.wait())
        except ExceptionGroup as group:
            raise _first(group) from None
        finally:
            self._checkpoints.close()
            self._keeper.close(wait_s=limits.KILL_AFTER_S if self._stop.is_set() else 0)
        if self._dismissal:
            raise self._dismissal

    async def _work(self, journal: Journal) -> None:
        async with asyncio.TaskGroup() as tasks:
            commands = Commands(self._keeper, self._reserve, self._uplink, self._count_output)
            sandbox, shelf = Sandbox(self._files, commands), Shelf(self._files.grants)
            notary = Notary(shelf, lambda: self._pairing.identity.public_key, journal.id)
            servers = Servers(self._policy, self._own_keys)
            executor = Executor(
                self._policy,
                journal,
                self._reserve,
                commands,
                sandbox,
                self._checkpoints,
                notary,
                servers,
                self._transfers,
                self._delegations,
                self._own_keys,
                Anteroom(
                    self._policy, Queue(journal, self._uplink), WorktreeMaker(self._files, self._keeper), self._packs
                ),
            )
            advertiser = Advertiser(self._policy, journal.id, sandbox, shelf, servers)
            desk = RunDesk(self._files.spools, journal, executor, self._uplink, tasks)
            agents = AgentService(desk, self._policy, notary, executor.secrets)
            around = Surroundings(self._files.watches, self._policy, self._checkpoints, executor.mask)
            await desk.recover()
            await _race(
                self._stay_paired(advertiser, desk, agents, around),
                self._keep_house(journal, desk),
                self._stopped(journal, desk),
                self._drained(desk),
                servers.keep(),
            )

    def _on_signal(self, number: int) -> None:
        (self._stop if number == signal.SIGINT else self._draining).set()

    async def _drained(self, desk: RunDesk) -> None:
        """Commands stay with their keepers. Other calls would be cut off, so they get a moment to end."""
        await self._draining.wait()
        desk.take_no_more()
        await self._stopping.wait_for(lambda: desk.is_with_keepers, limits.DRAIN_S)
        if not self._stop.is_set():
            self._leave.set()  # returning would wait for the tasks that follow the keepers' commands
        await asyncio.Future()

    async def _stopped(self, journal: Journal, desk: RunDesk) -> None:
        await self._stop.wait()
        log.info("Ending every run.")
        await desk.stop()
        with suppress(TimeoutError):
            async with asyncio.timeout(limits.LAST_REPORTS_S):
                while self._uplink.link and await journal.unacknowledged(ended=True):
                    await asyncio.sleep(limits.LIVE_INTERVAL_S)

    async def _stay_paired(
        self, advertiser: Advertiser, desk: RunDesk, agents: AgentService, around: Surroundings
    ) -> None:
        async def serve(link: Link, welcome: Welcome) -> None:
            self._offline = ""
            raw = RawService(desk, self._policy, self._pairing.identity.public_key)
            ferry, watches = self._transfers.ferry, WatchService(around, self._uplink)
            await Session(link, advertiser, desk, self._uplink, raw, agents, ferry, watches, self._packs).serve(welcome)

        try:
            while True:
                book = PairingBook(self._files.folder, self._pairing)
                linked = stay_connected(self._pairing, serve, self._note_offline, book=book)
                await _race(linked, self._pairing_changed())
        except GatewayError as error:
            self._dismissal = error
            (self._stop if isinstance(error, DeviceRevoked) else self._leave).set()
            await asyncio.Future()

    async def _pairing_changed(self) -> None:
        """Returns after `set-url`, or another `join`."""
        before = self._pairing
        while self._pairing == before:
            await asyncio.sleep(limits.POLICY_CHECK_S)
            with suppress(GatewayError):
                self._pairing = Pairing.load(self._files.folder, Kind.HAND)

    async def _keep_house(self, journal: Journal, desk: RunDesk) -> None:
        prune_at, written = 0.0, 0
        while True:
            with suppress(OSError):  # a full disk: the next round tries again
                await asyncio.to_thread(self._reserve.restore)
                await desk.record_late()
                await asyncio.to_thread(self._delegations.reconcile, desk.active.__contains__)
                await self._transfers.sweep(journal, desk.active)
                new_bytes = self._unpruned_bytes + journal.written_bytes - written + self._checkpoints.unpruned_bytes
                if time.monotonic() >= prune_at or new_bytes >= limits.PRUNE_AFTER_BYTES:
                    prune_at = time.monotonic() + limits.PRUNE_INTERVAL_S
                    self._unpruned_bytes, written = 0, journal.written_bytes
                    await asyncio.to_thread(prune_logs, self._files.spools, time.time())
                    await journal.prune(time.time())
                    await self._checkpoints.prune(time.time(), set(desk.active))
            await asyncio.sleep(limits.POLICY_CHECK_S)

    def _count_output(self, size: int) -> None:
        self._unpruned_bytes += size

    def _own_keys(self) -> list[str]:
        """The Hand's seed, and the secrets of its packs."""
        of_packs = self._packs.present.vault.to_mask(self._policy.current().rules) if self._packs.present else ()
        return [self._pairing.identity.to_fields()["seed"], *of_packs]

    def _note_offline(self, error: GatewayError) -> None:
        if str(error) != self._offline:
            self._offline = str(error)
            log.warning("%s Runs carry on, and the Hand keeps dialling.", error, extra={"event": "mind.offline"})


async def _race(*work: Coroutine[Any, Any, object]) -> None:
    """Run these until one returns or raises, then cancel the others and wait for them."""
    tasks = [asyncio.create_task(each) for each in work]
    try:
        await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)
    for task in tasks:
        if not task.cancelled():
            task.result()


def _first(error: BaseException) -> BaseException:
    return _first(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error
