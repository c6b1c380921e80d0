"""`halfpi cp` of one large file from a Face to a Hand, and the memory that the three processes need for it."""

import filecmp
import os
import statistics
import subprocess
import time
from collections import Counter
from contextlib import suppress
from functools import partial

import psutil

from benchmarks.speed.bench import timed
from benchmarks.speed.errors import BenchError
from benchmarks.speed.table import MIB, Row, spread
from tests.support.world import finish

MB = 1_000_000
FLAT_MIB = 16
"""What a process may need more for the whole file than for a tenth of it."""
_SAMPLE_S = 0.02


async def large_file(bench):
    """Each copy begins with nothing waiting for the disk. Only ours ends that way: scp syncs and checks nothing."""
    megabytes, ours, theirs = bench.size(1000, 50), [], []
    with bench.world() as world:
        source, arrived = world.user_home / "large.bin", world.hand.work / "large.bin"
        small, large = Counter(), Counter()
        _fill(source, megabytes // 10)
        _copy(world, source, small)
        _fill(source, megabytes)
        for _ in range(bench.size(5, 1)):
            for times, action in (
                (ours, partial(_copy, world, source, large)),
                (theirs, partial(bench.ssh.copy, source, "jumped", arrived)),
            ):
                arrived.unlink()
                os.sync()
                times.append(await timed(action))
                if not filecmp.cmp(source, arrived, shallow=False):
                    raise BenchError("A copy differs from its source.")
    ratio = statistics.median(theirs) / statistics.median(ours)
    against = f"scp through one jump host: {_rate(megabytes, theirs)}"
    yield Row(f"`halfpi cp` of {megabytes:,} MB", _rate(megabytes, ours), "≥ 0.5 ×", ratio >= 0.5, against, ratio)
    flat = all(large[name] - small[name] <= FLAT_MIB for name in large)
    against = f"for {megabytes // 10} MB: {_sizes(small)}"
    yield Row("Peak memory during that copy", _sizes(large), f"flat: ≤ {FLAT_MIB} MiB more", flat, against)


def _fill(path, megabytes):
    with path.open("wb") as file:
        for _ in range(megabytes):
            file.write(os.urandom(MB))


def _copy(world, source, peaks):
    """Raises each entry of `peaks` to the largest resident size that was seen, in MiB."""
    face = world.face.spawn("face", "cp", source, "study:", stdout=subprocess.DEVNULL)
    pids = {"Face": face.pid, "Mind": world.mind.process.pid, "Hand": world.hand.process.pid}
    processes = {name: psutil.Process(pid) for name, pid in pids.items()}
    while face.poll() is None:
        with suppress(psutil.Error):
            peaks |= Counter({name: process.memory_info().rss / MIB for name, process in processes.items()})
        time.sleep(_SAMPLE_S)
    finish(face)


def _rate(megabytes, seconds):
    return f"{megabytes / statistics.median(seconds):.0f} MB/s, {spread(seconds)}"


def _sizes(peaks):
    return ", ".join(f"{name} {size:.0f}" for name, size in peaks.items()) + " MiB"
