"""Where a pack works. Its grant is for the device and the project that their names stood for at the time."""

from dataclasses import dataclass

from gateway_core.wire import Kind
from halfpi_core.packs import EventType, Manifest
from halfpi_mind.devices import records as devices
from halfpi_mind.devices.records import Device
from halfpi_mind.hands.place import Place
from halfpi_mind.packs.records import Pack
from halfpi_mind.projects import records as projects
from halfpi_mind.store.transaction import Reader

_ON_A_HAND = ("file.", "shell.", "agent.", "mcp.")


@dataclass(frozen=True)
class Binding:
    hand: str | None
    project: str | None


def has_device_capability(manifest: Manifest) -> bool:
    return any(name.startswith(_ON_A_HAND) for name in manifest.permissions.requires)


def works_at_home(manifest: Manifest) -> bool:
    """Whether a run can make calls on a device of the pack's own. Steps that roam make none."""
    at_home = {step.tool for step in manifest.prepare if not step.roams}
    used = any(not tool.hidden or tool.name in at_home for tool in manifest.tools)
    return used or manifest.worktree or has_device_capability(manifest)


def needs_hand(manifest: Manifest) -> bool:
    """One of its own."""
    needs = manifest.needs
    return (
        works_at_home(manifest)
        or any((manifest.secrets, needs.programs, needs.modules))
        or bool(manifest.triggers.of(EventType.FILE_CHANGED))
    )


def binding_for(reader: Reader, manifest: Manifest, pack: Pack | None) -> Binding:
    """What is bound stays so while it exists and the manifest names it as before."""
    hand = project = None
    if pack and pack.granted_at is not None:
        before = pack.manifest(reader)
        if before.project == manifest.project:
            project = projects.active(reader, pack.project)
            hand = _paired(reader, pack.hand) if before.device == manifest.device else None
    if manifest.project:
        project = project or projects.named(reader, manifest.project)
    if manifest.device:
        hand = hand or devices.named(reader, manifest.device)
    elif not hand and not manifest.project and needs_hand(manifest) and len(all_hands := devices.hands(reader, 2)) == 1:
        hand = all_hands[0]
    return Binding(hand.id if hand and hand.kind is Kind.HAND else None, project.id if project else None)


def binding_of(reader: Reader, pack: Pack) -> Binding:
    """The granted one; or, without a grant, the one that it would get."""
    return Binding(pack.hand, pack.project) if pack.granted_by else binding_for(reader, pack.manifest(reader), pack)


def place_of(reader: Reader, pack: Pack) -> Place:
    """Its `hand` is None if the pack has none. A project gives the workspace, and the Hand unless one is named."""
    return place_for(reader, pack.manifest(reader), binding_of(reader, pack))


def place_for(reader: Reader, manifest: Manifest, binding: Binding) -> Place:
    project = projects.active(reader, binding.project)
    places = project.places(reader) if project else {}
    hand = binding.hand or (None if manifest.device else next(iter(places), None))
    return Place(hand, manifest.workspace or (places[hand].workspace if hand in places else None))


def _paired(reader: Reader, id: str | None) -> Device | None:
    device = Device.get(reader, id) if id else None
    return device if device and device.revoked_at is None else None
