"""Where the rest of Mind meets its log and its metrics. With metrics off, none of their code is loaded."""

from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import asynccontextmanager, contextmanager
from functools import partial
from typing import TYPE_CHECKING

from halfpi_mind.models.interface import Model
from halfpi_mind.monitoring.events import log_entry
from halfpi_mind.monitoring.settings import MetricsSettings
from halfpi_mind.store.database import Database
from halfpi_mind.store.transaction import Transaction

if TYPE_CHECKING:
    from halfpi_mind.monitoring.metrics import Metrics

Finish = Callable[[Transaction], None]


class Monitor:
    def __init__(self, metrics: "Metrics | None") -> None:
        self._metrics = metrics

    def watching(self, finish: Finish) -> Finish:
        """For `open_database`."""

        def finish_and_watch(transaction: Transaction) -> None:
            finish(transaction)
            if transaction.audited or (self._metrics and transaction.wrote):
                transaction.on_commit.append(partial(self._committed, transaction))

        return finish_and_watch

    def measured(self, name: str, model: Model) -> Model:
        return self._metrics.measured(name, model) if self._metrics else model

    @contextmanager
    def active(self, database: Database, is_online: Callable[[str], bool]) -> Iterator[None]:
        if self._metrics is None:
            yield
        else:
            with self._metrics.state.of(database, is_online):
                yield

    def _committed(self, transaction: Transaction) -> None:
        for entry in transaction.audited:
            log_entry(entry)
        if self._metrics:
            self._metrics.committed(transaction)


@asynccontextmanager
async def monitoring(settings: MetricsSettings | None) -> AsyncIterator[Monitor]:
    """For the life of the process, so that a Mind that stands by says so."""
    if settings is None:
        yield Monitor(None)
        return
    from halfpi_mind.monitoring.metrics import Metrics

    with (metrics := Metrics()).served(settings):
        yield Monitor(metrics)
