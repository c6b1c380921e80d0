"""A Face's methods for the Memory Pack."""

from __future__ import annotations

import asyncio
from contextlib import suppress

from gateway_core import wire
from halfpi_face._client.connection import Connection
from halfpi_face._client.sending import send


class MemoryFileMethods(Connection):
    async def memory_files(self, project: str | None = None) -> list[wire.MemoryFileInfo]:
        """How the Memory Pack of that project, or of each, stands on its Hands."""
        return await send(self._caller, wire.ListMemoryFiles, project=project)

    async def sync_memory_files(
        self, project: str | None = None, *, wait_s: float = 10, request_id: str | None = None
    ) -> list[wire.MemoryFileInfo]:
        """Write the files again, also after a refusal. It waits up to `wait_s` for the Hands that are online."""
        await send(self._caller, wire.SyncMemoryFiles, request_id, project=project)
        with suppress(TimeoutError):
            async with asyncio.timeout(wait_s):
                mark = await send(self._caller, wire.AwaitChange, after=None)
                while any(file.busy for file in await self.memory_files(project)):
                    mark = await send(self._caller, wire.AwaitChange, after=mark)
        return await self.memory_files(project)
