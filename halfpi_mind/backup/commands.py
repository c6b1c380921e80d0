"""`halfpi-mind backup` and `restore`."""

import os
import signal
from pathlib import Path
from typing import Annotated

import typer

from halfpi_core import AlreadyRunning, HalfPiError, exclusive, private_folder
from halfpi_core.console import print_json, printable, warn
from halfpi_mind.installing import borrow_login
from halfpi_mind.server import files

_AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON value.")]


def backup(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="Where to write it. An earlier backup is replaced.")],
    as_json: _AsJson = False,
) -> None:
    """Save the store, keys and settings in one private file. Mind may be running."""
    from halfpi_mind.backup.making import back_up
    from halfpi_mind.config import load_mind_file
    from halfpi_mind.store.location import Location

    folder = _begin()
    files.refuse_half_restored(folder)
    manifest = back_up(folder, Location.of(load_mind_file(folder).database, folder), file)
    names, size = [each.name for each in manifest.files], file.stat().st_size
    if as_json:
        print_json({"file": os.path.realpath(file), "bytes": size, "files": names, "left_out": manifest.left_out})
        return
    print(printable(f"Saved {', '.join(names)} in {file} ({size:,} bytes)."))
    print("It is not encrypted, and whoever reads it can act as this Mind. Keep it private.")
    for each in manifest.left_out:
        print(printable(f"Left out: {each}."))


def restore(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="From `halfpi-mind backup`.")],
    as_it_was: Annotated[
        bool,
        typer.Option(
            "--as-it-was",
            help="Carry nothing over from the present store, such as what was revoked or forgotten since.",
        ),
    ] = False,
    as_json: _AsJson = False,
) -> None:
    """Put a backup in place, with its unfinished work ended. What was there is kept. Mind must be stopped."""
    from halfpi_mind.backup import report, restoring

    folder = _begin()
    try:
        with exclusive(folder / files.LOCK, "Mind"):
            done = restoring.restore(folder, file, consult=not as_it_was)
    except AlreadyRunning as error:
        raise HalfPiError(str(error), "Stop it, and restore again. Nothing was changed.") from None
    (print_json if as_json else report.show)(done)
    for warning in done.warnings:
        warn(warning)


def _begin() -> Path:
    os.umask(0o077)
    for number in (signal.SIGTERM, signal.SIGHUP):  # so that unfinished copies of the keys are removed
        if signal.getsignal(number) is signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)
    borrow_login(folder := private_folder("mind"))
    return folder
