"""Packs' secrets. Each is sealed for one Hand, so Mind knows only which are set."""

from collections.abc import Collection

from sqlalchemy import bindparam, select

from halfpi_mind.packs.records import TOPIC
from halfpi_mind.store.schema import devices, pack_secrets
from halfpi_mind.store.transaction import Reader, Transaction

_s = pack_secrets.c
_OF_PACK = (
    select(_s.name, _s.hand, _s.sealed, devices.c.name.label("hand_name"))
    .join_from(pack_secrets, devices, devices.c.id == _s.hand)
    .where(_s.pack == bindparam("pack"), devices.c.revoked_at.is_(None))
    .order_by(_s.name, devices.c.name)
)
_FOR_HAND = _OF_PACK.where(_s.hand == bindparam("hand"))


def names_on(reader: Reader, pack: str, hand: str) -> set[str]:
    """The variables that are set for that pack on that Hand, both by id."""
    return {row.name for row in reader.all(_FOR_HAND, pack=pack, hand=hand)}


def sealed_for(reader: Reader, pack: str, hand: str, names: Collection[str]) -> tuple[str, ...]:
    return tuple(row.sealed for row in reader.all(_FOR_HAND, pack=pack, hand=hand) if row.name in names)


def holders(reader: Reader, pack: str) -> dict[str, list[str]]:
    """For each variable, the names of the Hands that it is sealed for."""
    found: dict[str, list[str]] = {}
    for row in reader.all(_OF_PACK, pack=pack):
        found.setdefault(row.name, []).append(row.hand_name)
    return found


def put(tx: Transaction, pack: str, name: str, hand: str, sealed: str) -> None:
    remove(tx, pack, name, [hand])
    tx.insert(pack_secrets, pack=pack, hand=hand, name=name, sealed=sealed)


def remove(tx: Transaction, pack: str, name: str | None = None, hands: Collection[str] = ()) -> int:
    """Without a name, all of the pack's; without Hands, from all. Returns how many there were."""
    tx.topics.add(TOPIC)
    chosen = [*([_s.name == name] if name else []), *([_s.hand.in_(hands)] if hands else [])]
    return tx.execute(pack_secrets.delete().where(_s.pack == pack, *chosen))
