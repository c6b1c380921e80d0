"""Paired devices. A name is a label; the id and the key are the device."""

import logging
from functools import lru_cache

from sqlalchemy import bindparam

from gateway_core import VERSION, Identity
from gateway_core.wire import Advert, Kind, Role
from halfpi_mind.audit import chain as audit
from halfpi_mind.errors import NotFound
from halfpi_mind.store.rows import Stored
from halfpi_mind.store.schema import devices, people
from halfpi_mind.store.transaction import Reader, Transaction, new_id

log = logging.getLogger(__name__)

OWNER = "mind"
"""The name of the Face that the admin commands use. Its key is in Mind's own folder."""

_ACTIVE = devices.select().where(devices.c.revoked_at.is_(None))
_BY_NAME = _ACTIVE.where(devices.c.name == bindparam("name"))
_BY_KEY = devices.select().where(devices.c.public_key == bindparam("key"))
_BY_READING_KEY = devices.select().where(devices.c.reading_key == bindparam("key"))
_ANY = devices.select().where(devices.c.name != OWNER).limit(1)
_LISTED = _ACTIVE.where(devices.c.name != OWNER).order_by(devices.c.name)
_HANDS = _LISTED.where(devices.c.kind == Kind.HAND).limit(bindparam("most"))


class Device(Stored):
    table = devices

    person: str
    name: str
    kind: Kind
    role: Role
    public_key: str
    reading_key: str | None = None
    """Admitted as this device, but only to read. No key serves two devices, or both purposes."""
    signing_key: str
    version: str
    advert: str | None = None
    joined_at: float
    last_heard_at: float | None = None
    revoked_at: float | None = None

    @property
    def offer(self) -> Advert | None:
        """What a Hand last advertised."""
        return _parsed(self.advert) if self.advert else None


@lru_cache(maxsize=64)
def _parsed(advert: str) -> Advert:
    return Advert.model_validate_json(advert)


def named(reader: Reader, name: str) -> Device | None:
    row = reader.first(_BY_NAME, name=name)
    return Device.of(row) if row else None


def with_key(reader: Reader, public_key: str) -> Device | None:
    row = reader.first(_BY_KEY, key=public_key)
    return Device.of(row) if row else None


def with_either_key(reader: Reader, key: str) -> Device | None:
    """The device that has this as its own key, or as its reading key."""
    row = reader.first(_BY_KEY, key=key) or reader.first(_BY_READING_KEY, key=key)
    return Device.of(row) if row else None


def is_any_paired(reader: Reader) -> bool:
    """Revoked ones count, and the owner does not."""
    return reader.first(_ANY) is not None


def listed(reader: Reader) -> list[Device]:
    return [Device.of(row) for row in reader.all(_LISTED)]


def hands(reader: Reader, most: int = 100_000) -> list[Device]:
    return [Device.of(row) for row in reader.all(_HANDS, most=most)]


def hand_named(reader: Reader, name: str) -> Device:
    device = named(reader, name) if name.isprintable() else None
    if device is None or device.kind is not Kind.HAND:
        raise NotFound(f"There is no Hand named {name[:80]!r}. {hands_on_offer(reader)}")
    return device


def hands_on_offer(reader: Reader) -> str:
    if names := [hand.name for hand in hands(reader, 20)]:
        return f"The Hands are: {', '.join(names)}."
    return "No Hand has joined yet; `halfpi invite hand NAME` adds one."


def ensure_owner(transaction: Transaction, identity: Identity) -> Device:
    """Make the key in Mind's folder the owner's, revoking an earlier one."""
    owner = named(transaction, OWNER)
    if owner and owner.public_key == identity.public_key:
        return owner
    audit.record(transaction, "device.joined", name=OWNER, public_key=identity.public_key)
    if owner:
        log.warning("The owner's key has changed; the old one no longer works.")
        owner.update(transaction, revoked_at=transaction.now)
    else:
        transaction.insert(people, id=(person := new_id("person")), created_at=transaction.now)
    if earlier := with_key(transaction, identity.public_key):
        earlier.update(transaction, revoked_at=None)
        return earlier
    return Device(
        id=new_id("dev"),
        person=owner.person if owner else person,
        name=OWNER,
        kind=Kind.FACE,
        role=Role.OPERATOR,
        public_key=identity.public_key,
        signing_key=identity.signing_key,
        version=VERSION,
        joined_at=transaction.now,
    ).insert(transaction)
