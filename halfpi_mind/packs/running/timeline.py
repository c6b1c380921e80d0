"""A pack's `timeline` tool: what was done, what failed, what waits for a person, and what was spent."""

import json
from datetime import datetime, tzinfo
from itertools import islice
from typing import Any
from urllib.parse import quote

from sqlalchemy import ColumnElement, Row, func, select

from gateway_core.wire import JsonObject, PackRunStatus, PackTrigger, TurnStatus
from halfpi_core import UNIT_S, Arguments, seconds_in, shortened
from halfpi_core.packs import firings, zone_named
from halfpi_mind.approvals.states import State as Answer
from halfpi_mind.errors import Forbidden, Invalid
from halfpi_mind.packs.records import Pack, PackRun
from halfpi_mind.packs.running import limits
from halfpi_mind.packs.running.work import pack_run_of
from halfpi_mind.projects import records as projects
from halfpi_mind.spending import ledger
from halfpi_mind.store import contents
from halfpi_mind.store.schema import approvals, devices, pack_runs, packs, runs, spending, turns
from halfpi_mind.store.schema import projects as project_table
from halfpi_mind.store.transaction import Reader, instant
from halfpi_mind.timeline.work import ASKED
from halfpi_mind.turns.records import Turn

DESCRIPTION = (
    "The user's turns that were done or failed, the approvals that wait, and the spending. "
    "Times are ISO 8601, or an age like 24h or 7d. By default it starts where the last completed run did."
)

_t, _a, _p = turns.c, approvals.c, pack_runs.c
_TURNS = (
    select(_t.id, _t.pack_run, _t.ended_at, _t.request, _t.answer, _t.error)
    .add_columns(devices.c.name.label("by"), project_table.c.name.label("project"), packs.c.name.label("pack"))
    .join_from(turns, devices, devices.c.id == _t.asked_by)
    .outerjoin(project_table, project_table.c.id == _t.project)
    .outerjoin(pack_runs, _p.id == _t.pack_run)
    .outerjoin(packs, packs.c.id == _p.pack)
    .order_by(_t.pack_run.is_not(None), _t.ended_at.desc())
)
_PACKS = (
    select(packs.c.id, packs.c.name)
    .add_columns(func.count().filter(_t.state == TurnStatus.SUCCEEDED).label("done"))
    .add_columns(func.count().filter(_t.state == TurnStatus.FAILED).label("failed"))
    .join_from(turns, pack_runs, _p.id == _t.pack_run)
    .join(packs, packs.c.id == _p.pack)
    .group_by(packs.c.id, packs.c.name)
    .order_by(packs.c.name)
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
    now = run.started_at or reader.now
    until = _moment(span.until, now, zone) if span.until else now
    since = _moment(span.since, now, zone) if span.since else usual_start(reader, run, until, zone)
    if since > until:
        raise Invalid("`since` is later than `until`. Swap them, or leave one out.")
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
    found["packs"] = [words.pack(row, ended) for row in reader.all(_PACKS.where(*ended, _p.pack != run.pack))]
    cost: JsonObject = {"tokens": spent.tokens, "cost_usd": spent.cost_usd, "link": words.link("/usage")}
    return found | {"counts": counts, "spent": cost, "link": words.link("/timeline")}


def within(account: JsonObject, chars: int) -> str:
    """As JSON, with its lists cut until it fits."""
    most = limits.TIMELINE_ENTRIES
    while True:
        cut = {name: value[:most] if isinstance(value, list) else value for name, value in account.items()}
        if len(text := json.dumps(cut, ensure_ascii=False)) <= chars or not most:
            return text
        most = most * 3 // 4


def usual_start(reader: Reader, run: PackRun, until: float, zone: tzinfo) -> float:
    """Scheduled runs follow on from each other, so that a look in between takes nothing from the next one."""
    earlier = [_p.pack == run.pack, _p.state == PackRunStatus.COMPLETED, _p.started_at <= until]
    if run.trigger is PackTrigger.SCHEDULE:
        earlier.append(_p.trigger == run.trigger)
    if last := reader.all(select(func.max(_p.started_at)).where(*earlier))[0][0]:
        return float(last)
    coming = [each.timestamp() for each in islice(firings(run.manifest(reader), zone, instant(until)), 2)]
    return max(until - max(coming[-1] - coming[0] if coming else 0, limits.TIMELINE_DEFAULT_S), 0)


def _project(reader: Reader, span: Span, turn: Turn) -> str | None:
    named = projects.find_project(reader, span.project).id if span.project else None
    if turn.project and named not in (None, turn.project):
        raise Forbidden("This pack belongs to a project, and reads the timeline of no other.")
    return turn.project or named


def _moment(text: str, now: float, zone: tzinfo) -> float:
    if (age := seconds_in(text.lower())) is not None:
        return max(now - age, 0)
    try:
        moment = datetime.fromisoformat(text.strip())
        return min(max((moment if moment.tzinfo else moment.replace(tzinfo=zone)).timestamp(), 0), now + UNIT_S["w"])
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
        path = f"/pack-runs/{row.pack_run}" if row.pack_run else f"/turns/{row.id}"
        return about | texts | {"pack": row.pack, "link": self.link(path)}

    def pack(self, row: Row[Any], ended: list[ColumnElement[bool]]) -> JsonObject:
        its_turns = select(_t.id).join_from(turns, pack_runs, _p.id == _t.pack_run).where(*ended, _p.pack == row.id)
        tokens = ledger.totals_where(self._reader, spending.c.turn.in_(its_turns)).tokens
        link = self.link(f"/packs/{quote(row.name, safe='')}")
        return {"name": row.name, "done": row.done, "failed": row.failed, "tokens": tokens, "link": link}

    def approval(self, row: Row[Any]) -> JsonObject:
        about: JsonObject = {"id": row.id, "at": self.time(row.created_at), "turn": row.turn, "hand": row.hand}
        return about | {"tool": row.tool, "subject": self._text(row.args), "link": self.link(f"/approvals#{row.id}")}

    def _text(self, content: str | None) -> str | None:
        shown = contents.shown(self._reader, content)
        text = (shown.text or shown.error or shown.subject or "")[: 4 * limits.TIMELINE_TEXT_CHARS]
        line = " ".join(text.split())
        return shortened(line, limits.TIMELINE_TEXT_CHARS) or None
