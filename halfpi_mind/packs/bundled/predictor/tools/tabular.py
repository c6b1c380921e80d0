"""Regression and classification."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd

from halfpi_core.packkit import Failure

from . import limits
from .columns import Reader
from .evidence import Array, Finding, Plot, beats, chance_of_gain, chance_of_wins, figure, rounded
from .features import Features, leaks, read_features
from .learners import Split, Trial, loss_of, split_rows, trials
from .numerals import numeral
from .options import listed, quoted
from .table import shown


def analyse_rows(
    reader: Reader, target: str, values: list[Any], others: list[str], date: str | None, task: str
) -> Finding:
    known = np.array([row for row, value in enumerate(values) if value is not None], dtype=int)
    asked = np.array([row for row, value in enumerate(values) if value is None], dtype=int)
    labels, answers = _answers(target, [values[row] for row in known], task)
    features = read_features(reader, others)
    frame = features.frame()
    seen = frame.iloc[known]
    split = split_rows(
        seen, None if features.entities is None else features.entities[known], _dates(reader, date, known)
    )
    classes = len(labels)
    model, *baselines = trials(seen, answers, split, frame.iloc[asked], classes)
    actual = answers[split.test]
    losses = {trial.name: loss_of(trial.held, actual) for trial in (model, *baselines)}
    errors = {name: float(loss.mean() if classes else np.sqrt(loss.mean())) for name, loss in losses.items()}
    hardest = min(baselines, key=lambda trial: errors[trial.name])
    gains = pd.Series(losses[hardest.name] - losses[model.name]).groupby(split.groups[split.test]).sum().to_numpy()
    chance = chance_of_wins(gains) if classes else chance_of_gain(gains, int(split.in_time))
    used = model if beats(errors[model.name], errors[hardest.name], chance) else baselines[0]
    suspicions = leaks(features, known[split.train], answers[split.train], bool(classes))
    if not suspicions and not classes and errors[model.name] < 0.01 * errors[hardest.name]:
        suspicions = ["The fit is all but exact. If the target is computed from other columns, name them in `ignore`."]
    if classes:
        parts = _classes(model, hardest, used, actual, labels)
    else:
        parts = _numbers(model, hardest, baselines[0], used, actual)
    cells = [[reader.table.lines[row], *(_echo(c[row]) for c in reader.table.columns.values())] for row in asked]
    return Finding(
        task=task,
        target=target,
        method=_method(split, features, date),
        model=model.name,
        baseline=hardest.name,
        used=used.name,
        measure="wrong answers" if classes else "RMSE",
        errors=errors,
        chance=chance,
        covered=parts.covered,
        intervals=parts.intervals,
        details=[parts.detail],
        warnings=suspicions + features.warnings + _strangers(features, known, asked),
        suspect=bool(suspicions),
        header=["line", *reader.table.columns, *parts.header],
        predictions=[given + made for given, made in zip(cells, parts.rows, strict=True)],
        plot=parts.plot,
    )


def _answers(target: str, values: list[Any], task: str) -> tuple[list[str], Array]:
    """The classes, if any, and each row's number or class."""
    if len(values) < limits.MIN_ROWS:
        raise Failure(f"Only {len(values)} rows have a {quoted(target)}.", f"A fair test needs {limits.MIN_ROWS}.")
    if task == "regression":
        return [], np.array(values, dtype=float)
    labels, codes = np.unique([shown(value) for value in values], return_inverse=True)
    if len(labels) > min(limits.CLASSES, len(values) / 3):
        advice = f"Choose a `target` with numbers, or with at most {limits.CLASSES} classes that each occur often."
        raise Failure(f"{quoted(target)} has {len(labels)} different values, such as {listed([*labels], 3)}.", advice)
    return labels.tolist(), codes


