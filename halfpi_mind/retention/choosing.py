"""What is due to go. The sweeper and `halfpi-mind storage` both ask here."""

from collections.abc import Iterable, Iterator
from typing import Any

from sqlalchemy import ColumnElement, Row, Select, exists, or_, select, true

from halfpi_mind.conversations.records import ID_PREFIX
from halfpi_mind.memory.states import State
from halfpi_mind.retention import limits
from halfpi_mind.retention.settings import RetentionSettings
from halfpi_mind.store.schema import conversations, meetings, memories, pack_runs, runs, turns

_BUSY = or_(runs.c.open == true(), runs.c.ended_at.is_(None))
FINISHED = (turns.c.open != true()) & ~exists().where(runs.c.turn == turns.c.id, _BUSY)
"""Not `open = false`, for which SQLite would read the index of all ended turns."""
_REMEMBERED = memories.c.state.not_in((State.REJECTED, State.FORGOTTEN))


def is_source(turn: ColumnElement[str]) -> ColumnElement[bool]:
    return exists().where(memories.c.turn == turn, _REMEMBERED)


def due(oldest_first: Iterable[Row[Any]], total: int, settings: RetentionSettings, now: float) -> Iterator[Row[Any]]:
    """Of turns with `ended_at` and `size`, whose sizes are part of that total."""
    for turn in oldest_first:
        crowded = total > settings.output_bytes and turn.ended_at < now - limits.FRESH_S
        if not crowded and turn.ended_at >= settings.output_before(now):
            return
        total -= turn.size
        yield turn


def old_conversations(before: float) -> Select[Any]:
    """Those of people and of pack runs, unless work goes on in them, or a memory or a meeting came from them."""
    c = conversations.c
    its_turn = turns.c.conversation == c.id
    sources = select(memories.c.conversation).where(_REMEMBERED, memories.c.conversation.is_not(None))
    return select(c.id).where(
        c.updated_at < before,
        c.deleted_at.is_(None),
        c.id.startswith(ID_PREFIX) | exists().where(pack_runs.c.conversation == c.id),
        ~exists().where(its_turn, turns.c.open == true()),
        ~exists().where(runs.c.conversation == c.id, _BUSY),
        c.id.not_in(sources),
        c.id.not_in(select(turns.c.conversation).join(meetings, meetings.c.turn == turns.c.id).correlate(None)),
    )
