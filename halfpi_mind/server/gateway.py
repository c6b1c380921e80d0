"""Who serves a device that connects, and who answers each of a Face's commands."""

from gateway_core import Hub, Identity, Peer
from gateway_core.wire import Kind
from halfpi_core import home
from halfpi_core.listening import Address
from halfpi_mind.approvals.commands import ApprovalCommands
from halfpi_mind.audit.commands import AuditCommands
from halfpi_mind.catalogues.commands import CatalogueCommands
from halfpi_mind.checkup.commands import CheckupCommands
from halfpi_mind.conversations.commands import ConversationCommands
from halfpi_mind.conversations.managing import ManagingCommands
from halfpi_mind.devices.admission import Doorkeeper
from halfpi_mind.devices.announcing import Announcer
from halfpi_mind.devices.commands import DeviceCommands
from halfpi_mind.documents.commands import DocumentCommands
from halfpi_mind.evidence.commands import EvidenceCommands
from halfpi_mind.exec.commands import ExecCommands
from halfpi_mind.faces.router import Router
from halfpi_mind.faces.session import serve_face
from halfpi_mind.faces.watching import Watching
from halfpi_mind.hands.directory import HandCommands
from halfpi_mind.hands.session import HandSessions
from halfpi_mind.meetings.commands import MeetingCommands
from halfpi_mind.memory.commands import MemoryCommands
from halfpi_mind.memory.review import ReviewCommands
from halfpi_mind.memory_files.commands import MemoryFileCommands
from halfpi_mind.notifications.commands import NotificationCommands
from halfpi_mind.packs.history.commands import HistoryCommands
from halfpi_mind.packs.history.files import Produced
from halfpi_mind.packs.keys import PackKeyCommands
from halfpi_mind.packs.managing import PackCommands
from halfpi_mind.packs.running.commands import PackRunCommands
from halfpi_mind.packs.triggers.hooks import WebhookCommands
from halfpi_mind.projects.commands import ProjectCommands
from halfpi_mind.runs.commands import RunCommands
from halfpi_mind.search.commands import SearchCommands
from halfpi_mind.server.parts import Parts
from halfpi_mind.spending.commands import SpendingCommands
from halfpi_mind.timeline.commands import TimelineCommands
from halfpi_mind.transfers.commands import CopyCommands
from halfpi_mind.turns.calls import CallCommands
from halfpi_mind.turns.commands import TurnCommands


class Gateway:
    def __init__(self, parts: Parts, identity: Identity, address: Address) -> None:
        database, config, tasks = parts.database, parts.config, parts.tasks
        self._parts, self._router = parts, (router := Router())
        self.hub = hub = Hub(identity, Doorkeeper(database, self._on_revoked).admit, self._serve)
        self._hands = HandSessions(
            database, parts.actors, parts.feeds, parts.surroundings, tasks, parts.relay, parts.follower, parts.librarian
        )
        self._watching = Watching(database.pulse)
        self._watching.register(router)
        self._announcer = Announcer(database, tasks, config.public_url, hub.online)
        self._announcer.register(router)
        DeviceCommands(database, identity, address, config, hub.online, self._on_revoked).register(router)
        WebhookCommands(database, identity, address, config.public_url).register(router)
        for register in (_register_work, _register_knowledge, _register_packs, _register_oversight):
            register(parts, router)

    async def _serve(self, peer: Peer) -> None:
        with self._watching.online(peer.welcome.device), self._announcer.telling(peer):
            if peer.hello.kind is Kind.HAND:
                await self._hands.serve(peer)
            else:
                await serve_face(peer, self._router, self._parts.relay)

    def _on_revoked(self, device: str) -> None:
        self._parts.presence.leave(device)
        self._parts.actors.hand_changed(device)
        self._parts.tasks.start(self.hub.drop(device))


def _register_work(parts: Parts, router: Router) -> None:
    database, actors, feeds, presence = parts.database, parts.actors, parts.feeds, parts.presence
    ConversationCommands(database, feeds, parts.config).register(router)
    ManagingCommands(database, actors, parts.openings, feeds).register(router)
    TurnCommands(database, actors, feeds, presence, parts.openings, parts.surroundings.handover).register(router)
    CallCommands(database, parts.openings).register(router)
    RunCommands(database, presence, feeds, parts.logs).register(router)
    ExecCommands(database, actors, feeds, presence).register(router)
    CopyCommands(database, presence, parts.openings, parts.relay).register(router)
    ApprovalCommands(database, actors).register(router)
    ProjectCommands(database, parts.surroundings).register(router)
    EvidenceCommands(database, actors).register(router)


def _register_knowledge(parts: Parts, router: Router) -> None:
    database, redact = parts.database, parts.keys.redact
    MemoryCommands(database, parts.library.finder, redact).register(router)
    ReviewCommands(database).register(router)
    MemoryFileCommands(database, parts.surveyor).register(router)
    MeetingCommands(database, parts.openings, redact).register(router)
    DocumentCommands(database, parts.presence, parts.intake, parts.librarian).register(router)
    SearchCommands(parts.library, redact).register(router)


def _register_packs(parts: Parts, router: Router) -> None:
    database, surroundings, redact = parts.database, parts.surroundings, parts.keys.redact
    CatalogueCommands(database, redact).register(router)
    PackKeyCommands(database).register(router)
    PackCommands(database, parts.actors, surroundings, parts.config, parts.shelf, parts.prober).register(router)
    PackRunCommands(database, redact, parts.prober).register(router)
    HistoryCommands(database, Produced(database, parts.presence), surroundings.handover).register(router)


def _register_oversight(parts: Parts, router: Router) -> None:
    database = parts.database
    HandCommands(database, parts.presence).register(router)
    CheckupCommands(database, parts.presence, parts.config, home() / "mind").register(router)
    SpendingCommands(database, parts.config).register(router)
    NotificationCommands(database, parts.outbox, parts.courier).register(router)
    AuditCommands(database).register(router)
    TimelineCommands(database).register(router)