def _dates(reader: Reader, date: str | None, known: Array) -> list[datetime] | None:
    """None unless they put nearly all the rows in order. The rest count as the earliest, so they are never tested."""
    dates = reader.dates(date) if date else []
    found = [day for row in known if dates and (day := dates[row])]
    if len(found) >= 0.8 * len(known) and len(set(found)) >= 20:
        if undated := len(known) - len(found):
            reader.notes.append(f"Rows with no {quoted(date)} ({undated:,}) were used only for fitting.")
        first = min(found)
        return [dates[row] or first for row in known]
    if date:
        reader.notes.append(f"{quoted(date)} is often empty or has under 20 dates, so the test does not follow time.")
    return None


def _method(split: Split, features: Features, date: str | None) -> str:
    which = f"the latest {len(split.test):,} by {quoted(date)}" if split.in_time else f"{len(split.test):,} others"
    return (
        f"The model was chosen and fitted on {len(split.train):,} rows, and tested once on {which}. "
        f"It uses {listed(features.names, 20)}."
    )


def _echo(cell: Any) -> object:
    """A cell for the CSV, where the text -5 would be guarded as a formula."""
    if isinstance(cell, str) and cell.startswith("-") and (n := numeral(cell)) and not n.unit and "," not in cell:
        return cell if n.point is None else n.point
    return cell if isinstance(cell, float) else shown(cell)


def _strangers(features: Features, known: Array, asked: Array) -> list[str]:
    """Warns of rows to predict that are unlike any that the test covered."""
    found = [name for (name, _), texts in features.texts.items() if set(texts[asked]) - set(texts[known])]
    for (name, part), values in features.numbers.items():
        low, high = np.nanmin(values[known], initial=np.inf), np.nanmax(values[known], initial=-np.inf)
        outside = np.any(abs(values[asked] - (low + high) / 2) > 0.6 * (high - low))
        if not part and (outside or (np.isnan(values[asked]).any() and not np.isnan(values[known]).any())):
            found.append(name)
    return [f"Rows to predict have new, empty or far-off values in {listed(found)}. Trust those less."] if found else []


@dataclass(frozen=True)
class _Parts:
    covered: float
    intervals: str
    detail: str
    header: list[str]
    rows: list[list[object]]
    plot: Plot


def _numbers(model: Trial, hardest: Trial, baseline: Trial, used: Trial, actual: Array) -> _Parts:
    own, naive = (figure(float(np.mean(abs(trial.held - actual)))) for trial in (model, hardest))
    return _Parts(
        float(np.mean(abs(used.held - actual) <= used.width)),
        f"intervals (±{figure(used.width)})",
        f"On average the model was off by {own}, and the baseline by {naive}.",
        ["prediction", "low", "high", "by model", "by baseline"],
        [
            [*map(rounded, (value, value - used.width, value + used.width, *both))]
            for value, *both in zip(used.new, model.new, baseline.new, strict=True)
        ],
        Plot(actual, used.held, used.held - used.width, used.held + used.width),
    )


def _classes(model: Trial, baseline: Trial, used: Trial, actual: Array, labels: list[str]) -> _Parts:
    def possible(odds: Array) -> list[str]:
        return [
            labels[i]
            for i in np.argsort(-odds, kind="stable")
            if 1 - odds[i] <= used.width + 1e-12 or i == odds.argmax()
        ]

    guesses = model.held.argmax(1)
    found = [
        f"{quoted(labels[i])} {np.sum(guesses[actual == i] == i)} of {np.sum(actual == i)}" for i in np.unique(actual)
    ]
    size = np.mean([len(possible(odds)) for odds in used.held])
    return _Parts(
        float(np.mean([labels[right] in possible(odds) for right, odds in zip(actual, used.held, strict=True)])),
        f"sets of possible classes ({size:.1f} a row)",
        f"The model recognised {', '.join(found)}.",
        ["prediction", "possible", "by model", "model's probability", "by baseline"],
        [
            [
                labels[odds.argmax()],
                " | ".join(possible(odds)),
                labels[own.argmax()],
                round(float(own.max()), 3),
                labels[naive.argmax()],
            ]
            for odds, own, naive in zip(used.new, model.new, baseline.new, strict=True)
        ],
        Plot(np.array(labels)[actual], np.array(labels)[guesses]),
    )
