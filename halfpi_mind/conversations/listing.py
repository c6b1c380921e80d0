"""Conversations as people are shown them."""

import json
from typing import Any

from sqlalchemy import ColumnElement, Row, Select, exists, false, func, select, true

from gateway_core.wire import ConversationInfo
from halfpi_mind.config import MindConfig
from halfpi_mind.conversations.history import Kind
from halfpi_mind.conversations.records import UNLISTED_PREFIX
from halfpi_mind.delegations.binding import agent_of
from halfpi_mind.spending import ledger
from halfpi_mind.store import contents
from halfpi_mind.store.schema import contents as contents_table
from halfpi_mind.store.schema import conversations, devices, messages, projects, turns
from halfpi_mind.store.transaction import Reader, instant

_AROUND_CHARS = 60
_c, _title = conversations.c, contents_table.alias("title")
_ENDED = select(turns.c.state).where(turns.c.open == false(), turns.c.conversation == _c.id)
_CONVERSATIONS = (
    select(
        conversations,
        devices.c.name.label("hand_name"),
        projects.c.name.label("project_name"),
        projects.c.agent.label("project_agent"),
        _title.c.shown.label("title_shown"),
        exists().where(turns.c.open == true(), turns.c.conversation == _c.id).label("busy"),
        _ENDED.order_by(turns.c.seq.desc()).limit(1).scalar_subquery().label("last_status"),
    )
    .select_from(conversations)
    .outerjoin(projects, (projects.c.id == _c.project) & projects.c.removed_at.is_(None))
    .outerjoin(devices, devices.c.id == _c.hand)
    .outerjoin(_title, _title.c.id == _c.title)
    .order_by(_c.updated_at.desc())
)
_LISTED = _CONVERSATIONS.where(_c.deleted_at.is_(None), ~_c.id.startswith(UNLISTED_PREFIX))


def one(reader: Reader, config: MindConfig, id: str) -> ConversationInfo:
    """Also one that has been deleted, which a repeated change may name."""
    return _info(reader, config, reader.all(_CONVERSATIONS.where(_c.id == id))[0])


def recent(reader: Reader, config: MindConfig, most: int, search: str | None) -> list[ConversationInfo]:
    if search is None:
        return [_info(reader, config, row) for row in reader.all(_LISTED.limit(most))]
    said = _saying(search)
    query = _LISTED.add_columns(said.scalar_subquery().label("said")).where(_has(_c.name, search) | said.exists())
    rows = reader.all(query.limit(most))
    return [_info(reader, config, row, _around(contents.parse(row.said).text or "", search)) for row in rows]


def _saying(search: str) -> Select[Any]:
    """The newest of a conversation's messages that has the text."""
    words = func.substr(contents_table.c.shown, len('{"text":"') + 1)
    return (
        select(contents_table.c.shown)
        .join_from(messages, contents_table, contents_table.c.id == messages.c.content)
        .where(messages.c.conversation == _c.id, messages.c.kind.in_([Kind.REQUEST, Kind.STEERING, Kind.REPLY]))
        .where(_has(words, json.dumps(search, ensure_ascii=False)[1:-1]))
        .order_by(messages.c.position.desc())
        .limit(1)
    )


def _has(column: ColumnElement[str], text: str) -> ColumnElement[bool]:
    """SQLite folds the case of ASCII only, so the usual spellings of other letters are tried as well."""
    found = column.icontains(text, autoescape=True)
    for spelling in () if text.isascii() else {text.lower(), text.upper(), text.capitalize()}:
        found |= column.icontains(spelling, autoescape=True)
    return found


def _around(text: str, search: str) -> str:
    at = max(0, text.lower().find(search.lower()))
    return " ".join(text[max(0, at - _AROUND_CHARS) : at + len(search) + _AROUND_CHARS].split())


def _info(reader: Reader, config: MindConfig, row: Row[Any], match: str = "") -> ConversationInfo:
    model, spent = row.model or config.default_name, ledger.totals(reader, "conversation", row.id)
    return ConversationInfo(
        id=row.id,
        name=row.name,
        mode=row.mode,
        hand=row.hand_name,
        workspace=row.workspace,
        project=row.project_name,
        seq=row.seq,
        updated_at=instant(row.updated_at),
        title=contents.parse(row.title_shown).text or "",
        match=match,
        model=model,
        context_tokens=row.context_tokens,
        context_window=config.models[model].context_window if model in config.models else None,
        tokens=spent.tokens,
        cost_usd=spent.cost_usd,
        busy=row.busy,
        last_status=row.last_status,
        agent=agent_of(row.agent, row.project_agent),
        worktree=row.worktree,
    )
