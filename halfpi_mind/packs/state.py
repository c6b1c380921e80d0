"""A pack's keys and values. A run's writes are its own until it completes, and are dropped if it does not."""

from sqlalchemy import func, select

from halfpi_mind.errors import OverLimit
from halfpi_mind.packs.records import TOPIC, PackRun
from halfpi_mind.packs.running import limits
from halfpi_mind.store.schema import pack_state
from halfpi_mind.store.transaction import Reader, Transaction

_s = pack_state.c
_KEPT = ""
"""In place of a run's id."""


def values(reader: Reader, pack: str, run: str = _KEPT, key: str | None = None) -> dict[str, str]:
    """What is kept, with that run's writes on top."""
    query = select(_s.key, _s.value).where(_s.pack == pack, _s.run.in_((_KEPT, run))).order_by(_s.run)
    found = {row.key: row.value for row in reader.all(query if key is None else query.where(_s.key == key))}
    return {name: found[name] for name in sorted(found) if found[name]}


def write(tx: Transaction, run: PackRun, key: str, value: str) -> None:
    """An empty value removes the key."""
    after = values(tx, run.pack, run.id) | {key: value}
    if value and sum(map(bool, after.values())) > limits.STATE_KEYS:
        raise OverLimit(f"A pack's state holds {limits.STATE_KEYS:,} keys at most. Remove some first.")
    if value and sum(map(len, after.values())) > limits.STATE_CHARS:
        raise OverLimit(f"A pack's state holds {limits.STATE_CHARS:,} characters at most. Remove some keys first.")
    tx.execute(pack_state.delete().where(_s.pack == run.pack, _s.run == run.id, _s.key == key))
    tx.insert(pack_state, pack=run.pack, run=run.id, key=key, value=value)


def settle(tx: Transaction, run: PackRun, *, keep: bool) -> None:
    written = (_s.pack == run.pack) & (_s.run == run.id)
    if keep:
        replaced = _s.key.in_(select(pack_state.alias().c.key).filter_by(pack=run.pack, run=run.id))
        tx.execute(pack_state.delete().where(_s.pack == run.pack, _s.run == _KEPT, replaced))
        tx.execute(pack_state.update().where(written, func.length(_s.value) > 0).values(run=_KEPT))
    tx.execute(pack_state.delete().where(written))


def clear(tx: Transaction, pack: str, key: str | None = None) -> int:
    """Remove one key or all, and say how many there were."""
    tx.topics.add(TOPIC)
    kept = pack_state.delete().where(_s.pack == pack, _s.run == _KEPT)
    return tx.execute(kept if key is None else kept.where(_s.key == key))
