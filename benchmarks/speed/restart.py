"""How long turns stand still when Mind is killed and started again."""

import asyncio
import statistics
import time

from benchmarks.speed.table import Row, spread
from benchmarks.speed.turns import REQUEST, asking, check
from tests.support.world import until

WAITING = 10


async def restart(bench):
    """From the SIGKILL, with ten turns in their first model call, until the Face has all of their cards.

    That takes in the new process, both model calls, and the Hand's and the Face's redialling.
    """
    times = []
    with bench.world() as world:
        async with asking(world) as face:
            for _ in range(bench.size(10, 2)):
                world.model.hold()
                turns = [await face.ask(REQUEST) for _ in range(WAITING)]
                await asyncio.to_thread(until, lambda: world.model.hold() == WAITING, "the model to be asked")
                began = time.perf_counter()
                world.mind.kill()
                world.model.go_on()
                world.mind.start(wait=False)
                for card in await asyncio.gather(*(turn.result() for turn in turns)):
                    check(card)
                times.append(time.perf_counter() - began)
    measure = f"Restart of Mind, until {WAITING} waiting turns have ended"
    yield Row(measure, spread(times), "≤ 2 s", statistics.median(times) <= 2)
