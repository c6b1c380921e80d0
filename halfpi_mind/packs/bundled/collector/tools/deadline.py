"""Work in a child process, since a document can be made to take any time or to crash a parser."""

import multiprocessing
import signal
from collections.abc import Callable
from typing import TypeVar

from halfpi_core.packkit import Failure

from .sources import problem_of

_Value = TypeVar("_Value")


def within(seconds: float, work: Callable[[], _Value]) -> _Value:
    """Raises `Failure`, whatever goes wrong. It forks, so no other thread should be at work."""
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)

    def attempt() -> None:
        signal.signal(signal.SIGALRM, signal.SIG_DFL)  # the kernel ends it, even inside a C library
        signal.setitimer(signal.ITIMER_REAL, seconds)
        try:
            sender.send((work(), ""))
        except Exception as error:
            sender.send((None, problem_of(error)))

    child = context.Process(target=attempt)
    with receiver:
        with sender:
            child.start()
        try:
            value: _Value
            value, problem = receiver.recv()
        except (EOFError, OSError):
            child.join()
            how = f"took over {seconds:g} s" if child.exitcode == -signal.SIGALRM else "crashed the parser"
            raise Failure(f"Reading it {how}.", "Watch a smaller part of it, or another address.") from None
    child.join()
    if problem:
        raise Failure(problem)
    return value
