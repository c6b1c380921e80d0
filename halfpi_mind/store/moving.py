"""`halfpi-mind move-to`: from the SQLite file to PostgreSQL.

There are three steps, each atomic: the copy, the setting, and setting the file aside. After any of them the home can be
served as it is, and running the command again does the rest.
"""

import tomllib
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import tomlkit

from gateway_core import Identity, write_private
from halfpi_core import ConfigError, HalfPiError, crash_point, exclusive, read_config_text
from halfpi_mind.audit.chain import Chain
from halfpi_mind.audit.verify import verify_snapshot
from halfpi_mind.config import load_mind_file
from halfpi_mind.server import files
from halfpi_mind.store.copying import are_equal, copy_store, is_empty
from halfpi_mind.store.database import rewriting
from halfpi_mind.store.lease import Fence, held_alone
from halfpi_mind.store.location import MOVED, Location
from halfpi_mind.store.schema import stores
from halfpi_mind.store.transaction import Reader


@dataclass(frozen=True)
class Moved:
    database: str
    """Without its password."""
    audit_entries: int
    kept: str
    """Where the SQLite file is now."""


def move_to(folder: Path, url: str) -> Moved:
    try:
        target = Location.of(url, folder)
    except ValueError as error:
        raise HalfPiError(f"Cannot move to that URL: {error}.") from None
    path, settings = folder / files.DATABASE, folder / "mind.toml"
    with exclusive(folder / files.LOCK, "Mind"):
        files.refuse_half_restored(folder)
        configured = Location.of(load_mind_file(folder).database, folder)
        if configured.is_postgresql and not path.exists():
            advice = "To go to another database, use `halfpi-mind backup`, change `database`, and `restore`."
            raise HalfPiError(f"The store is already in {configured}.", advice)
        files.refuse_moved(configured)
        if not path.exists():
            advice = f"Set HALFPI_HOME to Mind's home. For a new Mind, only set `database` in {settings}."
            raise HalfPiError(f"There is no store in {folder}.", advice)
        if configured.is_postgresql and str(configured) != str(target):
            advice = f"To move {path} all the same, remove `database` from {settings}."
            raise HalfPiError(f"This Mind's store is set to be in {configured}.", advice)
        chain, edited = Chain.of(Identity.load(folder / files.MIND_KEY)), _with_database(settings, url)
        with held_alone(target) as fence:
            entries = _copy(Location.of(None, folder), target, chain, fence, is_in_use=configured.is_postgresql)
            crash_point("move.copied")
            _save(settings, edited)
        crash_point("move.configured")
        return Moved(str(target), entries, str(_set_aside(path)))


def _copy(source: Location, target: Location, chain: Chain, fence: Fence, *, is_in_use: bool) -> int:
    """The copy is committed only once its audit trail has been checked."""
    with rewriting(source) as old, rewriting(target) as new:
        fence(new)
        if is_empty(new):
            copy_store(Reader(old), new)
            crash_point("move.copying")
        elif {row.id for row in old.execute(stores.select())} != {row.id for row in new.execute(stores.select())}:
            raise HalfPiError(f"{target} already holds another store.", "Give this Mind a new, empty database.")
        elif not is_in_use and not are_equal(old, new):
            advice = "If that copy was never served, drop the database and create it anew. Else set `database`."
            raise HalfPiError(f"{target} holds a copy of this store, and one of the two has changed since.", advice)
        return verify_snapshot(Reader(new), chain).entries


def _with_database(path: Path, url: str) -> str:
    """mind.toml's text with that setting, and with all else as its owner wrote it."""
    before = read_config_text(path) if path.exists() else ""
    if "database" in tomllib.loads(before):
        (document := tomlkit.parse(before))["database"] = url
        return tomlkit.dumps(document)
    return tomlkit.dumps({"database": url}) + before


def _save(path: Path, text: str) -> None:
    try:
        write_private(path.resolve(), text.encode())  # through a symbolic link, which stays one
    except OSError as error:
        advice = "Set `database` in it yourself, or make it writable. Then run this command again, before Mind."
        raise ConfigError(f"The store is copied, but {path} cannot be written: {error.strerror}.", advice) from None


def _set_aside(path: Path) -> Path:
    names = (path.with_name(MOVED + (f".{number}" if number > 1 else "")) for number in count(1))
    kept = next(name for name in names if not name.exists())
    for suffix in ("", "-wal", "-shm"):  # a log is left only if another process is reading
        if (part := Path(f"{path}{suffix}")).exists():
            part.rename(f"{kept}{suffix}")
    path.with_suffix(".reserve").unlink(missing_ok=True)
    return kept
