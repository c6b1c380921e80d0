"""Whether a gain is more than noise, how wide an interval must be, and what an analysis found."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import fft, stats

Array = NDArray[Any]

COVERAGE = 0.9
CHANCE = 0.025
"""A gain counts if luck alone would give one as large less often than this."""
LEAST_GAIN = 0.02
"""And if it takes this share off the baseline's error."""


@dataclass(frozen=True)
class Plot:
    """What happened in the held-out part, beside what was predicted. A forecast's also has its past and future."""

    actual: Array
    predicted: Array
    low: Array | None = None
    high: Array | None = None
    dates: list[Any] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Finding:
    task: str
    target: str
    method: str
    """How the data was split, as a sentence."""
    model: str
    baseline: str
    """The one that was hardest to beat on the held-out data."""
    used: str
    """What made the predictions: the model if it wins, else the baseline that suits the training data."""
    measure: str
    errors: dict[str, float]
    """On the held-out data: of the model, and of each baseline."""
    chance: float
    covered: float
    intervals: str
    """What was covered, as the end of a sentence."""
    details: list[str]
    warnings: list[str]
    suspect: bool = False
    header: list[str]
    predictions: list[list[object]]
    plot: Plot

    @property
    def wins(self) -> bool:
        return beats(self.errors[self.model], self.errors[self.baseline], self.chance)


def beats(error: float, baseline_error: float, chance: float) -> bool:
    return chance < CHANCE and error < (1 - LEAST_GAIN) * baseline_error


def chance_of_gain(gains: Array, overlap: int = 0) -> float:
    """The one-sided p-value of a paired t-test that the mean gain is above zero.

    With `overlap`, the gains are in time order and that many neighbours share their luck. Their variance then comes
    from their slowest cosine waves, each of which is one degree of freedom.
    """
    count = len(gains)
    if count < 3 or gains.mean() <= 0:
        return 1.0
    if overlap:
        freedom = max(2, min(round(0.4 * count ** (2 / 3)) + 1, count // overlap))
        variance = float(np.mean(fft.dct(gains, norm="ortho")[1 : freedom + 1] ** 2))
    else:
        freedom, variance = count - 1, float(gains.var(ddof=1))
    return float(stats.t.sf(gains.mean() / math.sqrt(variance / count), freedom)) if variance else 0.0


def chance_of_wins(gains: Array) -> float:
    """McNemar's exact test, on the cases that only one of the two got right."""
    return float(stats.binom.sf(np.sum(gains > 0) - 1, np.sum(gains != 0), 0.5))


def bound(misses: Array) -> float:
    """The size that a new miss stays within, `COVERAGE` of the time: the conformal quantile."""
    ordered = np.sort(misses[~np.isnan(misses)])
    return float(ordered[min(len(ordered), math.ceil((len(ordered) + 1) * COVERAGE)) - 1]) if len(ordered) else 0.0


def rmse(misses: Array) -> float:
    return float(np.sqrt(np.nanmean(misses**2)))


def figure(value: float) -> str:
    """Four digits, or all of those before the point."""
    return f"{value:,.0f}" if 1000 <= abs(value) < 1e15 else f"{value:.4g}"


def rounded(value: float) -> float:
    return float(f"{value:.10g}" if abs(value) >= 1e5 else f"{value:.6g}")
