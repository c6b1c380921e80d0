"""One picture: the held-out predictions, and the errors beside the baselines'."""

import textwrap
import warnings
from pathlib import Path
from typing import Any

import matplotlib
import numpy as np
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager

from .evidence import COVERAGE, Finding
from .report import error_text, headline

_BLUE, _ORANGE, _GREY = "#0072b2", "#d55e00", "#777777"
_WIDER_FONTS = ("Noto Sans CJK SC", "Noto Sans CJK JP", "WenQuanYi Zen Hei", "PingFang SC", "Arial Unicode MS")
_BAND = f"{COVERAGE:.0%} interval"


def draw(found: Finding, path: Path) -> None:
    fonts = ["DejaVu Sans", *sorted({font.name for font in fontManager.ttflist}.intersection(_WIDER_FONTS))]
    style: Any = {"text.parse_math": False, "font.family": fonts, "axes.spines.top": False, "axes.spines.right": False}
    with matplotlib.rc_context(style), warnings.catch_warnings(action="ignore"):
        figure = Figure(figsize=(11, 5), layout="constrained")
        main, side = figure.subplots(1, 2, width_ratios=(3, 1.1))
        figure.suptitle(f"{found.target[:40]}: {headline(found).lower()}", fontweight="bold")
        {"forecast": _series, "regression": _scatter, "classification": _confusion}[found.task](main, found)
        names = [textwrap.fill(name, 16) for name in found.errors]
        bars = side.barh(names, [*found.errors.values()], color=[_BLUE, *[_GREY] * (len(names) - 1)], height=0.6)
        side.bar_label(bars, [error_text(found, error) for error in found.errors.values()], padding=3)
        side.set(title=f"Held-out {found.measure}\n(less is better)", xticks=[])
        side.margins(x=0.3)
        side.spines["bottom"].set_visible(False)
        side.invert_yaxis()
        figure.savefig(path, dpi=100)


def _series(axes: Any, found: Finding) -> None:
    plot = found.plot
    known, horizon = len(plot.actual), len(found.predictions)
    start = max(0, known - max(120, 6 * horizon))
    past, future = plot.dates[start:known], plot.dates[known:]
    axes.plot(past, plot.actual[start:], ".-", color="black", linewidth=1, markersize=3, label="actual")
    axes.plot(past, plot.predicted[start:known], color=_ORANGE, linewidth=1, label="held out, one step ahead")
    axes.plot(future, plot.predicted[known:], ".-", color=_BLUE, label="forecast")
    if horizon > 1:
        axes.fill_between(future, plot.low, plot.high, color=_BLUE, alpha=0.2, linewidth=0, label=_BAND)
    else:
        axes.vlines(future, plot.low, plot.high, color=_BLUE, alpha=0.3, linewidth=5, label=_BAND)
    axes.xaxis.set_major_formatter(ConciseDateFormatter(AutoDateLocator()))  # type: ignore[no-untyped-call]
    axes.set(title=f"Forecast with {found.used}", ylabel=found.target[:40])
    axes.legend(frameon=False, ncols=4, loc="upper center", bbox_to_anchor=(0.5, -0.08))


def _scatter(axes: Any, found: Finding) -> None:
    plot = found.plot
    ends = np.array([min(plot.actual.min(), plot.predicted.min()), max(plot.actual.max(), plot.predicted.max())])
    width = np.max(plot.high - plot.predicted)
    axes.fill_between(ends, ends - width, ends + width, color=_BLUE, alpha=0.12, linewidth=0, label=_BAND)
    axes.plot(ends, ends, color=_GREY, linewidth=1, label="exactly right")
    axes.scatter(plot.actual[:5000], plot.predicted[:5000], s=14, color=_BLUE, alpha=0.7, label="a held-out row")
    axes.set(title=f"Held-out rows, with {found.used}", xlabel="actual", ylabel="predicted")
    axes.legend(frameon=False)


def _confusion(axes: Any, found: Finding) -> None:
    plot = found.plot
    labels, codes = np.unique([plot.actual, plot.predicted], return_inverse=True)
    counts = np.zeros((len(labels), len(labels)), dtype=int)
    np.add.at(counts, tuple(codes.reshape(2, -1)), 1)
    axes.imshow(counts, cmap="Blues", aspect="auto", vmin=0)
    for (row, column), count in np.ndenumerate(counts if len(labels) <= 20 else []):
        axes.text(column, row, count, ha="center", va="center", color="white" if count > counts.max() / 2 else "black")
    short = [label[:20] for label in labels]
    axes.set_xticks(range(len(labels)), short, rotation=90 if len("".join(short)) > 70 else 0)
    axes.set_yticks(range(len(labels)), short)
    axes.set(title=f"Held-out rows, with {found.model}", xlabel="predicted", ylabel="actual")
