"""Mind's life: starting, each spell of being the active one, and stopping."""

import asyncio
import logging
import socket
from contextlib import AsyncExitStack, suppress
from functools import cache, partial
from pathlib import Path

from gateway_core import VERSION, Identity
from halfpi_core import Stopping
from halfpi_core.listening import Address
from halfpi_mind import limits
from halfpi_mind.audit.chain import Chain
from halfpi_mind.config import MindConfig
from halfpi_mind.conversations.records import with_unfinished_work
from halfpi_mind.devices.records import ensure_owner
from halfpi_mind.models.providers import load_ahead, open_model
from halfpi_mind.monitoring.monitor import Monitor, monitoring
from halfpi_mind.packs import models as pack_models
from halfpi_mind.packs.shelf import Shelf
from halfpi_mind.packs.triggers.endpoint import Webhooks
from halfpi_mind.server import files
from halfpi_mind.server.address import announce
from halfpi_mind.server.background import start_triggers, start_upkeep
from halfpi_mind.server.gateway import Gateway
from halfpi_mind.server.parts import Parts
from halfpi_mind.server.web import Port
from halfpi_mind.store.database import Database, backend_of, open_database
from halfpi_mind.store.location import Location
from halfpi_mind.store.term import Term
from halfpi_mind.store.writer import StoreUnavailable
from halfpi_mind.tasks import Tasks
from halfpi_mind.turns.records import forgive_attempts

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
        if term and term.is_comeback:
            await database.write(forgive_attempts)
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
            parts = Parts(database, config, folder, models, shelf, tasks)
            hub, actors = Gateway(parts, identity, address).hub, parts.actors
            start_upkeep(parts)
            for conversation in await database.read(with_unfinished_work):
                actors.resume(conversation)
            start_triggers(parts)
            announce(folder, address, identity.public_key)
            log.info("Mind is listening on %s.", address, extra={"event": "started", "version": VERSION})
            async with port.serving(hub, [Webhooks(database, identity, parts.prober).route]):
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
