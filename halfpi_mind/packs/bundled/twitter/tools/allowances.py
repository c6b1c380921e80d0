"""X's rate limits, as its headers last gave them. They are kept between runs."""

import math
import sqlite3
import time
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime

from . import limits

_WINDOWS = ("x-rate-limit", "x-user-limit-24hour", "x-app-limit-24hour")


def moment(seconds: float) -> str:
    """Rounded up to a minute, since it is a time to wait for."""
    return f"{datetime.fromtimestamp(math.ceil(seconds / 60) * 60, UTC):%Y-%m-%d %H:%M} UTC"


@dataclass(frozen=True)
class Allowances:
    db: sqlite3.Connection
    keys: str

    def shortage(self, endpoint: str, wanted: int = 1) -> str | None:
        """Why so many requests cannot be made now, if they cannot."""
        row = self.db.execute(
            "SELECT remaining, reset FROM allowances WHERE keys = ? AND endpoint = ? AND remaining < ? AND reset > ?"
            " ORDER BY reset DESC",
            (self.keys, endpoint, wanted, time.time()),
        ).fetchone()
        if row is None:
            return None
        left = f"has room for {row['remaining']} of {wanted} requests" if row["remaining"] else "is used up"
        return f"X's rate limit for {endpoint} {left} until {moment(row['reset'])}."

    def note(self, endpoint: str, status: int, headers: Mapping[str, str]) -> None:
        for window in _WINDOWS:
            remaining, reset = (_number(headers.get(f"{window}-{part}")) for part in ("remaining", "reset"))
            if remaining is not None and reset is not None:
                self._keep(endpoint, window, remaining, reset)
        if status == 429 and not self.shortage(endpoint):
            wait_s = _number(headers.get("retry-after")) or limits.DEFAULT_WAIT_S
            self._keep(endpoint, "refusal", 0, time.time() + wait_s)

    def _keep(self, endpoint: str, window: str, remaining: int, reset: float) -> None:
        row = (self.keys, endpoint, window, remaining, min(reset, time.time() + limits.LONGEST_WAIT_S))
        self.db.execute("REPLACE INTO allowances VALUES (?, ?, ?, ?, ?)", row)


def _number(header: str | None) -> int | None:
    return int(header) if header and header.isdecimal() and len(header) < 15 else None
