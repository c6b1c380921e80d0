"""The one place that wires Mind together."""

import asyncio
import logging
import socket
from contextlib import AsyncExitStack, suppress
from functools import cache, partial
from pathlib import Path

from gateway_core import VERSION, Hub, Identity, Peer
from gateway_core.wire import Kind
from halfpi_core import Stopping, home
from halfpi_core.listening import Address
from halfpi_mind import limits
from halfpi_mind.agent.histories import Histories
from halfpi_mind.agent.own_tools import Reach
from halfpi_mind.agent.recollection import Recollector
from halfpi_mind.agent.thinker import Thinker
from halfpi_mind.agent.workers import Workers
from halfpi_mind.approvals.commands import ApprovalCommands
from halfpi_mind.audit.chain import Chain
from halfpi_mind.audit.commands import AuditCommands
from halfpi_mind.catalogues.commands import CatalogueCommands
from halfpi_mind.checkup.commands import CheckupCommands
from halfpi_mind.config import MindConfig
from halfpi_mind.conversations.actors import Actors
from halfpi_mind.conversations.commands import ConversationCommands
from halfpi_mind.conversations.desk import Surroundings
from halfpi_mind.conversations.feed import Feeds
from halfpi_mind.conversations.managing import ManagingCommands
from halfpi_mind.conversations.openings import Openings
from halfpi_mind.conversations.records import with_unfinished_work
from halfpi_mind.conversations.step import advance
from halfpi_mind.delegations import outdating
from halfpi_mind.delegations.following import Follower
from halfpi_mind.devices.admission import Doorkeeper
from halfpi_mind.devices.announcing import Announcer
from halfpi_mind.devices.commands import DeviceCommands
from halfpi_mind.devices.records import ensure_owner
from halfpi_mind.documents.commands import DocumentCommands
from halfpi_mind.documents.following import Librarian
from halfpi_mind.documents.intake import Intake
from halfpi_mind.documents.reading.process import ReaderProcess
from halfpi_mind.evidence.commands import EvidenceCommands
from halfpi_mind.exec.commands import ExecCommands
from halfpi_mind.faces.router import Router
from halfpi_mind.faces.session import serve_face
from halfpi_mind.faces.watching import Watching
from halfpi_mind.hands.directory import HandCommands
from halfpi_mind.hands.logs import Logs
from halfpi_mind.hands.presence import Presence
from halfpi_mind.hands.session import HandSessions
from halfpi_mind.meetings.commands import MeetingCommands
from halfpi_mind.meetings.extraction import Extractor
from halfpi_mind.memory import expiry
from halfpi_mind.memory.commands import MemoryCommands
from halfpi_mind.memory.review import ReviewCommands
from halfpi_mind.memory.tools import MemoryTools
from halfpi_mind.memory_files.commands import MemoryFileCommands
from halfpi_mind.memory_files.scribe import Scribe
from halfpi_mind.memory_files.survey import Surveyor
from halfpi_mind.models.interface import Model
from halfpi_mind.models.keys import Keys
from halfpi_mind.models.providers import load_ahead, open_model
from halfpi_mind.monitoring.monitor import Monitor, monitoring
from halfpi_mind.notifications.commands import NotificationCommands
from halfpi_mind.notifications.courier import Courier
from halfpi_mind.notifications.outbox import Outbox
from halfpi_mind.packs import lapsing
from halfpi_mind.packs import models as pack_models
from halfpi_mind.packs.chat.offering import Offerer
from halfpi_mind.packs.files.firing import keep_watching
from halfpi_mind.packs.history import sweeper
from halfpi_mind.packs.history.commands import HistoryCommands
from halfpi_mind.packs.history.files import Produced
from halfpi_mind.packs.keys import PackKeyCommands
from halfpi_mind.packs.managing import PackCommands
from halfpi_mind.packs.probing import Prober
from halfpi_mind.packs.running.commands import PackRunCommands, wake_admitted
from halfpi_mind.packs.shelf import Shelf
from halfpi_mind.packs.triggers.dispatcher import dispatch_events
from halfpi_mind.packs.triggers.endpoint import Webhooks
from halfpi_mind.packs.triggers.hooks import WebhookCommands
from halfpi_mind.packs.triggers.scheduler import keep_schedules
from halfpi_mind.projects.commands import ProjectCommands
from halfpi_mind.retention.sweeper import Sweeper
from halfpi_mind.runs.commands import RunCommands
from halfpi_mind.search.commands import SearchCommands
from halfpi_mind.search.library import Library
from halfpi_mind.search.opening import open_library
from halfpi_mind.server import files
from halfpi_mind.server.address import announce
from halfpi_mind.server.web import Port
from halfpi_mind.spending.commands import SpendingCommands
from halfpi_mind.spending.meter import Meter
from halfpi_mind.store.database import Database, backend_of, open_database
from halfpi_mind.store.location import Location
from halfpi_mind.store.term import Term
from halfpi_mind.store.writer import StoreUnavailable
from halfpi_mind.tasks import Tasks
from halfpi_mind.timeline.commands import TimelineCommands
from halfpi_mind.transfers.commands import CopyCommands
from halfpi_mind.transfers.relay import Relay
from halfpi_mind.turns.calls import CallCommands
from halfpi_mind.turns.commands import TurnCommands
from halfpi_mind.turns.records import forgive_attempts
from halfpi_mind.web.tools import Web

