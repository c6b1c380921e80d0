"""What a Hand costs while nothing happens."""

import asyncio
from collections import Counter

import psutil

from benchmarks.speed.commands import run_true
from benchmarks.speed.errors import BenchError
from benchmarks.speed.idle import cpu_percent
from benchmarks.speed.table import MIB, Row
from benchmarks.speed.turns import asking, take_turn
from halfpi_hand.limits import SPARE_KEEPER_S


async def hand(bench):
    """It has read files and run commands before, so all that they need is loaded, and its keeper is up."""
    with bench.world() as world:
        async with asking(world) as face:
            for _ in range(20):
                await take_turn(face)
                await run_true(face)
            await face.exec("study", "echo changed > changed.txt")
        await asyncio.sleep(SPARE_KEEPER_S + 2)
        daemon = psutil.Process(world.hand.process.pid)
        if not (keepers := daemon.children(recursive=True)):
            raise BenchError("The Hand has no keeper.")
        used = await cpu_percent([daemon, *keepers], bench.size(30, 2))
        sizes = [process.memory_full_info() for process in (daemon, *keepers)]
        together = _together([daemon, *keepers]) / MIB
    each, pss = " + ".join(f"{size.rss / MIB:.1f}" for size in sizes), sum(size.pss for size in sizes) / MIB
    result = f"{together:.1f} MiB with shared pages counted once (RSS {each}; PSS {pss:.1f})"
    yield Row("A Hand's idle memory, with its keeper", result, "≤ 60 MiB", together <= 60)
    yield Row("A Hand's idle CPU, with its keeper", f"{used:.2f}%", "< 0.5%", used < 0.5)


def _together(processes):
    """The resident bytes, with each file counted once, as much of it as the process that has most.

    Adding up RSS would count the interpreter twice, and PSS would charge part of it to Mind and to this benchmark.
    """
    own, files = 0, Counter()
    for process in processes:
        mappings = process.memory_maps()
        own += sum(mapping.anonymous for mapping in mappings)
        files |= Counter({mapping.path: mapping.rss - mapping.anonymous for mapping in mappings})
    return own + files.total()
