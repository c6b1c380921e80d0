"""A Face's methods for what a pack's runs add up to, and for the files that they made."""

from __future__ import annotations

import base64
import hashlib
from collections.abc import AsyncIterator, Awaitable, Callable
from functools import partial

from gateway_core import wire
from halfpi_face._client.connection import Connection
from halfpi_face._client.sending import send
from halfpi_face._errors import CopyFailed


class Download:
    """A file on its way from a Hand. Iterating gives its bytes in pieces of up to 3 MiB.

    The last piece comes only if the whole has the right hash. Otherwise `CopyFailed` is raised.
    """

    def __init__(self, first: wire.PackFilePiece, read: Callable[..., Awaitable[wire.PackFilePiece]]) -> None:
        self.size, self.sha256 = first.size, first.sha256
        self._first, self._read = first, read

    async def __aiter__(self) -> AsyncIterator[bytes]:
        piece, offset, digest = self._first, 0, hashlib.sha256()
        while True:
            try:
                data = base64.b64decode(piece.data)
            except ValueError:
                data = b""
            digest.update(data)
            offset += len(data)
            if offset >= self.size or not data:
                break
            yield data
            piece = await self._read(offset=offset, stamp=self._first.stamp)
        if offset != self.size or digest.hexdigest() != self.sha256:
            raise CopyFailed("What arrived does not have the file's hash.", "Download it again.")
        yield data


class PackHistoryMethods(Connection):
    async def pack_stats(self, pack: str) -> wire.PackStats:
        """Its success rate, approval wait and cost, and the automatic starts that did not happen."""
        return await send(self._caller, wire.ShowPackStats, pack=pack)

    async def pack_files(self, run: str) -> wire.PackFiles:
        """What a pack run left in its output folder, and the files that it added or changed in a workspace."""
        return await send(self._caller, wire.ListPackFiles, run=run)

    async def open_pack_file(self, run: str, name: str) -> Download:
        """Start downloading one of `pack_files`. It raises `Refused` here, before any bytes, if it cannot be had."""
        read = partial(send, self._caller, wire.ReadPackFile, None, run=run, name=name)
        return Download(await read(), read)
