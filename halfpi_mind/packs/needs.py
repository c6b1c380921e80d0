"""What a pack needs and lacks, each with its fix. What a Hand has is stored, so that admission can decide on it."""

import json
import shlex
from collections.abc import Iterator

from halfpi_core.packs import Manifest, as_text, fill_text, template_values
from halfpi_mind.devices.records import Device
from halfpi_mind.packs import placing, records, secrets
from halfpi_mind.packs.records import Pack
from halfpi_mind.store.schema import hand_findings
from halfpi_mind.store.transaction import Reader, Transaction

Need = tuple[str, str]
"""One of `KINDS`, and a name."""
KINDS = ("programs", "modules", "variables")


def lacking(reader: Reader, pack: Pack) -> Iterator[tuple[str, str]]:
    """Each cause, with its fix. What its Hand has not been asked about is not held against a pack."""
    manifest = pack.manifest(reader)
    for setting in manifest.settings:
        if setting.required and not as_text(manifest.config.get(setting.name)).strip():
            label = f" ({setting.label})" if setting.label else ""
            usual = f"Run `halfpi pack configure {shlex.quote(pack.name)} --set {setting.name}=VALUE`."
            yield (
                f"The setting {setting.name}{label} has no value.",
                f"{manifest.needs.install.get(setting.name, '')} {usual}".strip(),
            )
    for name in manifest.needs.packs:
        other, own_fix = records.named(reader, name), manifest.needs.install.get(name)
        if other is None:
            yield f"It needs the pack {name}.", own_fix or f"Run `halfpi pack install {name}`."
        elif other.paused:
            yield f"It needs the pack {other.name}, which is paused.", f"Run `halfpi pack enable {other.name}`."
    if hand := hand_of(reader, pack):
        yield from _lacking_on(reader, hand, pack, manifest)


def hand_of(reader: Reader, pack: Pack) -> Device | None:
    id = placing.place_of(reader, pack).hand
    hand = Device.referred_to(reader, id) if id else None
    return hand if hand and hand.revoked_at is None else None


def to_probe(manifest: Manifest) -> set[Need]:
    return {
        *(("programs", name) for entry in manifest.needs.programs for name in _names_in(entry, manifest)),
        *(("modules", name) for name in manifest.needs.modules),
        *(("variables", secret.name) for secret in manifest.secrets if not secret.optional),
    }


def findings(reader: Reader, hand: str) -> dict[Need, bool]:
    row = reader.get(hand_findings, hand)
    return {(kind, name): there for kind, name, there in json.loads(row.found)} if row else {}


def store(tx: Transaction, hand: str, found: dict[Need, bool]) -> None:
    tx.execute(hand_findings.delete().where(hand_findings.c.id == hand))
    tx.insert(hand_findings, id=hand, found=json.dumps([[*need, there] for need, there in found.items()]))
    tx.topics.add(records.TOPIC)


def _names_in(entry: str, manifest: Manifest) -> list[str]:
    """`chromium | google-chrome` is met by either, and `{{path}}` by the program that this setting names."""
    names = (fill_text(name, template_values(manifest, {})).strip() for name in entry.split("|"))
    return list(filter(None, names)) or [entry]


def _lacking_on(reader: Reader, hand: Device, pack: Pack, manifest: Manifest) -> Iterator[tuple[str, str]]:
    found, fixes = findings(reader, hand.id), manifest.needs.install
    for entry in manifest.needs.programs:
        names = _names_in(entry, manifest)
        if not any(found.get(("programs", name), True) for name in names):
            fix = next((fixes[name] for name in (entry, *names) if name in fixes), None)
            usual = f"Install it on {hand.name}, in a folder on the PATH of its Hand."
            yield f"{hand.name} lacks the program {' or '.join(names)}.", fix or usual
    for name in manifest.needs.modules:
        if not found.get(("modules", name), True):
            usual = f"On {hand.name}, install its package into the Python that runs Half-Pi."
            yield f"{hand.name} lacks the Python module {name}.", fixes.get(name) or usual
    sealed = secrets.names_on(reader, pack.id, hand.id) if manifest.secrets else set()
    for secret in manifest.secrets:
        if not (secret.optional or secret.name in sealed or found.get(("variables", secret.name), True)):
            label = f" ({secret.label})" if secret.label else ""
            usual = f"Run `halfpi pack secret {shlex.quote(pack.name)} {secret.name}`."
            yield (
                f"The secret {secret.name}{label} is not set for {hand.name}.",
                f"{fixes.get(secret.name, '')} {usual}".strip(),
            )
    if hand.offer:
        servers = {server.name: server for server in hand.offer.mcp_servers}
        for name in manifest.mcp_servers:
            if name not in servers:
                yield f"{hand.name} has no MCP server {name}.", fixes.get(name) or f"Add [mcp.{name}] to its hand.toml."
            elif servers[name].problem and not servers[name].tools:
                fix = f"Run `halfpi-hand doctor` on {hand.name}."
                yield f"The MCP server {name} on {hand.name} does not work: {servers[name].problem}", fix
