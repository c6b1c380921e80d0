"""Turning a ticket into a pairing."""

import hashlib
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from gateway_core._dial import hello_from, open_link
from gateway_core._errors import BadTicket, KeyFileError, NotPaired, TicketRefused
from gateway_core._identity import Identity
from gateway_core._limits import DEFAULT_TIMING, Timing
from gateway_core._pairing import JOIN_COMMAND, Pairing
from gateway_core._ticket import Ticket
from gateway_core.wire import Hello, Kind, Welcome


async def pair(
    ticket: Ticket, folder: Path, kind: Kind, *, no_operator: bool = False, timing: Timing = DEFAULT_TIMING
) -> Pairing:
    """Redeem a ticket, and durably replace the folder's pairing once Mind has agreed.

    Each ticket gets a key of its own, which is on disk before Mind sees it. So after a failure, a crash or
    cancellation the old pairing stands, and the same ticket can be tried again. With `no_operator`, Mind refuses an
    operator's ticket and leaves it unused.
    """
    if ticket.kind != kind:
        raise BadTicket(
            f"This ticket is for a {ticket.kind.title()}, not a {kind.title()}.",
            f"Use it with `{JOIN_COMMAND[ticket.kind]}`, or get another with `halfpi-mind invite {kind} NAME`.",
        )
    digest = hashlib.sha256(f"{ticket.mind_key} {ticket.secret}".encode()).hexdigest()[:32]
    key_file = folder / f"joining-{digest}.key"
    if (present := _present(folder, kind)) and present.ticket_digest == digest:
        welcome = await check_pairing(present, timing=timing)
        pairing = replace(present, name=welcome.name, role=welcome.role)
    else:
        try:
            joined = await redeem(ticket, Identity.load_or_create(key_file), no_operator=no_operator, timing=timing)
        except TicketRefused:
            _discard(key_file)
            raise
        pairing = replace(joined, ticket_digest=digest)
    pairing.save(folder)
    _discard(key_file)
    return pairing


async def redeem(
    ticket: Ticket,
    identity: Identity,
    *,
    reading_key: str | None = None,
    no_operator: bool = False,
    timing: Timing = DEFAULT_TIMING,
) -> Pairing:
    """Make a device of that identity, and store nothing. The same identity may redeem the same ticket again."""
    hello = hello_from(identity, ticket.kind, secret=ticket.secret, check_only=True)
    hello = hello.model_copy(update={"reading_key": reading_key, "no_operator": no_operator})
    welcome = await _ask(ticket.url, identity, ticket.mind_key, hello, timing)
    return Pairing(identity, ticket.kind, ticket.url, ticket.mind_key, welcome.device, welcome.name, welcome.role)


async def check_pairing(pairing: Pairing, *, timing: Timing = DEFAULT_TIMING) -> Welcome:
    """Mind's answer to this device. It makes no link, so one that the device has stays as it is."""
    hello = hello_from(pairing.identity, pairing.kind, check_only=True)
    return await _ask(pairing.address, pairing.identity, pairing.mind_key, hello, timing)


def _discard(key_file: Path) -> None:
    with suppress(OSError):
        key_file.unlink()


def _present(folder: Path, kind: Kind) -> Pairing | None:
    try:
        return Pairing.load(folder, kind)
    except (NotPaired, KeyFileError):  # joining again is the cure for both
        return None


async def _ask(url: str, identity: Identity, mind_key: str, hello: Hello, timing: Timing) -> Welcome:
    link, welcome = await open_link(url, identity, mind_key, hello, timing)
    await link.close()
    return welcome
