"""A device's side of a link: dialling once, and dialling for ever."""

import asyncio
import random
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import NoReturn

from gateway_core._errors import GatewayError, Unreachable
from gateway_core._handshake import hang_up
from gateway_core._identity import Identity
from gateway_core._limits import DEFAULT_TIMING, Timing
from gateway_core._link import Link
from gateway_core._news import AddressBook, News
from gateway_core._pairing import Pairing
from gateway_core._race import Race, proven
from gateway_core._serving import serve_link
from gateway_core._succession import Succession
from gateway_core._urls import split_urls
from gateway_core._version import CAPABILITIES, VERSION
from gateway_core.wire import Heard, Hello, Kind, NewAddress, Welcome


def hello_from(identity: Identity, kind: Kind, *, secret: str | None = None, check_only: bool = False) -> Hello:
    return Hello(
        kind=kind,
        version=VERSION,
        capabilities=CAPABILITIES,
        secret=secret,
        signing_key=identity.signing_key,
        check_only=check_only,
    )


async def open_link(url: str, identity: Identity, mind_key: str, hello: Hello, timing: Timing) -> tuple[Link, Welcome]:
    """`url` may be several, with commas between them."""
    won = await Race(split_urls(url), identity, mind_key, hello, timing).run()
    link = Link(won.socket, won.channel, timing)
    link.url = won.url
    return link, won.welcome


async def dial(pairing: Pairing, *, timing: Timing = DEFAULT_TIMING) -> tuple[Link, Welcome]:
    """Make one attempt to connect. The caller must close the link; cancelling leaves nothing open.

    Raises Unreachable, or an error whose `retry` is False.
    """
    hello = hello_from(pairing.identity, pairing.kind)
    return await open_link(pairing.address, pairing.identity, pairing.mind_key, hello, timing)


@asynccontextmanager
async def connected(pairing: Pairing, *, timing: Timing = DEFAULT_TIMING) -> AsyncIterator[tuple[Link, Welcome]]:
    """`dial`, and close the link afterwards."""
    link, welcome = await dial(pairing, timing=timing)
    try:
        yield link, welcome
    finally:
        await link.close()


async def stay_connected(
    pairing: Pairing,
    serve: Callable[[Link, Welcome], Awaitable[None]],
    on_offline: Callable[[GatewayError], None] | None = None,
    *,
    book: AddressBook | None = None,
    timing: Timing = DEFAULT_TIMING,
) -> NoReturn:
    """Run `serve` on one link after another. It is cancelled when its link ends, and its end closes the link.

    `on_offline` hears of each lost link and failed attempt. An error whose `retry` is False is raised, and so is
    anything from `serve` that is no GatewayError. Cancelling this cancels `serve` and closes the link.
    With a `book`, the device follows a Mind that moves.
    """
    pause_s, succession, eager_until = timing.first_redial_s, Succession(), 0.0
    while True:
        pairing = replace(pairing, url=book.locate(), news=News()) if book else pairing
        try:
            link, welcome = await dial(pairing, timing=timing)
            if not succession.accepts(welcome, time.monotonic()):
                await link.close()
                raise Unreachable("The Mind that answered has been replaced by another, and does not know it yet.")
        except GatewayError as failure:
            error = failure
        else:
            since = time.monotonic()
            if book:
                book.reached(link.url)
                link.on_address = partial(_hear, link, book)
            lookout = asyncio.create_task(_leave_if_stale(link, pairing, timing), name="lookout")
            try:
                error = await serve_link(link, serve(link, welcome), grace_s=0)
            finally:
                lookout.cancel()
                await asyncio.gather(lookout, return_exceptions=True)
            steady = time.monotonic() - since >= timing.steady_s
            pause_s = timing.first_redial_s if steady else min(pause_s, timing.dropped_redial_s)
            eager_until = time.monotonic() + timing.silence_s  # Mind may be restarting, or a standby taking over
        if not error.retry:
            raise error
        if on_offline:
            on_offline(error)
        await asyncio.sleep(random.uniform(pause_s / 2, pause_s))
        pause_s = min(pause_s * 2, timing.max_redial_s)
        if time.monotonic() < eager_until:
            pause_s = min(pause_s, timing.dropped_redial_s)


async def unanswered(pairing: Pairing, address: str, *, timing: Timing = DEFAULT_TIMING) -> list[str]:
    """Try each URL briefly, and say what is wrong with those at which this pairing's Mind does not answer."""

    async def problem(url: str) -> str | None:
        try:
            await _knock(url, pairing, timing)
        except GatewayError as error:
            return str(error) if url in str(error) else f"{url}: {error}"
        return None

    return list(filter(None, await asyncio.gather(*map(problem, split_urls(address)))))


async def _knock(url: str, pairing: Pairing, timing: Timing) -> None:
    brief = replace(timing, handshake_s=timing.welcome_s)
    async with proven(url, pairing.identity, pairing.mind_key, brief) as (socket, _):
        await hang_up(socket, 0)


def _hear(link: Link, book: AddressBook, news: NewAddress) -> None:
    if keeping := book.hear(news.url):
        link.offer(Heard(announcement=news.announcement, keeping=keeping))


async def _leave_if_stale(link: Link, pairing: Pairing, timing: Timing) -> None:
    """End a link that has missed a heartbeat as soon as Mind answers a new connection: another Mind has taken over."""
    doubt_s = 1.5 * timing.heartbeat_s

    async def look(url: str) -> None:
        while link.silent_s >= doubt_s:
            with suppress(GatewayError):
                await _knock(url, pairing, timing)
                if link.silent_s >= doubt_s and link.listening:
                    link.abandon(f"Nothing was heard on the link for {link.silent_s:.0f} s, but Mind answers at {url}.")
            await asyncio.sleep(timing.again_s)

    while True:
        await asyncio.sleep(max(doubt_s - link.silent_s, 0))
        if link.silent_s >= doubt_s:
            async with asyncio.TaskGroup() as tasks:
                for url in split_urls(pairing.address):
                    tasks.create_task(look(url))
