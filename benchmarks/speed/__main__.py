"""Measure the speed targets, and print them as a Markdown table: uv run python -m benchmarks.speed

It exits with 1 if a target is missed. Run it on an idle machine.
"""

import argparse
import asyncio
import signal
import sys
import time

from benchmarks.speed import commands, copying, idle, idle_hand, profile, restart, turns
from benchmarks.speed.bench import Bench
from benchmarks.speed.errors import BenchError
from benchmarks.speed.table import hardware, table

MEASURES = {
    "turn": turns.whole_turn,
    "rate": turns.rate,
    "long": turns.long_conversation,
    "stored": turns.large_store,
    "command": commands.sandboxed,
    "exec": commands.whole_process,
    "cp": copying.large_file,
    "hand-idle": idle_hand.hand,
    "mind-idle": idle.mind,
    "restart": restart.restart,
}
"""Each is an async generator that takes the Bench and yields Rows."""


async def measure(bench, names):
    rows = []
    for name in names:
        began = time.monotonic()
        async for row in MEASURES[name](bench):
            rows.append(row)
            print(table([row]).splitlines()[-1], file=sys.stderr)
        print(f"{name}: {time.monotonic() - began:.0f} s", file=sys.stderr)
    return rows


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("rows", nargs="*", metavar="ROW", help=f"any of {', '.join(MEASURES)}; default: all")
    parser.add_argument("--quick", action="store_true", help="few samples and small sizes, to see that it runs")
    parser.add_argument("--profile", action="store_true", help="instead of the table, show where a turn's time goes")
    options = parser.parse_args()
    if unknown := [name for name in options.rows if name not in MEASURES]:
        parser.error(f"there is no row {unknown[0]!r}; choose from {', '.join(MEASURES)}")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that its processes and files go with it
    try:
        with Bench(options.quick) as bench:
            if options.profile:
                print(asyncio.run(profile.of_a_turn(bench)), hardware(), sep="\n\n")
                return
            rows = asyncio.run(measure(bench, options.rows or MEASURES))
    except BenchError as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit("Interrupted.")
    print(table(rows), hardware(), sep="\n\n")
    if options.quick:
        print("\nA quick run: too few samples and too small sizes to judge the targets.")
    sys.exit(0 if options.quick or all(row.holds for row in rows) else 1)


if __name__ == "__main__":
    main()
