"""Fuzz our parsers, one at a time: uv run --group fuzz python -m benchmarks.fuzz [TARGET ...] --seconds N

It exits with 1 if anything was found.
"""

import argparse
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from benchmarks.fuzz import targets
from benchmarks.fuzz.oracles import bounded


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.fuzz", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="TARGET", help=f"{', '.join(targets.NAMES)}; all by default")
    parser.add_argument("--seconds", type=int, default=180, help="of processor time, for each target")
    parser.add_argument("--folder", type=Path, default=Path(".fuzz"), help="for corpora, findings and logs")
    parser.add_argument("--replay", type=Path, metavar="FILE", help="check only this input, without atheris")
    options = parser.parse_args()
    if unknown := set(options.names) - set(targets.NAMES):
        parser.error(f"there is no target {min(unknown)!r}. Choose from {', '.join(targets.NAMES)}.")
    if options.replay:
        if len(options.names) != 1 or not options.replay.is_file():
            parser.error("--replay needs one target, and a file that exists.")
        accepted = bounded(targets.load(options.names[0]).check, options.replay.read_bytes())
        print(f"The input is {'accepted' if accepted else 'refused'}, and every oracle holds.")
        return 0
    if not find_spec("atheris"):
        parser.error("atheris is not installed. Use `uv run --group fuzz python -m benchmarks.fuzz`.")
    print("| Target | Executions | Accepted | Processor time | Findings |\n|---|---|---|---|---|", flush=True)
    return max(_fuzz(name, options.seconds, options.folder / name) for name in options.names or targets.NAMES)


def _fuzz(name: str, seconds: int, folder: Path) -> int:
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / "log").open("wb") as log:
        argv = [sys.executable, "-m", "benchmarks.fuzz.campaign", name, str(seconds), str(folder)]
        if status := subprocess.run(argv, stderr=log).returncode:
            print(f"{name} failed. libFuzzer's log is {log.name}.", file=sys.stderr)
    return int(status != 0)


if __name__ == "__main__":
    try:
        sys.exit(main())
    except KeyboardInterrupt:
        sys.exit(130)
