"""Restoring a backup. The store goes where this home keeps it, and never to a database that the backup names."""

import os
import shutil
import tomllib
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from sqlalchemy.exc import SQLAlchemyError
from tomlkit.exceptions import TOMLKitError

from gateway_core import GatewayError, write_private
from halfpi_core import HalfPiError, crash_point, read_config_text
from halfpi_core.config_editing import editable
from halfpi_core.supervision import read_service_file
from halfpi_mind.backup import archive, limits
from halfpi_mind.backup.archive import BadBackup
from halfpi_mind.backup.manifest import Manifest
from halfpi_mind.backup.report import Report
from halfpi_mind.backup.reviving import revive
from halfpi_mind.backup.snapshot import epoch_of, load_snapshot, take_snapshot
from halfpi_mind.backup.swapping import Swap
from halfpi_mind.config import load_mind_file
from halfpi_mind.server import files
from halfpi_mind.store import migrate
from halfpi_mind.store.lease import Fence, held_alone
from halfpi_mind.store.location import Location

_FOR_POSTGRESQL = "store.db"
"""Beside the prepared files, until PostgreSQL has committed it."""


def restore(folder: Path, source: Path, *, consult: bool) -> Report:
    """The caller holds the folder's lock."""
    earlier = _settle_interrupted(folder)
    place = _place(folder)
    with archive.reading(source) as backup:
        _check_fit(backup.manifest, source, folder)
        swap = Swap.prepare(folder)
        try:
            backup.unpack(swap.new)
            with held_alone(place) as fence:
                report = _prepare(swap, backup.manifest, place, consult)
                crash_point("mind.restore.prepared")
                kept = _exchange(swap.begin(), place, fence)
        finally:
            swap.discard()
    report.kept = str(kept) if kept else None
    if earlier:
        report.warnings.append(f"An interrupted restore was finished first. What that replaced is in {earlier}.")
    report.warnings.extend(_missing_keys(folder))
    return report


def _place(folder: Path) -> Location:
    """With no folder, since a restore keeps what it replaces by itself."""
    if url := load_mind_file(folder).database:
        return Location(url=url)
    return Location(path=folder / files.DATABASE)


def _check_fit(manifest: Manifest, source: Path, folder: Path) -> None:
    if manifest.revision > migrate.HEAD:
        raise BadBackup(f"{source} was made by a newer Half-Pi ({manifest.version}).", "Upgrade this installation.")
    needed, free = sum(each.size for each in manifest.files) + limits.SPARE_BYTES, shutil.disk_usage(folder).free
    if needed > free:
        cause = f"The backup needs {needed >> 20:,} MiB in {folder}, where {free >> 20:,} MiB are free."
        raise HalfPiError(cause, "Make room there. Nothing was changed.")


def _prepare(swap: Swap, manifest: Manifest, place: Location, consult: bool) -> Report:
    occupied = place.path.exists() if place.path else epoch_of(place) is not None
    if not occupied and (file := swap.folder / files.DATABASE).exists():  # it would be neither consulted nor put away
        advice = "Restore without `database`, then run `halfpi-mind move-to URL`. Or move that file away."
        raise HalfPiError(f"{place} is empty, and this Mind's store is still {file}.", advice)
    if occupied and place.is_postgresql:
        _keep_postgresql(place, swap.old / files.DATABASE)
    try:
        report = revive(swap.new, manifest, place, consult=consult and occupied)
        report.warnings.extend(_point_config(swap.new / files.CONFIG, place))
    except GatewayError:
        raise BadBackup("A key in the backup is damaged, or is from a newer Half-Pi.") from None
    except (SQLAlchemyError, LookupError, ValueError) as error:
        raise BadBackup(f"The backup's store is not as Mind writes it ({type(error).__name__}).") from None
    if report.since and report.since.owner_replaced:
        (swap.new / files.OWNER_KEY).unlink(missing_ok=True)
    if place.is_postgresql:
        (swap.new / files.DATABASE).rename(swap.root / _FOR_POSTGRESQL)
    names = [each.name for each in manifest.files if each.name != files.DATABASE]
    if changed := [name for name in names if _differ(swap.folder / name, swap.new / name)]:
        report.warnings.append(f"These are now the backup's, which differ from what was here: {', '.join(changed)}.")
    return report


def _keep_postgresql(place: Location, copy: Path) -> None:
    try:
        take_snapshot(place, copy)
    except HalfPiError as error:
        advice = "So it is not replaced. Create an empty database, set `database` in mind.toml to it, and try again."
        raise HalfPiError(f"The present store cannot be copied for safe keeping. {error}", advice) from None


def _point_config(path: Path, place: Location) -> Iterator[str]:
    if not path.exists():
        return
    try:
        text = read_config_text(path)
        if tomllib.loads(text).get("database") == place.url:
            return
        document = editable(text)
    except (HalfPiError, TOMLKitError, ValueError, RecursionError):
        raise BadBackup(f"The backup's {files.CONFIG} is not TOML.") from None
    if place.url:
        document["database"] = place.url
    else:
        del document["database"]
        yield "The backup was made from PostgreSQL. This home uses SQLite; `halfpi-mind move-to URL` changes that."
    write_private(path, document.as_string().encode())


def _differ(present: Path, restored: Path) -> bool:
    return present.is_file() and restored.exists() and present.read_bytes() != restored.read_bytes()


def _exchange(swap: Swap, place: Location, fence: Fence) -> Path | None:
    if place.is_postgresql:
        crash_point("mind.restore.loading")
        load_snapshot(swap.root / _FOR_POSTGRESQL, place, fence)
        crash_point("mind.restore.loaded")
        (swap.root / _FOR_POSTGRESQL).unlink()
    return swap.finish()


def _settle_interrupted(folder: Path) -> Path | None:
    """Take it to its end; or drop it, if it had changed nothing yet."""
    if (swap := Swap.interrupted(folder)) is None:
        return None
    if (waiting := swap.root / _FOR_POSTGRESQL).exists():
        place = _place(folder)  # which its owner may have changed since
        if not place.is_postgresql or epoch_of(place) != epoch_of(Location(path=waiting)):
            swap.withdraw()
            return None
        waiting.unlink()
    return swap.finish()


def _missing_keys(folder: Path) -> Iterator[str]:
    try:
        tables = load_mind_file(folder).key_tables
    except HalfPiError as error:
        yield f"Mind will not start until its settings are put right. {error}"
        return
    for name in sorted({table.api_key_file for table in tables if table.api_key_file}):
        if not (path := folder / os.path.expanduser(name)).exists():  # noqa: PTH111
            yield f"The key file {path} is missing. Put it there, or run `halfpi-mind setup`."
    known = set(os.environ)
    with suppress(HalfPiError):  # `doctor` names a damaged one
        known.update((read_service_file(folder) or {}).get("variables", ()))
    for name in sorted({table.key_variable for table in tables if table.key_variable} - known):
        yield f"Mind needs the variable {name}, which is not set here and is in no backup."
