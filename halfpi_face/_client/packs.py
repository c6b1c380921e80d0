"""A Face's methods for packs."""

from __future__ import annotations

from collections.abc import Mapping

from pydantic import JsonValue

from gateway_core import wire
from halfpi_face._client.connection import Connection
from halfpi_face._client.following import Turn
from halfpi_face._client.sending import send


class PackMethods(Connection):
    async def packs(self) -> list[wire.PackInfo]:
        return await send(self._caller, wire.ListPacks)

    async def pack(self, pack: str) -> wire.PackDetail:
        """By name or id."""
        return await send(self._caller, wire.ShowPack, pack=pack)

    async def run_pack(
        self, pack: str, inputs: Mapping[str, JsonValue] | None = None, *, request_id: str | None = None
    ) -> wire.PackRunInfo:
        """Start a run, and return once it is admitted. Raises `Refused`, naming the limit, if it is not."""
        return await send(self._caller, wire.RunPack, request_id, pack=pack, inputs=dict(inputs or {}))

    async def pack_webhook(
        self, pack: str, *, rotate: bool = False, same_bodies: bool | None = None, request_id: str | None = None
    ) -> wire.PackWebhook:
        """Its URL and secret. `rotate` replaces the secret, and `same_bodies` lets a repeated body start a run."""
        return await send(
            self._caller, wire.OpenPackWebhook, request_id, pack=pack, rotate=rotate, same_bodies=same_bodies
        )

    def turn_of(self, run: wire.PackRunInfo) -> Turn:
        """A pack run's turn, to follow, wait for or cancel."""
        return Turn(self._caller, wire.Accepted(turn=run.turn, conversation=run.conversation, after=0))

    async def pack_state(self, pack: str) -> dict[str, str]:
        """What its completed runs have kept with `set_state`."""
        return await send(self._caller, wire.ShowPackState, pack=pack)

    async def clear_pack_state(self, pack: str, key: str | None = None, *, request_id: str | None = None) -> int:
        """Remove one key or all, and say how many there were."""
        return await send(self._caller, wire.ClearPackState, request_id, pack=pack, key=key)

    async def pack_runs(self, pack: str, *, before: str | None = None, limit: int = 50) -> list[wire.PackRunInfo]:
        """The newest first. `before` is the last of the previous page."""
        runs = page = await send(self._caller, wire.ListPackRuns, pack=pack, before=before, limit=limit)
        while page and len(runs) < limit:  # Mind ends a page early if its inputs are large
            page = await send(self._caller, wire.ListPackRuns, pack=pack, before=runs[-1].id, limit=limit - len(runs))
            runs = runs + page
        return runs

    async def pack_run(self, run: str) -> wire.PackRunInfo:
        return await send(self._caller, wire.ShowPackRun, run=run)
