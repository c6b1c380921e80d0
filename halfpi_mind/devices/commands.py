"""A Face's commands about devices."""

from collections.abc import Callable
from dataclasses import dataclass

from gateway_core import GatewayError, Identity, Ticket, check_urls, fitting, is_loopback, split_urls
from gateway_core.wire import DeviceInfo, Invitation, Invite, Kind, ListDevices, Revoke, Role
from halfpi_core.listening import Address
from halfpi_mind.config import MindConfig
from halfpi_mind.devices import records, tickets
from halfpi_mind.devices.announcing import announced_url
from halfpi_mind.devices.source import install_lines
from halfpi_mind.devices.tickets import IssuedTicket
from halfpi_mind.errors import Forbidden, Invalid, NotFound
from halfpi_mind.faces.requests import Asker
from halfpi_mind.faces.router import Router
from halfpi_mind.store.database import Database
from halfpi_mind.store.transaction import Transaction, instant, new_id

_SPENT = "The ticket that this request made has been used or withdrawn, or has expired. For another, invite again."


@dataclass(frozen=True)
class DeviceCommands:
    database: Database
    identity: Identity
    address: Address
    config: MindConfig
    is_online: Callable[[str], bool]
    on_revoked: Callable[[str], None]

    def register(self, router: Router) -> None:
        router.add(ListDevices, self.devices, Role.OBSERVER)
        router.add(Invite, self.invite, Role.OPERATOR)
        router.add(Revoke, self.revoke, Role.OBSERVER)  # any Face may revoke itself

    async def devices(self, command: ListDevices, asker: Asker) -> list[DeviceInfo]:
        return [
            DeviceInfo(
                id=device.id,
                name=device.name,
                kind=device.kind,
                role=device.role,
                online=self.is_online(device.id),
                version=device.version,
                joined_at=instant(device.joined_at),
            )
            for device in await self.database.read(records.listed)
        ]

    async def invite(self, command: Invite, asker: Asker) -> Invitation:
        try:
            url = check_urls(command.url or self._usual_url(await self.database.read(announced_url)))
        except GatewayError as error:
            raise Invalid(f"{error} {error.advice}".strip()) from None

        def issue(transaction: Transaction) -> tuple[str, float]:
            fresh = new_id("ticket")
            secret = self.identity.derive_secret(fresh)
            id = asker.once(transaction, str, lambda: tickets.issue(transaction, command, asker.device, fresh, secret))
            issued = IssuedTicket.get(transaction, id)
            return id, max(0, issued.expires_at - transaction.now) if issued and not issued.used_by else 0

        id, expires_in_s = await self.database.write(issue)
        secret = self.identity.derive_secret(id)
        ticket = Ticket(url=url, mind_key=self.identity.public_key, secret=secret, kind=command.kind).encode()
        as_hand = f"halfpi-hand join {ticket} --workspace . --run"
        return Invitation(
            ticket=ticket,
            name=command.name,
            kind=command.kind,
            url=url,
            expires_in_s=expires_in_s,
            command=as_hand if command.kind is Kind.HAND else f"halfpi join {ticket}",
            install=install_lines(),
            warnings=self._warnings(url, guessed=not (command.url or self.config.public_url))
            if expires_in_s
            else (_SPENT,),
            web_url=self.config.links_url if command.kind is Kind.FACE else None,
        )

    def _usual_url(self, announced: str) -> str:
        """An announced address may be mistyped or not in use yet, so the present one goes with it."""
        if announced and not self.config.public_url and self.address.loopback_only:
            return announced  # with a loopback URL of its own, a remote device would follow Mind to any other
        return fitting(announced, self.config.public_url or self.address.guessed_url)

    def _warnings(self, url: str, *, guessed: bool) -> tuple[str, ...]:
        urls = split_urls(url)
        if self.address.loopback_only and all(is_loopback(each) or each.startswith("ws://") for each in urls):
            return (
                f"Mind listens only on loopback ({self.address}), so another machine cannot reach it without a tunnel "
                f"or a proxy. Restart it with --listen 0.0.0.0:{self.address.port} (or set `listen` in mind.toml), "
                "and invite again.",
            )
        if all(map(is_loopback, urls)):
            return (f"{url} works only on Mind's own machine. For another, give --url or set `public_url`.",)
        if guessed:
            return (f"The device will dial {url}. If it cannot reach that, give --url or set `public_url`.",)
        return ()

    async def revoke(self, command: Revoke, asker: Asker) -> None:
        if asker.role is not Role.OPERATOR and command.name != asker.name:
            raise Forbidden(f"{asker.name} has the role {asker.role}, which may not do this. Use an operator's Face.")

        def revoke(transaction: Transaction) -> None:
            device = records.named(transaction, command.name)
            was_invited = tickets.withdraw(transaction, command.name)
            if device and device.name != records.OWNER:
                tickets.revoke(transaction, device, asker.name)
                transaction.on_commit.append(lambda: self.on_revoked(device.id))
            elif not was_invited:
                raise NotFound(f"There is no device named {command.name!r}. `devices` lists them.")

        await self.database.write(lambda transaction: asker.once(transaction, None, lambda: revoke(transaction)))
