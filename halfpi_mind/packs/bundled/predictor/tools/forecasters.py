"""Ways to forecast. Each learns its parameters from the start of a series, and then forecasts from later points."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
from statsmodels.tsa.ar_model import AutoReg
from statsmodels.tsa.exponential_smoothing.ets import ETSModel

from .evidence import Array

_FITTED_POINTS = 3000


@dataclass(frozen=True)
class Forecaster:
    name: str
    method: Callable[[Array, int, Array, Array], Array]
    logs: bool = False

    def scaled(self, values: Array) -> Array:
        return np.log(values) if self.logs else values

    def unscaled(self, values: Array) -> Array:
        return np.exp(values) if self.logs else values

    def paths(self, series: Array, learn: int, origins: Array, horizon: int) -> Array:
        """The scaled values after each origin. They depend only on the first `learn` values and the origin's past."""
        skip = max(0, learn - _FITTED_POINTS)
        return self.method(self.scaled(series[skip:]), learn - skip, origins - skip, np.arange(1, horizon + 1))


def baselines(season: int) -> list[Forecaster]:
    seasonal = [Forecaster("the same time last season", partial(_last, season))] if season > 1 else []
    return [Forecaster("the last value", partial(_last, 1)), *seasonal, Forecaster("the mean", _mean)]


def models(season: int, learn: int, positive: bool) -> list[Forecaster]:
    """Those that `learn` points are enough for."""
    found = [
        Forecaster("exponential smoothing", partial(_smooth, False, False, 1)),
        Forecaster("smoothing with a trend", partial(_smooth, True, False, 1)),
        Forecaster("smoothing with a damped trend", partial(_smooth, True, True, 1)),
        Forecaster("autoregression", partial(_regress, False, season)),
        Forecaster("autoregression on changes", partial(_regress, True, season)),
    ]
    if 1 < season < learn:
        found.append(Forecaster("last season plus the usual change", partial(_grown, season)))
    if 1 < season <= learn / 2:
        both = partial(_smooth, True, False, season)
        found += [
            Forecaster("smoothing with seasons", partial(_smooth, False, False, season)),
            Forecaster("smoothing with a trend and seasons", both),
            *([Forecaster("smoothing with growth and seasons", both, logs=True)] if positive else []),
        ]
    return found


def _last(season: int, series: Array, _learn: int, origins: Array, steps: Array) -> Array:
    return np.asarray(series[origins[:, None] + 1 - season + (steps - 1) % season])


def _grown(season: int, series: Array, learn: int, origins: Array, steps: Array) -> Array:
    change = _mean(series[season:] - series[:-season], learn, origins - season, steps)
    return np.asarray(_last(season, series, learn, origins, steps) + change * np.ceil(steps / season))


def _mean(series: Array, _learn: int, origins: Array, steps: Array) -> Array:
    return np.outer(np.cumsum(series)[origins] / (origins + 1), np.ones(len(steps)))


def _standard(series: Array, learn: int) -> tuple[Array, float, float]:
    """The optimisers want values near 1."""
    centre, spread = float(series[:learn].mean()), float(series[:learn].std()) or 1.0
    return (series - centre) / spread, centre, spread


def _smooth(trend: bool, damped: bool, season: int, series: Array, learn: int, origins: Array, steps: Array) -> Array:
    series, centre, spread = _standard(series, learn)
    shape = {"trend": "add" if trend else None, "damped_trend": damped}
    seasons = {"seasonal": "add", "seasonal_periods": season} if season > 1 else {}
    start = ETSModel(series[:learn], **shape, **seasons, initialization_method="heuristic")
    states = ["level", *(["trend"] if trend else []), *(["seasonal"] if seasons else [])]
    initial = {f"initial_{state}": getattr(start, f"initial_{state}") for state in states}
    fitted = start.fit(disp=False, maxiter=50)
    run = ETSModel(series, **shape, **seasons, initialization_method="known", **initial).smooth(fitted.params)
    paths = np.outer(run.level[origins], np.ones(len(steps)))
    if trend:
        paths += np.outer(run.slope[origins], np.cumsum((fitted.damping_trend if damped else 1.0) ** steps))
    if seasons:
        paths += _last(season, run.season, learn, origins, steps)
    return np.asarray(paths * spread + centre)


def _regress(changes: bool, season: int, series: Array, learn: int, origins: Array, steps: Array) -> Array:
    series, centre, spread = _standard(series, learn)
    values = np.diff(series, prepend=series[0]) if changes else series
    orders = [order for order in sorted({1, 2, 3, 5, 9, season, season + 1}) if order <= max(1, learn // 5)]
    fits = [AutoReg(values[int(changes) : learn], order, hold_back=orders[-1]).fit() for order in orders]
    constant, *weights = min(fits, key=lambda fit: fit.aic).params
    recent = values[origins[:, None] - np.arange(len(weights))]
    paths = np.empty((len(origins), len(steps)))
    for step in range(len(steps)):
        paths[:, step] = constant + recent @ weights
        recent = np.column_stack([paths[:, step], recent[:, :-1]])
    return np.asarray((series[origins, None] + paths.cumsum(1) if changes else paths) * spread + centre)
