"""The fuzzer's targets keep working, without atheris."""

import contextlib
import random

import pytest

from benchmarks.fuzz import oracles, targets
from benchmarks.fuzz.mutating import reshaped


@pytest.mark.parametrize("name", targets.NAMES)
def test_a_target_accepts_its_seeds_and_its_oracles_hold_near_them(name):
    target, dice = targets.load(name), random.Random(1)
    seeds = target.seeds()
    assert [seed for seed in seeds if not target.check(seed)] == []
    cut = [seed[: dice.randrange(12)] for seed in seeds]
    changed = [reshaped(dice.choice(seeds), dice.choice(seeds), list(target.WORDS), dice) for _ in range(30)]
    assert False in {target.check(data) for data in (*cut, *changed) if data}


def test_a_parser_that_spins_is_stopped_even_if_it_catches_exceptions(monkeypatch):
    def spin(data):
        while True:
            with contextlib.suppress(Exception):
                sum(range(1000))

    monkeypatch.setattr(oracles, "INPUT_CPU_S", 0.02)
    with pytest.raises(oracles.Overdue):
        oracles.bounded(spin, b"")
