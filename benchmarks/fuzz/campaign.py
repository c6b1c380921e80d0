"""One target under atheris. It takes over the process, and ends it."""

import hashlib
import os
import random
import sys
import time
import traceback
from pathlib import Path

import atheris

from benchmarks.fuzz import targets
from benchmarks.fuzz.mutating import reshaped, stretched
from benchmarks.fuzz.oracles import INPUT_BYTES, Broken, Overdue, bounded

_USUAL_BYTES = 8 * 1024
_STRETCHED_SHARE = 0.001
_FRESH_SHARE = 0.3
"""Of inputs that start from a seed again. pydantic's core shows no coverage, so libFuzzer drops most wire seeds."""
_PACKAGES = ["gateway_core", "halfpi_core", "halfpi_mind", "halfpi_face"]


class Campaign:
    def __init__(self, name: str, seconds: float, folder: Path) -> None:
        self._name, self._seconds, self._folder = name, seconds, folder
        self._target = targets.load(name)
        self._seeds = self._target.seeds()
        self._words = list(self._target.WORDS)
        self._runs = self._accepted = 0
        self._findings: set[str] = set()
        self._began = 0.0

    def run(self) -> None:
        corpus = self._folder / "corpus"
        corpus.mkdir(exist_ok=True)
        for seed in self._seeds:
            (corpus / _name_of(seed)).write_bytes(seed)
            self._try(seed)  # what is imported on first use is not to count against one input's bounds
        flags = [f"-max_len={INPUT_BYTES}", f"-artifact_prefix={self._folder}/", "-entropic_scale_per_exec_time=1"]
        atheris.Setup([sys.argv[0], str(corpus), *flags], self._one, custom_mutator=self._mutate)
        self._began = time.process_time()
        atheris.Fuzz()

    def _mutate(self, data: bytes, most: int, seed: int) -> bytes:
        dice, data = random.Random(seed), data[:_USUAL_BYTES]
        if dice.random() < _FRESH_SHARE:
            data = dice.choice(self._seeds)
        if (roll := dice.random()) < _STRETCHED_SHARE:
            return stretched(data, dice)[:most]
        if roll < 0.1:
            at = dice.randint(0, len(data))
            return (data[:at] + dice.choice(self._words).encode() + data[at + dice.randrange(3) :])[:most]
        if roll < 0.7 and (changed := reshaped(data, dice.choice(self._seeds), self._words, dice)):
            return changed[:most]
        return atheris.Mutate(data, min(most, len(data) + 64))

    def _one(self, data: bytes) -> None:
        self._runs += 1
        self._accepted += self._try(data)
        if (spent := time.process_time() - self._began) >= self._seconds:
            counts = f"{self._runs:,} | {self._accepted / self._runs:.0%} | {spent:.0f} s | {len(self._findings)}"
            print(f"| `{self._name}` | {counts} |", flush=True)
            os._exit(bool(self._findings))  # atheris.Fuzz never returns

    def _try(self, data: bytes) -> bool:
        try:
            return bounded(self._target.check, data) if self._began else self._target.check(data)
        except (Exception, Overdue) as error:
            self._note(error, data)
            return False

    def _note(self, error: BaseException, data: bytes) -> None:
        """Keep the first input of each kind of finding, and go on."""
        frames = traceback.extract_tb(error.__traceback__)
        ours = [frame for frame in frames if any(f"/{package}/" in frame.filename for package in _PACKAGES)]
        last = (ours or frames)[-1]
        where = str(error) if isinstance(error, Broken) else f"{Path(last.filename).name}, {last.name}"
        if (kind := f"{type(error).__name__}: {where}") not in self._findings:
            self._findings.add(kind)
            (path := self._folder / f"finding-{_name_of(data)}").write_bytes(data)
            print(f"{kind}\n  python -m benchmarks.fuzz {self._name} --replay {path}", flush=True)


def _name_of(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:12]


if __name__ == "__main__":
    with atheris.instrument_imports(include=_PACKAGES):
        Campaign(sys.argv[1], float(sys.argv[2]), Path(sys.argv[3])).run()
