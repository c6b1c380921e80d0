"""How a daemon takes the signals that stop it: in order, and within a time that nothing can stretch."""

import asyncio
import logging
import os
import queue
import signal
import threading
from collections.abc import Callable
from contextlib import suppress

from halfpi_core._limits import HURRIED_STOP_S

log = logging.getLogger(__name__)

caught: list[int] = []
"""The signals that have asked this process to stop."""


class Stopping:
    """Takes over SIGTERM and SIGINT for the rest of the process.

    The process is ended with status 1 `within_s` after the first, or soon after a second, even if its loop is stuck.
    That is as safe as a crash.
    """

    def __init__(
        self, loop: asyncio.AbstractEventLoop, within_s: float, on_signal: Callable[[int], None] | None = None
    ) -> None:
        self.asked = asyncio.Event()
        self.hurried = asyncio.Event()
        """Set by the second signal."""
        self._loop, self._within_s, self._on_signal = loop, within_s, on_signal
        self._signals: queue.SimpleQueue[int] = queue.SimpleQueue()  # the one queue that a signal handler may use
        threading.Thread(target=self._enforce, name="stopping", daemon=True).start()
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, self._catch)

    async def wait_for(self, is_done: Callable[[], bool], at_most_s: float) -> bool:
        """Give work under way some time, unless hurried. Returns whether it got done."""
        deadline = self._loop.time() + at_most_s
        while not is_done() and not self.hurried.is_set() and self._loop.time() < deadline:
            await asyncio.sleep(0.01)
        return is_done()

    def _catch(self, number: int, _frame: object) -> None:
        caught.append(number)
        self._signals.put(number)
        with suppress(RuntimeError):  # the loop has closed
            self._loop.call_soon_threadsafe(self._tell, number)

    def _tell(self, number: int) -> None:
        again = self.asked.is_set()
        facts = {"event": "stopping", "signal": signal.Signals(number).name}
        log.info("Stopping at once." if again else "Stopping.", extra=facts)
        (self.hurried if again else self.asked).set()
        if self._on_signal:
            self._on_signal(number)

    def _enforce(self) -> None:
        self._signals.get()
        with suppress(queue.Empty):
            self._signals.get(timeout=self._within_s)
            threading.Event().wait(HURRIED_STOP_S)
        cause = "It did not stop in time, and is ended now. The next start carries on from what was recorded."
        last_words = threading.Thread(target=log.error, args=[cause], kwargs={"extra": {"event": "forced"}})
        last_words.start()
        last_words.join(0.2)  # the log may be what it is stuck on
        os._exit(1)
