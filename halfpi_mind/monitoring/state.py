"""The gauges. They are read from the store when Prometheus asks, and so cost nothing in between."""

import asyncio
from collections import Counter
from collections.abc import Callable, Coroutine, Iterable, Iterator, Mapping
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector
from sqlalchemy import ColumnElement, func, select, true

from gateway_core.wire import Kind, RunStatus, TurnStatus
from halfpi_mind import limits
from halfpi_mind.devices.records import OWNER
from halfpi_mind.runs.states import State as RunState
from halfpi_mind.store.database import Database
from halfpi_mind.store.schema import approvals, devices, packs, runs, turns
from halfpi_mind.store.sizes import store_size
from halfpi_mind.store.transaction import Reader

_Gauges = list[GaugeMetricFamily]
_DEVICES = select(devices.c.id, devices.c.kind).where(devices.c.revoked_at.is_(None), devices.c.name != OWNER)


class State(Collector):
    def __init__(self) -> None:
        self._loop = asyncio.get_running_loop()
        self._look: Callable[[], Coroutine[Any, Any, _Gauges]] | None = None

    @contextmanager
    def of(self, database: Database, is_online: Callable[[str], bool]) -> Iterator[None]:
        """For as long as this Mind is the active one."""

        async def look() -> _Gauges:
            gauges, paired = await database.read(lambda reader: (_of_store(reader), reader.all(_DEVICES)))
            online = Counter(device.kind for device in paired if is_online(device.id))
            return [
                *gauges,
                _by("devices", "Paired devices.", "kind", Kind, Counter(device.kind for device in paired)),
                _by("devices_online", "Devices with a link.", "kind", Kind, online),
            ]

        self._look = look
        try:
            yield
        finally:
            self._look = None

    def collect(self) -> Iterator[GaugeMetricFamily]:
        """On a thread of the metrics' server."""
        look, gauges = self._look, []
        yield _gauge("active", "1 on the active Mind, and 0 on one that stands by.", look is not None)
        if look:
            answer = asyncio.run_coroutine_threadsafe(look(), self._loop)
            with suppress(Exception, CancelledError):  # the gauge below reports it
                gauges = answer.result(limits.SCRAPE_S)
            answer.cancel()
            yield _gauge("store_up", "Whether Mind has read its store for this scrape.", bool(gauges))
        yield from gauges


def _of_store(reader: Reader) -> _Gauges:
    count = partial(_count, reader)
    open_runs: Counter[str] = Counter()
    for state, number in count(runs.c.state, runs.c.open == true()).items():
        open_runs[RunState(state).status] += number
    open_turns = count(turns.c.state, turns.c.open == true())
    installed = count(packs.c.paused, packs.c.removed_at.is_(None))
    by_state = {"enabled": installed.get(False, 0), "paused": installed.get(True, 0)}
    pending = sum(count(approvals.c.state, approvals.c.state == "pending").values())
    size, free = store_size(reader)
    return [
        _by("open_turns", "Turns that have not ended.", "status", (s for s in TurnStatus if not s.ended), open_turns),
        _by("open_runs", "Runs that have not ended.", "status", (s for s in RunStatus if not s.ended), open_runs),
        _by("packs", "Installed packs.", "state", by_state, by_state),
        _gauge("pending_approvals", "Approvals that wait for a person.", pending),
        _gauge("store_bytes", "The size of the store.", size),
        *([] if free is None else [_gauge("store_free_bytes", "Of that, what is free for reuse.", free)]),
    ]


def _count(reader: Reader, column: ColumnElement[Any], among: ColumnElement[bool]) -> dict[Any, int]:
    counted = select(column.label("word"), func.count().label("number"))
    return {row.word: row.number for row in reader.all(counted.where(among).group_by(column))}


def _gauge(name: str, text: str, value: float) -> GaugeMetricFamily:
    return GaugeMetricFamily(f"halfpi_{name}", text, value=value)


def _by(name: str, text: str, label: str, words: Iterable[str], counts: Mapping[Any, int]) -> GaugeMetricFamily:
    gauge = GaugeMetricFamily(f"halfpi_{name}", text, labels=[label])
    for word in words:
        gauge.add_metric([str(word)], counts.get(word, 0))
    return gauge
