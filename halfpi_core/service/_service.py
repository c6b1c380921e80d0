"""What is installed: a part of this home, its command line, and what it needs of the user's environment."""

import hashlib
import os
import re
import sys
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path

from halfpi_core._errors import HalfPiError
from halfpi_core._home import home
from halfpi_core.supervision import MANAGER_VARIABLE, Part

_IN_THE_UNIT = (
    *("PATH", "HOME", "USER", "LOGNAME", "SHELL", "LANG", "LANGUAGE", "LC_ALL", "LC_CTYPE", "TZ"),
    *("XDG_*_HOME", "XDG_*_DIRS", "PYTHONPATH", "LD_LIBRARY_PATH"),
)
"""None is a secret, and some must be set before Python starts."""
_ALWAYS_SAVED = ("SSL_CERT_FILE", "SSL_CERT_DIR", "*_PROXY", "*_proxy", "HALFPI_LOG_*")
_UNWRITABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufdd0-\ufdef\ufffe\uffff]")


@dataclass(frozen=True)
class Wants:
    """What a part asks of its service."""

    process: Callable[[], int | None]
    """The id of the process that runs it just now."""
    options: Sequence[str] = ()
    variables: Collection[str] = ()
    """Patterns. The variables that match are saved where only the user can read them."""
    required: Mapping[str, str] = field(default_factory=dict)
    """Variables without which it is useless, each with what to do instead."""
    drain_s: float = 0
    """How much longer than usual it may take to stop."""


@dataclass(frozen=True)
class Service:
    part: Part
    home: Path

    @classmethod
    def of_this_home(cls, part: Part) -> "Service":
        return cls(part, home().resolve())

    @property
    def name(self) -> str:
        """The usual home has the plain name. That of any other says which home, and is the same each time."""
        usual = Path.home() / ("Library/Application Support" if sys.platform == "darwin" else ".local/share") / "halfpi"
        if self.home == usual.resolve():
            return f"halfpi-{self.part.name}"
        label = "-".join(re.findall("[a-z0-9]+", self.home.name.lower()))[:24].strip("-") or "home"
        return f"halfpi-{self.part.name}-{label}-{hashlib.sha256(bytes(self.home)).hexdigest()[:8]}"

    @property
    def folder(self) -> Path:
        return self.home / self.part.folder

    def argv(self, options: Sequence[str]) -> list[str]:
        return [_writable(word) for word in self.part.argv(self.part.command, *options)]

    def public_variables(self, manager: str) -> dict[str, str]:
        variables = _matching(os.environ, _IN_THE_UNIT) | {"HALFPI_HOME": str(self.home), MANAGER_VARIABLE: manager}
        return {name: _writable(value, name) for name, value in sorted(variables.items())}


def private_variables(wanted: Collection[str], saved: Mapping[str, str]) -> dict[str, str]:
    """A wanted one that was saved before stays if this shell lacks it, so that installing again loses no key."""
    variables = _matching(saved, wanted) | _matching(os.environ, (*wanted, *_ALWAYS_SAVED))
    ours = _matching(variables, (*_IN_THE_UNIT, "HALFPI_HOME", MANAGER_VARIABLE))
    return {name: value for name, value in sorted(variables.items()) if name not in ours}


def umask() -> int:
    os.umask(mask := os.umask(0o077))
    return mask


def _matching(variables: Mapping[str, str], patterns: Collection[str]) -> dict[str, str]:
    return {
        name: value
        for name, value in variables.items()
        if value and name.isidentifier() and name.isascii() and any(fnmatchcase(name, each) for each in patterns)
    }


def _writable(text: str, what: str = "") -> str:
    if _UNWRITABLE.search(text):
        cause = f"{what or ascii(text)} holds a control character, or bytes that are not UTF-8"
        raise HalfPiError(f"{cause}, which a service's file cannot carry.", "Use a name without them.")
    return text
