"""`halfpi-mind doctor`: Mind's folder and store, whether or not Mind runs, and then Mind's own view."""

import asyncio
import os
import sqlite3
import time
from collections.abc import Callable, Iterator
from contextlib import closing
from pathlib import Path

from gateway_core import Identity, Pairing, split_urls
from gateway_core.wire import Check
from halfpi_core import HalfPiError
from halfpi_core.checkup import ask_mind, check_disk, check_permissions, check_process, saved_variables
from halfpi_core.supervision import MIND as PART
from halfpi_mind.checkup import limits
from halfpi_mind.checkup.settings import MIND, check_keys
from halfpi_mind.config import MindConfig, load_mind_config
from halfpi_mind.server import files
from halfpi_mind.server.address import Announcement, announced
from halfpi_mind.store.location import Location

_RESTORE = "Stop Mind, and run `halfpi-mind restore FILE` with your newest backup."


class Examination:
    def __init__(self, folder: Path, owner: Callable[[], Pairing]) -> None:
        self.asked: Pairing | None = None
        self._folder, self._owner = folder, owner
        self._config: MindConfig | None = None
        self._running: Announcement | None = None
        self._saved: dict[str, str] | None = None

    def run(self, *, try_models: bool) -> list[Check]:
        folder = self._folder
        if not folder.exists():
            return [MIND.failed("config", f"There is no {folder}.", "Run `halfpi-mind setup`, or set HALFPI_HOME.")]
        look_there = f"Check that you can read {folder}."
        checks = MIND.probe("permissions", lambda: check_permissions(MIND, folder), look_there)
        checks += MIND.probe("process", self._process, look_there)
        seen = MIND.probe("config", self._settings, "Correct mind.toml, or run `halfpi-mind setup`.")
        seen += MIND.probe("disk", lambda: check_disk(MIND, folder), look_there)
        checks += MIND.probe("identity", self._identity, "Put back the key from a backup.")
        checks += MIND.probe("database", self._database, "Check `database` in mind.toml, and that its server is up.")
        told = ask_mind(self.asked, try_models=try_models) if self.asked else []
        if not self.asked:
            checks.append(MIND.skipped("model", "Only a Mind that is active asks a model, so that it is counted."))
        elif self._config and self._config.public_url:
            checks += MIND.probe("public_url", self._public_url, "Check `public_url` in mind.toml.")
        known_better = {check.name for check in told} | ({"keys"} if self._running else set())
        return [*checks, *(check for check in seen if check.name not in known_better), *told]

    def _process(self) -> Iterator[Check]:
        self._running = announced(self._folder)
        yield from check_process(MIND, PART, self._running.pid if self._running else None)
        if self._running and self._running.standby:
            yield MIND.ok("standby", self._running.standby)
        self._saved = saved_variables(PART)
        os.environ.update(self._saved or {})

    def _settings(self) -> Iterator[Check]:
        self._config = load_mind_config(self._folder)
        yield MIND.ok("config", "mind.toml is valid.")
        for variable in filter(None, (table.key_variable for table in self._config.key_tables)):
            if self._saved is not None and variable not in self._saved:
                os.environ.pop(variable, None)  # the service would not have it
        yield from check_keys(self._config, self._folder)

    def _identity(self) -> Iterator[Check]:
        if (self._folder / files.MIND_KEY).exists():
            Identity.load(self._folder / files.MIND_KEY)
        elif (self._folder / files.DATABASE).exists():
            files.mind_identity(self._folder)  # which raises, and says what to do
        if self._running and not self._running.standby:
            self.asked = self._owner()
        yield from ()

    def _database(self) -> Iterator[Check]:
        from halfpi_mind.store.database import backend_of
        from halfpi_mind.store.migrate import HEAD, known_revision

        files.refuse_half_restored(self._folder)
        if self._config is None:
            yield MIND.skipped("database", "mind.toml says where it is.")
            return
        location = Location.of(self._config.database, self._folder)
        files.refuse_moved(location)
        if location.path and not location.path.exists():
            yield MIND.skipped("database", "Mind makes it when it first starts.")
            return
        backend = backend_of(location)  # says so if the driver is missing
        if location.is_postgresql:
            from halfpi_mind.checkup.postgresql import check_postgresql

            yield from check_postgresql(location, self._folder)
        is_checked = location.path is None or _passes_quick_check(location.path)
        with backend.snapshot() as connection:
            revision = known_revision(connection, location)
        state = f"has schema {revision}" if revision else "is empty"
        pending = "" if revision == HEAD else " Mind brings it up to date when it starts."
        unchecked = "" if is_checked else f" It is too large to check for damage in {limits.INTEGRITY_S} s."
        yield MIND.ok("database", f"{location} {state}.{pending}{unchecked}")

    def _public_url(self) -> Iterator[Check]:
        from halfpi_mind.setup.trials import try_public_url

        async def problems(urls: str) -> list[str | None]:
            return await asyncio.gather(*map(try_public_url, split_urls(urls)))

        if self._config and (urls := self._config.public_url):
            if all(found := asyncio.run(problems(urls))):  # a warning: some routers hide it from the inside only
                fix = "Check `public_url` and `listen` in mind.toml, and any proxy or firewall between them."
                yield MIND.warning("public_url", " ".join(filter(None, found)), fix)
            else:
                yield MIND.ok("public_url", f"Mind answers at {urls}.")


def _passes_quick_check(path: Path) -> bool:
    """False if the time ran out first. Damage is raised."""
    deadline = time.monotonic() + limits.INTEGRITY_S
    try:
        with closing(sqlite3.connect(f"{path.as_uri()}?mode=ro", uri=True)) as connection:
            connection.set_progress_handler(lambda: time.monotonic() > deadline, 10_000)
            (verdict,) = connection.execute("PRAGMA quick_check(1)").fetchone()
    except sqlite3.Error as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_INTERRUPT:
            return False
        if error.sqlite_errorcode & 0xFF not in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
            raise HalfPiError(f"Cannot read {path}: {error}.", "Check its permissions, and its disk.") from None
        verdict = str(error)
    if verdict != "ok":
        raise HalfPiError(f"{path} is damaged: {' '.join(verdict.split())}.", _RESTORE)
    return True
