"""Turning an unpacked backup's store into one that is safe to start."""

from pathlib import Path

from sqlalchemy import Connection, select
from sqlalchemy.exc import SQLAlchemyError

from gateway_core import Identity
from gateway_core.wire import Kind
from halfpi_core import HalfPiError
from halfpi_mind.approvals import rules
from halfpi_mind.audit import chain as audit
from halfpi_mind.audit.verify import ChainBroken, verify
from halfpi_mind.backup import halting, limits
from halfpi_mind.backup.archive import BadBackup
from halfpi_mind.backup.manifest import Manifest
from halfpi_mind.backup.report import Admitted, Report
from halfpi_mind.backup.sequel import Sequel, carry_over
from halfpi_mind.backup.snapshot import UNINDEXED, check_snapshot
from halfpi_mind.devices import records as devices
from halfpi_mind.search import index
from halfpi_mind.server import files
from halfpi_mind.store.database import inspecting, rewriting
from halfpi_mind.store.location import Location
from halfpi_mind.store.schema import metadata, search_entries, stores
from halfpi_mind.store.transaction import Transaction, new_id


def revive(folder: Path, manifest: Manifest, place: Location, *, consult: bool) -> Report:
    """`place` is where it is to go. With `consult`, the store that is there says what has happened since."""
    location, warnings = Location(path=folder / files.DATABASE), []
    chain = audit.Chain.of(Identity.load(folder / files.MIND_KEY))
    if (folder / files.OWNER_KEY).exists():
        Identity.load(folder / files.OWNER_KEY)
    if check_snapshot(folder / files.DATABASE) != manifest.revision:
        raise BadBackup("The backup's store is not the one that its manifest describes.")
    with rewriting(location) as connection:
        _check_tables(connection)
        _index_words(Transaction(connection))
    try:
        verify(location, chain)
    except ChainBroken as error:
        warnings.append(f"{error} It was so before the backup was made.")
    with rewriting(location) as connection:
        tx = Transaction(connection)
        (store,) = tx.all(stores.select())
        halted = halting.halt(tx)
        since = _sequel(place, tx, warnings) if consult else None
        tx.update(stores, store.id, {"epoch": (epoch := new_id("epoch"))})
        about = {"made_at": manifest.made_at.isoformat(), "version": manifest.version, "entries": store.audit_seq}
        audit.record(tx, "store.restored", by=devices.OWNER, epoch=epoch, carried_over=since is not None, **about)
        chain.extend(tx)
        admitted = [Admitted(d.name, d.kind, d.role if d.kind is Kind.FACE else None) for d in devices.listed(tx)]
        return Report(manifest.made_at, str(place), halted, since, admitted, rules.listed(tx), warnings)


def _check_tables(connection: Connection) -> None:
    try:
        for table in metadata.tables.values():
            connection.execute(select(table).limit(0))
    except SQLAlchemyError:
        raise BadBackup("The backup's store lacks some of Half-Pi's tables or columns.") from None


def _index_words(tx: Transaction) -> None:
    e, after = search_entries.c, 0
    unindexed = select(e.number).where(e.tokeniser == UNINDEXED).order_by(e.number).limit(limits.ROWS_AT_ONCE)
    while numbers := [number for (number,) in tx.all(unindexed.where(e.number > after))]:
        index.tokenise_again(tx, numbers)
        after = numbers[-1]


def _sequel(place: Location, tx: Transaction, warnings: list[str]) -> Sequel | None:
    """A damaged store is the usual reason for a restore, so it must not prevent one."""
    entries = len(tx.audited)
    try:
        with tx.connection.begin_nested(), inspecting(place) as later:
            sequel = carry_over(later, tx)
    except (SQLAlchemyError, HalfPiError):
        del tx.audited[entries:]
        warnings.append("The store that was here cannot be read, so nothing was carried over from it.")
        return None
    if sequel is None:
        warnings.append("The store that was here is another Mind's. That Mind's devices can no longer connect.")
    elif not sequel.continuous:
        warnings.append("The store that was here did not go on from this backup, so it may not know all that did.")
    return sequel
