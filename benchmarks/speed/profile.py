"""Where a turn's time goes: first by process, undisturbed, and then within Mind, under a profiler."""

import asyncio
import json
import re
import signal
import sys
from collections import Counter
from functools import partial
from pathlib import Path

import psutil

from benchmarks.speed.bench import interleaved
from benchmarks.speed.table import spread
from benchmarks.speed.turns import asking, take_turn
from halfpi_mind.retention.limits import FIRST_SWEEP_S
from tests.support.world import until

COUNTED = {
    "commits": r"^Writer\._commit$",
    "statements": r"'execute(many)?' of 'sqlite3.(Cursor|Connection)'",
    "reads of the store": r"^Database\.(read|glance)$",
    "turns of the event loop": r"\._run_once$",
}
_PACKAGE = re.compile(r".*/(?:site-packages|python3\.\d+)/(\w+)|.*/(halfpi_\w+/\w+|gateway_core)")


async def of_a_turn(bench):
    count, profiled = bench.size(300, 50), bench.size(30, 5)
    with bench.world() as world:
        world.mind.kill()
        wrapper = str(Path(__file__).with_name("profiled_mind.py"))
        world.mind.argv = lambda program, *args: [sys.executable, "-P", wrapper, *args]
        world.mind.start()
        world.hand.restart()
        async with asking(world) as face:
            turn = partial(take_turn, face)
            await asyncio.sleep(FIRST_SWEEP_S)  # retention's, which then rests for an hour
            await interleaved(10, turn)
            before = _processor_s(world)
            (times,) = await interleaved(count, turn, warm_up=0)
            used = _processor_s(world) - before
            world.mind.process.send_signal(signal.SIGUSR1)
            await interleaved(profiled, turn, warm_up=0)
            world.mind.process.send_signal(signal.SIGUSR2)
            until((written := world.user_home / "profile.json").exists, "the profile")
        figures = json.loads(written.read_text())
    by_process = [(name, f"{seconds * 1000 / count:.2f}") for name, seconds in used.items()]
    tables = _table(("Processor time", "ms a turn"), by_process), *_within_mind(figures, profiled)
    return "\n\n".join([f"A turn takes {spread(times)}.", *tables])


def _processor_s(world):
    processes = {"Mind": world.mind, "Hand": world.hand, "model": world.model}
    pids = {name: each.process.pid for name, each in processes.items()} | {"Face": None}
    return Counter({name: sum(psutil.Process(pid).cpu_times()[:2]) for name, pid in pids.items()})


def _within_mind(figures, count):
    """Shares, since the profiler slows Python down severalfold. For that reason they understate SQLite's."""
    packages, total = Counter(), sum(own for _, _, _, own, _ in figures)
    for module, name, _, own, _ in figures:
        found = _PACKAGE.match(module)
        packages["SQLite" if "sqlite3." in name else (found[1] or found[2]) if found else "built-ins"] += own
    counts = {what: sum(it[2] for it in figures if re.search(pattern, it[1])) for what, pattern in COUNTED.items()}
    counts["function calls"] = sum(it[2] for it in figures)
    yield _table(("In Mind", "A turn"), [(what, f"{number / count:,.1f}") for what, number in counts.items()])
    yield _table(("Package", "Share"), [(name, f"{own / total:.1%}") for name, own in packages.most_common(15)])
    ours = sorted((it for it in figures if re.search("halfpi_|gateway_core", it[0])), key=lambda it: -it[4])
    rows = [(f"`{name}`", f"{calls / count:.1f}", f"{whole / total:.1%}") for _, name, calls, _, whole in ours[:40]]
    yield _table(("Function", "Calls a turn", "Share, with what it calls"), rows)


def _table(heads, rows):
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (heads, ["---"] * len(heads), *rows))
