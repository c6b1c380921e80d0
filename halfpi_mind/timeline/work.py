"""The entries that come from turns and their runs."""

from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import Row, exists, func, select

from gateway_core.wire import TimelineKind
from halfpi_core.tools import MEMORY_TOOL
from halfpi_mind.runs import wording
from halfpi_mind.runs.states import State
from halfpi_mind.store.schema import approvals, changes, contents, devices, pack_runs, packs, projects, runs, turns
from halfpi_mind.store.transaction import Reader
from halfpi_mind.timeline import files, limits, words
from halfpi_mind.timeline.remembered import Sight
from halfpi_mind.timeline.source import IDS, Fields, Source
from halfpi_mind.turns.records import TurnKind

_t, _r, _a = turns.c, runs.c, approvals.c
_request, _args = contents.alias("request"), contents.alias("args")
_hand, _decider = devices.alias("hand"), devices.alias("decider")
_TURNS = (
    select(
        *(_t.id.label("turn"), _t.conversation, _t.agent, _t.undoes, _t.meeting, _t.action),
        *(_t.state.label("status"), devices.c.name.label("asker"), projects.c.name.label("project"), _request.c.shown),
        *(_t.pack_run, packs.c.name.label("pack"), pack_runs.c.trigger, pack_runs.c.started_by),
    )
    .join_from(turns, devices, devices.c.id == _t.asked_by)
    .outerjoin(projects, projects.c.id == _t.project)
    .outerjoin(pack_runs, pack_runs.c.id == _t.pack_run)
    .outerjoin(packs, packs.c.id == pack_runs.c.pack)
    .outerjoin(_request, _request.c.id == _t.request)
)
_RUNS = (
    _TURNS.add_columns(_r.id.label("run"), _r.tool, _r.workspace, _r.state, _r.exit_code)
    .add_columns(_hand.c.name.label("hand"), _args.c.shown.label("subject"))
    .join(runs, _r.turn == _t.id)
    .outerjoin(_hand, _hand.c.id == _r.hand)
    .outerjoin(_args, _args.c.id == _r.args)
)
_APPROVALS = (
    _RUNS.add_columns(_a.id, _a.state.label("answer"), _decider.c.name.label("decider"))
    .join(approvals, _a.run == _r.id)
    .outerjoin(_decider, _decider.c.id == _a.decided_by)
)
_IS_FOLDER = changes.c.path.endswith("/").label("folder")
_COUNTS = (
    select(changes.c.run, _IS_FOLDER, func.count().label("number"))
    .where(changes.c.run.in_(IDS))
    .group_by(changes.c.run, _IS_FOLDER)
)
_FIRST_FILES = (
    changes.select()
    .where(changes.c.run.in_(IDS), changes.c.position < limits.LISTED_FILES)
    .order_by(changes.c.run, changes.c.position)
)


def _turns(reader: Reader, ids: Sequence[str], _: Sight) -> Iterator[Fields]:
    for row in reader.all(_TURNS.where(_t.id.in_(IDS)), ids=ids):
        fields = _of_turn(row)
        yield fields | {"id": row.turn, "text": fields["request"], "status": row.status}


def _approvals(reader: Reader, ids: Sequence[str], _: Sight) -> Iterator[Fields]:
    for row in reader.all(_APPROVALS.where(_a.id.in_(IDS)), ids=ids):
        yield _of_run(row) | {"id": row.id, "by": row.decider, "status": row.answer}


def _changes(reader: Reader, ids: Sequence[str], _: Sight) -> Iterator[Fields]:
    """A run's folders come after its files, and are listed only if it has no files."""
    counts = {(row.run, bool(row.folder)): row.number for row in reader.all(_COUNTS, ids=ids)}
    first: dict[str, list[Row[Any]]] = {}
    for change in reader.all(_FIRST_FILES, ids=ids):
        first.setdefault(change.run, []).append(change)
    for row in reader.all(_RUNS.where(_r.id.in_(IDS)), ids=ids):
        count = counts.get((row.run, False)) or counts.get((row.run, True), 0)
        listed = files.listed(first.get(row.run, [])[:count], row.hand, row.workspace)
        yield _of_run(row) | {"id": row.run, "files": listed, "file_count": count}


def _verifications(reader: Reader, ids: Sequence[str], _: Sight) -> Iterator[Fields]:
    for row in reader.all(_RUNS.where(_r.id.in_(IDS)), ids=ids):
        yield _of_run(row) | {"id": row.run, "status": wording.verdict(State(row.state).status, row.exit_code)}


def _of_turn(row: Row[Any]) -> Fields:
    fields = {name: getattr(row, name) for name in ("turn", "conversation", "project", "agent", "undoes", "meeting")}
    hidden = None if row.shown else "erased"
    fields |= {"pack": row.pack, "pack_run": row.pack_run, "trigger": row.trigger}
    by = row.started_by if row.pack else row.asker
    return fields | {"by": by, "item": row.action, "request": words.said(row.shown), "hidden": hidden}


def _of_run(row: Row[Any]) -> Fields:
    fields = {name: getattr(row, name) for name in ("run", "tool", "hand", "workspace")}
    return _of_turn(row) | fields | {"text": words.said(row.subject)}


_WRITES_PACK = exists().where(_t.kind == TurnKind.CALL, _r.turn == _t.id, _r.tool == MEMORY_TOOL)
ASKED = _t.undoes.is_(None), _t.kind.not_in((TurnKind.COMPACTION, TurnKind.EXTRACTION)), ~_WRITES_PACK
"""Mind's housekeeping is left out."""
SOURCES = (
    Source(TimelineKind.TURN, _t.id, _t.created_at, _t.project, ASKED, _turns),
    Source(TimelineKind.UNDO, _t.id, _t.created_at, _t.project, (_t.undoes.is_not(None),), _turns),
    Source(TimelineKind.APPROVAL, _a.id, _a.ended_at, _a.project, (), _approvals),
    Source(TimelineKind.CHANGE, _r.id, _r.ended_at, _r.project, (_r.diffs.is_not(None),), _changes),
    Source(
        TimelineKind.VERIFICATION,
        _t.verification,
        _t.ended_at,
        _t.project,
        (_t.verification.is_not(None),),
        _verifications,
    ),
)
