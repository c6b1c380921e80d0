"""Mind under yappi, which counts each thread's processor time. SIGUSR1 starts it, and SIGUSR2 writes the figures."""

import json
import signal
import sys
from pathlib import Path

import yappi

from halfpi_mind.__main__ import main


def write(*_):
    yappi.stop()
    figures = [(it.module, it.name, it.ncall, it.tsub, it.ttot) for it in yappi.get_func_stats()]
    draft = Path("profile.draft")
    draft.write_text(json.dumps(figures))
    draft.rename("profile.json")


if __name__ == "__main__":
    sys.argv[0] = "halfpi-mind"
    signal.signal(signal.SIGUSR1, lambda *_: yappi.start(builtins=True))
    signal.signal(signal.SIGUSR2, write)
    main()