log = logging.getLogger(__name__)


async def serve(folder: Path, config: MindConfig, listener: socket.socket, address: Address) -> None:
    """Serve until SIGTERM or SIGINT. Unfinished turns stay in the store, and the next start carries them on."""
    stop = Stopping(asyncio.get_running_loop(), config.limits.drain_s + limits.CLOSING_S)
    location = Location.of(config.database, folder)
    async with monitoring(config.metrics) as monitor, Port(listener) as port:
        be_active = partial(_be_active, folder, config, address, port, stop, monitor)
        if not location.is_postgresql:
            await be_active(None)
            return
        backend_of(location)  # says so if the driver is missing
        from halfpi_mind.server.standby import Candidate

        def stand_by(why: str) -> None:
            announce(folder, address, identity.public_key, why)
            port.open()
            get_ready()

        get_ready = cache(partial(load_ahead, config.models.values()))  # once, and not when it takes over
        identity = files.mind_identity(folder)
        await Candidate(location, folder, identity, address).take_turns(be_active, stand_by, stop.asked)


async def _be_active(
    folder: Path, config: MindConfig, address: Address, port: Port, stop: Stopping, monitor: Monitor, term: Term | None
) -> None:
    """All that the active Mind does. Nothing that is made here outlives the call, which may be made again."""
    identity = files.mind_identity(folder)
    owner = Identity.load_or_create(folder / files.OWNER_KEY)
    async with AsyncExitStack() as stack:
        location = Location.of(config.database, folder)
        finish = monitor.watching(Chain.of(identity).extend)
        database = await stack.enter_async_context(open_database(location, finish, term))
        await database.write(lambda transaction: ensure_owner(transaction, owner))
        shelf = Shelf.read()
        await database.write(shelf.stock)
        await database.write(lambda transaction: pack_models.note(transaction, config.models))
        models = {
            name: monitor.measured(name, open_model(table, folder, database.confirm))
            for name, table in config.models.items()
        }
        for model in models.values():
            stack.push_async_callback(model.close)
        if not models:
            log.warning("No model is configured, so requests will fail. Run `halfpi-mind setup`.")
        async with Tasks() as tasks:
            if term:
                term.on_end(tasks.cancel)  # at once, and not only after the links have closed
            keys, web = Keys(config.key_tables, folder), Web(config.web, folder, database)
            library = open_library(config, folder, database, tasks)
            hub, actors, prober = _assemble(
                database, config, identity, address, models, keys, web, library, shelf, tasks
            )
            for conversation in await database.read(with_unfinished_work):
                actors.resume(conversation)
            tasks.start(keep_schedules(database, prober))
            tasks.start(dispatch_events(database, prober))
            tasks.start(keep_watching(database, prober))
            tasks.start(Sweeper(database, actors, config.retention).run())
            tasks.start(lapsing.warn(database, prober))
            announce(folder, address, identity.public_key)
            log.info("Mind is listening on %s.", address, extra={"event": "started", "version": VERSION})
            async with port.serving(hub, [Webhooks(database, identity, prober).route]):
                with monitor.active(database, hub.online):
                    await stop.asked.wait()
                port.refuse()
                actors.wind_down()
                await stop.wait_for(lambda: not actors.is_thinking, config.limits.drain_s)
                tasks.cancel()  # before the links close, so that nothing takes the Hands for offline
                await _forgive(database)  # now too, in case a second signal leaves no time later
        await _forgive(database)


