"""Reading a provider's HTTP response, with bounds on its size and its silences."""

import asyncio
import re
from codecs import BOM_UTF8
from collections.abc import AsyncIterator, Mapping
from contextlib import suppress

from pydantic import ValidationError

from halfpi_mind.models import limits
from halfpi_mind.models.draft import Draft
from halfpi_mind.models.failures import Failure, cut_short, http_failure, quote, too_large
from halfpi_mind.models.interface import Reply
from halfpi_mind.models.settings import ModelSettings
from halfpi_mind.models.sse import EventDecoder

_PADDING = re.compile(rb"\A(?:\s|%s)++" % BOM_UTF8)
"""Blank lines keep a waiting connection open."""


class Watchdog:
    """Ends an attempt that makes no headway. Pings show that the link is alive, but are no headway."""

    def __init__(self, settings: ModelSettings, timeout: asyncio.Timeout) -> None:
        self._settings = settings
        self._timeout = timeout
        self._clock = asyncio.get_running_loop().time
        self._size = 0
        self._silent = False
        self._headway_at = self._clock()
        self.heard(0)

    @property
    def fruitless_s(self) -> float:
        """The time since the reply last grew, or since the attempt began."""
        return self._clock() - self._headway_at

    def heard(self, reply_size: int) -> None:
        now = self._clock()
        if reply_size > self._size:
            self._size, self._headway_at = reply_size, now
        without_headway = self._headway_at + self._settings.timeout
        without_bytes = now + self._settings.stall_timeout
        self._silent = self._size > 0 and without_bytes < without_headway
        if not self._timeout.expired():
            self._timeout.reschedule(without_bytes if self._silent else without_headway)

    def failure(self) -> Failure:
        setting = "stall_timeout" if self._silent else "timeout"
        seconds = self._settings.stall_timeout if self._silent else self._settings.timeout
        advice = f"If the model is just slow, raise its {setting} in mind.toml."
        return Failure(f"timed out: nothing came for {seconds:g} s", retry=True, advice=advice)


async def read_refusal(
    status: int, headers: Mapping[str, str], chunks: AsyncIterator[bytes], broken: type[Exception]
) -> Failure:
    """The failure that a response other than 2xx stands for, quoting as much of its body as comes promptly."""
    body = b""
    with suppress(TimeoutError, broken):
        async with asyncio.timeout(limits.ERROR_BODY_WAIT_S):
            while len(body) < limits.ERROR_BODY_MAX_BYTES and (chunk := await anext(chunks, b"")):
                body += chunk
    return http_failure(status, headers, body[: limits.ERROR_BODY_MAX_BYTES].decode(errors="replace"))


async def read_reply(chunks: AsyncIterator[bytes], draft: Draft, watchdog: Watchdog, broken: type[Exception]) -> Reply:
    """Read a 2xx body, whatever its Content-Type claims. `broken` is what `chunks` raises for a network error."""
    start = b""
    while BOM_UTF8.startswith(start) and (chunk := await anext(chunks, None)) is not None:
        start = _PADDING.sub(b"", start + chunk)
    try:
        if start.startswith((b"{", b"[", b"<")):
            await _read_document(start, chunks, draft)
        else:
            await _read_events(start, chunks, draft, watchdog)
        reply = draft.finish()
    except ValidationError as error:
        field = ".".join(map(str, error.errors()[0]["loc"])) or "event"
        raise Failure(f"sent a reply with a malformed {field}", retry=True) from None
    except (ValueError, RecursionError) as error:
        raise Failure(f"sent a malformed reply: {error}", retry=True) from None
    with suppress(TimeoutError, broken):
        async with asyncio.timeout(limits.BODY_END_WAIT_S):
            async for _ in chunks:
                pass
    return reply


async def _read_events(start: bytes, chunks: AsyncIterator[bytes], draft: Draft, watchdog: Watchdog) -> None:
    decoder, total, head = EventDecoder(), 0, bytearray()
    chunk: bytes | None = start
    while chunk is not None:
        if (total := total + len(chunk)) > limits.STREAM_MAX_BYTES:
            raise too_large(f"a stream of over {limits.STREAM_MAX_BYTES} bytes")
        if not decoder.saw_field:
            head += chunk[: limits.ERROR_BODY_MAX_BYTES - len(head)]
        for event in decoder.feed(chunk):
            draft.add_event(event)
            if draft.ended:
                return
        watchdog.heard(draft.size)
        chunk = await anext(chunks, None)
    for event in decoder.feed(b"\n\n"):  # some servers leave out the last blank line
        try:
            draft.add_event(event)
        except ValueError:
            raise cut_short() from None
    if head and not decoder.saw_field:
        raise _not_a_model(head.decode(errors="replace"))


async def _read_document(start: bytes, chunks: AsyncIterator[bytes], draft: Draft) -> None:
    body = bytearray(start)
    async for chunk in chunks:
        body += chunk
        if len(body) > limits.EVENT_MAX_BYTES:
            raise too_large(f"an answer of over {limits.EVENT_MAX_BYTES} bytes")
    text = body.decode(errors="replace")
    if not text.startswith("<"):
        draft.add_document(text)
    if not draft.ended:
        raise _not_a_model(text)


def _not_a_model(body: str) -> Failure:
    said = quote(body[: limits.ERROR_BODY_MAX_BYTES])
    return Failure(f"answered with something other than a reply: {said}", advice="Check api and base_url in mind.toml.")
