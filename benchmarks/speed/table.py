"""The table's rows, and the machine that they were measured on."""

import math
import os
import platform
import sqlite3
import statistics
import subprocess
from dataclasses import dataclass
from pathlib import Path

import psutil

MIB = 1024 * 1024


@dataclass(frozen=True)
class Row:
    measure: str
    result: str
    target: str
    holds: bool
    against: str = ""
    ratio: float | None = None


def p99(samples):
    """By nearest rank, so the largest of fewer than 100."""
    return sorted(samples)[math.ceil(len(samples) * 0.99) - 1]


def spread(seconds):
    """Such as `9.1 ms (p99 12.0)`."""
    median = statistics.median(seconds)
    scale, unit, places = (1, "s", 2) if median >= 1 else (1000, "ms", 1)
    return f"{median * scale:.{places}f} {unit} (p99 {p99(seconds) * scale:.{places}f})"


def times_row(measure, ours, yardstick, theirs, at_most):
    """Two lists of seconds. It holds if our median is at most that many times theirs."""
    ratio = statistics.median(ours) / statistics.median(theirs)
    return Row(measure, spread(ours), f"≤ {at_most:g} ×", ratio <= at_most, f"{yardstick}: {spread(theirs)}", ratio)


def table(rows):
    lines = ["| Measure | Half-Pi | Against | Ratio | Target | |", "|---|---|---|---|---|---|"]
    for row in rows:
        ratio, verdict = "" if row.ratio is None else f"{row.ratio:.2f} ×", "holds" if row.holds else "**misses**"
        lines.append(f"| {row.measure} | {row.result} | {row.against} | {ratio} | {row.target} | {verdict} |")
    return "\n".join(lines)


def hardware():
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    ssh = subprocess.run(["ssh", "-V"], capture_output=True, text=True, check=False).stderr.split()[0].rstrip(",")
    return (
        f"{_processor()}, {cores} cores, {psutil.virtual_memory().total / 1024**3:.0f} GiB; {platform.system()} "
        f"{platform.release()}; Python {platform.python_version()}, SQLite {sqlite3.sqlite_version}, {ssh}. "
        f"Load at the end: {os.getloadavg()[0]:.1f}."
    )


def _processor():
    lines = info.read_text().splitlines() if (info := Path("/proc/cpuinfo")).exists() else []
    return next((line.partition(":")[2].strip() for line in lines if line.startswith("model name")), platform.machine())
