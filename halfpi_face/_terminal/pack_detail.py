"""A pack, as people read it."""

import json
from collections.abc import Iterator, Sequence
from datetime import datetime

from gateway_core.wire import PackDetail, PackInfo


def detail_lines(pack: PackDetail, metrics: Sequence[tuple[str, str]]) -> Iterator[str]:
    """Not yet safe to print."""
    from halfpi_core.packs import Manifest

    manifest = Manifest.model_validate(pack.manifest)
    notify = manifest.notify
    yield f"{pack.name} {pack.version}".strip() + f": {pack.status}"
    yield from filter(None, [f"{manifest.icon} {manifest.title}".strip(), *pack.description.splitlines()])
    facts = {
        "Source": "bundled" if pack.bundled else pack.source,
        "Digest": pack.digest,
        "Files": ", ".join(pack.files),
        "Model": manifest.model,
        "Starts": ", ".join(pack.triggers),
        "Time zone": pack.timezone if manifest.triggers.schedules else "",
        "Next run": when(pack.next_run_at),
        "Last run": last_run(pack),
        "Limits": f"{manifest.timeout:g} s a run, {manifest.max_concurrent} at a time"
        + (f", {rate.max_requests} in {rate.window_seconds} s" if (rate := manifest.rate_limit) else ""),
        "Notifies": ", ".join(["results"] * notify.result + ["failures"] * notify.failure) or "nothing",
        "Pauses": f"after {notify.pause_after} failures in a row" if notify.pause_after else "",
        "Configured": ", ".join(pack.overrides),
    }
    yield from _part("", [f"{label + ':':12}{value}" for label, value in facts.items() if value], indent="")
    yield from _part("Figures:", [f"{label}: {text}" for label, text in metrics])
    yield from _part("To put right:", [f"{each.cause} {each.fix}" for each in pack.problems])
    granted = f"granted by {pack.granted_by} on {when(pack.granted_at)}" if pack.granted_by else "not granted"
    yield from _part(f"Rights, {granted}:", [*pack.rights, *pack.signatures])
    labels = {setting.name: setting.description or setting.label for setting in manifest.settings}
    values = {name: json.dumps(manifest.config.get(name), ensure_ascii=False) for name in labels | manifest.config}
    yield from _part("Settings:", [f"{name} = {value}  {labels.get(name, '')}" for name, value in values.items()])
    inputs = [
        f"{p.name} ({p.type}{', required' * p.required})  {p.description or p.label}" for p in manifest.parameters
    ]
    yield from _part("Inputs:", inputs)
    yield from _part("Warnings:", list(pack.warnings))


def _part(heading: str, lines: list[str], indent: str = "  ") -> Iterator[str]:
    if lines:
        yield from ["", heading] if heading else [""]
        yield from ((indent + line).rstrip() for line in lines)


def last_run(pack: PackInfo) -> str:
    return f"{when(pack.last_run_at)} {pack.last_run_status}" if pack.last_run_at else ""


def when(time: datetime | None) -> str:
    return f"{time.astimezone():%Y-%m-%d %H:%M}" if time else ""
