"""Commands that show a pack's runs, and fetch the files that they made."""

from pathlib import Path
from typing import Annotated

import typer

from gateway_core.wire import PackRunInfo
from halfpi_core import HalfPiError
from halfpi_core.console import print_json, printable, warn
from halfpi_face._cli.options import Json, Limit, with_face
from halfpi_face._cli.packs.options import PackName
from halfpi_face._client.face import Face
from halfpi_face._copy.saving import below, save
from halfpi_face._errors import Refused
from halfpi_face._terminal import pack_history as shown

commands = typer.Typer()
_Run = Annotated[str, typer.Argument(metavar="RUN", help="From `halfpi pack runs`; or a pack, for its latest run.")]


@commands.command()
@with_face
async def runs(
    face: Face,
    pack: PackName,
    before: Annotated[str | None, typer.Option(metavar="RUN", help="Only those older than this one.")] = None,
    limit: Limit = 50,
    as_json: Json = False,
) -> None:
    """List a pack's runs, the newest first."""
    found = await face.pack_runs(pack, before=before, limit=limit)
    if as_json:
        print_json(found)
        return
    shown.print_runs(found, older=before is not None)
    if len(found) == limit:
        print(f"For older ones, add --before {found[-1].id}")
    if not before and (stats := await face.pack_stats(pack)).runs + len(stats.skips):
        print()
        shown.print_stats(stats, most_skips=3)


@commands.command()
@with_face
async def result(face: Face, pack_run: _Run, as_json: Json = False) -> None:
    """Show one run: its trigger, input, approver, times, cost and output."""
    run = await _find(face, pack_run)
    if as_json:
        print_json(run)
    else:
        shown.print_run(run)


@commands.command()
@with_face
async def stats(face: Face, pack: PackName, as_json: Json = False) -> None:
    """Show a pack's success rate, approval wait, cost and skipped starts."""
    found = await face.pack_stats(pack)
    if as_json:
        print_json(found)
    else:
        shown.print_stats(found, most_skips=len(found.skips))


@commands.command()
@with_face
async def files(face: Face, pack_run: _Run, as_json: Json = False) -> None:
    """List the files that a run made."""
    found = await face.pack_files((await _find(face, pack_run)).id)
    if as_json:
        print_json(found)
    else:
        shown.print_files(found)


@commands.command()
@with_face
async def download(
    face: Face,
    pack_run: _Run,
    names: Annotated[
        list[str] | None, typer.Argument(metavar="[FILE]...", help="From `halfpi pack files`. Default: all.")
    ] = None,
    to: Annotated[
        Path | None,
        typer.Option(metavar="FOLDER", help="Default: this folder for named files, and one named RUN for all."),
    ] = None,
    force: Annotated[bool, typer.Option("--force", help="Replace files that are there already.")] = False,
    as_json: Json = False,
) -> None:
    """Save files that a run made, each checked by its hash."""
    run, saved, problems = await _find(face, pack_run), [], []
    if names:
        wanted = {name: name.rpartition("/")[2] for name in names}
        if len(set(wanted.values())) < len(wanted):  # or one would take the other's place
            wanted = {name: name for name in names}
    else:
        listed = await face.pack_files(run.id)
        wanted, problems = {file.name: file.name for file in listed.files}, list(listed.remarks)
    for name, relative in wanted.items():
        try:
            file = await face.open_pack_file(run.id, name)
            await save(file, path := below(to or Path("." if names else run.id), relative), replace=force)
        except HalfPiError as error:
            problems.append(f"{name}: {error} {error.advice}".strip())
            continue
        saved.append({"name": name, "path": str(path), "size": file.size, "sha256": file.sha256})
        if not as_json:
            print(printable(f"Saved {path}", one_line=True))
    if as_json:
        print_json(saved)
    elif not wanted and not problems:
        print("That run made no files.")
    for problem in problems:
        warn(problem)
    if problems:
        raise typer.Exit(1)


async def _find(face: Face, run_or_pack: str) -> PackRunInfo:
    try:
        return await face.pack_run(run_or_pack)
    except Refused as refusal:
        if refusal.code != "not_found":
            raise
        try:
            latest = await face.pack_runs(run_or_pack, limit=1)
        except Refused:
            raise refusal from None
    if not latest:
        raise HalfPiError(f"{run_or_pack} has no runs.", f"Start one with `halfpi pack run {run_or_pack}`.")
    return await face.pack_run(latest[0].id)
