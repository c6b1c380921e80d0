"""One live, encrypted connection that carries typed messages."""

import asyncio
import sys
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Self

from gateway_core._channel import Channel, frames_of
from gateway_core._errors import GatewayError, LinkClosed, goodbye_error
from gateway_core._handshake import hang_up
from gateway_core._limits import BURST_FRAMES, INBOX_BYTES, QUEUE_ENTRY_BYTES, Timing
from gateway_core._outbox import Outbox
from gateway_core._socket import Socket
from gateway_core.wire import Chunk, Goodbye, Heard, Message, NewAddress, decode


def elapsed_s() -> float:
    """A monotonic time that keeps running while the machine sleeps, as the peer's does."""
    if sys.platform == "linux":
        return time.clock_gettime(time.CLOCK_BOOTTIME)
    elif sys.platform == "darwin":  # noqa: RET505 - mypy follows only this form
        return time.clock_gettime(time.CLOCK_MONOTONIC)
    else:
        return time.monotonic()


class Link:
    """Made by `dial` and by the Hub. Whoever gets one from `dial` must `close` it.

    A message that fits one frame overtakes split ones, and both overtake chunks. Order is kept among each sort.
    """

    def __init__(self, socket: Socket, channel: Channel, timing: Timing) -> None:
        self._socket = socket
        self._channel = channel
        self._timing = timing
        self._outbox = Outbox()
        self._inbox: deque[tuple[Message, int]] = deque()
        self._inbox_bytes = 0
        self._inbox_filled = asyncio.Event()
        self._inbox_room = asyncio.Event()
        self._heard_at = elapsed_s()
        self._error: GatewayError | None = None
        self._ended = asyncio.Event()
        self._linger_s = 0.0
        self.url = ""
        """On a device, the one at which Mind answered."""
        self.on_address: Callable[[NewAddress], None] | None = None
        self.on_heard: Callable[[Heard], None] | None = None
        """These two sorts of message go here as they arrive, and are not received."""
        self._task = asyncio.create_task(self._run(), name="link")

    @property
    def closed(self) -> bool:
        return self._error is not None

    @property
    def silent_s(self) -> float:
        """How long ago the peer was last heard."""
        return elapsed_s() - self._heard_at

    @property
    def listening(self) -> bool:
        """False while so much waits to be received that nothing more is read."""
        return self._inbox_bytes < INBOX_BYTES

    async def send(self, message: Message) -> None:
        """Queue a message, waiting for room. Returning does not mean that it arrived; cancelling sends none of it.

        Raises LinkClosed, or Unsendable (MessageTooLarge is one), which leaves the link as it was.
        """
        if not await self._outbox.put(frames_of(message)):
            raise LinkClosed(str(self._error))

    def offer(self, message: Message) -> bool:
        """Queue a message that may be lost, unless the link is busy or closed. Raises Unsendable."""
        return not self._outbox.busy and self._outbox.put_now(frames_of(message))

    def forward(self, message: Message) -> None:
        """Queue a message without waiting for room. The caller bounds how many, with `chunk_backlog_bytes`."""
        self._outbox.put_now(frames_of(message))

    @property
    def chunk_backlog_bytes(self) -> int:
        return self._outbox.chunk_bytes

    async def receive(self) -> Message:
        """The next message of a known type. Cancelling loses nothing.

        After the last one it raises why the link ended: LinkClosed, ProtocolError, or what a Goodbye stands for.
        """
        while not self._inbox:
            if self._error:
                raise self._error
            self._inbox_filled.clear()
            await self._inbox_filled.wait()
        message, size = self._inbox.popleft()
        self._inbox_bytes -= size
        self._inbox_room.set()
        return message

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> Message:
        """As `receive`, but LinkClosed ends the loop."""
        try:
            return await self.receive()
        except LinkClosed:
            raise StopAsyncIteration from None

    async def ended(self) -> GatewayError:
        """Wait until the link has ended, and return why."""
        while self._error is None:
            await self._ended.wait()
        return self._error

    def end(self, goodbye: Goodbye | None = None) -> None:
        """Begin to `close`, without waiting."""
        self._inbox.clear()  # even if the peer left first: a revoked device's last words are not acted on
        if not self.closed:
            self._linger_s = self._timing.close_s
            self._end(LinkClosed(goodbye.message if goodbye else "The link was closed."), goodbye)

    def abandon(self, cause: str) -> None:
        """End the link as silence would, with no wait for the peer."""
        self._end(LinkClosed(cause))

    async def close(self, goodbye: Goodbye | None = None) -> None:
        """End the link, dropping what was not received yet. If this is cancelled, the closing goes on.

        What is queued gets `Timing.close_s` to leave, except that a goodbye does not wait for split messages.
        """
        self.end(goodbye)
        await asyncio.shield(self._task)

    def _end(self, error: GatewayError, goodbye: Goodbye | None = None) -> None:
        if self._error is None:
            self._error = error
            self._outbox.close(frames_of(goodbye) if goodbye else None)
            self._inbox_filled.set()
            self._ended.set()

    async def _run(self) -> None:
        try:
            async with asyncio.TaskGroup() as tasks:
                reader, writer = tasks.create_task(self._read()), tasks.create_task(self._write())
                await self._keep_time()
                reader.cancel()
                deadline = elapsed_s() + self._linger_s
                await asyncio.wait([writer], timeout=self._linger_s)
                writer.cancel()
            self._linger_s = max(deadline - elapsed_s(), 0)
        finally:
            self._end(LinkClosed("The link was stopped."))
            await hang_up(self._socket, self._linger_s)

    async def _keep_time(self) -> None:
        """Until the link ends, ask for heartbeats and watch for silence."""
        beat_at = elapsed_s() + self._timing.heartbeat_s
        while not self.closed:
            with suppress(TimeoutError):
                async with asyncio.timeout(min(beat_at - elapsed_s(), self._timing.silence_s - self.silent_s)):
                    await self._ended.wait()
            if self.silent_s >= self._timing.silence_s:
                what = "heard on" if self.listening else "read from"
                self._end(LinkClosed(f"Nothing was {what} the link for {self.silent_s:.0f} s."))
            elif elapsed_s() >= beat_at:
                beat_at = elapsed_s() + self._timing.heartbeat_s
                self._outbox.beat()

    async def _write(self) -> None:
        # The reader reports a closed socket, after it has seen any Goodbye that explains it.
        with suppress(LinkClosed):
            sent = 0
            while (frame := await self._outbox.next()) is not None:
                await self._socket.send(self._channel.seal(frame))
                if (sent := sent + 1) % BURST_FRAMES == 0:
                    await asyncio.sleep(0)  # a send need not yield, and the loop must get to notice a broken socket

    async def _read(self) -> None:
        try:
            while True:
                self._take(await self._socket.recv())
                while self._inbox_bytes >= INBOX_BYTES:
                    self._inbox_room.clear()
                    await self._inbox_room.wait()
        except GatewayError as error:
            self._end(error)

    def _take(self, frame: bytes) -> None:
        data = self._channel.open(frame)
        self._heard_at = elapsed_s()
        if data is None or self.closed:
            return
        if (message := data if isinstance(data, Chunk) else decode(data)) is None:
            return
        if isinstance(message, Goodbye):
            raise goodbye_error(message.code, message.message)
        if type(message) is NewAddress or type(message) is Heard:
            self._take_aside(message)
            return
        size = len(data.data if isinstance(data, Chunk) else data) + QUEUE_ENTRY_BYTES
        self._inbox.append((message, size))
        self._inbox_bytes += size
        self._inbox_filled.set()

    def _take_aside(self, message: NewAddress | Heard) -> None:
        if isinstance(message, NewAddress) and self.on_address:
            self.on_address(message)
        elif isinstance(message, Heard) and self.on_heard:
            self.on_heard(message)
