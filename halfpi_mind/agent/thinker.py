"""One step of the model's: from the stored history to a stored reply."""

import asyncio
from collections.abc import Callable, Mapping
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from functools import partial

from halfpi_mind import limits
from halfpi_mind.agent import briefing, compaction, replies
from halfpi_mind.agent.compaction import Compactor
from halfpi_mind.agent.given import noting
from halfpi_mind.agent.histories import Histories
from halfpi_mind.agent.items import Item
from halfpi_mind.agent.prompt import usual_outfit
from halfpi_mind.agent.recollection import Recollected, Recollector
from halfpi_mind.agent.stream import LiveReply
from halfpi_mind.agent.view import size
from halfpi_mind.config import MindConfig
from halfpi_mind.conversations.actors import Actors
from halfpi_mind.conversations.desk import Desk
from halfpi_mind.conversations.feed import Feeds
from halfpi_mind.conversations.jobs import Think
from halfpi_mind.meetings.extraction import Extractor
from halfpi_mind.models.interface import ContextOverflow, Model, ModelError, Prompt
from halfpi_mind.models.keys import Keys
from halfpi_mind.notifications import causes
from halfpi_mind.packs.chat.offering import Offerer
from halfpi_mind.spending.ledger import OverBudget, OverCap
from halfpi_mind.spending.meter import Meter
from halfpi_mind.store.contents import Shown
from halfpi_mind.turns import lifecycle

Change = Callable[[Desk], None]


