"""Times, as people and models write them."""

import re

from halfpi_core import CLOCK, clock_seconds
from halfpi_core.packkit import Failure

_TIME = re.compile(rf"\[?({CLOCK}|\d{{1,6}}(?:\.\d{{1,20}})?) ?s?\]?")


def seconds(text: str | None, default: float = 0) -> float:
    if text is None:
        return default
    if not (found := _TIME.fullmatch(text.strip())):
        raise Failure(f"{text[:40]!r} is not a time.", "Give seconds, as 75.5, or minutes and seconds, as 1:15.5.")
    return clock_seconds(found[1])


def shown(time_s: float) -> str:
    hours, minutes, whole, thousandths = split(round(time_s, 2))
    start = f"{hours}:{minutes:02}" if hours else str(minutes)
    return f"{start}:{whole:02}" + f".{thousandths:03}".rstrip("0").rstrip(".")


def split(time_s: float) -> tuple[int, int, int, int]:
    """Hours, minutes, seconds and milliseconds."""
    whole, thousandths = divmod(round(time_s * 1000), 1000)
    return whole // 3600, whole // 60 % 60, whole % 60, thousandths
