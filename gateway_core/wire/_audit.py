"""Reading the audit trail."""

from datetime import datetime

from pydantic import AwareDatetime

from gateway_core.wire._base import JsonObject, Record
from gateway_core.wire._requests import Command, _Count, _Cursor, _Name


class AuditEntry(Record):
    seq: int
    at: datetime
    type: str
    by: str | None
    hand: str | None
    tool: str | None
    conversation: str | None
    turn: str | None
    run: str | None
    facts: JsonObject
    """The rest of what is chained: ids, states, levels, signatures."""
    content: JsonObject | None
    """The request's `text`, the call's `args`, or an end's `remark`; None if there is none, or it was erased."""
    hash: str


class ReadAudit(Command[list[AuditEntry]]):
    """Matching entries, oldest first, up to `limit` and a page's size. Go on with `after`, until none come."""

    op = "audit"
    after: _Cursor = 0
    before: _Cursor | None = None
    limit: _Count = 500
    last: _Count | None = None
    """Begin this many matching entries before the end."""
    type: _Name | None = None
    """A type such as `run.ended`, or its first word."""
    by: _Name | None = None
    hand: _Name | None = None
    tool: _Name | None = None
    conversation: _Name | None = None
    turn: _Name | None = None
    run: _Name | None = None
    since: AwareDatetime | None = None
    until: AwareDatetime | None = None
