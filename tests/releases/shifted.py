"""One of our programs with its wall clock moved: `python shifted.py SECONDS PROGRAM ARGUMENT…`."""

import runpy
import sys
import time

if __name__ == "__main__":
    shift_ns, program, real_ns = int(sys.argv.pop(1)) * 10**9, sys.argv.pop(1), time.time_ns
    time.time_ns = lambda: real_ns() + shift_ns
    time.time = lambda: time.time_ns() / 1e9
    runpy.run_module(f"halfpi_{program}", run_name="__main__")
