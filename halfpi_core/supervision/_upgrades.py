"""Starting again when an installer has replaced our files, so that old code never loads a piece of the new."""

import logging
import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from typing import NoReturn

from halfpi_core._stopping import caught
from halfpi_core.supervision import _limits as limits
from halfpi_core.supervision._files import Files

log = logging.getLogger(__name__)


class UpgradeWatch:
    """A thread that ends the part with SIGTERM once the new files are whole, and an import hook for until then.

    An import cannot wait for an orderly end, so it restarts the process on the spot. That is a crash, which every
    part is built to survive.
    """

    def __init__(self, files: Files, restart: Callable[[], NoReturn]) -> None:
        self.upgraded = False
        """Whether the SIGTERM was ours."""
        self._files, self._restart = files, restart
        self._ended = threading.Event()
        self._looking = threading.local()
        self._hold_until: float | None = None

    @property
    def stopped(self) -> bool:
        """Somebody else has asked it to stop, so it must not start again."""
        return len(caught) > self.upgraded

    def __enter__(self) -> "UpgradeWatch":
        sys.meta_path.insert(0, self)
        threading.Thread(target=self._watch, name="upgrades", daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._ended.set()
        sys.meta_path.remove(self)

    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name.partition(".")[0] not in sys.stdlib_module_names and not self.still_ours():
            raise ImportError(f"Half-Pi's files were replaced by ones that do not load, so {name} is out of reach.")

    def still_ours(self) -> bool:
        """If the files were replaced, wait for the new ones and do not return. False if they stay broken."""
        if getattr(self._looking, "now", False) or not self._files.replaced():
            return True
        self._hold_until = self._hold_until or time.monotonic() + limits.HOLD_S
        while not self.upgraded:
            if time.monotonic() > self._hold_until:
                return False
            if self._whole():
                break
        if self._files.replaced():  # or the installer failed, and has put them back
            if self.stopped:
                log.warning("Half-Pi was upgraded while it was stopping. Stopping at once.")
                os._exit(0)
            log.warning("Half-Pi was upgraded. Restarting at once; running work carries on.")
            self._restart()
        return True

    def _watch(self) -> None:
        told = False
        while not self._ended.wait(limits.LOOK_S) and not self.stopped:
            if not self._files.replaced():
                told, self._hold_until = False, None
            elif self._whole() and self._files.replaced() and not (self._ended.is_set() or self.stopped):
                log.warning("Half-Pi was upgraded. Restarting; running work carries on.")
                self.upgraded = True
                signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGTERM)
                return
            elif not told:
                told = True
                log.warning("Half-Pi's files are being replaced. This process carries on until the new ones load.")

    def _whole(self) -> bool:
        self._looking.now = True
        try:
            return self._files.whole()
        finally:
            self._looking.now = False
