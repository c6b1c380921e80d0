"""A pack as it would be after a change: what a person reviews, and then grants."""

import hashlib
import json
from dataclasses import dataclass

from pydantic import JsonValue, ValidationError

from gateway_core.wire import JsonObject, PackReview, explain
from halfpi_core.packs import Bundle, Manifest, Overrides, Rights, configured
from halfpi_mind.devices import records as devices
from halfpi_mind.devices.records import Device
from halfpi_mind.errors import Conflict, Invalid
from halfpi_mind.hands.place import Place
from halfpi_mind.packs import placing
from halfpi_mind.packs.placing import Binding
from halfpi_mind.packs.records import Pack
from halfpi_mind.projects.records import find_project
from halfpi_mind.store.transaction import Reader


@dataclass(frozen=True)
class Proposal:
    pack: Pack | None
    """As it is now."""
    bundle: Bundle
    overrides: Overrides
    manifest: Manifest
    binding: Binding
    review: PackReview

    def check_shown(self, shown: str | None) -> None:
        if shown is None:
            raise Conflict(f"That gives {self.manifest.name} more rights: {'; '.join(self.review.more)}. Review them.")
        if shown != self.review.shown:
            raise Conflict(f"{self.manifest.name} has changed since its rights were shown. Try again.")


def propose(reader: Reader, pack: Pack | None, bundle: Bundle, patch: JsonObject, *, foreign: bool = False) -> Proposal:
    """`foreign` is for a bundle that does not come with Mind. Raises a `Refusal` or `PackError`."""
    if pack and pack.name != bundle.manifest.name:
        raise Invalid(f"That is the pack {bundle.manifest.name}, not {pack.name}. Add it with `halfpi pack install`.")
    stored = Overrides.model_validate_json(pack.overrides) if pack else Overrides()
    kept = stored.fitting(bundle.manifest)
    overrides = _patched(kept, patch, bundle.manifest)
    manifest = configured(bundle.manifest, overrides)
    binding = placing.binding_for(reader, manifest, pack)
    _check_names(reader, manifest, binding, patch)
    rights = rights_lines(reader, manifest, binding)
    warnings = [
        f"Your setting {name} does not fit this version." for name in stored.settings if name not in kept.settings
    ]
    if pack and pack.bundled and foreign:
        warnings.append(
            f"This replaces the {pack.name} that comes with Mind, and gets its settings, state and secrets."
        )
    review = PackReview(
        **manifest.model_dump(include={"name", "version", "description"}),
        digest=bundle.digest,
        installed=pack.digest if pack and pack.granted_by else None,
        changed_files=_changed(pack.bundle(reader), bundle) if pack else (),
        rights=rights,
        more=_more(reader, pack, manifest, binding, patch) if pack and pack.granted_by else (),
        warnings=(*bundle.warnings, *warnings),
        shown=hashlib.sha256(json.dumps([bundle.digest, rights, binding.hand, binding.project]).encode()).hexdigest(),
        manifest=manifest.model_dump(mode="json"),
    )
    return Proposal(pack, bundle, overrides, manifest, binding, review)


def rights_lines(reader: Reader, manifest: Manifest, binding: Binding) -> tuple[str, ...]:
    """They name the device even where the manifest leaves it open."""
    device = Device.referred_to(reader, binding.hand).name if binding.hand else manifest.device
    return Rights.of(manifest.model_copy(update={"device": device})).lines


def _more(reader: Reader, pack: Pack, manifest: Manifest, binding: Binding, patch: JsonObject) -> tuple[str, ...]:
    before = pack.manifest(reader)
    more = list(Rights.of(manifest).beyond(Rights.of(before)))
    old, new = ([event.pattern for event in each.triggers.schedules] for each in (before, manifest))
    if old and set(new) - set(old) and "schedule" not in patch:  # it could start far more often
        more.append(f"Starts on a schedule: {'; '.join(new)}")
    if (before.device, before.project) == (manifest.device, manifest.project):
        if binding.hand not in (None, pack.hand):
            more.append(f"Works on a new device: {Device.referred_to(reader, binding.hand or '').name}")
        if binding.project not in (None, pack.project):
            more.append(f"Works on a new project: {manifest.project}")
    return tuple(more)


def _changed(old: Bundle, new: Bundle) -> tuple[str, ...]:
    return tuple(sorted(path for path in {*old.files, *new.files} if old.files.get(path) != new.files.get(path)))


def _patched(overrides: Overrides, patch: JsonObject, manifest: Manifest) -> Overrides:
    """As a JSON merge patch, except that a setting's value is replaced whole."""
    if unknown := sorted(patch.keys() - Overrides.model_fields.keys()):
        raise Invalid(f"A pack has no option {unknown[0][:80]!r}. It has: {', '.join(Overrides.model_fields)}.")
    data: dict[str, JsonValue] = overrides.model_dump(mode="json")
    known = {"settings": [*manifest.config, *(each.name for each in manifest.settings)]}
    for key, value in patch.items():
        if isinstance(value, dict) and isinstance(old := data[key], dict):
            given = {_spelled(name, known.setdefault(key, [])): each for name, each in value.items()}
            if idle := [name for name in given if given[name] is None and name not in (*old, *known[key])]:
                raise Invalid(f"{manifest.name} has no {idle[0][:80]!r} among its {key}.")
            value = {name: each for name, each in (old | given).items() if each is not None}
        data[key] = value
    try:
        return Overrides.model_validate({key: value for key, value in data.items() if value is not None})
    except ValidationError as error:
        raise Invalid(f"Cannot use this {explain(error)}.") from None


def _spelled(name: str, known: list[str]) -> str:
    return name if name in known else next((each for each in known if each.lower() == name.lower()), name)


def _check_names(reader: Reader, manifest: Manifest, binding: Binding, patch: JsonObject) -> None:
    """A name that a person has just typed must exist. One in the manifest only makes the pack `setup_needed`."""
    if patch.get("device") and manifest.device:
        devices.hand_named(reader, manifest.device)
    if patch.get("project") and manifest.project:
        find_project(reader, manifest.project)
    if patch.get("workspace") and (hand := placing.place_for(reader, manifest, binding).hand):
        Place(hand).choose(reader, None, manifest.workspace)
