"""Tries regular expressions on texts. It is a script, since a runaway match would hold up all of Mind.

Its input is JSON: the patterns, the texts, and the seconds for each pattern. For each it prints `yes`, `no` or `slow`.
"""

import json
import re
import signal
import sys


def _interrupt(*_: object) -> None:
    raise TimeoutError


def main() -> None:
    patterns, texts, seconds = json.load(sys.stdin)
    signal.signal(signal.SIGVTALRM, _interrupt)
    for pattern in patterns:
        try:
            signal.setitimer(signal.ITIMER_VIRTUAL, seconds)
            verdict = "yes" if any(re.search(pattern, text, re.IGNORECASE) for text in texts) else "no"
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        except TimeoutError:
            verdict = "slow"
        print(verdict, flush=True)


if __name__ == "__main__":
    main()
