"""Who may open a link."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass

from gateway_core.wire import Goodbye, Hello, Role, Welcome
from halfpi_mind.devices import records, tickets
from halfpi_mind.devices.records import Device
from halfpi_mind.store.database import Database
from halfpi_mind.store.transaction import Transaction
from halfpi_mind.store.writer import StoreUnavailable

_EMPTY = "This Mind's store is new, and has no devices. Check `database` in its mind.toml, restore it, or join again."
"""They have its key from another store. Told that they are unknown, they would not come back when that does."""


@dataclass(frozen=True)
class Doorkeeper:
    database: Database
    on_revoked: Callable[[str], None]

    async def admit(self, public_key: str, hello: Hello) -> Welcome | Goodbye:
        try:
            device = await (self._known(public_key, hello) if hello.secret is None else self._join(public_key, hello))
        except StoreUnavailable as error:
            return Goodbye(code="unavailable", message=str(error))
        if isinstance(device, Goodbye):
            return device
        if device.revoked_at is not None:
            return Goodbye(code="revoked", message=f"{device.name} has been revoked.")
        reading = public_key != device.public_key
        role, reads_as = (Role.OBSERVER, device.role) if reading else (device.role, None)
        return Welcome(
            device=device.id,
            name=device.name,
            role=role,
            epoch=self.database.epoch,
            term=self.database.term.token if self.database.term else None,
            reading=reading,
            reads_as=reads_as,
        )

    async def _known(self, public_key: str, hello: Hello) -> Device | Goodbye:
        device = await self.database.read(lambda reader: records.with_either_key(reader, public_key))
        if device is None and not await self.database.read(records.is_any_paired):
            return Goodbye(code="unavailable", message=_EMPTY)
        if device is None or device.kind is not hello.kind:
            return Goodbye(code="unknown", message=f"Mind knows no {hello.kind.title()} with this key.")
        is_itself = public_key == device.public_key and not hello.check_only  # a check may come from another copy
        if device.version != hello.version and device.revoked_at is None and is_itself:
            with suppress(StoreUnavailable):  # it may be the one that can make room; its next link tries again
                await self.database.write(lambda transaction: device.update(transaction, version=hello.version))
        return device

    async def _join(self, public_key: str, hello: Hello) -> Device | Goodbye:
        def redeem(transaction: Transaction) -> Device | Goodbye:
            result = tickets.redeem(transaction, public_key, hello)
            if isinstance(result, Goodbye):
                return result
            device, replaced = result
            if replaced:
                transaction.on_commit.append(lambda: self.on_revoked(replaced.id))
            return device

        return await self.database.write(redeem)
