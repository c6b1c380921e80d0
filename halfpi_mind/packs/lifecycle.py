"""Every change to a pack's row that a person makes or causes, each with its audit entry."""

from gateway_core.wire import Kind
from halfpi_core.packs import Manifest
from halfpi_mind.approvals import rules
from halfpi_mind.audit import chain as audit
from halfpi_mind.devices.records import Device
from halfpi_mind.errors import OverLimit
from halfpi_mind.faces.requests import Asker
from halfpi_mind.packs import bundles, limits, placing, records, secrets, state
from halfpi_mind.packs.history import keeping, news
from halfpi_mind.packs.proposals import Proposal
from halfpi_mind.packs.records import Pack
from halfpi_mind.store.transaction import Transaction, new_id


def install(tx: Transaction, proposal: Proposal, asker: Asker, source: str, timezone: str | None) -> Pack:
    """A pack of that name keeps its id, and so its state and history."""
    if (pack := proposal.pack) is None:
        if len(records.listed(tx)) >= limits.PACKS:
            raise OverLimit(f"There are {limits.PACKS} packs already. Remove some.")
        bundles.put(tx, proposal.bundle)
        name, digest = proposal.manifest.name, proposal.bundle.digest
        pack = Pack(id=new_id("pack"), name=name, digest=digest, armed_at=tx.now, created_at=tx.now).insert(tx)
    pack.update(tx, source=source, bundled=False)
    _apply(tx, pack, proposal)
    _start(tx, pack, proposal, asker, timezone)
    _record_grant(tx, "pack.installed", pack, proposal, asker)
    return pack


def update(tx: Transaction, pack: Pack, proposal: Proposal, asker: Asker, source: str | None) -> None:
    """A paused pack stays paused."""
    if source is not None:
        pack.update(tx, source=source, bundled=False)
    _apply(tx, pack, proposal)
    if pack.granted_by:
        _grant(tx, pack, proposal, asker)
    _record_grant(tx, "pack.updated", pack, proposal, asker)


def configure(tx: Transaction, pack: Pack, proposal: Proposal, asker: Asker) -> None:
    _apply(tx, pack, proposal)
    if proposal.review.more:
        _grant(tx, pack, proposal, asker)
    _record_grant(tx, "pack.configured", pack, proposal, asker)


def enable(tx: Transaction, pack: Pack, proposal: Proposal, asker: Asker, timezone: str | None) -> None:
    _start(tx, pack, proposal, asker, timezone)
    _record_grant(tx, "pack.enabled", pack, proposal, asker)


def pause(tx: Transaction, pack: Pack, *, by: str | None, reason: str = "") -> None:
    """`reason` is for a pause that no person asked for."""
    if not pack.paused:
        pack.update(tx, paused=True, pause_reason=reason)
        audit.record(tx, "pack.paused", by=by, pack=pack.id, name=pack.name, reason=reason or None)
        if reason:
            news.paused(tx, pack, reason)


def remove(tx: Transaction, pack: Pack, *, by: str | None) -> None:
    """Its runs stay, for as long as each one's own version keeps them."""
    pack.update(tx, removed_at=tx.now, paused=True, overrides="{}", source="")
    secrets.remove(tx, pack.id)
    rules.remove_of_pack(tx, pack.name)
    state.clear(tx, pack.id)
    audit.record(tx, "pack.removed", by=by, pack=pack.id, name=pack.name)


def device_revoked(tx: Transaction, device: Device, by: str) -> None:
    """Nothing starts on the authority of a Face that is gone."""
    for pack in records.listed(tx):
        if pack.granted_by == device.id:
            pause(tx, pack, by=by, reason=f"{device.name}, which granted its rights, was removed.")
            pack.update(tx, granted_by=None)
    tx.topics.add(records.TOPIC)


def device_joined(tx: Transaction, device: Device, replaced: Device | None) -> None:
    """A Hand gets the packs of the one that it replaces, and those that were granted before there was one."""
    if device.kind is not Kind.HAND:
        return
    for pack in records.listed(tx):
        waited = pack.hand is None and placing.binding_for(tx, pack.manifest(tx), None).hand == device.id
        if pack.granted_at is not None and (waited or (replaced and pack.hand == replaced.id)):
            pack.update(tx, hand=device.id)
            audit.record(tx, "pack.moved", hand=device.name, pack=pack.id, name=pack.name)


def _apply(tx: Transaction, pack: Pack, proposal: Proposal) -> None:
    if _timing(pack.manifest(tx)) != _timing(proposal.manifest):
        pack.update(tx, armed_at=tx.now)
    bundles.put(tx, proposal.bundle)
    pack.update(tx, digest=proposal.bundle.digest, overrides=proposal.overrides.model_dump_json(exclude_defaults=True))
    keeping.shorten(tx, pack)


def _timing(manifest: Manifest) -> object:
    return {event.pattern for event in manifest.triggers.schedules}, manifest.triggers.timezone


def _start(tx: Transaction, pack: Pack, proposal: Proposal, asker: Asker, timezone: str | None) -> None:
    if pack.granted_at is None and timezone:
        pack.update(tx, timezone=timezone)
    if pack.paused:
        pack.update(tx, paused=False, pause_reason="", failures=0, armed_at=tx.now)
    _grant(tx, pack, proposal, asker)


def _grant(tx: Transaction, pack: Pack, proposal: Proposal, asker: Asker) -> None:
    binding = proposal.binding
    pack.update(tx, granted_by=asker.device, granted_at=tx.now, hand=binding.hand, project=binding.project)


def _record_grant(tx: Transaction, type: str, pack: Pack, proposal: Proposal, asker: Asker) -> None:
    """The trail cannot be erased, so it names the settings and leaves out their values."""
    review = proposal.review
    overrides = proposal.overrides.model_dump(mode="json", exclude_defaults=True)
    if "settings" in overrides:
        overrides["settings"] = sorted(overrides["settings"])
    audit.record(
        tx,
        type,
        by=asker.name,
        pack=pack.id,
        **review.model_dump(include={"name", "version", "digest"}),
        source=pack.source or None,
        overrides=overrides or None,
        rights=review.rights if pack.granted_by else None,
        more=review.more or None,
    )
