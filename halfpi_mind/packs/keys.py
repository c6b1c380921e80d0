"""A Face's commands about a pack's signed grants and its secrets."""

import base64
import json
from dataclasses import dataclass

from gateway_core.wire import (
    GrantPack,
    PackKeys,
    PackPost,
    PackSecretInfo,
    ReadPackBundle,
    RemovePackSecret,
    Role,
    SetPackSecret,
    ShowPackKeys,
)
from halfpi_core.packs import scope_of
from halfpi_mind.approvals import rules
from halfpi_mind.audit import chain as audit
from halfpi_mind.devices import records as devices
from halfpi_mind.errors import Conflict, NotFound
from halfpi_mind.faces.requests import Asker
from halfpi_mind.faces.router import Router
from halfpi_mind.packs import bundles, secrets
from halfpi_mind.packs.posts import posts_of
from halfpi_mind.packs.records import TOPIC, find_pack, open_runs
from halfpi_mind.store.database import Database
from halfpi_mind.store.transaction import Reader, Transaction


@dataclass(frozen=True)
class PackKeyCommands:
    database: Database

    def register(self, router: Router) -> None:
        router.add(ShowPackKeys, self.keys, Role.OBSERVER)
        router.add(ReadPackBundle, self.bundle, Role.OPERATOR)
        router.add(GrantPack, self.grant, Role.OPERATOR)
        router.add(SetPackSecret, self.set_secret, Role.OPERATOR)
        router.add(RemovePackSecret, self.remove_secret, Role.OPERATOR)

    async def keys(self, command: ShowPackKeys, asker: Asker) -> PackKeys:
        return await self.database.read(lambda reader: _keys(reader, command.pack))

    async def bundle(self, command: ReadPackBundle, asker: Asker) -> str:
        data = await self.database.read(lambda reader: bundles.data_of(reader, find_pack(reader, command.pack).digest))
        return base64.b64encode(data).decode()

    async def grant(self, command: GrantPack, asker: Asker) -> None:
        await self.database.write(lambda tx: asker.once(tx, None, lambda: _grant(tx, command, asker)))

    async def set_secret(self, command: SetPackSecret, asker: Asker) -> None:
        await self.database.write(lambda tx: asker.once(tx, None, lambda: _set_secret(tx, command, asker)))

    async def remove_secret(self, command: RemovePackSecret, asker: Asker) -> None:
        await self.database.write(lambda tx: asker.once(tx, None, lambda: _remove_secret(tx, command, asker)))


def _keys(reader: Reader, name: str) -> PackKeys:
    pack = find_pack(reader, name)
    holders = secrets.holders(reader, pack.id)
    return PackKeys(
        name=pack.name,
        digest=pack.digest,
        overrides=json.loads(pack.overrides),
        posts=tuple(PackPost(hand=it.hand.name, workspace=it.workspace, own=it.own) for it in posts_of(reader, pack)),
        secrets=tuple(
            PackSecretInfo(**secret.model_dump(), hands=tuple(holders.get(secret.name, ())))
            for secret in pack.manifest(reader).secrets
        ),
    )


def _grant(tx: Transaction, command: GrantPack, asker: Asker) -> None:
    pack = find_pack(tx, command.pack)
    manifest, posts = pack.manifest(tx), [post for post in posts_of(tx, pack) if post.workspace]
    wanted = [(post.hand, scope_of(manifest, pack.digest, post.workspace or "", own=post.own)) for post in posts]
    earlier = {run.digest for run in open_runs(tx, pack.id)} - {pack.digest}
    cleared = set()
    for grant in command.grants:
        statement = rules.statement_of(grant)
        fitting = (hand for hand, scope in wanted if (hand.public_key, scope) == (statement.hand, statement.scope))
        if (hand := next(fitting, None)) is None:
            raise Conflict(f"{pack.name} has changed since this was signed. Run `halfpi pack grant {pack.name}`.")
        if hand.id not in cleared:
            rules.remove_of_pack(tx, pack.name, on=hand.id, but=earlier)
            cleared.add(hand.id)
        rules.add(tx, asker, hand, statement.scope, statement.subject, tool=None, grant=grant)
    tx.topics.add(TOPIC)


def _set_secret(tx: Transaction, command: SetPackSecret, asker: Asker) -> None:
    pack = find_pack(tx, command.pack)
    if command.name not in (secret.name for secret in pack.manifest(tx).secrets):
        raise NotFound(f"{pack.name} has no secret {command.name!r}. `halfpi pack secret {pack.name}` lists them.")
    hands = [hand for hand in devices.hands(tx) if hand.public_key in command.sealed]
    if len(hands) < len(command.sealed):
        raise Conflict("A Hand was removed or replaced just now. Set the secret again.")
    for hand in hands:
        secrets.put(tx, pack.id, command.name, hand.id, command.sealed[hand.public_key])
    facts = {"pack": pack.id, "name": pack.name, "variable": command.name, "hands": [hand.name for hand in hands]}
    audit.record(tx, "pack.secret_set", by=asker.name, **facts)


def _remove_secret(tx: Transaction, command: RemovePackSecret, asker: Asker) -> None:
    pack = find_pack(tx, command.pack)
    if not secrets.remove(tx, pack.id, command.name, [devices.hand_named(tx, name).id for name in command.hands]):
        raise NotFound(f"{command.name} is not set there. `halfpi pack secret {pack.name}` shows what is.")
    facts = {"pack": pack.id, "name": pack.name, "variable": command.name, "hands": command.hands or None}
    audit.record(tx, "pack.secret_removed", by=asker.name, **facts)
