"""A pack's webhook URL and secret. The store holds only a salt, from which Mind's key derives the secret."""

from dataclasses import dataclass
from urllib.parse import quote, urlsplit

from gateway_core import Identity, is_loopback, split_urls
from gateway_core.wire import OpenPackWebhook, PackWebhook, Role
from halfpi_core.listening import Address
from halfpi_mind.audit import chain as audit
from halfpi_mind.errors import Conflict
from halfpi_mind.faces.requests import Asker
from halfpi_mind.faces.router import Router
from halfpi_mind.packs.records import TOPIC, Pack, find_pack
from halfpi_mind.store.database import Database
from halfpi_mind.store.rows import Stored
from halfpi_mind.store.schema import pack_hooks
from halfpi_mind.store.transaction import Transaction, new_id


class Hook(Stored):
    """Its id is its pack's."""

    table = pack_hooks

    salt: str
    same_bodies: bool = False

    def secret(self, identity: Identity) -> str:
        return identity.derive_secret(f"webhook {self.id} {self.salt}")


@dataclass(frozen=True)
class WebhookCommands:
    database: Database
    identity: Identity
    address: Address
    public_url: str | None

    def register(self, router: Router) -> None:
        router.add(OpenPackWebhook, self.open, Role.OPERATOR)

    async def open(self, command: OpenPackWebhook, asker: Asker) -> PackWebhook:
        def transact(tx: Transaction) -> tuple[Pack, Hook]:
            id = asker.once(tx, str, lambda: _open(tx, command, asker))
            return Pack.referred_to(tx, id), Hook.referred_to(tx, id)

        pack, hook = await self.database.write(transact)
        first, *others = split_urls(self.public_url or self.address.guessed_url)
        base = urlsplit(first)
        path = f"{base.path.rstrip('/')}/hooks/{quote(pack.name, safe='')}"
        url = base._replace(scheme="https" if base.scheme == "wss" else "http", path=path).geturl()
        warnings = []
        if is_loopback(url):
            warnings.append("This URL works only on Mind's own machine. For others, set `public_url` in mind.toml.")
        elif base.scheme != "wss":
            warnings.append("Deliveries to this URL are not encrypted. Put Mind behind TLS, and set `public_url`.")
        if others:
            warnings.append("This is the first `public_url`. Only a load balancer there follows a takeover.")
        if pack.paused:
            warnings.append(f"{pack.name} is paused, and refuses deliveries until `halfpi pack enable {pack.name}`.")
        secret = hook.secret(self.identity)
        return PackWebhook(pack=pack.name, url=url, secret=secret, same_bodies=hook.same_bodies, warnings=(*warnings,))


def _open(tx: Transaction, command: OpenPackWebhook, asker: Asker) -> str:
    pack = find_pack(tx, command.pack)
    if not pack.manifest(tx).triggers.webhook:
        raise Conflict(f"{pack.name} takes no webhooks. Set `webhook = true` under [hand.triggers], and update it.")
    hook = Hook.get(tx, pack.id) or Hook(id=pack.id, salt=new_id("salt")).insert(tx)
    if command.rotate:
        hook.update(tx, salt=new_id("salt"))
    if command.same_bodies is not None:
        hook.update(tx, same_bodies=command.same_bodies)
    tx.topics.add(TOPIC)
    facts = {"rotated": command.rotate or None, "same_bodies": command.same_bodies}
    audit.record(tx, "pack.webhook_shown", None, by=asker.name, pack=pack.id, name=pack.name, **facts)
    return pack.id
