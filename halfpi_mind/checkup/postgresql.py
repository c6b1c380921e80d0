"""What Mind asks of a PostgreSQL database as it starts, asked without creating anything there."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import psycopg

from gateway_core import Identity
from gateway_core.wire import Check
from halfpi_mind.checkup.settings import MIND
from halfpi_mind.server import files
from halfpi_mind.server.vetting import Vetting
from halfpi_mind.store.location import Location
from halfpi_mind.store.postgresql import fitness
from halfpi_mind.store.postgresql.connecting import connect
from halfpi_mind.store.postgresql.failures import explained
from halfpi_mind.store.postgresql.lease import first_row, last_holder


def check_postgresql(location: Location, folder: Path) -> Iterator[Check]:
    """Raises what Mind would exit with."""
    key = folder / files.MIND_KEY
    identity = Identity.load(key) if key.exists() else Identity.generate()  # as Mind would make one
    try:
        with connect(location, "halfpi doctor") as connection:
            fitness.require(location, connection)
            holder = last_holder(connection)
            vetting = Vetting(location, folder, identity, partial(first_row, connection))
            vetting.check(holder, is_active=bool(holder and holder.live))
            if not fitness.syncs(connection):
                cause = "PostgreSQL runs with fsync off, so a power cut can lose or repeat work."
                yield MIND.warning("database", cause, "Set `fsync = on` in postgresql.conf.")
    except psycopg.Error as error:
        raise explained(location, error) from None
