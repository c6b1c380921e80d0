"""Sharing a PostgreSQL store: standing by, and being the active Mind for as long as the lease lasts."""

import asyncio
import hashlib
import logging
import os
import socket
import time
from collections.abc import Callable, Coroutine
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from gateway_core import Identity
from halfpi_core import HalfPiError
from halfpi_core.listening import Address
from halfpi_mind import limits
from halfpi_mind.errors import Unavailable
from halfpi_mind.server import files
from halfpi_mind.server.vetting import Unfit, Vetting
from halfpi_mind.store.location import Location
from halfpi_mind.store.postgresql.failures import Unreachable
from halfpi_mind.store.postgresql.lease import Claimant, Lease, Tenancy
from halfpi_mind.store.term import Term

log = logging.getLogger(__name__)

_BOOT_ID = Path("/proc/sys/kernel/random/boot_id")


class Candidate:
    """A Mind that wants the lease. Its process must hold the lock of its folder."""

    def __init__(self, location: Location, folder: Path, identity: Identity, address: Address) -> None:
        name = f"the Mind on {socket.gethostname()} ({address}, process {os.getpid()})"
        self._lease = Lease(location, Claimant(name, _seat(folder / files.LOCK), identity.public_key))
        self._vetting = Vetting(location, folder, identity, self._lease.peek)
        self._vetted: int | None = None
        self._outlived_a_term = False

    async def take_turns(
        self,
        be_active: Callable[[Term], Coroutine[Any, Any, None]],
        stand_by: Callable[[str], None],
        stop: asyncio.Event,
    ) -> None:
        """Until `stop` is set. `be_active` is cancelled when its term ends, and `stand_by` is told each new reason.

        A database that fails the first look is an error, since the setting may be wrong. Later it is waited for.
        """
        told: str | None = None
        with closing(self._lease):
            while not stop.is_set():
                try:
                    found = await self._attempt()
                except HalfPiError as error:
                    if told is None or isinstance(error, Unfit):
                        raise
                    found = str(error)
                why = await self._serve(found, be_active) if isinstance(found, Tenancy) else found
                if why != told and not stop.is_set():
                    log.log(logging.WARNING if isinstance(found, Tenancy) else logging.INFO, "Standing by. %s", why)
                    stand_by(told := why)
                with suppress(TimeoutError):
                    await asyncio.wait_for(stop.wait(), limits.LEASE_POLL_S)

    async def _attempt(self) -> Tenancy | str:
        """The lease, or why not."""
        impatience = asyncio.get_running_loop().call_later(limits.LEASE_ANSWER_S, self._lease.interrupt)
        try:
            return await asyncio.to_thread(self._look_and_take)
        finally:
            impatience.cancel()

    def _look_and_take(self) -> Tenancy | str:
        while True:
            holder = self._lease.look()
            if (free := self._lease.is_free(holder)) or holder.token != self._vetted:
                self._vetting.check(holder, is_active=not free)
                self._vetted = holder.token
            if not free:
                return f"The lease is held by {holder.name}."
            if tenancy := self._lease.take(holder):
                self._lease.close()
                return tenancy

    async def _serve(self, tenancy: Tenancy, be_active: Callable[[Term], Coroutine[Any, Any, None]]) -> str:
        """Returns why it is over."""
        term, awake_at = tenancy.term, time.monotonic()
        tenancy.is_hung = lambda: time.monotonic() - awake_at > limits.HUNG_S
        term.is_comeback = self._outlived_a_term
        log.info("This Mind has the lease, with the token %d.", term.token)
        work = asyncio.create_task(be_active(term))
        term.on_end(work.cancel)
        try:
            while not work.done():
                awake_at = time.monotonic()
                await asyncio.wait([work], timeout=limits.LEASE_RENEWAL_S)
            if (failure := None if work.cancelled() else work.exception()) and term.lasts:
                if not isinstance(failure, Unreachable | Unavailable):
                    raise failure
                return str(failure)
            return f"This Mind was the active one, but {term.why_ended}."
        finally:
            self._outlived_a_term = not tenancy.abdicated  # a turn may be what stops the loop
            await asyncio.to_thread(tenancy.release)


def _seat(lock: Path) -> str:
    """Names one file under one running kernel. Since this process has that file's lock, no other with this seat lives.

    A copy of the folder is another file, and a clone of the machine has another boot.
    """
    try:
        boot = _BOOT_ID.read_text()
    except OSError:
        import psutil

        boot = f"{socket.gethostname()} {psutil.boot_time()}"
    file = lock.stat()
    return hashlib.sha256(f"{boot} {file.st_dev} {file.st_ino}".encode()).hexdigest()[:32]
