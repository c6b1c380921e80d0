"""Checking the chain. It reads the database itself, so it works whether or not Mind is running."""

import json
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Row, select
from sqlalchemy.exc import DatabaseError

from halfpi_core import HalfPiError
from halfpi_mind import limits
from halfpi_mind.audit.chain import Chain
from halfpi_mind.memory import records
from halfpi_mind.store.contents import BLANK, digest_of
from halfpi_mind.store.database import inspecting
from halfpi_mind.store.location import Location
from halfpi_mind.store.migrate import existing_revision
from halfpi_mind.store.schema import audit, contents, stores
from halfpi_mind.store.transaction import Reader

_ENTRIES = (
    select(audit, contents.c.salt, contents.c.shown, contents.c.body)
    .outerjoin(contents, contents.c.id == audit.c.content)
    .order_by(audit.c.seq)
)
_ERASURES = select(audit.c.conversation).where(audit.c.type.in_(("conversation.deleted", "conversation.erased")))
_BLANKINGS = select(audit.c.facts).where(audit.c.type == "run.erased")
_EXPIRIES = select(audit.c.facts).where(audit.c.type == "output.expired").order_by(audit.c.seq)


class ChainBroken(HalfPiError):
    advice = "The store has been changed from outside Mind. Compare it with a backup, and with each `halfpi-hand log`."


@dataclass(frozen=True)
class Intact:
    entries: int
    head: str


def verify(location: Location, chain: Chain, earlier_head: str | None = None) -> Intact:
    """Raises ChainBroken, naming the first entry that is not as it was written."""
    try:
        with inspecting(location) as reader:
            existing_revision(reader.connection, location)  # or a newer store could look tampered with
            return verify_snapshot(reader, chain, earlier_head)
    except DatabaseError as error:
        raise HalfPiError(f"Cannot read the audit trail in {location}: {error.orig}.") from None


def verify_snapshot(reader: Reader, chain: Chain, earlier_head: str | None = None) -> Intact:
    seq, head, met = 0, "", earlier_head is None
    erased = {row.conversation for row in reader.all(_ERASURES)}  # these entries are checked below like any other
    blanked, stubs = _blanked(reader), _stubs(reader)
    remembered: dict[str, tuple[str, str | None]] = {}
    for row in reader.connection.execute(_ENTRIES, execution_options={"yield_per": limits.COPY_ROWS}):
        seq += 1
        digest, link = stubs.get(row.content, row.content_digest), chain.link(head, row._asdict())
        if problem := _problem(row, seq, link, digest, row.conversation in erased, blanked):
            raise ChainBroken(f"The audit trail is broken at entry {seq}: {problem}.")
        if row.type.startswith("memory."):
            facts = json.loads(row.facts)
            remembered[facts["memory"]] = facts["status"], facts.get("digest")
        head = row.hash
        met = met or head == earlier_head
    store = reader.first(stores.select())
    if store is None or store.audit_seal != chain.seal(head):
        raise ChainBroken(f"The audit trail is broken after entry {seq}: its end has been cut off.")
    if not met:
        raise ChainBroken(f"The audit trail has no entry with the hash {earlier_head}, so it has been rolled back.")
    for memory in records.where(reader):
        if remembered.get(memory.id) != (memory.state, memory.digest):
            raise ChainBroken(f"The memory {memory.id} has been altered: it is not as the audit trail last saw it.")
    return Intact(seq, head)


def _blanked(reader: Reader) -> set[str]:
    """The arguments that went with a forgotten memory. An entry that cannot be read is found altered in its turn."""
    ids = set()
    for row in reader.all(_BLANKINGS):
        with suppress(ValueError, TypeError, KeyError):
            ids.add(json.loads(row.facts)["erased"])
    return ids


def _stubs(reader: Reader) -> dict[str, str]:
    """The digests of what retention has put in the place of output."""
    digests: dict[str, str] = {}
    for row in reader.connection.execute(_EXPIRIES):
        with suppress(ValueError, TypeError, KeyError):
            digests |= json.loads(row.facts)["digests"]
    return digests


def _problem(row: Row[Any], seq: int, expected_hash: str, digest: str, erased: bool, blanked: set[str]) -> str | None:
    if row.seq != seq:
        return "it is missing"
    if row.hash != expected_hash:
        return "it has been altered"
    if row.content and row.salt is None:
        return None if erased else "the text that it refers to is missing"
    if row.content in blanked and (row.salt, row.shown, row.body) == BLANK:
        return None
    if row.content and digest_of(row.salt, row.shown, row.body) != digest:
        return "the text that it refers to has been altered"
    return None
