"""The long-lived objects of the active Mind, wired to each other."""

from pathlib import Path

from halfpi_mind.agent.histories import Histories
from halfpi_mind.agent.own_tools import Reach
from halfpi_mind.agent.recollection import Recollector
from halfpi_mind.agent.thinker import Thinker
from halfpi_mind.agent.workers import Workers
from halfpi_mind.config import MindConfig
from halfpi_mind.conversations.actors import Actors
from halfpi_mind.conversations.desk import Surroundings
from halfpi_mind.conversations.feed import Feeds
from halfpi_mind.conversations.openings import Openings
from halfpi_mind.conversations.step import advance
from halfpi_mind.delegations.following import Follower
from halfpi_mind.documents.following import Librarian
from halfpi_mind.documents.intake import Intake
from halfpi_mind.documents.reading.process import ReaderProcess
from halfpi_mind.hands.logs import Logs
from halfpi_mind.hands.presence import Presence
from halfpi_mind.meetings.extraction import Extractor
from halfpi_mind.memory.tools import MemoryTools
from halfpi_mind.memory_files.survey import Surveyor
from halfpi_mind.models.interface import Model
from halfpi_mind.models.keys import Keys
from halfpi_mind.notifications.courier import Courier
from halfpi_mind.notifications.outbox import Outbox
from halfpi_mind.packs.chat.offering import Offerer
from halfpi_mind.packs.probing import Prober
from halfpi_mind.packs.shelf import Shelf
from halfpi_mind.search.opening import open_library
from halfpi_mind.spending.meter import Meter
from halfpi_mind.store.database import Database
from halfpi_mind.tasks import Tasks
from halfpi_mind.transfers.relay import Relay
from halfpi_mind.web.tools import Web


class Parts:
    def __init__(
        self, database: Database, config: MindConfig, folder: Path, models: dict[str, Model], shelf: Shelf, tasks: Tasks
    ) -> None:
        self.database, self.config, self.shelf, self.tasks = database, config, shelf, tasks
        self.keys = Keys(config.key_tables, folder)
        self.library = open_library(config, folder, database, tasks)
        self.presence, self.feeds, self.outbox = presence, feeds, outbox = Presence(), Feeds(), Outbox(config)
        histories = Histories(database)
        self.surroundings = Surroundings(config.limits, presence, self.keys.redact, outbox, on_erased=histories.forget)
        self.actors = actors = Actors(database, self.surroundings, feeds, tasks, advance, lambda job: workers.do(job))
        self.courier = Courier(database, outbox)
        self.logs = Logs(database, feeds, self.surroundings)
        self.openings = Openings(database, actors, config)
        self.follower = Follower(database, actors)
        self.prober = Prober(database, presence)
        self.relay = Relay(database, actors, presence)
        self.intake = Intake(database, ReaderProcess(), self.keys.redact)
        self.librarian = Librarian(database, presence, self.intake)
        self.surveyor = Surveyor(presence, config.default_mode)
        workers = Workers(self._thinker(histories, models), self._reach(folder), self.follower)

    def _thinker(self, histories: Histories, models: dict[str, Model]) -> Thinker:
        database, actors, feeds, config = self.database, self.actors, self.feeds, self.config
        meter, recollector = Meter(actors, config.budget), Recollector(database)
        extractor, offerer = Extractor(database, actors, feeds, meter), Offerer(database, actors)
        return Thinker(actors, feeds, histories, recollector, meter, config, models, self.keys, extractor, offerer)

    def _reach(self, folder: Path) -> Reach:
        database, actors, library, config = self.database, self.actors, self.library, self.config
        web, memory = Web(config.web, folder, database), MemoryTools(database, actors, library.finder)
        return Reach(database, actors, self.feeds, self.presence, self.logs, web, library, memory, config, self.prober)
