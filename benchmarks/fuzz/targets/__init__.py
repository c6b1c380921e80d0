"""Each module is a `Target`. None needs atheris."""

from collections.abc import Iterable
from importlib import import_module
from typing import Protocol, cast

NAMES = ("frames", "tickets", "streams", "manifests", "captions", "patches", "backups")


class Target(Protocol):
    WORDS: Iterable[str]
    """What the format is made of, for the fuzzer to insert."""

    def seeds(self) -> list[bytes]:
        """Inputs that the parser accepts."""

    def check(self, data: bytes) -> bool:
        """Whether the parser accepted the input. Any exception is a finding."""


def load(name: str) -> Target:
    return cast(Target, import_module(f"{__name__}.{name}"))
