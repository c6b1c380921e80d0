"""What happened after a backup and must outlast its restore, as far as the store that it replaces still knows.

That store may have another schema, so only the columns that matter are read from it.
"""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlalchemy import Row, Select, func, select

from halfpi_mind.approvals import rules as standing
from halfpi_mind.audit import chain as audit
from halfpi_mind.backup import limits
from halfpi_mind.devices import records as paired
from halfpi_mind.devices import tickets
from halfpi_mind.faces.requests import DONE_BEFORE_RESTORE
from halfpi_mind.memory import forgetting
from halfpi_mind.memory.records import Memory
from halfpi_mind.memory.states import State
from halfpi_mind.store import schema
from halfpi_mind.store.transaction import Reader, Transaction


@dataclass
class Sequel:
    continuous: bool
    """The store went on from the backup. Otherwise it is older, or went on from another backup."""
    owner_replaced: bool = False
    revoked: list[str] = field(default_factory=list)
    joined: list[str] = field(default_factory=list)
    """These are unknown to the backup, and must pair again."""
    rules: int = 0
    memories: int = 0
    targets: list[str] = field(default_factory=list)
    conversations: int = 0
    """Deleted since, and back now."""
    requests: int = 0
    deliveries: int = 0
    model_calls: int = 0


def carry_over(later: Reader, tx: Transaction) -> Sequel | None:
    """None if that is the store of another Mind."""
    (store,) = tx.all(schema.stores.select())
    if later.first(select(schema.stores.c.id).filter_by(id=store.id)) is None:
        return None
    at_the_backup = select(schema.audit.c.seq).filter_by(seq=store.audit_seq, hash=store.audit_head)
    sequel = Sequel(continuous=later.first(at_the_backup) is not None)
    _revoke_devices(later, tx, sequel)
    sequel.rules, sequel.memories = _remove_rules(later, tx), _forget_memories(later, tx)
    sequel.requests, sequel.model_calls = _remember_requests(later, tx), _remember_spending(later, tx)
    sequel.deliveries = _remember_deliveries(later, tx)
    sequel.conversations = _count_deleted(later, tx)
    _remember_memory_files(later, tx)
    if sequel.continuous:
        sequel.targets = _remove_targets(later, tx)
        _keep_packs_places(later, tx)
    return sequel


def _revoke_devices(later: Reader, tx: Transaction, sequel: Sequel) -> None:
    d = schema.devices.c
    for row in later.all(select(d.id, d.name, d.revoked_at).order_by(d.name)):
        device, name, revoked_at = paired.Device.get(tx, row.id), row.name, row.revoked_at
        if device is None and revoked_at is None and name != paired.OWNER:
            sequel.joined.append(name)
        elif device and device.revoked_at is None and revoked_at is not None:
            if name == paired.OWNER:
                sequel.owner_replaced = True
            else:
                tickets.revoke(tx, device, paired.OWNER)
                sequel.revoked.append(name)


def _remove_rules(later: Reader, tx: Transaction) -> int:
    removals = later.all(select(schema.audit.c.facts).filter_by(type="rule.removed"))
    ids = {id for (facts,) in removals if tx.get(schema.rules, id := json.loads(facts)["rule"])}
    for id in sorted(ids):
        standing.remove(tx, id, paired.OWNER)
    return len(ids)


def _forget_memories(later: Reader, tx: Transaction) -> int:
    owner, count = paired.named(tx, paired.OWNER), 0
    for (id,) in later.all(select(schema.memories.c.id).filter_by(state=State.FORGOTTEN)):
        if (memory := Memory.get(tx, id)) and memory.state is not State.FORGOTTEN:
            forgetting.forget(tx, memory, by=owner.id if owner else memory.proposed_by)
            count += 1
    return count


