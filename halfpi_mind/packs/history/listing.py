"""A pack's runs, and what they add up to."""

from sqlalchemy import ColumnElement, func, select

from gateway_core.wire import ListPackRuns, PackRunInfo, PackRunStatus, PackSkip, PackStats
from halfpi_core import shortened
from halfpi_mind.packs import limits, skips
from halfpi_mind.packs.records import Pack, PackRun, find_pack, find_pack_run
from halfpi_mind.store.schema import pack_runs, spending
from halfpi_mind.store.transaction import Reader, instant

_r, _s = pack_runs.c, spending.c
_NUMBER = func.count().label("number")
_BY_STATE = select(_r.state, _NUMBER).group_by(_r.state)
_WAITS = select(
    _NUMBER, func.avg(_r.approval_wait_s).label("mean"), func.max(_r.approval_wait_s).label("longest")
).where(_r.ended_at.is_not(None), _r.approval_wait_s > 0)
_SPENT = select(
    func.sum(_s.input_tokens + _s.output_tokens).label("tokens"),
    func.sum(_s.cost_usd).label("usd"),
    (func.count() - func.count(_s.cost_usd)).label("unpriced"),
).join_from(pack_runs, spending, _s.turn == _r.turn)


def page(reader: Reader, command: ListPackRuns) -> list[PackRunInfo]:
    """The newest first. Long texts are cut, and the page ends early if it grows large all the same."""
    query = pack_runs.select().where(_listed(find_pack(reader, command.pack)))
    if command.before:
        last = find_pack_run(reader, command.before)
        query = query.where((_r.created_at < last.created_at) | (_r.created_at == last.created_at) & (_r.id < last.id))
    ids = query.with_only_columns(_r.id).order_by(_r.created_at.desc(), _r.id.desc()).limit(command.limit)
    runs, room = [], limits.HISTORY_PAGE_CHARS
    for (id,) in reader.all(ids):
        run = PackRun.referred_to(reader, id).info(reader)
        runs.append(run.model_copy(update={"output": _start(run.output), "error": _start(run.error)}))
        if (room := room - len(runs[-1].model_dump_json())) < 0:
            break
    return runs


def stats(reader: Reader, pack: Pack) -> PackStats:
    counts = {row.state: row.number for row in reader.all(_BY_STATE.where(_listed(pack)))}
    completed, failed = counts.get(PackRunStatus.COMPLETED, 0), counts.get(PackRunStatus.FAILED, 0)
    (waits,), (spent,) = (reader.all(query.where(_listed(pack))) for query in (_WAITS, _SPENT))
    return PackStats(
        runs=sum(counts.values()),
        completed=completed,
        failed=failed,
        cancelled=counts.get(PackRunStatus.CANCELLED, 0),
        success_rate=completed / (completed + failed) if completed + failed else None,
        waited=waits.number,
        mean_approval_wait_s=waits.mean,
        longest_approval_wait_s=waits.longest,
        tokens=spent.tokens or 0,
        cost_usd=None if spent.unpriced else spent.usd or 0,
        skips=tuple(
            PackSkip(trigger=skip.trigger, reason=skip.reason, count=skip.count, at=instant(skip.at))
            for skip in skips.listed(reader, pack.id)
        ),
    )


def _listed(pack: Pack) -> ColumnElement[bool]:
    return (_r.pack == pack.id) & ~_r.expired


def _start(text: str | None) -> str | None:
    return text and shortened(text, limits.LISTED_CHARS)
