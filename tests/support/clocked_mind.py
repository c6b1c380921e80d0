"""Mind with a wall clock that a test sets: `python clocked_mind.py CLOCK_FILE serve …`."""

import runpy
import sys
import time
from datetime import datetime
from pathlib import Path


class Clock:
    """It stands still at what it was last set to. Make it before the world starts."""

    def __init__(self, world, at):
        self._file = world.root / "clock"
        self.set(at)
        world.mind.argv = lambda _, *args: [sys.executable, "-P", __file__, str(self._file), *map(str, args)]

    def set(self, at):
        (draft := self._file.with_suffix(".new")).write_text(str(datetime.fromisoformat(at).timestamp()))
        draft.replace(self._file)


if __name__ == "__main__":
    from halfpi_mind.packs.triggers import limits

    file = Path(sys.argv.pop(1))
    time.time = lambda: float(file.read_text())
    limits.CLOCK_LOOK_S = 0.02
    runpy.run_module("halfpi_mind", run_name="__main__")
