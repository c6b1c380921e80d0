"""Python, set up for a Mind that should start quickly and then run for years."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager

_YOUNG_OBJECTS = 20_000
"""Between two collections. With Python's own 700, a turn's objects are searched several times before they die."""


@contextmanager
def loading() -> Iterator[None]:
    """What is imported within stays for good, so the garbage collector need never search it."""
    # httpx would import its own command line, and with it rich and pygments. It takes an ImportError in its stride.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.set_threshold(_YOUNG_OBJECTS)
        gc.enable()
