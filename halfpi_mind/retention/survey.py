"""What takes the space in a store, and what retention would let go. It only reads."""

from collections import Counter
from dataclasses import dataclass

from sqlalchemy import LargeBinary, Table, Text, exists, func, select

from halfpi_mind.retention import choosing
from halfpi_mind.retention.parts import Sort, every_part
from halfpi_mind.retention.settings import RetentionSettings
from halfpi_mind.store.schema import metadata, turn_outputs, turns
from halfpi_mind.store.sizes import byte_length, store_size
from halfpi_mind.store.transaction import Reader

_BULK = {
    Sort.OUTPUT: "tool results",
    Sort.VERIFICATION: "tool results",
    Sort.NOTE: "tool results",
    Sort.PACK_REQUEST: "tool results",
    Sort.DIFFS: "diffs",
    Sort.IMAGES: "attached images",
    Sort.ARGUMENTS: "arguments and reasoning",
    Sort.REPLY: "arguments and reasoning",
}
_GROUPS = {
    "messages and cards": ("contents", "messages", "conversations", "turns", "runs", "changes", "approvals", "events"),
    "audit trail": ("audit",),
    "documents and meetings": ("originals", "passages", "document", "source_files", "meeting"),
    "memory": ("memories", "givens"),
    "search copies": ("search_",),
    "packs": ("pack", "catalogue"),
}
"""By how their tables' names begin."""


@dataclass(frozen=True)
class Survey:
    store_bytes: int
    reusable_bytes: int | None
    expiring: dict[str, int]
    """Bytes by sort, of what goes sooner or later."""
    kept: dict[str, int]
    due_turns: int
    due_bytes: int
    due_conversations: int


def survey(reader: Reader, settings: RetentionSettings) -> Survey:
    part = every_part()
    emptied = exists().where(turn_outputs.c.id == part.c.turn, turn_outputs.c.size.is_(None))
    left, size = (~emptied, ~choosing.is_source(part.c.turn)), func.sum(part.c.size).label("size")
    expiring: Counter[str] = Counter(dict.fromkeys(_BULK.values(), 0))
    for row in reader.all(select(part.c.sort, size).where(*left).group_by(part.c.sort)):
        expiring[_BULK[Sort(row.sort)]] += int(row.size)
    kept: Counter[str] = Counter({"messages and cards": -expiring.total()})
    for name, table in metadata.tables.items():
        group = next((group for group, starts in _GROUPS.items() if name.startswith(starts)), "other records")
        kept[group] += _text_bytes(reader, table)
    by_turn = select(turns.c.ended_at, size).join_from(part, turns, turns.c.id == part.c.turn)
    oldest = reader.all(
        by_turn.where(*left, choosing.FINISHED).group_by(turns.c.id, turns.c.ended_at).order_by(turns.c.ended_at)
    )
    due = list(choosing.due(oldest, sum(turn.size for turn in oldest), settings, reader.now))
    old = choosing.old_conversations(settings.conversations_before(reader.now)).subquery()
    ((conversations,),) = reader.all(select(func.count()).select_from(old))
    due_bytes = int(sum(turn.size for turn in due))
    return Survey(*store_size(reader), dict(expiring), dict(kept.most_common()), len(due), due_bytes, conversations)


def _text_bytes(reader: Reader, table: Table) -> int:
    sums = [func.sum(byte_length(column)) for column in table.c if isinstance(column.type, Text | LargeBinary)]
    return sum(int(each or 0) for each in reader.all(select(*sums))[0])
