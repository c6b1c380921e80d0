"""What a running Mind tells `doctor`."""

import asyncio
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from gateway_core import VERSION
from gateway_core.wire import Check, Checkup, Role, TryModels
from halfpi_core.checkup import check_disk
from halfpi_mind.checkup import limits
from halfpi_mind.checkup.hands import check_hands
from halfpi_mind.checkup.models import try_model
from halfpi_mind.checkup.settings import MIND, check_keys
from halfpi_mind.config import MindConfig, load_mind_config
from halfpi_mind.errors import Unavailable
from halfpi_mind.faces.requests import Asker
from halfpi_mind.faces.router import Router
from halfpi_mind.hands.directory import hand_infos
from halfpi_mind.hands.presence import Presence
from halfpi_mind.spending import ledger
from halfpi_mind.store.database import Database
from halfpi_mind.store.schema import stores

_REWRITE = stores.update().values(epoch=stores.c.epoch)


@dataclass(frozen=True)
class CheckupCommands:
    database: Database
    presence: Presence
    config: MindConfig
    folder: Path

    def register(self, router: Router) -> None:
        router.add(Checkup, self.checkup, Role.OBSERVER)
        router.add(TryModels, self.try_models, Role.OPERATOR)

    async def checkup(self, command: Checkup, asker: Asker) -> list[Check]:
        fix = "Run `halfpi-mind doctor` on Mind's machine."
        own = await asyncio.to_thread(MIND.probe, "config", self._of_folder, fix, limits.STORE_S)
        if asker.role is not Role.OPERATOR:  # a mistake in mind.toml may be quoted
            own = [check if check.status == "ok" else _unexplained(check, fix) for check in own]
        return [MIND.ok("version", VERSION), *own, *await self._of_store()]

    async def try_models(self, command: TryModels, asker: Asker) -> list[Check]:
        trials = (try_model(name, self.config, self.folder, self.database) for name in self.config.models)
        return await asyncio.gather(*trials)

    def _of_folder(self) -> Iterator[Check]:
        yield from check_keys(self.config, self.folder)
        yield from check_disk(MIND, self.folder)
        if load_mind_config(self.folder) == self.config:
            yield MIND.ok("config", "mind.toml is valid, and in force.")
        else:
            yield MIND.warning("config", "mind.toml has changed since Mind started.", "Restart Mind.")

    async def _of_store(self) -> list[Check]:
        kind = "PostgreSQL" if self.database.location.is_postgresql else "SQLite"
        checks: list[Check] = []
        fix = "Check that the database is up, and that its disk has room."
        try:
            async with asyncio.timeout(limits.STORE_S):
                checks += check_hands(await self.database.read(lambda reader: hand_infos(reader, self.presence)))
                if over := await self.database.read(lambda reader: ledger.used_up(reader, self.config.budget)):
                    cause, _, way_out = str(over).partition(". ")
                    checks.append(MIND.warning("budget", f"{cause}.", way_out))
                await self.database.write(lambda transaction: transaction.execute(_REWRITE))
        except TimeoutError:
            return [MIND.failed("store", f"{kind} did not answer in {limits.STORE_S} s.", fix), *checks]
        except Unavailable as error:
            return [MIND.failed("store", str(error), fix), *checks]
        return [MIND.ok("store", f"{kind} takes reads and writes."), *checks]


def _unexplained(check: Check, fix: str) -> Check:
    return check.model_copy(update={"detail": "Only an operator is told why.", "fix": fix})
