"""The one way to ask a model: through the budget, and onto the ledger."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from gateway_core.wire import Usage
from halfpi_core import crash_point
from halfpi_mind import limits
from halfpi_mind.config import BudgetSettings
from halfpi_mind.conversations.actors import Actors
from halfpi_mind.conversations.desk import Desk
from halfpi_mind.conversations.jobs import Think
from halfpi_mind.models.interface import Heard, Model, ModelError, Progress, Prompt, Reply
from halfpi_mind.models.tokens import estimate_tokens
from halfpi_mind.spending import ledger
from halfpi_mind.spending.ledger import Charge
from halfpi_mind.store.transaction import Transaction


@dataclass(frozen=True)
class Bill:
    """To be settled in the transaction that stores the reply."""

    id: str
    charge: Charge | None

    def settle(self, desk: Desk) -> None:
        ledger.settle(desk.tx, self.id, self.charge)


@dataclass(frozen=True)
class Meter:
    actors: Actors
    budget: BudgetSettings

    async def ask(
        self,
        model: Model,
        job: Think,
        prompt: Prompt,
        tokens: int,
        progress: Progress,
        also: Callable[[Transaction], None] | None = None,
    ) -> tuple[Reply, Bill]:
        """Ask with a prompt of about `tokens`. Raises OverBudget or ModelError. If cancelled, the estimate stands.

        `also` is committed with the reservation, just before the request goes out.
        """
        tab = _Tab(self, model, job, tokens, progress)
        await tab.open(also)
        crash_point("mind.asking_model")
        try:
            async with tab.kept_up():
                reply = await model.reply(prompt, tab.hear, tab.before_retry)
        except ModelError:
            await tab.give_up()
            raise
        return reply, Bill(tab.id, Charge(reply.usage, await model.cost_usd(reply.usage)))


@dataclass
class _Tab:
    """A stream that is cut reports no usage, but the provider bills it. So each that had begun is a call of its own."""

    meter: Meter
    model: Model
    job: Think
    input_tokens: int
    progress: Progress
    id: str = ""
    _heard: list[str] = field(default_factory=list)
    _unbilled_chars: int = 0
    _grown: asyncio.Event = field(default_factory=asyncio.Event)
    _writing: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def open(self, also: Callable[[Transaction], None] | None = None) -> None:
        job, estimate = self.job, await self._estimate(limits.EXPECTED_REPLY_TOKENS)

        def reserve(tx: Transaction) -> str:
            if job.outfit and job.outfit.turn_tokens:
                ledger.check_cap(tx, job.turn, job.outfit.turn_tokens, estimate)
            if also:
                also(tx)
            return ledger.reserve(tx, self.meter.budget, job.conversation, job.turn, self.model.name, estimate)

        self.id = await self.meter.actors.insist_aside(reserve, "spending")

    def hear(self, kind: Heard, text: str) -> None:
        if kind != "retry":
            self._heard.append(text)
            self._unbilled_chars += len(text)
            if self._unbilled_chars >= limits.UNBILLED_REPLY_CHARS:
                self._grown.set()
        self.progress(kind, text)

    async def before_retry(self) -> None:
        if self._heard:
            await self.give_up()
            await self.open()

    async def give_up(self) -> None:
        async with self._writing:
            await self._enter()
            self._heard, self._unbilled_chars = [], 0

    @asynccontextmanager
    async def kept_up(self) -> AsyncIterator[None]:
        """Raise the estimate as the reply grows, since a cancel or a crash leaves no time for that."""

        async def keep_up() -> None:
            while await self._grown.wait():
                async with self._writing:
                    self._grown.clear()
                    self._unbilled_chars = 0
                    if self._heard:
                        await self._enter()

        task = asyncio.create_task(keep_up())
        try:
            yield
        finally:
            task.cancel()
            await asyncio.gather(task, return_exceptions=True)

    async def _enter(self) -> None:
        charge = await self._estimate(estimate_tokens("".join(self._heard))) if self._heard else None
        await self.meter.actors.insist(self.job.conversation, Bill(self.id, charge).settle, "spending")

    async def _estimate(self, output_tokens: int) -> Charge:
        usage = Usage(input_tokens=self.input_tokens, output_tokens=output_tokens)
        return Charge(usage, await self.model.cost_usd(usage), estimated=True)
