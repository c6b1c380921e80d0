"""Indexing what was asked and answered, from each conversation's events. Calls and their results are left out."""

import json
from collections.abc import Iterator

from sqlalchemy import bindparam, func, or_, select

from halfpi_mind.conversations.records import ID_PREFIX
from halfpi_mind.search import index, limits
from halfpi_mind.store import contents, schema
from halfpi_mind.store.schema import conversations, events, search_entries, turns
from halfpi_mind.store.schema import search_cursors as cursors
from halfpi_mind.store.transaction import Reader, Transaction
from halfpi_mind.turns.records import TurnKind

_CURSOR = func.coalesce(cursors.c.seq, 0)
_BEHIND = (
    select(conversations.c.id, conversations.c.seq, _CURSOR.label("cursor"))
    .outerjoin_from(conversations, cursors)
    .where(conversations.c.seq > _CURSOR, conversations.c.id.startswith(ID_PREFIX))
    .order_by(conversations.c.updated_at.desc())
    .limit(limits.BATCH_ENTRIES)
)
_SAID = (
    select(events.c.seq, events.c.facts, schema.contents.c.shown)
    .join_from(events, schema.contents, schema.contents.c.id == events.c.content)
    .where(events.c.conversation == bindparam("id"), events.c.seq > bindparam("after"))
    .where(or_(*(events.c.type == type for type in ("turn.accepted", "steering", "reply"))))
    .order_by(events.c.seq)
    .limit(limits.BATCH_ENTRIES)
)
_TURN = select(turns.c.id, turns.c.kind, turns.c.project).where(turns.c.id == bindparam("id"))
_MOVE = cursors.update().where(cursors.c.conversation == bindparam("id"))


def are_behind(reader: Reader) -> bool:
    return reader.first(_BEHIND) is not None


def index_some(transaction: Transaction) -> bool:
    """One batch, with the cursors that say it is done. Returns whether there may be more."""
    room, entries = limits.BATCH_CHARS, limits.BATCH_ENTRIES
    behind = transaction.all(_BEHIND)
    for conversation in behind:
        for event in transaction.all(_SAID, id=conversation.id, after=conversation.cursor):
            (turn,) = transaction.all(_TURN, id=json.loads(event.facts)["turn"])
            text = (contents.parse(event.shown).text or "")[: limits.MESSAGE_CHARS]
            for number, piece in enumerate(_pieces(text) if turn.kind in (TurnKind.MODEL, TurnKind.AGENT) else ()):
                index.put(transaction, "message", f"{turn.id}:{event.seq}:{number}", turn.project, piece, turn=turn.id)
            room, entries = room - len(text), entries - 1
            if room <= 0 or not entries:
                _move(transaction, conversation.id, event.seq)
                return True
        _move(transaction, conversation.id, conversation.seq)
    return len(behind) == limits.BATCH_ENTRIES


def seq_of(entry: str) -> int:
    """Of the event that the entry is from."""
    return int(entry.split(":")[1])


def erase(transaction: Transaction, conversation: str) -> None:
    its_turns = select(turns.c.id).where(turns.c.conversation == conversation)
    rows = transaction.all(select(search_entries.c.id).where(search_entries.c.turn.in_(its_turns)))
    index.remove(transaction, "message", (row.id for row in rows))


def _move(transaction: Transaction, conversation: str, seq: int) -> None:
    if not transaction.execute(_MOVE, id=conversation, seq=seq):
        transaction.insert(cursors, conversation=conversation, seq=seq)


def _pieces(text: str) -> Iterator[str]:
    start = 0
    while start < len(text):
        end = start + limits.PIECE_CHARS
        if end < len(text):
            breaks = (text.rfind(mark, start + limits.PIECE_CHARS // 2, end) for mark in ("\n", "。", ". ", "，", " "))
            end = next((at + 1 for at in breaks if at >= 0), end)
        if piece := text[start:end].strip():
            yield piece
        start = end
