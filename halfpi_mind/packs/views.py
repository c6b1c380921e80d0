"""Packs as Faces are shown them."""

import json

from gateway_core.wire import PackDetail, PackInfo
from halfpi_core.packs import EventType, Manifest, firings
from halfpi_mind.devices.records import Device
from halfpi_mind.hands.presence import Presence
from halfpi_mind.packs import placing, posts, proposals, status
from halfpi_mind.packs.records import Pack, latest_run
from halfpi_mind.packs.shelf import Shelf
from halfpi_mind.store.transaction import Reader, instant


def info(reader: Reader, pack: Pack, presence: Presence) -> PackInfo:
    manifest, last = pack.manifest(reader), latest_run(reader, pack.id)
    problems, hand = status.problems_of(reader, pack, presence), placing.place_of(reader, pack).hand
    return PackInfo(
        **pack.model_dump(include={"id", "name", "bundled", "digest"}),
        **manifest.model_dump(include={"title", "icon", "version", "description", "type", "tags", "mode"}),
        status=status.status_of(reader, pack, problems),
        problems=problems,
        device=Device.referred_to(reader, hand).name if hand else manifest.device,
        triggers=_triggers(manifest),
        next_run_at=None if pack.paused else next(firings(manifest, pack.timezone, instant(reader.now)), None),
        last_run_at=instant(last.created_at) if last else None,
        last_run_status=last.status(reader) if last else None,
    )


def detail(reader: Reader, pack: Pack, presence: Presence, shelf: Shelf) -> PackDetail:
    manifest, bundle = pack.manifest(reader), pack.bundle(reader)
    newer = f"Mind ships another version of it. Run `halfpi pack update {pack.name}` to take that."
    return PackDetail(
        **dict(info(reader, pack, presence)),
        manifest=manifest.model_dump(mode="json"),
        overrides=json.loads(pack.overrides),
        rights=proposals.rights_lines(reader, manifest, placing.binding_of(reader, pack)),
        granted_by=Device.referred_to(reader, pack.granted_by).name if pack.granted_by else None,
        granted_at=instant(pack.granted_at) if pack.granted_by and pack.granted_at else None,
        signatures=posts.signatures(reader, pack),
        source=pack.source,
        shipped=shipped.digest if pack.bundled and (shipped := shelf.by_name.get(pack.name)) else None,
        timezone=pack.zone(reader),
        files=tuple(bundle.files),
        warnings=(*bundle.warnings, *([newer] if shelf.has_newer(pack) else [])),
    )


def _triggers(manifest: Manifest) -> tuple[str, ...]:
    triggers, plain = manifest.triggers, {EventType.CRON: "", EventType.INTERVAL: "every "}
    events = [plain.get(event.type, f"{event.type} ") + event.pattern for event in triggers.of(*EventType)]
    return (*["manual"] * triggers.manual, *events, *["webhook"] * triggers.webhook)
