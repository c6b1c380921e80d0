"""What the targets share. An input alone decides what is done with it, so a finding can be replayed."""

import asyncio
import atexit
import random
import resource
import signal
import sys
from collections.abc import Callable, Coroutine
from functools import cache
from itertools import pairwise
from typing import Any, TypeVar

T = TypeVar("T")

INPUT_BYTES = 64 * 1024
INPUT_CPU_S = 5
"""For one input, with every oracle and with instrumentation, which slows Python down about fivefold."""
INPUT_GROWTH_BYTES = 100 * 2**20


class Broken(Exception):
    """A parser did not keep a promise."""


class Overdue(BaseException):
    """It is no Exception, so that the parser cannot catch it."""


def require(holds: object, promise: str) -> None:
    if not holds:
        raise Broken(promise)


def pieces(data: bytes) -> list[bytes]:
    """Cut at a few places, and often at each of the first bytes."""
    dice = random.Random(data)
    cuts = {dice.randint(0, len(data)) for _ in range(dice.randint(1, 12))} | set(range(dice.choice((1, 8))))
    return [data[start:end] for start, end in pairwise([*sorted(cuts), None])]


def finish(work: Coroutine[Any, Any, T]) -> T:
    return _loop().run_until_complete(work)


@cache
def _loop() -> asyncio.AbstractEventLoop:
    """One for all inputs, since making one takes longer than most checks."""
    atexit.register((loop := asyncio.new_event_loop()).close)
    return loop


def bounded(check: Callable[[bytes], bool], data: bytes) -> bool:
    """Check an input within the bounds on processor time and on the growth of the process's peak memory."""
    peak = _peak_bytes()
    handler = signal.signal(signal.SIGPROF, _overdue)
    signal.setitimer(signal.ITIMER_PROF, INPUT_CPU_S)
    try:
        accepted = check(data)
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, handler)
    require(_peak_bytes() - peak <= INPUT_GROWTH_BYTES, "memory is bounded")
    return accepted


def _overdue(*_: object) -> None:
    raise Overdue(f"over {INPUT_CPU_S} s of processor time")


def _peak_bytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
