"""A pack's `timeline` tool: what was done, what failed, what waits for a person, and what was spent."""

import json
import re
from datetime import datetime, tzinfo
from typing import Any

from sqlalchemy import ColumnElement, Row, func, select

from gateway_core.wire import JsonObject, TurnStatus
from halfpi_core import Arguments
from halfpi_core.packs import zone_named
from halfpi_mind.approvals.states import State as Answer
from halfpi_mind.errors import Forbidden, Invalid
from halfpi_mind.packs.records import Pack
from halfpi_mind.packs.running import limits
from halfpi_mind.packs.running.work import last_completed, pack_run_of
from halfpi_mind.projects import records as projects
from halfpi_mind.spending import ledger
from halfpi_mind.store import contents
from halfpi_mind.store.schema import approvals, devices, pack_runs, runs, spending, turns
from halfpi_mind.store.schema import projects as project_table
from halfpi_mind.store.transaction import Reader, instant
from halfpi_mind.timeline.work import ASKED
from halfpi_mind.turns.records import Turn

DESCRIPTION = (
    "The user's turns that were done or failed, the approvals that wait, and the spending. "
    "Times are ISO 8601, or an age like 24h or 7d. By default it starts where the last completed run did."
)

_t, _a = turns.c, approvals.c
_AGE = re.compile(r"(\d{1,4}) ?([mhdw])", re.IGNORECASE)
_UNIT_S = {"m": 60, "h": 3600, "d": 86_400, "w": 604_800}
_TURNS = (
    select(_t.id, _t.conversation, _t.pack_run, _t.ended_at, _t.request, _t.answer, _t.error)
    .add_columns(devices.c.name.label("by"), project_table.c.name.label("project"))
    .join_from(turns, devices, devices.c.id == _t.asked_by)
    .outerjoin(project_table, project_table.c.id == _t.project)
    .order_by(_t.ended_at.desc())
)
_WAITING = (
    select(_a.id, _a.created_at, runs.c.turn, runs.c.tool, runs.c.args, devices.c.name.label("hand"))
    .join_from(approvals, runs, runs.c.id == _a.run)
    .outerjoin(devices, devices.c.id == runs.c.hand)
    .order_by(_a.created_at)
)


class Span(Arguments):
    since: str | None = None
    until: str | None = None
    project: str | None = None


def account(reader: Reader, span: Span, turn_id: str, web_url: str | None) -> JsonObject:
    """Each list is bounded, and `counts` says how long it would be. The pack's own runs are left out of the lists."""
    turn = Turn.referred_to(reader, turn_id)
    run = pack_run_of(reader, turn)
    zone = zone_named(run.manifest(reader).triggers.timezone or Pack.referred_to(reader, run.pack).timezone)
    now, last = run.started_at or reader.now, last_completed(reader, run)
    until = _moment(span.until, now, zone) if span.until else now
    since = _moment(span.since, now, zone) if span.since else last[0] if last else until - limits.TIMELINE_DEFAULT_S
    project, words = _project(reader, span, turn), _Words(reader, zone, web_url)
    ended = [_t.ended_at >= since, _t.ended_at < until, *([_t.project == project] if project else [])]
    others = [*ASKED, _t.id.not_in(select(pack_runs.c.turn).where(pack_runs.c.pack == run.pack))]
    wanted: dict[str, list[ColumnElement[bool]]] = {
        "done": [*ended, *others, _t.state == TurnStatus.SUCCEEDED],
        "failed": [*ended, *others, _t.state == TurnStatus.FAILED],
        "waiting": [_a.state == Answer.PENDING, *([_a.project == project] if project else [])],
    }
    found: JsonObject = {"since": words.time(since), "until": words.time(until)}
    counts: JsonObject = {}
    for name, conditions in wanted.items():
        query, entry = (_WAITING, words.approval) if name == "waiting" else (_TURNS, words.turn)
        found[name] = [entry(row) for row in reader.all(query.where(*conditions).limit(limits.TIMELINE_ENTRIES))]
        counts[name] = reader.all(select(func.count()).select_from(query.where(*conditions).subquery()))[0][0]
    spent = ledger.totals_where(reader, spending.c.turn.in_(select(_t.id).where(*ended)))
    cost: JsonObject = {"tokens": spent.tokens, "cost_usd": spent.cost_usd, "link": words.link("/usage")}
    return found | {"counts": counts, "spent": cost}


def within(account: JsonObject, chars: int) -> str:
    """As JSON, with its lists cut until it fits."""
    most = limits.TIMELINE_ENTRIES
    while True:
        cut = {name: value[:most] if isinstance(value, list) else value for name, value in account.items()}
        if len(text := json.dumps(cut, ensure_ascii=False)) <= chars or not most:
            return text
        most = most * 3 // 4


def _project(reader: Reader, span: Span, turn: Turn) -> str | None:
    named = projects.find_project(reader, span.project).id if span.project else None
    if turn.project and named not in (None, turn.project):
        raise Forbidden("This pack belongs to a project, and reads the timeline of no other.")
    return turn.project or named


def _moment(text: str, now: float, zone: tzinfo) -> float:
    if age := _AGE.fullmatch(text.strip()):
        return max(now - int(age[1]) * _UNIT_S[age[2].lower()], 0)
    try:
        moment = datetime.fromisoformat(text.strip())
        return min(max((moment if moment.tzinfo else moment.replace(tzinfo=zone)).timestamp(), 0), now + _UNIT_S["w"])
    except (ValueError, OverflowError):
        raise Invalid(f"{text[:80]!r} is no time. Give one like 2030-01-31T08:00, or an age like 24h or 7d.") from None


class _Words:
    def __init__(self, reader: Reader, zone: tzinfo, web_url: str | None) -> None:
        self._reader, self._zone, self._web_url = reader, zone, web_url

    def time(self, seconds: float) -> str:
        return instant(seconds).astimezone(self._zone).isoformat(timespec="seconds")

    def link(self, path: str) -> str | None:
        return self._web_url and self._web_url.rstrip("/") + path

    def turn(self, row: Row[Any]) -> JsonObject:
        texts: JsonObject = {name: self._text(getattr(row, name)) for name in ("request", "answer", "error")}
        about: JsonObject = {"id": row.id, "at": self.time(row.ended_at), "by": row.by, "project": row.project}
        path = f"/pack-runs/{row.pack_run}" if row.pack_run else f"/c/{row.conversation}"
        return about | texts | {"link": self.link(path)}

    def approval(self, row: Row[Any]) -> JsonObject:
        about: JsonObject = {"id": row.id, "at": self.time(row.created_at), "turn": row.turn, "hand": row.hand}
        return about | {"tool": row.tool, "subject": self._text(row.args), "link": self.link(f"/approvals#{row.id}")}

    def _text(self, content: str | None) -> str | None:
        shown = contents.shown(self._reader, content)
        text = (shown.text or shown.error or shown.subject or "")[: 4 * limits.TIMELINE_TEXT_CHARS]
        line = " ".join(text.split())
        return line[: limits.TIMELINE_TEXT_CHARS - 1] + "…" if len(line) > limits.TIMELINE_TEXT_CHARS else line or None
