"""How long a server asks to be left alone."""

import math
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz


def retry_after_s(headers: Mapping[str, str]) -> float | None:
    """`Retry-After`, given as seconds or as a date, which is read by the server's own clock."""
    after = headers.get("retry-after", "")
    with suppress(ValueError):
        return seconds if math.isfinite(seconds := float(after)) and seconds >= 0 else None
    if (then := _instant(after)) is None:
        return None
    return max(0, then - (_instant(headers.get("date", "")) or time.time()))


def _instant(http_date: str) -> float | None:
    try:
        return mktime_tz(fields) if (fields := parsedate_tz(http_date)) else None
    except (ValueError, OverflowError):
        return None
