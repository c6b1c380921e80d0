"""Which contents of a turn are bulky, and how large they are."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import StrEnum, auto
from typing import Any

from sqlalchemy import ColumnElement, Subquery, Table, exists, literal_column, select, union_all

from halfpi_core.tools import DELEGATE_TOOL
from halfpi_mind.conversations.history import Kind
from halfpi_mind.retention import limits
from halfpi_mind.store.schema import approvals, contents, inbox, messages, runs, turn_outputs, turns
from halfpi_mind.store.sizes import byte_length
from halfpi_mind.store.transaction import Reader


class Sort(StrEnum):
    OUTPUT = auto()
    VERIFICATION = auto()
    """A verify command's output, whose end stays on the card."""
    DIFFS = auto()
    ARGUMENTS = auto()
    REPLY = auto()
    """The model's reasoning, and its copy of the arguments."""
    IMAGES = auto()
    PACK_REQUEST = auto()
    """With what the trigger and the prepare steps gave."""
    NOTE = auto()
    """What the model was told of a run that it did not wait for."""


@dataclass(frozen=True)
class Part:
    turn: str
    content: str
    sort: Sort
    size: int


def of_turns(reader: Reader, ids: Sequence[str]) -> list[Part]:
    its_conversations = select(turns.c.conversation).where(turns.c.id.in_(ids)).correlate(None)

    def among(table: Table) -> list[ColumnElement[bool]]:
        if table is messages:  # which has no index by turn
            return [messages.c.conversation.in_(its_conversations), messages.c.turn.in_(ids)]
        return [turns.c.id.in_(ids)]

    return [Part(row.turn, row.content, Sort(row.sort), row.size) for row in reader.all(select(every_part(among)))]


def unread_notes(reader: Reader, conversation: str) -> list[Part]:
    """They are of no turn until the next one reads them, so they go with the conversation's last output."""
    emptied = exists().where(turn_outputs.c.id == turns.c.id, turn_outputs.c.size.is_(None))
    if reader.first(select(turns.c.id).where(turns.c.conversation == conversation, ~emptied).limit(1)):
        return []
    size = byte_length(contents.c.body)
    notes = select(contents.c.id, size.label("size")).join_from(inbox, contents, contents.c.id == inbox.c.content)
    bulky = notes.where(inbox.c.conversation == conversation, inbox.c.kind == Kind.NOTE, size >= limits.SMALLEST_BYTES)
    return [Part("", row.id, Sort.NOTE, row.size) for row in reader.all(bulky)]


def every_part(among: Callable[[Table], list[ColumnElement[bool]]] = lambda _: []) -> Subquery:
    shown, body = byte_length(contents.c.shown), byte_length(contents.c.body)

    def of(sort: Sort, column: ColumnElement[str], size: ColumnElement[int], *only: ColumnElement[bool]) -> Any:
        table: Table = column.table
        source = turns if table is turns else turns.join(table, table.c.turn == turns.c.id)
        named: ColumnElement[str] = literal_column(f"'{sort}'")
        return (
            select(turns.c.id.label("turn"), contents.c.id.label("content"), named.label("sort"), size.label("size"))
            .select_from(source.join(contents, contents.c.id == column))
            .where(*among(table), *only, size >= limits.SMALLEST_BYTES)
        )

    verifies, kind = runs.c.id == turns.c.verification, messages.c.kind
    unasked = ~exists().where(approvals.c.run == runs.c.id)
    return union_all(
        of(Sort.OUTPUT, runs.c.outcome, shown + body, turns.c.verification.is_(None) | ~verifies),
        of(Sort.VERIFICATION, runs.c.outcome, body, verifies),
        of(Sort.OUTPUT, runs.c.late_outcome, shown + body),
        of(Sort.DIFFS, runs.c.diffs, body),
        of(Sort.ARGUMENTS, runs.c.args, body, unasked, runs.c.tool != DELEGATE_TOOL),
        of(Sort.IMAGES, turns.c.request, body),
        of(Sort.REPLY, messages.c.content, body - shown, kind == Kind.REPLY),
        of(Sort.NOTE, messages.c.content, body, kind == Kind.NOTE),
        of(Sort.PACK_REQUEST, messages.c.content, shown + body, kind == Kind.REQUEST, contents.c.id != turns.c.request),
    ).subquery()