def _remember_requests(later: Reader, tx: Transaction) -> int:
    r, count = schema.requests.c, 0
    known = {id for (id,) in tx.all(select(schema.devices.c.id))}
    for page in _pages(later, select(r.device, r.id, r.created_at)):
        among = r.device.in_({row.device for row in page}), r.id.in_([row.id for row in page])
        held = {(row.device, row.id) for row in tx.all(select(r.device, r.id).where(*among))}
        for row in page:
            if row.device in known and (row.device, row.id) not in held:
                tx.insert(schema.requests, **row._asdict(), digest=DONE_BEFORE_RESTORE, answer="null")
                count += 1
    return count


def _remember_deliveries(later: Reader, tx: Transaction) -> int:
    count = 0
    for row in _each(later, schema.pack_deliveries.select()):
        if tx.get(schema.packs, row.pack) and not tx.get(schema.pack_deliveries, row.id):
            tx.insert(schema.pack_deliveries, **row._asdict())
            count += 1
    return count


def _remember_spending(later: Reader, tx: Transaction) -> int:
    """Calls that were under way get their final figures too."""
    s, count = schema.spending.c, 0
    since = tx.all(select(func.max(s.day)))[0][0] or ""
    for row in _each(later, schema.spending.select().where(s.day >= since)):
        values = row._asdict()
        for name, table in (("conversation", schema.conversations), ("turn", schema.turns)):
            values[name] = values[name] if values[name] and tx.get(table, values[name]) else None
        if (held := tx.get(schema.spending, row.id)) is None:
            tx.insert(schema.spending, **values)
            count += 1
        elif held.estimated and not row.estimated:
            tx.update(schema.spending, values.pop("id"), values)
    return count


def _remember_memory_files(later: Reader, tx: Transaction) -> None:
    """So that a Memory Pack which was first written after the backup is rewritten or removed."""
    f = schema.memory_files.c
    for row in later.all(schema.memory_files.select().where(f.present)):
        spot = [f[name] == getattr(row, name) for name in ("project", "hand", "workspace", "path")]
        known = tx.get(schema.projects, row.project) and tx.get(schema.devices, row.hand)
        if known and not tx.execute(schema.memory_files.update().where(*spot).values(present=True)):
            tx.insert(schema.memory_files, **row._asdict() | {"run": None, "asked_by": None, "written": 0})


def _count_deleted(later: Reader, tx: Transaction) -> int:
    c = schema.conversations.c
    deleted = _each(later, select(c.id).where(c.deleted_at.is_not(None)))
    return sum(row.deleted_at is None for (id,) in deleted if (row := tx.get(schema.conversations, id)))


def _remove_targets(later: Reader, tx: Transaction) -> list[str]:
    t = schema.notification_targets.c
    gone = tx.all(select(t.id, t.name).where(t.id.not_in([id for (id,) in later.all(select(t.id))])))
    for target in gone:
        tx.execute(schema.notifications.delete().where(schema.notifications.c.target == target.id))
        tx.execute(schema.notification_targets.delete().where(t.id == target.id))
        audit.record(tx, "target.removed", by=paired.OWNER, name=target.name)
    return [target.name for target in gone]


def _keep_packs_places(later: Reader, tx: Transaction) -> None:
    """A pack's state says what it has dealt with, and a webhook's secret may have been changed after a leak."""
    state, hooks = schema.pack_state, schema.pack_hooks
    for (pack,) in tx.all(select(schema.packs.c.id)):
        tx.execute(state.delete().where(state.c.pack == pack))
        for row in later.all(state.select().filter_by(pack=pack, run="")):
            tx.insert(state, **row._asdict())
        if hook := later.get(hooks, pack):
            tx.execute(hooks.delete().where(hooks.c.id == pack))
            tx.insert(hooks, **hook._asdict())


def _pages(reader: Reader, query: Select[Any]) -> Iterator[Sequence[Row[Any]]]:
    return reader.connection.execute(query.execution_options(yield_per=limits.ROWS_AT_ONCE)).partitions()


def _each(reader: Reader, query: Select[Any]) -> Iterator[Row[Any]]:
    return (row for page in _pages(reader, query) for row in page)
