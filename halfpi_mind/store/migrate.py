"""Bringing a store up to this version's schema."""

import logging
from pathlib import Path

from sqlalchemy import Connection, inspect, text
from sqlalchemy.exc import DBAPIError

from halfpi_core import HalfPiError, crash_point
from halfpi_mind.store.location import Location

log = logging.getLogger(__name__)

HEAD = "0001"
"""The newest revision. Naming it here spares an up-to-date Mind the import of Alembic."""

SCRIPTS = Path(__file__).parent / "migrations"


def migrate(connection: Connection, location: Location) -> None:
    """Back the store up and run the missing migrations, within the caller's transaction, which has done nothing yet."""
    if (current := known_revision(connection, location)) == HEAD:
        return
    if current is None:
        upgrade(connection, HEAD)
        return
    if location.folder:
        _back_up(location, location.folder)
    try:
        _change(connection, location)
    except Exception as error:
        cause = error.orig if isinstance(error, DBAPIError) else repr(error)
        raise HalfPiError(
            f"Cannot take {location} from schema {current} to {HEAD}, so it is unchanged: {cause}.",
            "Make room if the disk is full. Otherwise go back to the version that ran before, and report this.",
        ) from None
    crash_point("mind.migrating")


def known_revision(connection: Connection, location: Location) -> str | None:
    """None if it has no tables yet. A newer store is refused."""
    if not inspect(connection).has_table("alembic_version"):
        return None
    current: str | None = connection.scalar(text("SELECT version_num FROM alembic_version"))
    if current is not None and current > HEAD:
        advice = "Upgrade this installation, or restore the backup that the newer one made before it changed the store."
        raise HalfPiError(f"{location} was written by a newer Half-Pi (schema {current}).", advice)
    return current


def existing_revision(connection: Connection, location: Location) -> str:
    """As `known_revision`, for a command that has no use for an empty database."""
    if (current := known_revision(connection, location)) is None:
        advice = "Check HALFPI_HOME, and `database` in mind.toml. A new Mind makes its store when it first starts."
        raise HalfPiError(f"There is no store in {location}.", advice)
    return current


def upgrade(connection: Connection, revision: str) -> None:
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(SCRIPTS).replace("%", "%%"))
    command.upgrade(config, revision)


def _back_up(location: Location, folder: Path) -> None:
    """The transaction keeps other writers out, so this is the very state that is migrated."""
    from halfpi_mind.backup.making import back_up_before

    try:
        backup = back_up_before(HEAD, folder, location)
    except HalfPiError as error:
        raise HalfPiError(f"The store needs a migration, but cannot be backed up. {error}", error.advice) from None
    log.info("Migrating the store. It is backed up in %s.", backup)


def _change(connection: Connection, location: Location) -> None:
    if location.is_postgresql:
        upgrade(connection, HEAD)
        return
    # SQLite alters a table by replacing it, which foreign keys forbid. They are switched off between transactions.
    for statement in ("ROLLBACK", "PRAGMA foreign_keys = OFF", "BEGIN IMMEDIATE"):
        connection.exec_driver_sql(statement)
    upgrade(connection, HEAD)
    if broken := connection.exec_driver_sql("PRAGMA foreign_key_check").first():
        raise LookupError(f"a row of {broken[0]} would refer to none of {broken[2]}")
