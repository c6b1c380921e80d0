"""One HTTP/1.1 connection: h11 on an asyncio transport."""

import asyncio
from collections import deque
from collections.abc import AsyncIterator, Mapping
from typing import cast

import h11
import httpx

from halfpi_mind.models import limits


class Connection(asyncio.Protocol, httpx.AsyncByteStream):
    """Iterating over it gives the present response's body."""

    def __init__(self) -> None:
        self._http = h11.Connection(h11.CLIENT, max_incomplete_event_size=limits.RESPONSE_HEAD_MAX_BYTES)
        self._unread: deque[bytes] = deque()
        """Empty bytes mark the end."""
        self._news = asyncio.Event()
        self._error: Exception | None = None

    async def post(self, target: bytes, headers: Mapping[str, str], body: bytes) -> httpx.Response:
        fields = [*headers.items(), ("Content-Length", str(len(body)))]
        events = h11.Request(method=b"POST", target=target, headers=fields), h11.Data(data=body), h11.EndOfMessage()
        self._transport.write(b"".join([self._http.send(event) or b"" for event in events]))
        while not isinstance(head := await self._next_event(), h11.Response):
            pass  # such as 103 Early Hints
        return httpx.Response(head.status_code, headers=list(head.headers), stream=self)

    async def __aiter__(self) -> AsyncIterator[bytes]:
        while isinstance(event := await self._next_event(), h11.Data):
            yield bytes(event.data)

    def recycle(self) -> bool:
        """Get ready for another request; or close, and return False."""
        if self._http.our_state is self._http.their_state is h11.DONE and self.is_quiet:
            self._http.start_next_cycle()
            return True
        self.close()
        return False

    @property
    def is_quiet(self) -> bool:
        """Between requests: the server has said nothing more and not hung up, and it has taken all that was sent."""
        unsent = self._transport.is_closing() or self._transport.get_write_buffer_size()
        return not (unsent or self._unread or self._http.trailing_data[0])

    def close(self) -> None:
        self._transport.abort()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        self._unread.append(data)
        self._news.set()
        if len(self._unread) >= limits.UNREAD_PIECES:
            self._transport.pause_reading()

    def connection_lost(self, exc: Exception | None) -> None:
        self._error = exc
        self._unread.append(b"")
        self._news.set()

    def eof_received(self) -> None:
        """`connection_lost` would wait until a server that no longer listens has taken the whole request."""
        self.data_received(b"")

    async def _next_event(self) -> object:
        try:
            while (event := self._http.next_event()) is h11.NEED_DATA:
                self._http.receive_data(await self._receive())
        except h11.RemoteProtocolError as error:
            raise httpx.RemoteProtocolError(str(error)) from None
        return event

    async def _receive(self) -> bytes:
        while not self._unread:
            self._news.clear()
            self._transport.resume_reading()
            await self._news.wait()
        if data := self._unread.popleft():
            return data
        if self._error:
            raise httpx.ReadError(str(self._error)) from self._error
        if self._http.their_state is h11.SEND_RESPONSE:
            raise httpx.RemoteProtocolError("the server hung up without a response")
        return b""
