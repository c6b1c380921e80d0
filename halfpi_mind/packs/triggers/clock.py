"""Looking at the packs' rows when they change or a time comes, and doing nothing in between."""

import logging
import time
from collections.abc import Callable, Sequence
from functools import partial

from halfpi_core import crash_point
from halfpi_mind.limits import STORE_RETRY_S, STUCK_RETRY_S
from halfpi_mind.packs.probing import Prober
from halfpi_mind.packs.records import TOPIC
from halfpi_mind.packs.triggers import limits
from halfpi_mind.store.database import Database
from halfpi_mind.store.pulse import Pulse
from halfpi_mind.store.transaction import Reader, StaleRow, Transaction
from halfpi_mind.store.writer import StoreUnavailable

log = logging.getLogger(__name__)

Survey = Callable[[Reader], tuple[Sequence[str], float | None]]
"""The packs that need a step now, in order, and the time at which another will."""
Step = Callable[[Transaction, str], float | None]
"""Takes one pack's step, and says when it needs the next."""


async def keep_up(database: Database, prober: Prober, name: str, survey: Survey, step: Step) -> None:
    """Until cancelled. Each step is a transaction of its own, so one pack's fault holds up no other."""
    pulse = database.pulse_of(TOPIC)
    while True:
        mark, began = await pulse.past(None), time.time()
        try:
            packs, later = await database.read(survey)
        except Exception:
            log.exception("The packs' %s triggers cannot be read", name)
            packs, later = (), began + STUCK_RETRY_S
        times = [later, *[await _take(database, prober, name, step, pack) for pack in packs]]
        await _rest(pulse, mark, began, min((at for at in times if at is not None), default=None))


async def _take(database: Database, prober: Prober, name: str, step: Step, pack: str) -> float | None:
    try:
        await prober.refresh(pack)
        later, wrote = await database.write(partial(_transact, name=name, step=step, pack=pack))
    except (StoreUnavailable, StaleRow):
        return time.time() + STORE_RETRY_S
    except Exception:
        log.exception("The %s trigger of %s broke", name, pack)
        return time.time() + STUCK_RETRY_S
    if wrote:
        crash_point(f"mind.after.{name}")
    return later


def _transact(tx: Transaction, name: str, step: Step, pack: str) -> tuple[float | None, bool]:
    later = step(tx, pack)
    if tx.wrote:
        crash_point(f"mind.before.{name}")
    return later, tx.wrote


async def _rest(pulse: Pulse, mark: int, since: float, until: float | None) -> None:
    """Until a pack changes, the wall clock reaches that time, or it goes back."""
    if until is None:
        await pulse.past(mark)
        return
    while since <= (now := time.time()) < until:
        since = now
        if await pulse.wait(mark, min(until - now, limits.CLOCK_LOOK_S)):
            return
