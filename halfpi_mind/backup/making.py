"""Making a backup. It reads the store as any other process would, so Mind may run and write meanwhile."""

import os
import tempfile
from datetime import UTC, datetime
from pathlib import Path

from gateway_core import VERSION, Identity, sync_folder
from halfpi_core import HalfPiError, crash_point
from halfpi_mind.backup import archive, limits
from halfpi_mind.backup.manifest import FORMAT, Manifest, can_hold
from halfpi_mind.backup.snapshot import take_snapshot
from halfpi_mind.config import load_mind_file
from halfpi_mind.server import files
from halfpi_mind.store.location import Location


def back_up(folder: Path, location: Location, target: Path) -> Manifest:
    """The target is whole and durable on return, and as it was after any failure."""
    target = Path(os.path.realpath(target))
    _check_target(target)
    files.refuse_missing(location)
    Identity.load(folder / files.MIND_KEY)  # a backup without it would be of no use
    try:
        with tempfile.TemporaryDirectory(prefix=".halfpi-backup-", dir=target.parent) as scratch:
            manifest = _write(folder, location, Path(scratch))
            crash_point("mind.backup.written")
            Path(scratch, "backup").replace(target)
        sync_folder(target.parent)
    except OSError as error:
        advice = "Choose a folder of yours, with room for twice the store's size."
        raise HalfPiError(f"Cannot write {target}: {error.strerror}.", advice) from None
    return manifest


def back_up_before(revision: str, folder: Path, location: Location) -> Path:
    """Each attempt at one migration uses the same name, so a Mind that keeps restarting does not fill the disk."""
    back_up(folder, location, target := folder / f"{files.BEFORE}schema-{revision}.backup")
    return target


def _check_target(target: Path) -> None:
    if target.is_dir():
        raise HalfPiError(f"{target} is a folder.", f"Name a file, such as {target / 'mind.backup'}.")
    if target.exists() and not (target.is_file() and (not target.stat().st_size or archive.is_backup(target))):
        raise HalfPiError(f"{target} exists and is no Half-Pi backup, so it was left alone.", "Choose another name.")


def _write(folder: Path, location: Location, scratch: Path) -> Manifest:
    small, left_out = _small_files(folder)
    sources = {name: scratch / str(number) for number, name in enumerate(small)}
    for name, content in small.items():
        sources[name].write_bytes(content)
    sources[files.DATABASE], made_at = scratch / files.DATABASE, datetime.now(UTC)
    revision = take_snapshot(location, sources[files.DATABASE])
    members = tuple(archive.describe(name, path) for name, path in sources.items())
    manifest = Manifest(
        format=FORMAT, version=VERSION, revision=revision, made_at=made_at, files=members, left_out=(*left_out,)
    )
    archive.write(scratch / "backup", manifest, sources)
    return manifest


def _small_files(folder: Path) -> tuple[dict[str, bytes], list[str]]:
    """The keys and settings, by name; and what is left out. A key outside Mind's folder is not Mind's to put back."""
    own = (files.MIND_KEY, files.OWNER_KEY, files.CONFIG)
    small = {name: (folder / name).read_bytes() for name in own if (folder / name).exists()}
    left_out = set()
    for table in load_mind_file(folder).key_tables:
        if table.key_variable:
            left_out.add(f"the variable {table.key_variable}")
        if not table.api_key_file:
            continue
        name = os.path.relpath(path := folder / os.path.expanduser(table.api_key_file), folder)  # noqa: PTH111
        if name.split("/")[0] == "..":
            left_out.add(f"the key file {path}, which is outside Mind's folder")
        elif name == files.DATABASE or not can_hold(name) or len(small) + 1 >= limits.FILES:
            left_out.add(f"the key file {path}, whose name a backup cannot hold")
        elif (content := _content(path)) is None:
            left_out.add(f"the key file {path}, which cannot be read")
        else:
            small[name] = content
    return small, sorted(left_out)


def _content(path: Path) -> bytes | None:
    try:
        return path.read_bytes() if path.is_file() and path.stat().st_size <= limits.SMALL_FILE_BYTES else None
    except OSError:
        return None
