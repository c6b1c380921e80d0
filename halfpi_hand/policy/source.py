"""The policy in force, which follows edits to hand.toml."""

import logging
import os
import re
from dataclasses import dataclass
from pathlib import Path

from halfpi_core import ConfigError, load_config, read_config_text
from halfpi_hand.policy.model import Policy

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class LoadedPolicy:
    rules: Policy
    path: Path
    text: str

    @classmethod
    def load(cls, path: Path) -> "LoadedPolicy":
        if not path.exists():
            raise ConfigError(f"There is no {path}.", "`halfpi-hand join TICKET` writes one.")
        text = read_config_text(path)
        return cls(load_config(path, Policy), path, text)

    def cite(self, key: str) -> str:
        """Where the owner would change that key."""
        if found := re.search(rf"""^[ \t\[]*["']?{key}["']?[ \t]*[=\]]""", self.text, re.MULTILINE):
            line = self.text.count("\n", 0, found.start()) + 1
            return f"`{key}` on line {line} of {self.path}"
        return f"`{key}`, which {self.path} leaves at its default"


class PolicySource:
    def __init__(self, path: Path) -> None:
        self._policy = LoadedPolicy.load(path)
        self._complaint = ""

    def current(self) -> LoadedPolicy:
        """What the file says now; or, while that is invalid, what it last said that was not."""
        path = self._policy.path
        try:
            if not _holds_exactly(path, self._policy.text) and read_config_text(path) != self._policy.text:
                self._policy = LoadedPolicy.load(path)
                log.info("Loaded the changes to %s.", path)
            self._complaint = ""
        except (ConfigError, OSError) as error:
            if str(error) != self._complaint:
                self._complaint = str(error)
                log.warning("%s\nThe previous policy stays in force.", error)
        return self._policy


def _holds_exactly(path: Path, text: str) -> bool:
    """The quick answer, since every call asks several times. False leaves the question open."""
    expected = text.encode()
    try:
        file = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
        try:
            return os.pread(file, len(expected) + 1, 0) == expected
        finally:
            os.close(file)
    except OSError:
        return False
