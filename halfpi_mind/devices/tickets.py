"""Tickets: issued by an operator, and redeemed once. The store holds only a hash of each secret."""

import hashlib
import re

from sqlalchemy import bindparam, func, select

from gateway_core.wire import Goodbye, Hello, Invite, Kind, Role
from halfpi_mind import limits
from halfpi_mind.audit import chain as audit
from halfpi_mind.devices import records
from halfpi_mind.devices.records import Device
from halfpi_mind.documents.sources import move_sources
from halfpi_mind.errors import Conflict, Invalid, OverLimit
from halfpi_mind.packs import lifecycle as packs
from halfpi_mind.projects.records import move_places
from halfpi_mind.store.rows import Stored
from halfpi_mind.store.schema import tickets
from halfpi_mind.store.transaction import Transaction, new_id

_NAME = re.compile(rf"\w[\w.-]{{0,{limits.DEVICE_NAME_CHARS - 1}}}")
_UNUSED = tickets.c.used_by.is_(None)
_BY_SECRET = tickets.select().where(tickets.c.secret_hash == bindparam("hash"))
_OPEN = select(func.count()).where(_UNUSED, tickets.c.expires_at > bindparam("now"))
_PRUNE = tickets.delete().where(tickets.c.expires_at < bindparam("before"))
_VOID = tickets.delete().where(_UNUSED, tickets.c.created_by == bindparam("device"))
_WITHDRAW = tickets.delete().where(_UNUSED, tickets.c.name == bindparam("device_name"))


class IssuedTicket(Stored):
    table = tickets

    secret_hash: str
    kind: Kind
    name: str
    role: Role
    replaces: str | None
    created_by: str
    expires_at: float
    used_by: str | None = None


def issue(transaction: Transaction, invite: Invite, by: str, id: str, secret: str) -> str:
    if not _NAME.fullmatch(invite.name) or invite.name == records.OWNER:
        raise Invalid(
            f"A device cannot be called {invite.name!r}. Use up to {limits.DEVICE_NAME_CHARS} letters, digits, "
            f"dots, dashes and underscores, and not {records.OWNER!r}."
        )
    holder = records.named(transaction, invite.name)
    if holder and holder.kind is not invite.kind:
        raise Conflict(f"{invite.name} is the name of a {holder.kind.title()}. Choose another, or revoke that one.")
    if holder and not invite.replace:
        raise Conflict(f"{invite.name} has already joined. Choose another name, or move this one with --replace.")
    transaction.execute(_PRUNE, before=transaction.now - limits.TICKET_KEPT_S)
    if transaction.all(_OPEN, now=transaction.now)[0][0] >= limits.OPEN_TICKETS:
        raise OverLimit(f"{limits.OPEN_TICKETS} tickets are open already. Wait until some are used or expire.")
    IssuedTicket(
        id=id,
        secret_hash=_hash(secret),
        kind=invite.kind,
        name=invite.name,
        role=invite.role if invite.kind is Kind.FACE else Role.OBSERVER,
        replaces=holder.id if holder else None,
        created_by=by,
        expires_at=transaction.now + limits.TICKET_LIFETIME_S,
    ).insert(transaction)
    facts = {"kind": invite.kind, "name": invite.name, "role": invite.role, "ticket": id}
    audit.record(transaction, "device.invited", by=Device.referred_to(transaction, by).name, **facts)
    return id


def redeem(transaction: Transaction, public_key: str, hello: Hello) -> tuple[Device, Device | None] | Goodbye:
    """The device that the ticket makes of this key, and the one it replaced. The same key may redeem it again."""
    row = transaction.first(_BY_SECRET, hash=_hash(hello.secret or ""))
    if row is None:
        return _refusal("Mind does not know this ticket, or has withdrawn it.")
    ticket, known = IssuedTicket.of(row), records.with_either_key(transaction, public_key)
    if known and ticket.used_by == known.id and public_key == known.public_key:
        return known, None
    holder = records.named(transaction, ticket.name)
    if problem := _problem(ticket, hello, transaction.now, known, holder):
        return _refusal(problem)
    if (second := hello.reading_key) and (second == public_key or records.with_either_key(transaction, second)):
        return _refusal("The device's reading key is in use already.")
    inviter = Device.referred_to(transaction, ticket.created_by)
    if holder:
        revoke(transaction, holder, inviter.name, keep=ticket)
    device = Device(
        id=new_id("dev"),
        person=inviter.person,
        name=ticket.name,
        kind=ticket.kind,
        role=ticket.role,
        public_key=public_key,
        reading_key=hello.reading_key,
        signing_key=hello.signing_key or "",
        version=hello.version,
        joined_at=transaction.now,
    ).insert(transaction)
    ticket.update(transaction, used_by=device.id)
    if holder:
        move_places(transaction, holder.id, device.id)
        move_sources(transaction, holder.id, device.id)
    facts = device.model_dump(mode="json", include={"name", "kind", "role", "public_key", "signing_key"})
    audit.record(transaction, "device.joined", by=inviter.name, device=device.id, ticket=ticket.id, **facts)
    packs.device_joined(transaction, device, holder)
    return device, holder


def revoke(transaction: Transaction, device: Device, by: str, keep: IssuedTicket | None = None) -> None:
    """End a device's access, and void the unused tickets that it issued."""
    device.update(transaction, revoked_at=transaction.now)
    audit.record(transaction, "device.revoked", by=by, device=device.id, name=device.name)
    packs.device_revoked(transaction, device, by)
    transaction.execute(_VOID.where(tickets.c.id != keep.id) if keep else _VOID, device=device.id)


def withdraw(transaction: Transaction, name: str) -> bool:
    """Void the unused tickets for that name. False if there were none."""
    return bool(transaction.execute(_WITHDRAW, device_name=name))


def _problem(ticket: IssuedTicket, hello: Hello, now: float, known: Device | None, holder: Device | None) -> str | None:
    if ticket.used_by:
        return "This ticket has already been used."
    if ticket.expires_at <= now:
        return "This ticket has expired."
    if ticket.kind is not hello.kind:
        return f"This ticket is for a {ticket.kind.title()}."
    if hello.no_operator and ticket.role is Role.OPERATOR:
        return "This ticket is an operator's, which this Face must not be. Invite it with `--role agent`."
    if not hello.signing_key:
        return "The device sent no signing key."
    if hello.reading_key and hello.kind is not Kind.FACE:
        return "Only a Face can have a reading key."
    if known:
        return f"This device's key has already joined, as {known.name}."
    if holder and holder.id != ticket.replaces:
        return f"Another device has taken the name {ticket.name} since this ticket was made."
    return None


def _refusal(message: str) -> Goodbye:
    return Goodbye(code="ticket", message=message)


def _hash(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
