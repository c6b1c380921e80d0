"""How far a schedule has been dealt with, and what is due when the clock shows a time. It does no I/O."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice, takewhile

from halfpi_mind.packs.triggers import limits

Times = Callable[[float], Iterator[float]]
"""The scheduled times that are later than the given one, in order."""


@dataclass(frozen=True)
class Due:
    """The scheduled times that have passed since the last look. Only the last of them can run."""

    first: float
    last: float
    count: int
    """Counting stops one past `MISSED_COUNTED`."""


@dataclass(frozen=True)
class Cursor:
    at: float
    """No time up to this one is due."""
    rewound_from: float | None = None
    """Where it was before the clock was set far back. A clock that returns there has missed nothing on the way."""

    def moved_to(self, now: float, times: Times) -> tuple["Cursor", Due | None]:
        if now < self.at - limits.CLOCK_CORRECTION_S:
            return Cursor(now, self.at), None
        if now <= self.at:
            return self, None
        if self.rewound_from is not None and now >= self.rewound_from:
            return Cursor(now), _between(max(self.at, self.rewound_from), now, times)
        return Cursor(now, self.rewound_from), _between(self.at, now, times)


def _between(after: float, until: float, times: Times) -> Due | None:
    passed = list(islice(takewhile(lambda time: time <= until, times(after)), limits.MISSED_COUNTED + 1))
    if not passed:
        return None
    return Due(passed[0], _last(passed[-1], until, times), len(passed))


def _last(known: float, until: float, times: Times) -> float:
    """The last time up to `until`, by bisection, since a clock can jump over millions of them."""
    bound = until
    while (following := next(times(known), None)) is not None and following <= until:
        middle = (following + bound) / 2
        later = next(times(middle), None)
        known, bound = (later, bound) if later is not None and later <= until else (following, middle)
    return known
