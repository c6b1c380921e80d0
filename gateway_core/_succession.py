"""Refusing a Mind that has been deposed and does not know it yet. No I/O and no clock."""

from dataclasses import dataclass

from gateway_core._limits import OLDER_TERM_S
from gateway_core.wire import Welcome


@dataclass
class Succession:
    """The newest term that a device has been welcomed in. Terms compare only within one epoch of the store."""

    _epoch: str = ""
    _term: int = 0
    _refusing_since: float | None = None

    def accepts(self, welcome: Welcome, now: float) -> bool:
        """A deposed Mind finds out within seconds. One that goes on has the lease, on a server with a slow clock."""
        if welcome.term is not None and welcome.epoch == self._epoch and welcome.term < self._term:
            if self._refusing_since is None:
                self._refusing_since = now
            if now - self._refusing_since < OLDER_TERM_S:
                return False
        self._epoch, self._term, self._refusing_since = welcome.epoch, welcome.term or 0, None
        return True