async def _forgive(database: Database) -> None:
    with suppress(StoreUnavailable):
        await database.write(forgive_attempts)


def _assemble(
    database: Database,
    config: MindConfig,
    identity: Identity,
    address: Address,
    models: dict[str, Model],
    keys: Keys,
    web: Web,
    library: Library,
    shelf: Shelf,
    tasks: Tasks,
) -> tuple[Hub, Actors, Prober]:
    presence, feeds, router = Presence(), Feeds(), Router()
    outbox = Outbox(config)
    courier = Courier(database, outbox)
    tasks.start(courier.run())
    histories = Histories(database)
    surroundings = Surroundings(config.limits, presence, keys.redact, outbox, on_erased=histories.forget)
    actors = Actors(database, surroundings, feeds, tasks, advance, lambda job: workers.do(job))
    logs = Logs(database, feeds, surroundings)
    finder = library.finder
    meter = Meter(actors, config.budget)
    extractor = Extractor(database, actors, feeds, meter)
    offerer = Offerer(database, actors)
    thinker = Thinker(actors, feeds, histories, Recollector(database), meter, config, models, keys, extractor, offerer)
    openings = Openings(database, actors, config)
    follower = Follower(database, actors)
    prober, memory = Prober(database, presence), MemoryTools(database, actors, finder)
    reach = Reach(database, actors, feeds, presence, logs, web, library, memory, config, prober)
    workers = Workers(thinker, reach, follower)
    relay = Relay(database, actors, presence)
    intake = Intake(database, ReaderProcess(), keys.redact)
    tasks.start(intake.reader.run())
    librarian = Librarian(database, presence, intake)
    hands = HandSessions(database, actors, feeds, surroundings, tasks, relay, follower, librarian)
    watching = Watching(database.pulse)
    surveyor = Surveyor(presence, config.default_mode)
    tasks.start(Scribe(database, actors, surveyor).run())
    for work in (prober.run(), sweeper.sweep(database, actors), sweeper.flush(database)):
        tasks.start(work)
    tasks.start(outdating.watch(database, actors.resume))

    def on_revoked(device: str) -> None:
        presence.leave(device)
        actors.hand_changed(device)
        tasks.start(hub.drop(device))

    async def serve_peer(peer: Peer) -> None:
        with watching.online(peer.welcome.device), announcer.telling(peer):
            await (hands.serve(peer) if peer.hello.kind is Kind.HAND else serve_face(peer, router, relay))

    hub = Hub(identity, Doorkeeper(database, on_revoked).admit, serve_peer)
    DeviceCommands(database, identity, address, config, hub.online, on_revoked).register(router)
    announcer = Announcer(database, tasks, config.public_url, hub.online)
    announcer.register(router)
    HandCommands(database, presence).register(router)
    CheckupCommands(database, presence, config, home() / "mind").register(router)
    ConversationCommands(database, feeds, config).register(router)
    ManagingCommands(database, actors, openings, feeds).register(router)
    SpendingCommands(database, config).register(router)
    TurnCommands(database, actors, feeds, presence, openings, surroundings.handover).register(router)
    CallCommands(database, openings).register(router)
    RunCommands(database, presence, feeds, logs).register(router)
    ExecCommands(database, actors, feeds, presence).register(router)
    MemoryCommands(database, finder, keys.redact).register(router)
    ReviewCommands(database).register(router)
    tasks.start(expiry.keep_time(database))
    ApprovalCommands(database, actors).register(router)
    ProjectCommands(database, surroundings).register(router)
    CatalogueCommands(database, keys.redact).register(router)
    MeetingCommands(database, openings, keys.redact).register(router)
    DocumentCommands(database, presence, intake, librarian).register(router)
    EvidenceCommands(database, actors).register(router)
    CopyCommands(database, presence, openings, relay).register(router)
    NotificationCommands(database, outbox, courier).register(router)
    SearchCommands(library, keys.redact).register(router)
    MemoryFileCommands(database, surveyor).register(router)
    PackKeyCommands(database).register(router)
    PackCommands(database, actors, surroundings, config, shelf, prober).register(router)
    HistoryCommands(database, Produced(database, presence), surroundings.handover).register(router)
    PackRunCommands(database, keys.redact, prober).register(router)
    tasks.start(wake_admitted(database, actors.resume))
    WebhookCommands(database, identity, address, config.public_url).register(router)
    AuditCommands(database).register(router)
    TimelineCommands(database).register(router)
    watching.register(router)
    return hub, actors, prober
