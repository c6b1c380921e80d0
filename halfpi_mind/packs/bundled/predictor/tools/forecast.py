"""Forecasts. A series' start fits the models, its middle chooses one and sizes intervals, and its end tests it."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime

import numpy as np

from halfpi_core.packkit import Failure

from . import limits
from .columns import Reader
from .evidence import Array, Finding, Plot, beats, bound, chance_of_gain, figure, rmse, rounded
from .forecasters import Forecaster, baselines, models
from .options import Options, listed, quoted
from .spacing import Spacing, spacing_of
from .table import shown

_MOST_ORIGINS = 2000


@dataclass(frozen=True)
class _Stretch:
    """Forecasts from every measured point from `start - 1` on, of the values before `end`."""

    series: Array
    start: int
    end: int
    horizon: int

    @property
    def origins(self) -> Array:
        origins = np.arange(self.start - 1, self.end - 1)
        return np.asarray(origins[~np.isnan(self.series[origins])])

    @property
    def actual(self) -> Array:
        padded = np.concatenate([self.series[: self.end], np.full(self.horizon, np.nan)])
        return np.asarray(padded[self.origins[:, None] + np.arange(1, self.horizon + 1)])

    def paths(self, method: Forecaster) -> Array:
        return method.paths(_bridged(self.series[: self.end]), self.start, self.origins, self.horizon)

    def misses(self, method: Forecaster) -> Array:
        return np.asarray(method.unscaled(self.paths(method)) - self.actual)

    def scaled_misses(self, method: Forecaster) -> Array:
        return np.asarray(abs(self.paths(method) - method.scaled(self.actual)))


def forecast(reader: Reader, target: str, values: list[float | None], date: str, others: list[str]) -> Finding:
    spacing, series, asked = _series(reader, target, values, date)
    measured = np.flatnonzero(~np.isnan(series))
    held = min(len(measured) // 4, _MOST_ORIGINS)
    cut = int(measured[-held - 1]) + 1  # each stretch starts after a measured point, so no gap is bridged from it
    season, horizon, warnings = _shape(reader.options, spacing, cut, held, asked)
    before = measured[measured < cut]
    least = max(cut // 2, cut - _MOST_ORIGINS, 12, 2 * season + 2 if 2 * season + 8 <= cut else season + 1)
    learn = int(before[min(int(np.searchsorted(before, least - 1)), len(before) - 4)]) + 1
    tested = max(1, min(horizon, held // 2, (cut - learn) // 2))
    middle, end = _Stretch(series, learn, cut, tested), _Stretch(series, cut, len(series), tested)

    model = _choose(middle, season)
    naive = baselines(season if learn >= season else 1)
    misses = {method.name: end.misses(method) for method in (model, *naive)}
    errors = {name: rmse(missed) for name, missed in misses.items()}
    baseline = min(naive, key=lambda method: errors[method.name])
    chance = chance_of_gain(_gains(misses[model.name], misses[baseline.name]), tested)
    fallback = min(naive, key=lambda method: rmse(middle.misses(method)))
    used = model if beats(errors[model.name], errors[baseline.name], chance) else fallback

    widths = np.maximum.accumulate([bound(step) for step in middle.scaled_misses(used).T])
    off = end.scaled_misses(used)
    covered = float(np.sum(off <= widths + 1e-9 * np.nanmax(abs(used.scaled(series)))) / np.sum(~np.isnan(off)))
    widths = np.concatenate([widths, widths[-1] * np.sqrt(np.arange(tested + 1, horizon + 1) / tested)])
    own, plain = (
        m.paths(_bridged(series), len(series), np.array([len(series) - 1]), horizon)[0] for m in (model, fallback)
    )
    path = own if used is model else plain
    table = [*(used.unscaled(path + side * widths) for side in (0, -1, 1)), model.unscaled(own), plain]
    dates = [spacing.date(position) for position in range(len(series) + horizon)]
    if np.nanmin(series) >= 0:
        table = [np.maximum(column, 0) for column in table]
    if tested < horizon:
        warnings.append(f"The series is too short to test more than {tested} steps ahead. Later ones are untested.")
    if season > 1 and learn < 2 * season:
        warnings.append(f"The series is too short to learn a season of {season} steps well.")
    if gaps := len(series) - len(measured):
        warnings.append(
            f"Steps with no value ({gaps:,}) were bridged for fitting, and not scored. If they mean 0, write 0."
        )
    ahead = np.full(len(series), np.nan)
    ahead[end.origins + 1] = used.unscaled(end.paths(used)[:, 0])
    unused = [f"A forecast does not use {listed(others)}. To use them, give `task=regression`."] if others else []
    return Finding(
        task="forecast",
        target=target,
        method=f"The series has {len(measured):,} values, one each {spacing.name}. The model was chosen and fitted "
        f"before {shown(dates[cut])}, and tested on the {held:,} from then on, up to {tested} steps ahead.",
        model=model.name,
        baseline=baseline.name,
        used=used.name,
        measure="RMSE",
        errors=errors,
        chance=chance,
        covered=covered,
        intervals="intervals",
        details=[
            *(_step(dates[len(series) + i], *(c[i] for c in table[:3])) for i in sorted({0, horizon - 1})),
            *unused,
        ],
        warnings=warnings,
        header=[date, "prediction", "low", "high", "by model", "by baseline"],
        predictions=[[shown(day), *map(rounded, row)] for day, *row in zip(dates[len(series) :], *table, strict=True)],
        plot=Plot(series, np.concatenate([ahead, table[0]]), table[1], table[2], dates),
    )


def _gains(own: Array, naive: Array) -> Array:
    """For each origin, from -1 to 1. As plain differences, a baseline's wildest misses would hide a steady gain."""
    own, naive = np.nansum(own**2, 1), np.nansum(naive**2, 1)
    return np.asarray((naive - own) / np.maximum(naive + own, np.finfo(float).tiny))


