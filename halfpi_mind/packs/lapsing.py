"""Telling a person, once, that an enabled pack's signed grant is about to expire."""

from collections.abc import Sequence
from urllib.parse import quote
from zoneinfo import ZoneInfo

from gateway_core.wire import NotificationKind
from halfpi_mind.approvals import rules
from halfpi_mind.approvals.rules import Rule
from halfpi_mind.devices.records import Device
from halfpi_mind.notifications.outbox import Notice, enqueue
from halfpi_mind.packs import limits, records
from halfpi_mind.packs.probing import Prober
from halfpi_mind.packs.records import Pack
from halfpi_mind.packs.triggers import clock
from halfpi_mind.store.database import Database
from halfpi_mind.store.transaction import Reader, Transaction, instant


async def warn(database: Database, prober: Prober) -> None:
    await clock.keep_up(database, prober, "grant", _survey, _tell)


def _survey(reader: Reader) -> tuple[Sequence[str], float | None]:
    times = [(pack, _warning_at(grant)) for pack, grant in _grants(reader)]
    due = sorted({pack for pack, at in times if at <= reader.now})
    return due, min((at for _, at in times if at > reader.now), default=None)


def _tell(tx: Transaction, id: str) -> None:
    if not (due := [grant for pack, grant in _grants(tx) if pack == id and _warning_at(grant) <= tx.now]):
        return
    for grant in due:
        grant.update(tx, warned=True)
    pack, hands = Pack.referred_to(tx, id), sorted({Device.referred_to(tx, grant.hand).name for grant in due})
    day = instant(min(grant.expires_at or 0 for grant in due)).astimezone(ZoneInfo(pack.zone(tx)))
    renew = f"halfpi pack grant {pack.name}"
    summary = f"Its signature for {', '.join(hands)} expires on {day:%Y-%m-%d}. `{renew}` renews it."
    title, path = f"The pack {pack.name} needs signing again", f"/packs/{quote(pack.name, safe='')}"
    enqueue(tx, Notice(NotificationKind.PACK, due[0].id, None, title, summary, (), path, renew))


def _grants(reader: Reader) -> list[tuple[str, Rule]]:
    """Each with the id of the enabled pack whose present version it is for."""
    if not (grants := rules.unwarned_of_packs(reader)):
        return []
    enabled = {pack.digest: pack.id for pack in records.listed(reader) if not pack.paused}
    return [(enabled[grant.digest], grant) for grant in grants if grant.digest in enabled]


def _warning_at(grant: Rule) -> float:
    return (grant.expires_at or 0) - limits.GRANT_WARNING_S
