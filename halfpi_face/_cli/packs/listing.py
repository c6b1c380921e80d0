"""Commands that show packs."""

import json
from datetime import datetime

import typer

from gateway_core.wire import PackDetail, PackInfo
from halfpi_core.console import print_json, print_table, printable
from halfpi_face._cli.options import Json, with_face
from halfpi_face._cli.packs.options import PackName
from halfpi_face._client.face import Face

commands = typer.Typer()


@commands.command("list")
@with_face
async def list_packs(face: Face, as_json: Json = False) -> None:
    """List the packs, with what each one lacks. This is the default."""
    packs = await face.packs()
    if as_json:
        print_json(packs)
        return
    rows = [
        (p.name, p.version, p.status, p.device, _last_run(p), _when(p.next_run_at), ", ".join(p.triggers))
        for p in packs
    ]
    empty = "No packs yet. Write one with `halfpi pack new NAME`, or add one with `halfpi pack install PATH|GIT_URL`."
    print_table(("NAME", "VERSION", "STATUS", "DEVICE", "LAST RUN", "NEXT RUN", "STARTS"), rows, empty)
    lines = [f"{p.name}: {each.cause} {each.fix}" for p in packs for each in p.problems if each.status is p.status]
    _print_part("", lines, indent="")


@commands.command()
@with_face
async def show(face: Face, pack: PackName, as_json: Json = False) -> None:
    """Show a pack's status, rights, settings and inputs."""
    (print_json if as_json else _print_detail)(await face.pack(pack))


def _print_detail(pack: PackDetail) -> None:
    from halfpi_core.packs import Manifest

    manifest = Manifest.model_validate(pack.manifest)
    notify = manifest.notify
    print(printable(f"{pack.name} {pack.version}".strip() + f": {pack.status}\n{pack.description}".rstrip()))
    facts = {
        "Source": "bundled" if pack.bundled else pack.source,
        "Digest": pack.digest,
        "Files": ", ".join(pack.files),
        "Model": manifest.model,
        "Starts": ", ".join(pack.triggers),
        "Time zone": pack.timezone if manifest.triggers.schedules else "",
        "Next run": _when(pack.next_run_at),
        "Last run": _last_run(pack),
        "Limits": f"{manifest.timeout:g} s a run, {manifest.max_concurrent} at a time"
        + (f", {rate.max_requests} in {rate.window_seconds} s" if (rate := manifest.rate_limit) else ""),
        "Notifies": ", ".join(["results"] * notify.result + ["failures"] * notify.failure) or "nothing",
        "Pauses": f"after {notify.pause_after} failures in a row" if notify.pause_after else "",
        "Configured": ", ".join(pack.overrides),
    }
    _print_part("", [f"{label + ':':12}{value}" for label, value in facts.items() if value], indent="")
    _print_part("To put right:", [f"{each.cause} {each.fix}" for each in pack.problems])
    granted = f"granted by {pack.granted_by} on {_when(pack.granted_at)}" if pack.granted_by else "not granted"
    _print_part(f"Rights, {granted}:", [*pack.rights, *pack.signatures])
    labels = {setting.name: setting.description or setting.label for setting in manifest.settings}
    values = {name: json.dumps(manifest.config.get(name), ensure_ascii=False) for name in labels | manifest.config}
    _print_part("Settings:", [f"{name} = {value}  {labels.get(name, '')}" for name, value in values.items()])
    inputs = [
        f"{p.name} ({p.type}{', required' * p.required})  {p.description or p.label}" for p in manifest.parameters
    ]
    _print_part("Inputs:", inputs)
    _print_part("Warnings:", list(pack.warnings))


def _print_part(heading: str, lines: list[str], indent: str = "  ") -> None:
    if lines:
        print()
        for line in [heading] * bool(heading) + [indent + line for line in lines]:
            print(printable(line.rstrip(), one_line=True))


def _last_run(pack: PackInfo) -> str:
    return f"{_when(pack.last_run_at)} {pack.last_run_status}" if pack.last_run_at else ""


def _when(time: datetime | None) -> str:
    return f"{time.astimezone():%Y-%m-%d %H:%M}" if time else ""
