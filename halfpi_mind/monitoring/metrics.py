"""What Mind counts and times. A label is a fixed word, or the name of a table in mind.toml."""

import asyncio
import json
import logging
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import prometheus_client as prometheus
from prometheus_client import Counter, Histogram

from gateway_core import VERSION
from gateway_core.wire import RunStatus, TurnStatus, Usage
from halfpi_core import HalfPiError
from halfpi_core.listening import Address, split_address
from halfpi_mind import limits
from halfpi_mind.approvals.states import State as ApprovalState
from halfpi_mind.models.interface import Heard, Model, Permit, Progress, Prompt, Reply
from halfpi_mind.monitoring.settings import DEFAULT_PORT, MetricsSettings
from halfpi_mind.monitoring.state import State
from halfpi_mind.store.transaction import Transaction

log = logging.getLogger(__name__)

_SLOW_S = (0.1, 0.5, 1, 2.5, 5, 10, 30, 60, 300, 1800)
_QUICK_S = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 5)
_TOKENS = ("input", "output", "cache_read", "cache_write")


class Metrics:
    def __init__(self) -> None:
        prometheus.disable_created_metrics()  # type: ignore[no-untyped-call]
        self._registry = registry = prometheus.CollectorRegistry()
        self.state = State()
        registry.register(self.state)
        prometheus.ProcessCollector(registry=registry)
        prometheus.Info("halfpi_build", "Mind's version.", registry=registry).info({"version": VERSION})

        def counter(name: str, text: str, *labels: str) -> Counter:
            return Counter(f"halfpi_{name}", text, labels, registry=registry)

        def timer(name: str, text: str, buckets: tuple[float, ...], *labels: str) -> Histogram:
            return Histogram(f"halfpi_{name}_seconds", text, labels, buckets=buckets, registry=registry)

        self._ends = {
            "turn.ended": counter("turns", "Turns that have ended.", "status"),
            "run.ended": counter("runs", "Runs that have ended.", "status"),
            "approval.ended": counter("approvals", "Approvals that have ended.", "status"),
            "pack.ended": counter("pack_runs", "Pack runs that have ended.", "status"),
        }
        for kind, statuses in _ENDS.items():  # a series that begins at 1 shows no increase
            for status in statuses:
                self._ends[kind].labels(status)
        self._turn_s = timer("turn", "From a turn's acceptance to its end.", _SLOW_S)
        self._commit_s = timer("commit", "From the start of a write until it is durable.", _QUICK_S)
        self.calls = counter("model_calls", "Model calls, each with its retries.", "model", "result")
        self.retries = counter("model_retries", "Requests that were made again.", "model")
        self.tokens = counter("model_tokens", "Tokens of the replies that were completed.", "model", "kind")
        self.call_s = timer("model_call", "Of model calls that gave a reply.", _SLOW_S, "model")
        self._accepted: dict[str, float] = {}

    @contextmanager
    def served(self, settings: MetricsSettings) -> Iterator[None]:
        address = Address(*split_address(settings.listen, DEFAULT_PORT))
        try:
            server, _ = prometheus.start_http_server(address.port, address.host, self._registry)
        except (OSError, UnicodeError) as error:
            advice = "Choose another `listen` under [metrics] in mind.toml."
            cause = error.strerror if isinstance(error, OSError) else "that is no host's name"
            raise HalfPiError(f"Cannot serve metrics on {address}: {cause}.", advice) from None
        server.RequestHandlerClass.timeout = limits.SCRAPE_S  # type: ignore[attr-defined]
        server.handle_error = lambda *_: None  # type: ignore[method-assign] # a scraper that hangs up is no fault
        address = Address(str(server.server_address[0]), server.server_port)
        log.info("Metrics are at http://%s/metrics.", address)
        if not address.loopback_only:
            log.warning("Whoever can reach %s can read the metrics. Keep that port behind a firewall.", address)
        try:
            yield
        finally:
            server.shutdown()
            server.server_close()

    def measured(self, name: str, model: Model) -> Model:
        return _Measured(self, name, model)

    def committed(self, transaction: Transaction) -> None:
        self._commit_s.observe(max(time.time() - transaction.now, 0))
        for entry in transaction.audited:
            self._count(entry)

    def _count(self, entry: Mapping[str, Any]) -> None:
        kind = entry["type"]
        if counter := self._ends.get(kind):
            counter.labels(json.loads(entry["facts"])["status"]).inc()
        if kind == "turn.accepted":
            self._accepted[entry["turn"]] = entry["at"]
        elif kind == "turn.ended" and (since := self._accepted.pop(entry["turn"], None)):
            self._turn_s.observe(max(entry["at"] - since, 0))


_ENDS: dict[str, list[str]] = {
    "turn.ended": [status for status in TurnStatus if status.ended],
    "run.ended": [status for status in RunStatus if status.ended],
    "approval.ended": [state for state in ApprovalState if state is not ApprovalState.PENDING],
    "pack.ended": ["completed", "failed", "cancelled"],
}


class _Measured:
    def __init__(self, metrics: Metrics, table: str, model: Model) -> None:
        self.name, self.prompt_tokens = model.name, model.prompt_tokens
        self._model = model
        self._calls = {result: metrics.calls.labels(table, result) for result in ("replied", "failed", "cancelled")}
        self._tokens = {kind: metrics.tokens.labels(table, kind) for kind in _TOKENS}
        self._retries, self._call_s = metrics.retries.labels(table), metrics.call_s.labels(table)

    async def reply(self, prompt: Prompt, progress: Progress, permit: Permit | None = None) -> Reply:
        def hear(kind: Heard, text: str) -> None:
            if kind == "retry":
                self._retries.inc()
            progress(kind, text)

        began = time.monotonic()
        try:
            reply = await self._model.reply(prompt, hear, permit)
        except BaseException as error:
            self._calls["cancelled" if isinstance(error, asyncio.CancelledError) else "failed"].inc()
            raise
        self._calls["replied"].inc()
        self._call_s.observe(time.monotonic() - began)
        for kind, counter in self._tokens.items():
            if tokens := getattr(reply.usage, f"{kind}_tokens"):
                counter.inc(tokens)
        return reply

    async def cost_usd(self, usage: Usage) -> float | None:
        return await self._model.cost_usd(usage)

    async def close(self) -> None:
        await self._model.close()
