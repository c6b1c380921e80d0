"""A Face's commands for raw runs. Mind keeps no position in a stream, so every request may be repeated."""

import asyncio
import itertools
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing, suppress
from dataclasses import dataclass
from functools import partial

from gateway_core import GatewayError
from gateway_core.wire import (
    DiscardRaw,
    Exec,
    ExecAccepted,
    FeedRaw,
    FetchRaw,
    RawAnswer,
    RawPage,
    ReadRaw,
    Role,
    WriteRaw,
)
from halfpi_mind.conversations.actors import Actors
from halfpi_mind.conversations.feed import Feeds
from halfpi_mind.devices.records import Device
from halfpi_mind.errors import Forbidden, Invalid
from halfpi_mind.exec import limits, starting
from halfpi_mind.faces.requests import Asker
from halfpi_mind.faces.router import Router
from halfpi_mind.hands.presence import Presence
from halfpi_mind.runs import listing
from halfpi_mind.runs.records import Run, find_run
from halfpi_mind.runs.states import State
from halfpi_mind.store.database import Database
from halfpi_mind.store.transaction import Reader
from halfpi_mind.turns.records import Turn

_queries = itertools.count(1)


@dataclass(frozen=True)
class ExecCommands:
    database: Database
    actors: Actors
    feeds: Feeds
    presence: Presence

    def register(self, router: Router) -> None:
        router.add(Exec, self.start, Role.OPERATOR)
        router.add(ReadRaw, self.read, Role.OPERATOR)
        router.add(WriteRaw, self.write, Role.OPERATOR)
        router.add(DiscardRaw, self.discard, Role.OPERATOR)

    async def start(self, command: Exec, asker: Asker) -> ExecAccepted:
        return await starting.start(self.actors, command, asker)

    async def read(self, command: ReadRaw, asker: Asker) -> RawPage:
        complete = False
        async with aclosing(self._watch(command.run, asker)) as states:
            async for run in states:
                away = self.presence.link(run.hand or "") is None
                if run.state.ended and (complete or await self._has_no_more(run, away)):
                    return await self._last_page(run, complete=complete)
                if away != command.away:
                    return RawPage(away=away)
                if complete or not (run.started or run.state.ended):
                    continue
                match await self._ask(run, partial(FetchRaw, run=run.id, offset=command.offset)):
                    case RawAnswer(state="open", data=data):
                        return RawPage(data=data)
                    case RawAnswer(state="complete") if run.state.ended:
                        return await self._last_page(run, complete=True)
                    case RawAnswer(state="complete"):
                        complete = True
                    case RawAnswer(state=state) if state == "gone" or (state == "idle" and run.state.ended):
                        break
        return await self._last_page(run, complete=False)

    async def write(self, command: WriteRaw, asker: Asker) -> bool:
        async with aclosing(self._watch(command.run, asker)) as states:
            async for run in states:
                if run.state.ended:
                    break
                if not run.started:
                    continue
                answer = await self._ask(run, partial(FeedRaw, run=run.id, input=command.input))
                if answer and answer.state in ("open", "gone"):
                    return answer.state == "open"
        return False

    async def discard(self, command: DiscardRaw, asker: Asker) -> None:
        run = await self.database.glance(lambda reader: _own_run(reader, command.run, asker))
        await self._ask(run, partial(FetchRaw, run=run.id, discard=True))

    async def _watch(self, id: str, asker: Asker) -> AsyncGenerator[Run, None]:
        """The run as it stands, and again whenever it or its Hand may have changed."""
        run = await self.database.glance(lambda reader: _own_run(reader, id, asker))
        feed = self.feeds.of(run.conversation)
        yield run
        while True:
            commit = feed.next_commit
            yield await self.database.glance(lambda reader: find_run(reader, id))
            with suppress(TimeoutError):
                async with asyncio.timeout(limits.LOOK_AGAIN_S):
                    await commit.wait()

    async def _has_no_more(self, run: Run, away: bool) -> bool:
        """For a run that has ended. The output of one that ran its course is worth waiting for."""
        if run.journal is None or run.state is State.REJECTED:
            return True
        if not away:
            return False
        hand = await self.database.glance(lambda reader: Device.referred_to(reader, run.hand or ""))
        return run.exit_code is None or hand.revoked_at is not None

    async def _last_page(self, run: Run, *, complete: bool) -> RawPage:
        info = await self.database.glance(lambda reader: listing.one(reader, self.presence, run.id))
        return RawPage(run=info, complete=complete)

    async def _ask(self, run: Run, message: Callable[..., FetchRaw | FeedRaw]) -> RawAnswer | None:
        """None if the Hand is away, or leaves. There is no time limit, since a page may be long on a slow link."""
        if (here := self.presence.link(run.hand or "")) is None:
            return None
        query = next(_queries)
        here.raw[query] = pending = asyncio.get_running_loop().create_future()
        try:
            await here.link.send(message(query=query))
            answer: RawAnswer | None = await asyncio.shield(pending)
        except GatewayError:
            return None
        finally:
            here.raw.pop(query, None)
        if answer and answer.state == "refused":
            raise Invalid(answer.error)
        return answer


def _own_run(reader: Reader, id: str, asker: Asker) -> Run:
    run = find_run(reader, id)
    if Turn.referred_to(reader, run.turn).asked_by != asker.device or run.arguments(reader).get("raw") is not True:
        raise Forbidden(
            f"Only the Face that started a run with `exec` has its bytes. `halfpi logs {id}` shows its log."
        )
    return run
