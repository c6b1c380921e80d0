"""The speed benchmark judges rightly, and still runs. No test here depends on how fast anything is."""

import subprocess
import sys
from pathlib import Path

import pytest

from benchmarks.speed.openssh import SSHD
from benchmarks.speed.table import p99, table, times_row


def test_a_row_is_judged_by_its_median_and_shows_its_tail():
    ours, theirs = [0.020] * 98 + [0.5, 0.9], [0.010] * 100
    assert (p99(ours), p99([3, 1, 2])) == (0.5, 3)
    rows = [times_row("A turn", ours, "ssh", theirs, most) for most in (2, 1.9)]
    assert table(rows).splitlines()[2:] == [
        "| A turn | 20.0 ms (p99 500.0) | ssh: 10.0 ms (p99 10.0) | 2.00 × | ≤ 2 × | holds |",
        "| A turn | 20.0 ms (p99 500.0) | ssh: 10.0 ms (p99 10.0) | 2.00 × | ≤ 1.9 × | **misses** |",
    ]


@pytest.mark.slow
@pytest.mark.skipif(not Path(SSHD).exists(), reason="needs sshd")
def test_a_quick_run_takes_turns_beside_ssh_and_on_a_filled_store():
    argv = [sys.executable, "-m", "benchmarks.speed", "--quick", "turn", "stored"]
    done = subprocess.run(argv, cwd=Path(__file__).parents[2], capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    assert "| A whole turn |" in done.stdout and "| A turn with 2,000 others stored |" in done.stdout
