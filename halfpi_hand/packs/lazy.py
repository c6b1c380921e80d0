"""The way to a Hand's packs. Until one has come here, nothing else of them is imported."""

import asyncio
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from gateway_core import Identity, Link
from halfpi_hand.runs.active import ActiveRun
from halfpi_hand.runs.uplink import Uplink

if TYPE_CHECKING:
    from halfpi_hand.packs.host import PackHost


class Packs:
    def __init__(self, root: Path, uplink: Uplink, identity: Callable[[], Identity]) -> None:
        self.root, self._uplink, self._identity = root, uplink, identity
        self._begun = asyncio.Event()
        self.present: PackHost | None = None
        if root.is_dir() and any(root.iterdir()):
            self.host()

    def host(self) -> "PackHost":
        if self.present is None:
            from halfpi_hand.packs.host import PackHost

            self.present = PackHost(self.root, self._uplink, self._identity)
            self._begun.set()
        return self.present

    async def report(self, link: Link, active: Callable[[], Iterable[ActiveRun]]) -> None:
        await self._begun.wait()
        await self.host().report(link, active)
