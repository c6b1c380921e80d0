"""The watches that Mind has asked for on one link."""

import asyncio
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from gateway_core.wire import FilesNoted, WatchFiles, WatchState
from halfpi_hand.runs.uplink import Uplink
from halfpi_hand.watching import limits
from halfpi_hand.watching.watch import Surroundings, Watch

_TOO_MANY = f"This Hand is at its limit of {limits.WATCHES} packs that watch files. Pause or remove one."


class WatchService:
    def __init__(self, around: Surroundings, uplink: Uplink) -> None:
        self._around, self._uplink = around, uplink
        self._watches: dict[str, tuple[Watch, asyncio.Task[None]]] = {}

    async def receive(self, message: WatchFiles | FilesNoted, tasks: asyncio.TaskGroup) -> None:
        if isinstance(message, FilesNoted):
            if message.watch in self._watches:
                self._watches[message.watch][0].note(message)
            return
        wanted = {each.id: each for each in message.watches[: limits.WATCHES]}
        kept = {id for id, (watch, _) in self._watches.items() if id in wanted and watch.digest == wanted[id].digest}
        if ending := [self._watches.pop(id)[1] for id in self._watches.keys() - kept]:
            for task in ending:
                task.cancel()
            await asyncio.wait(ending)
        _forget_all_but(self._around.folder, wanted)
        for id in wanted.keys() - self._watches.keys():
            watch = Watch(wanted[id], self._around, self._uplink.send)
            self._watches[id] = watch, tasks.create_task(watch.run(), name=f"watch {id}")
        for each in message.watches[limits.WATCHES :]:
            await self._uplink.send(WatchState(watch=each.id, problem=_TOO_MANY))


def _forget_all_but(folder: Path, kept: Collection[str]) -> None:
    with suppress(OSError):
        for path in folder.iterdir():
            if path.name.lstrip(".").partition(".")[0] not in kept:  # a ledger is staged as .ID.RANDOM
                path.unlink(missing_ok=True)
