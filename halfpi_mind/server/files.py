"""The files in Mind's folder."""

from pathlib import Path

from gateway_core import Identity
from halfpi_core import HalfPiError
from halfpi_mind.store import location

DATABASE = location.FILE
MIND_KEY = "mind.key"
OWNER_KEY = "owner.key"
LOCK = "lock"
ADDRESS = "address.json"
CONFIG = "mind.toml"
RESTORING = "restoring"
"""A restore that has begun to replace the files."""
BEFORE = "before-"
"""Starts the name of what a restore or a migration has kept of the state before it."""


def refuse_half_restored(folder: Path) -> None:
    if (folder / RESTORING).exists():
        raise HalfPiError(f"A restore into {folder} has not finished.", "Run `halfpi-mind restore FILE` again.")


def mind_identity(folder: Path) -> Identity:
    """Mind's key, which every device has pinned. A new one is made only for a new store."""
    if (folder / DATABASE).exists() and not (folder / MIND_KEY).exists():
        advice = f"Put a copy of it back. To start afresh and pair every device again, move {DATABASE} away."
        raise HalfPiError(f"{folder / MIND_KEY} is missing, and devices accept no other key.", advice)
    return Identity.load_or_create(folder / MIND_KEY)


def refuse_moved(store: location.Location) -> None:
    """A Mind that has lost its `database` setting must not start an empty store under the same key."""
    if store.path and not store.path.exists() and (moved := store.path.with_name(location.MOVED)).exists():
        advice = f"Put `database` back into mind.toml. To start afresh, delete {moved}."
        raise HalfPiError("This Mind's store has been moved to PostgreSQL, but mind.toml names no database.", advice)


def refuse_missing(store: location.Location) -> None:
    """For a command that reads the store, and must not create its file."""
    refuse_moved(store)
    if store.path and not store.path.exists():
        raise HalfPiError(f"There is no store in {store.path.parent}.", "Set HALFPI_HOME to Mind's home.")
