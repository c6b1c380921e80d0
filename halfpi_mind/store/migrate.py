"""Bringing a store up to this version's schema."""

from pathlib import Path

from sqlalchemy import Connection, inspect, text

from halfpi_core import HalfPiError
from halfpi_mind.store.location import Location

HEAD = "0001"
"""The newest revision. Naming it here spares an up-to-date Mind the import of Alembic."""

SCRIPTS = Path(__file__).parent / "migrations"


def migrate(connection: Connection, location: Location) -> None:
    """Run the missing migrations, within the caller's transaction."""
    current = None
    if inspect(connection).has_table("alembic_version"):
        current = connection.scalar(text("SELECT version_num FROM alembic_version"))
    if current == HEAD:
        return
    if current is not None and current > HEAD:
        raise HalfPiError(
            f"{location} was written by a newer Half-Pi (schema {current}).", "Upgrade this installation."
        )

    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(SCRIPTS).replace("%", "%%"))
    command.upgrade(config, HEAD)