def _step(date: datetime, value: float, low: float, high: float) -> str:
    return f"For {shown(date)}: {figure(value)} ({figure(low)} to {figure(high)})."


def _bridged(series: Array) -> Array:
    measured = np.flatnonzero(~np.isnan(series))
    return np.asarray(np.interp(np.arange(len(series)), measured, series[measured]))


def _choose(middle: _Stretch, season: int) -> Forecaster:
    errors = {}
    for model in models(season, middle.start, bool(np.nanmin(middle.series) > 0)):
        with suppress(ValueError, np.linalg.LinAlgError):  # too few points for this one
            if np.isfinite(error := rmse(middle.misses(model))):
                errors[model] = error
    if not errors:
        raise Failure("No model could be fitted to this series.", "Give a longer one, with fewer gaps.")
    return min(errors, key=errors.__getitem__)


def _shape(options: Options, spacing: Spacing, cut: int, held: int, asked: int) -> tuple[int, int, list[str]]:
    """The season and the horizon, and warnings about them."""
    season = options.season or spacing.season
    horizon = options.horizon or asked or max(1, min(spacing.season if spacing.season > 1 else 5, 13, held // 3))
    for name, value, most in (("season", season, limits.SEASON), ("horizon", horizon, limits.HORIZON)):
        if not 1 <= value <= most:
            raise Failure(f"A {name} of {value} steps is out of range.", f"Give a `{name}` from 1 to {most}.")
    if season + 6 > cut:
        return 1, horizon, [f"The series is too short to show a season of {season} steps."]
    return season, horizon, []


def _series(reader: Reader, target: str, values: list[float | None], date: str) -> tuple[Spacing, Array, int]:
    """The values at even steps with NaN in the gaps, and how many steps further the table's dates go."""
    dates = reader.dates(date)
    points: dict[datetime, tuple[float, int]] = {}
    for day, value, line in zip(dates, values, reader.table.lines, strict=True):
        if value is None:
            continue
        if day is None:
            raise Failure(f"Line {line} has a {quoted(target)} but no {quoted(date)}.", "Add it, or remove the line.")
        if day in points:
            cause = f"Lines {points[day][1]} and {line} are both for {shown(day)}."
            raise Failure(cause, "A forecast needs one row for each date: add them up, or give `task=regression`.")
        points[day] = value, line
    if len(points) < limits.MIN_POINTS:
        raise Failure(f"Only {len(points)} dates have a {quoted(target)}.", f"A fair test needs {limits.MIN_POINTS}.")
    spacing, filled = spacing_of(points)
    if spacing is None or filled < 0.5:
        advice = (
            "Give one row for each hour, day, week, month or year, with at most half missing; or `task=regression`."
        )
        raise Failure(f"The dates in {quoted(date)} are not evenly spaced.", advice)
    if (length := spacing.position(max(points)) + 1) > limits.POINTS:
        raise Failure(f"The series has {length:,} steps.", f"Give the latest {limits.POINTS:,}, or longer steps.")
    series = np.full(length, np.nan)
    for day, (value, _) in points.items():
        series[spacing.position(day)] = value
    return spacing, series, spacing.position(max(filter(None, dates))) + 1 - length
