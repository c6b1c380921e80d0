"""Commands for writing a pack. They need no Mind."""

import itertools
from datetime import UTC, datetime, tzinfo
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from halfpi_core.console import print_json, printable, warn
from halfpi_face._cli.options import Json, report
from halfpi_face._errors import InvalidArgument

if TYPE_CHECKING:
    from halfpi_core.packs import Bundle

commands = typer.Typer()
Source = Annotated[Path, typer.Argument(metavar="PATH", help="A manifest, or its folder.")]
_MOST_FIRINGS = 10_000


@commands.command()
def new(
    folder: Annotated[Path, typer.Argument(metavar="NAME", help="The pack's name, or the path of a folder for it.")],
    tool: Annotated[bool, typer.Option("--tool", help="Give it a tool of its own, in Python.")] = False,
    as_json: Json = False,
) -> None:
    """Write a starter pack into a new folder. Needs no Mind."""
    import shlex

    from halfpi_face._packs.starter import write_starter

    bundle, place = write_starter(folder, tool=tool), shlex.quote(str(folder))
    text = f"Wrote {', '.join(bundle.files)} in {folder}. Edit them, then:\n"
    text += f"  halfpi pack check {place}\n  halfpi pack install {place}\n  halfpi pack run {bundle.manifest.name}"
    result = {"name": bundle.manifest.name, "path": str(folder.absolute()), "files": list(bundle.files)}
    report(result, text, as_json=as_json)


@commands.command()
def check(
    path: Source,
    strict: Annotated[bool, typer.Option("--strict", help="Exit 1 if there is a warning.")] = False,
    as_json: Json = False,
) -> None:
    """Show how a manifest is understood, and the rights that it asks for. Needs no Mind."""
    from halfpi_core.packs import Rights

    bundle = _read(path)
    rights = Rights.of(bundle.manifest).lines
    if as_json:
        more = {"files": list(bundle.files), "rights": rights, "warnings": bundle.warnings}
        print_json(bundle.manifest.model_dump(mode="json") | more)
    else:
        for line in [*_summary(bundle), "", "It asks for these rights:", *(f"  {right}" for right in rights)]:
            print(printable(line, one_line=True))
    if strict and bundle.warnings:
        raise typer.Exit(1)


@commands.command("next")
def next_firings(
    path: Source,
    start: Annotated[
        str | None, typer.Option("--from", metavar="INSTANT", help="Such as 2027-03-27T00:00+01:00. Default: now.")
    ] = None,
    count: Annotated[int, typer.Option(min=1, max=_MOST_FIRINGS, metavar="N", help="List this many.")] = 5,
    timezone: Annotated[
        str | None, typer.Option(metavar="ZONE", help="Default: the manifest's, or else this computer's.")
    ] = None,
    as_json: Json = False,
) -> None:
    """List the coming firings of a manifest's schedule. Needs no Mind."""
    from halfpi_core.packs import Overrides, configured, firings, local_zone, zone_named

    manifest = configured(_read(path).manifest, Overrides(timezone=timezone))
    zone = zone_named(manifest.triggers.timezone or local_zone())
    times = list(itertools.islice(firings(manifest, zone, _instant(start, zone)), count))
    lines = [f"{time:%a} {time.isoformat(' ', 'seconds' if time.second else 'minutes')}  {zone.key}" for time in times]
    report(
        [time.isoformat() for time in times], "\n".join(lines) or f"{manifest.name} has no schedule.", as_json=as_json
    )


def _read(path: Path) -> "Bundle":
    from halfpi_core.packs import read_bundle

    bundle = read_bundle(path)
    for warning in bundle.warnings:
        warn(f"Warning: {printable(warning, one_line=True)}")
    return bundle


def _instant(text: str | None, zone: tzinfo) -> datetime:
    """A time with no offset is on the schedule's clock."""
    if text is None or text.strip().lower() == "now":
        return datetime.now(UTC)
    try:
        time = datetime.fromisoformat(text.strip().upper())
    except ValueError:
        time = None
    if time is None or not 1970 <= time.year < 9000:
        raise InvalidArgument("--from takes a date or a time from 1970 on.", "Write it like 2027-03-27T08:00+01:00.")
    return time if time.tzinfo else time.replace(tzinfo=zone)


def _summary(bundle: "Bundle") -> list[str]:
    from halfpi_core.packs import as_text

    manifest = bundle.manifest
    needs, rate = manifest.needs, manifest.rate_limit
    limits = [f"{manifest.timeout} s a run", f"{manifest.max_concurrent} at a time"]
    facts = {
        "Title": [" ".join(filter(None, (manifest.icon, manifest.title)))],
        "About": manifest.description.splitlines()[:1],
        "Dialect": ["OpenFang"] * (manifest.dialect == "openfang"),
        "Files": list(bundle.files),
        "Limits": limits + ([f"{rate.max_requests} in {rate.window_seconds} s"] if rate else []),
        "Inputs": [f"{each.name} ({each.type}{', required' * each.required})" for each in manifest.parameters],
        "Settings": [f"{name}={as_text(value)}" for name, value in manifest.config.items()],
        "Steps": [step.id for step in manifest.prepare] + [step.name or step.id for step in manifest.workflow],
        "Needs": [*needs.programs, *needs.modules, *needs.packs],
    }
    heading = f"{manifest.name} {manifest.version}".strip() + " is valid."
    return [heading, *(f"{label + ':':10}{', '.join(parts)}" for label, parts in facts.items() if any(parts))]
