"""What systemd and launchd have in common here."""

import os
import shlex
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from halfpi_core._errors import HalfPiError
from halfpi_core.service import _limits as limits
from halfpi_core.service._service import Service


@dataclass(frozen=True)
class Job(ABC):
    """A service as one manager knows it."""

    service: Service
    session_only: bool

    @property
    @abstractmethod
    def path(self) -> Path: ...

    @property
    @abstractmethod
    def restart_line(self) -> str:
        """For a person's shell."""

    @property
    @abstractmethod
    def log_line(self) -> str: ...

    @abstractmethod
    def text(self, options: Sequence[str], drain_s: float = 0) -> str:
        """The unit, or the property list. It holds no secret."""

    @abstractmethod
    def install(self, text: str) -> None:
        """Write the file, have it start at each boot, and start it afresh now."""

    @abstractmethod
    def uninstall(self) -> None: ...

    def shortfall(self) -> HalfPiError | None:
        """Why it would end at logout although it should not."""
        return None


def tell(*argv: str, advice: str = "", variables: Mapping[str, str] = {}, wait_s: float = limits.MANAGER_S) -> str:
    """Run one of a manager's commands, and return its output."""
    line, environment = shlex.join(argv), {**variables, **os.environ}
    try:
        done = subprocess.run(argv, env=environment, stdin=subprocess.DEVNULL, capture_output=True, timeout=wait_s)
    except FileNotFoundError:
        raise HalfPiError(f"`{argv[0]}` is not on the PATH.", advice) from None
    except subprocess.TimeoutExpired:
        raise HalfPiError(f"`{line}` did not finish in {wait_s:g} s.", advice) from None
    if done.returncode:
        said = " ".join(done.stderr.decode(errors="replace").split())[:500] or f"exit status {done.returncode}"
        raise HalfPiError(f"`{line}` failed: {said}", advice)
    return done.stdout.decode(errors="replace")


def write_file(path: Path, text: str) -> None:
    """Whole or not at all. Managers warn about a file that only its owner can read, and refuse one open to writing."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        draft.write_text(text, encoding="utf-8")
        draft.chmod(0o644)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def user_name() -> str:
    import pwd

    try:
        return pwd.getpwuid(os.getuid()).pw_name
    except KeyError:
        raise HalfPiError(f"The user {os.getuid()} has no account on this machine.", "Use one that has.") from None