@dataclass(frozen=True)
class Thinker:
    actors: Actors
    feeds: Feeds
    histories: Histories
    recollector: Recollector
    meter: Meter
    config: MindConfig
    models: Mapping[str, Model]
    keys: Keys
    extractor: Extractor
    offerer: Offerer
    _room: asyncio.Semaphore = field(default_factory=lambda: asyncio.Semaphore(limits.MODEL_CALLS_AT_ONCE))
    _suspects: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def think(self, job: Think) -> None:
        """Cancelling closes the model's stream, and nothing of the reply is kept."""
        async with AsyncExitStack() as held:
            if job.crashes >= limits.CRASHES_BEFORE_ISOLATION:  # alone, so that a crash is blamed on the right turn
                await held.enter_async_context(self._suspects)
            await held.enter_async_context(self._room)
            if job.crashes:
                await self.actors.insist(job.conversation, partial(_count_attempt, job=job), "attempt")
            try:
                change = await self._with_fallback(job)
            except (ModelError, OverBudget) as error:
                change = partial(_fail, job=job, error=error)
            await self.actors.insist(job.conversation, change, "reply")

    async def _with_fallback(self, job: Think) -> Change:
        if (name := job.model or self.config.default_name) is None:
            raise ModelError("Mind has no model yet. Run `halfpi-mind setup` on its machine, and restart it.")
        if name not in self.models:
            raise ModelError(f"This conversation's model, {name}, is no longer in mind.toml. Choose one with --model.")
        if job.briefing:
            await briefing.refresh(self.actors, job, job.briefing, self._room_in(name, job) // 4)
        try:
            return await self._step(name, job)
        except ModelError as first:
            if (fallback := self.config.models[name].fallback) is None:
                raise
            self.feeds.of(job.conversation).publish("retry", job.turn, f"Asking {fallback} instead.")
            switch = partial(_fall_back, job=job, model=fallback, cause=str(first))
            await self.actors.insist(job.conversation, switch, "fallback")
            try:
                return await self._step(fallback, job)
            except ModelError as second:
                raise ModelError(f"{first} Its fallback failed too: {second}") from None

    async def _step(self, name: str, job: Think) -> Change:
        if job.meeting:
            return await self.extractor.step(self.models[name], job, job.meeting)
        room, whole = self._room_in(name, job), self.models[name].prompt_tokens  # a summarising request has no tools
        if job.focus is not None:
            return partial(_end_compaction, job=job, done=await self._compact(name, job, whole, None))
        items = await self.histories.of(job.conversation)
        if await self.offerer.offer(job, items):
            items = await self.histories.of(job.conversation)
        seen = await self._recollect(items, job, room)
        if size([seen.pinned, seen.items]) > room * limits.COMPACT_AT_SHARE:
            items = await self._compacted(name, job, whole, int(room * limits.KEEP_SHARE))
            seen = await self._recollect(items, job, room)
        images = self.config.models[name].takes_images
        shown = seen.view(room, images=images)
        try:
            return await self._reply(self.models[name], job, seen, shown)
        except ContextOverflow:  # the estimate, or the configured window, was too generous
            refused = size([shown])
            cautious = min(max(refused // 2, limits.SMALLEST_SUMMARY_REQUEST_TOKENS), whole)
            items = await self._compacted(name, job, cautious, 0)
            seen = await self._recollect(items, job, refused // 2)
            try:
                shown = seen.view(refused // 2, images=images)
            except ModelError:
                shown = seen.view(room, images=images)
            return await self._reply(self.models[name], job, seen, shown)

    async def _recollect(self, items: list[Item], job: Think, room: int) -> Recollected:
        return await self.recollector.recollect(items, self.histories.memo(job.conversation), job.turn, room)

    async def _reply(self, model: Model, job: Think, seen: Recollected, shown: list[Item]) -> Change:
        outfit, entries = job.outfit or usual_outfit(), [item.entry for item in shown]
        prompt = Prompt(outfit.system, outfit.tools, entries, outfit.reply_tokens, outfit.temperature, seen.memo)
        feed = self.feeds.of(job.conversation)
        live = LiveReply(feed, job.turn, self.keys)
        note = noting(job.conversation, job.turn, seen, shown)
        with feed.drafting():
            reply, bill = await self.meter.ask(model, job, prompt, size([shown]) + outfit.tokens, live.hear, note)

        def record(desk: Desk) -> None:
            bill.settle(desk)
            replies.record(desk, job, model.name, reply)

        return record

    async def _compacted(self, name: str, job: Think, room: int, keep_tokens: int) -> list[Item]:
        """If the model cannot summarise, the view leaves old messages out instead, and the conversation goes on."""
        try:
            await self._compact(name, job, room, keep_tokens)
        except ModelError as error:
            text = f"The history could not be summarised, so its oldest part is left out of this request. {error}"
            await self.actors.insist(job.conversation, partial(_remark, job=job, text=text), "summary")
        return await self.histories.of(job.conversation)

    async def _compact(self, name: str, job: Think, room: int, keep_tokens: int | None) -> bool:
        items = await self.histories.of(job.conversation)
        upto = compaction.boundary(items, keep_tokens)
        if not upto or size([compaction.to_summarise(items, upto)]) < (keep_tokens or 0) // 2:
            return False
        self.feeds.of(job.conversation).publish("status", job.turn, "Summarising the earlier conversation…")
        await Compactor(self.actors, self.meter).compact(self.models[name], job, items, upto, room)
        return True

    def _room_in(self, name: str, job: Think) -> int:
        return self.models[name].prompt_tokens - (job.outfit or usual_outfit()).tokens


def _count_attempt(desk: Desk, job: Think) -> None:
    if turn := job.turn_if_waiting(desk):
        turn.update(desk.tx, attempts=turn.attempts + 1)


def _fail(desk: Desk, job: Think, error: Exception) -> None:
    if turn := job.turn_if_waiting(desk):
        if isinstance(error, OverBudget) and not isinstance(error, OverCap):
            causes.budget_ran_out(desk, error)
        lifecycle.fail(desk, turn, str(error))


def _remark(desk: Desk, job: Think, text: str) -> None:
    desk.emit("note", desk.put(Shown(text=desk.redact(text))), turn=job.turn)


def _fall_back(desk: Desk, job: Think, model: str, cause: str) -> None:
    """The rest of the turn stays with the fallback, and the next turn tries the first model again."""
    if turn := job.turn_if_waiting(desk):
        turn.update(desk.tx, chosen_model=model)
        _remark(desk, job, f"{cause} This turn goes on with the model {model}.")


def _end_compaction(desk: Desk, job: Think, done: bool) -> None:
    if turn := job.turn_if_waiting(desk):
        text = "The history has been summarised." if done else "There is nothing to summarise yet."
        turn.update(desk.tx, answer=desk.put(Shown(text=text)))
        lifecycle.finish(desk, turn)
