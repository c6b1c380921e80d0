"""A response's body, in pieces of bounded size.

Mind asks for no compression, but some servers compress anyway. httpx would inflate each piece whole, and as often as
the header says, so a few kilobytes could fill the memory before any limit on a reply is looked at.
"""

import asyncio
import zlib
from collections.abc import AsyncIterator

import httpx

from halfpi_mind.models import limits

_ZLIB = ("gzip", "x-gzip", "deflate")


def body_of(response: httpx.Response) -> AsyncIterator[bytes]:
    """Iterating raises httpx.DecodingError for a body that is damaged, or compressed in another way."""
    coding = response.headers.get("content-encoding", "").strip().lower()
    is_packed = coding in (*_ZLIB, "br", "zstd", "compress") or "," in coding  # some servers name a charset there
    return _inflated(response.aiter_raw(), coding) if is_packed else response.aiter_raw()


async def _inflated(pieces: AsyncIterator[bytes], coding: str) -> AsyncIterator[bytes]:
    if coding not in _ZLIB:
        raise httpx.DecodingError("its answer is compressed in a way that was not asked for")
    inflater = zlib.decompressobj(zlib.MAX_WBITS | 32)  # with either header
    async for piece in pieces:
        try:
            while data := inflater.decompress(piece, limits.INFLATED_PIECE_BYTES):
                yield data
                await asyncio.sleep(0)  # or one piece could keep the loop, and every timeout, waiting
                piece = inflater.unconsumed_tail
        except zlib.error as error:
            raise httpx.DecodingError(str(error)) from error
        if inflater.unused_data:  # where zlib would collect all that follows
            raise httpx.DecodingError("its compressed answer goes on past its end")
