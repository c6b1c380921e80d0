"""The step between a series' dates."""

from calendar import monthrange
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise

import numpy as np

_STEPS = {
    ("months", 1): ("month", 12),
    ("months", 3): ("quarter", 4),
    ("months", 6): ("half-year", 2),
    ("months", 12): ("year", 1),
    ("weekdays", 1): ("working day", 5),
    ("seconds", 3600): ("hour", 24),
    ("seconds", 86_400): ("day", 7),
    ("seconds", 7 * 86_400): ("week", 52),
}


@dataclass(frozen=True)
class Spacing:
    start: datetime
    unit: str
    size: int
    month_end: bool = False

    @property
    def name(self) -> str:
        step = timedelta(seconds=self.size) if self.unit == "seconds" else f"{self.size} {self.unit}"
        return _STEPS.get((self.unit, self.size), (f"step of {step}".removesuffix(", 0:00:00"),))[0]

    @property
    def season(self) -> int:
        """The steps in the usual cycle, or 1."""
        daily = 86_400 // self.size if self.unit == "seconds" and 86_400 % self.size == 0 and self.size >= 300 else 1
        return _STEPS.get((self.unit, self.size), ("", daily))[1]

    def position(self, date: datetime) -> int:
        return round(_distance(self.start, date, self.unit) / self.size)

    def date(self, position: int) -> datetime:
        if self.unit == "months":
            year, month = divmod(self.start.year * 12 + self.start.month - 1 + position * self.size, 12)
            last = monthrange(year, month + 1)[1]
            return self.start.replace(year, month + 1, last if self.month_end else min(last, self.start.day))
        if self.unit == "weekdays":
            weeks, weekday = divmod(self.start.weekday() + position, 5)
            return self.start + timedelta(weeks=weeks, days=weekday - self.start.weekday())
        return self.start + timedelta(seconds=position * self.size)


def _distance(start: datetime, end: datetime, unit: str) -> int:
    if unit == "months":
        return (end.year - start.year) * 12 + end.month - start.month
    return int(np.busday_count(start.date(), end.date()) if unit == "weekdays" else (end - start).total_seconds())


def spacing_of(dates: Iterable[datetime]) -> tuple[Spacing | None, float]:
    """The commonest step, and the share of its positions that have a date. None if dates lie between the steps."""
    ordered = sorted(set(dates))
    if len(ordered) < 3:
        return None, 0
    days = len({date.date() for date in ordered})
    if len({(date.year, date.month) for date in ordered}) == len(ordered):
        unit = "months"
    elif days == len(ordered) >= 10 and {date.weekday() for date in ordered} == set(range(5)):
        unit = "weekdays"
    else:
        unit = "seconds"
    steps = [_distance(a, b, unit) for a, b in pairwise(ordered)]
    if unit == "seconds" and days == len(ordered):  # the time of day may wander
        steps = [(b.date() - a.date()).days * 86_400 for a, b in pairwise(ordered)]
    size = Counter(steps).most_common(1)[0][0]
    if size == 0 or any(step % size for step in steps) or (unit == "weekdays" and size > 1):
        return None, 0
    spacing = Spacing(ordered[0], unit, size, all((date + timedelta(days=1)).day == 1 for date in ordered))
    positions = {spacing.position(date) for date in ordered}
    return (spacing, len(ordered) / (max(positions) + 1)) if len(positions) == len(ordered) else (None, 0)
