"""Finding the URL at which Mind answers.

The URLs are dialled in order, each a moment after the one before or as soon as that has failed. They race only to
prove Mind's key. The `Hello` goes out on one connection at a time, always a newer one than before, since Mind takes a
Hand's second link for a second process.
"""

import asyncio
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from typing import NamedTuple

from gateway_core._channel import Channel
from gateway_core._errors import GatewayError, LinkClosed, ProtocolError, Unreachable, VersionMismatch
from gateway_core._handshake import hang_up, introduce, prove
from gateway_core._identity import Identity
from gateway_core._limits import Timing
from gateway_core._socket import Socket
from gateway_core.wire import Hello, Welcome


class Greeted(NamedTuple):
    url: str
    socket: Socket
    channel: Channel
    welcome: Welcome


@asynccontextmanager
async def proven(url: str, identity: Identity, mind_key: str, timing: Timing) -> AsyncIterator[tuple[Socket, Channel]]:
    """A connection to the holder of Mind's key. The block shares the handshake's time. Only a failure closes it."""
    from gateway_core._websocket import open_socket  # commands that never dial don't pay for it

    try:
        async with asyncio.timeout(timing.handshake_s):
            socket = await open_socket(url)
            try:
                yield socket, await prove(socket, identity, mind_key)
            except BaseException:
                await hang_up(socket, 0)
                raise
    except TimeoutError:
        raise Unreachable(f"Cannot reach Mind at {url}: no answer within {timing.handshake_s:g} s.") from None
    except (LinkClosed, ProtocolError) as error:
        raise Unreachable(f"The handshake with Mind at {url} failed. {error}") from None


class Race:
    """One attempt to reach Mind. It fails once each URL has; those that fail early are tried again meanwhile."""

    def __init__(self, urls: Sequence[str], identity: Identity, mind_key: str, hello: Hello, timing: Timing) -> None:
        self._urls, self._identity, self._mind_key, self._hello, self._timing = urls, identity, mind_key, hello, timing
        self._now = asyncio.get_running_loop().time
        self._due = dict.fromkeys(urls, 0.0)
        """The URLs that wait for their turn, and the earliest time for each."""
        self._next_at = 0.0
        self._running: dict[asyncio.Task[None], str] = {}
        self._greeted: set[str] = set()
        self._failures: dict[str, GatewayError] = {}
        self._winner: Greeted | None = None

    async def run(self) -> Greeted:
        """The caller must close the socket. Cancelling leaves nothing open."""
        try:
            await (self._attempt(self._urls[0]) if len(self._urls) == 1 else self._stagger())
        except BaseException:
            if self._winner:
                await hang_up(self._winner.socket, 0)
            raise
        if self._winner is None:
            raise _summary({url: self._failures[url] for url in self._urls if url in self._failures})
        return self._winner

    async def _stagger(self) -> None:
        try:
            while not self._winner and {*self._running.values(), *self._due} - self._failures.keys():
                timeout = self._start_next()
                await asyncio.wait(self._running, timeout=timeout, return_when=asyncio.FIRST_COMPLETED)
                for task in [task for task in self._running if task.done()]:
                    self._settle(task)
        finally:
            self._cancel_others()
            await asyncio.gather(*self._running, return_exceptions=True)

    def _start_next(self) -> float | None:
        """Dial a URL if its time has come, and say how long it is until the next."""
        url = min(self._due, key=self._due.__getitem__, default=None)
        if url and (not self._running or self._now() >= max(self._due[url], self._next_at)):
            del self._due[url]
            self._running[asyncio.create_task(self._attempt(url), name="dial")] = url
            self._next_at = self._now() + self._timing.next_url_s
        return max(min(self._due.values()), self._next_at) - self._now() if self._due else None

    def _settle(self, task: asyncio.Task[None]) -> None:
        url = self._running.pop(task)
        try:
            task.result()
        except asyncio.CancelledError:
            again_at = 0.0
        except GatewayError as error:
            if not error.retry and url in self._greeted:  # anybody can refuse, but this was Mind itself
                raise
            self._failures[url], again_at = error, self._now() + self._timing.again_s
            self._next_at = 0
        else:
            return
        if url not in self._greeted:
            self._due[url] = again_at

    async def _attempt(self, url: str) -> None:
        async with proven(url, self._identity, self._mind_key, self._timing) as (socket, channel):
            self._cancel_others()
            self._greeted.add(url)
            self._failures.pop(url, None)
            self._next_at = self._now() + self._timing.welcome_s
            self._winner = Greeted(url, socket, channel, await introduce(socket, channel, self._hello))
            self._cancel_others()

    def _cancel_others(self) -> None:
        for task in self._running.keys() - {asyncio.current_task()}:
            task.cancel()


def _summary(failures: dict[str, GatewayError]) -> GatewayError:
    """One error for all. It is final only if each of them is."""
    errors = list(failures.values())
    alike = len({type(error) for error in errors}) == 1
    if alike and isinstance(errors[0], VersionMismatch):
        return errors[0]
    causes = " ".join(str(error) if url in str(error) else f"{url}: {error}" for url, error in failures.items())
    advice = " ".join(dict.fromkeys(error.advice for error in errors))
    return (type(errors[0]) if alike else Unreachable)(causes, advice)
