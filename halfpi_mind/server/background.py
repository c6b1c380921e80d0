"""What the active Mind does unasked."""

from halfpi_mind.delegations import outdating
from halfpi_mind.memory import expiry
from halfpi_mind.memory_files.scribe import Scribe
from halfpi_mind.packs import lapsing
from halfpi_mind.packs.files.firing import keep_watching
from halfpi_mind.packs.history import sweeper
from halfpi_mind.packs.running.commands import wake_admitted
from halfpi_mind.packs.triggers.dispatcher import dispatch_events
from halfpi_mind.packs.triggers.scheduler import keep_schedules
from halfpi_mind.retention.sweeper import Sweeper
from halfpi_mind.server.parts import Parts


def start_upkeep(parts: Parts) -> None:
    database, actors = parts.database, parts.actors
    for work in (
        parts.courier.run(),
        parts.intake.reader.run(),
        Scribe(database, actors, parts.surveyor).run(),
        parts.prober.run(),
        sweeper.sweep(database, actors),
        sweeper.flush(database),
        outdating.watch(database, actors.resume),
        expiry.keep_time(database),
        wake_admitted(database, actors.resume),
        Sweeper(database, actors, parts.config.retention).run(),
    ):
        parts.tasks.start(work)


def start_triggers(parts: Parts) -> None:
    """What starts packs, or warns that it soon cannot. Call it once unfinished work has been resumed."""
    for work in (keep_schedules, dispatch_events, keep_watching, lapsing.warn):
        parts.tasks.start(work(parts.database, parts.prober))
