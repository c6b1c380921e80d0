"""What every measure is given: worlds of real processes, an sshd, and the size of the run."""

import inspect
import io
import sys
import time
from contextlib import ExitStack, contextmanager, redirect_stdout
from functools import cached_property

from benchmarks.speed.model import InstantModel
from benchmarks.speed.openssh import OpenSsh
from tests.support.world import World


class Bench(ExitStack):
    def __init__(self, quick):
        super().__init__()
        self.quick = quick

    def size(self, full, quick):
        return quick if self.quick else full

    @cached_property
    def ssh(self):
        return self.enter_context(OpenSsh())

    @contextmanager
    def world(self, **options):
        """A World that was started with those options. Its model is an InstantModel, and it has the bundled packs."""
        logs = io.StringIO()
        try:
            with redirect_stdout(logs), World() as world:  # a World prints its logs
                world.has_bundled_packs = True
                world.model.close()
                world.model = InstantModel()
                yield world.start(**options)
        except Exception:
            print(logs.getvalue(), file=sys.stderr)
            raise


async def timed(action):
    """The seconds that a function takes, async or not."""
    began = time.perf_counter()
    if inspect.isawaitable(result := action()):
        await result
    return time.perf_counter() - began


async def interleaved(count, *actions, warm_up=3):
    """A list of `count` times for each action. They take turns, so a change in the machine's pace hits all alike."""
    rounds = [[await timed(action) for action in actions] for _ in range(warm_up + count)]
    return [list(times) for times in zip(*rounds[warm_up:], strict=True)]
