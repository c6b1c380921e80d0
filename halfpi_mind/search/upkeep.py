"""The full-text index's work in the background. It sleeps until something is committed."""

import asyncio
from contextlib import suppress
from functools import partial

from sqlalchemy import select

from halfpi_mind.search import index, limits, marks, messages, terms
from halfpi_mind.search.fulltext import full_text
from halfpi_mind.store.database import Database
from halfpi_mind.store.schema import search_entries as entries
from halfpi_mind.store.transaction import Reader, Transaction
from halfpi_mind.store.writer import StoreUnavailable


class Upkeep:
    def __init__(self, database: Database) -> None:
        self._database = database
        self._tokenised: int | None = 0
        """The entry up to which all have today's terms; None once that is all of them."""

    async def run(self) -> None:
        mark = None
        while True:
            with suppress(StoreUnavailable):
                await self._tokenise_again()
                await self._index_messages()
                if (await self._database.read(marks.read)).get(marks.UNSCRUBBED):
                    await self._database.write(_scrub)
                    await self._database.flush_log()
            mark = await self._database.pulse.past(mark)
            await asyncio.sleep(limits.GATHER_S)

    async def catch_up(self) -> bool:
        """Whether all that has been said is now in the index."""
        with suppress(TimeoutError, StoreUnavailable):
            async with asyncio.timeout(limits.CATCH_UP_S):
                await self._index_messages()
                return True
        return False

    async def _index_messages(self) -> None:
        more = await self._database.read(messages.are_behind)
        while more:
            more = await self._database.write(messages.index_some)

    async def _tokenise_again(self) -> None:
        while self._tokenised is not None:
            if numbers := await self._database.read(partial(_outdated, after=self._tokenised)):
                await self._database.write(partial(index.tokenise_again, numbers=numbers))
            self._tokenised = max(numbers, default=None)


def _outdated(reader: Reader, after: int) -> list[int]:
    outdated = select(entries.c.number).where(entries.c.number > after, entries.c.tokeniser != terms.VERSION)
    return [row.number for row in reader.all(outdated.order_by(entries.c.number).limit(limits.BATCH_ENTRIES))]


def _scrub(transaction: Transaction) -> None:
    full_text(transaction, "passage").scrub(transaction)
    marks.put(transaction, marks.UNSCRUBBED, "")
