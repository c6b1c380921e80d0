"""Fetching a command's output from the Hand that keeps it."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass

from gateway_core import GatewayError
from gateway_core.wire import FetchedLog, FetchLog, LogPage, Outcome
from halfpi_core.tools import PACK_PROGRAMS
from halfpi_mind import limits
from halfpi_mind.conversations.desk import Surroundings
from halfpi_mind.conversations.feed import Feeds
from halfpi_mind.devices.records import Device
from halfpi_mind.errors import Invalid, NotFound, Unavailable
from halfpi_mind.hands.presence import HandLink
from halfpi_mind.packs.history.keeping import run_in
from halfpi_mind.runs.records import Run, find_run
from halfpi_mind.store import contents
from halfpi_mind.store.database import Database
from halfpi_mind.store.transaction import Reader


@dataclass(frozen=True)
class Logs:
    database: Database
    feeds: Feeds
    surroundings: Surroundings

    async def read(self, run_id: str, offset: int, *, wait: bool = False) -> LogPage:
        """A page of a run's log. With `wait`, an empty page comes only at its end."""
        run = await self.database.read(lambda reader: find_run(reader, run_id))
        if (of_pack := await self.database.read(lambda reader: run_in(reader, run.conversation))) and of_pack.erased:
            raise NotFound("Its pack does not keep the output of that run.")
        if run.parent:
            return await self._of_step(run, offset, wait)
        if run.tool not in PACK_PROGRAMS and not run.is_delegation:
            raise Invalid(f"{run.id} is a call to {run.tool}; only commands and delegations have a log.")
        feed = self.feeds.of(run.conversation)
        while True:
            commit = feed.next_commit
            run = await self.database.read(lambda reader: find_run(reader, run_id))
            page = await self._page(run, offset, wait)
            if page and (page.text or page.ended or not wait):
                return page
            if page is None or not run.started:  # until the run or its Hand has news
                await _briefly(commit)

    async def _of_step(self, step: Run, offset: int, wait: bool) -> LogPage:
        """An agent gives a step's output only at its end, and Mind has all of that."""

        def look(reader: Reader) -> LogPage:
            content = find_run(reader, step.id).outcome
            try:
                output = Outcome.model_validate_json(contents.body(reader, content)).output.encode() if content else b""
            except LookupError:
                raise NotFound("Its conversation has been deleted.") from None
            size = len(output)
            start = max(0, size + offset) if offset < 0 else min(offset, size)
            text = output[start:].decode(errors="ignore")
            return LogPage(offset=start, next=size, size=size, text=text, ended=content is not None)

        feed = self.feeds.of(step.conversation)
        return await feed.until(lambda: self.database.read(look), lambda page: page.ended or not wait)

    async def _page(self, run: Run, offset: int, wait: bool) -> LogPage | None:
        """None if its Hand is away and may come back with more."""
        if not run.started and (not run.state.ended or run.journal is None):
            return LogPage(offset=0, next=0, size=0, text="", ended=run.state.ended)
        link = self.surroundings.presence.link(run.hand or "")
        wait_s = limits.LOG_WAIT_S if wait else 0
        fetched = await _fetch(link, run.id, offset, wait_s) if link else None
        if fetched and fetched.page:
            return fetched.page.model_copy(update={"text": self.surroundings.redact(fetched.page.text)})
        if fetched:
            raise NotFound(fetched.error or "The Hand has no log of this run.")
        if wait and not run.state.ended:
            return None
        hand = await self.database.read(lambda reader: Device.referred_to(reader, run.hand or ""))
        raise Unavailable(f"The log is kept on {hand.name}, which is offline. The turn's card has the end of it.")


async def _fetch(here: HandLink, run: str, offset: int, wait_s: float) -> FetchedLog | None:
    with suppress(GatewayError):
        return await here.fetch(here.queries, FetchLog(query=0, run=run, offset=offset, wait_s=wait_s))
    return None


async def _briefly(event: asyncio.Event) -> None:
    with suppress(TimeoutError):
        async with asyncio.timeout(1):
            await event.wait()
