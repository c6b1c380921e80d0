"""Where Half-Pi keeps its files, and the lock that gives a folder to one process."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Literal

from platformdirs import user_data_path

from halfpi_core._errors import HalfPiError


def home() -> Path:
    """`$HALFPI_HOME`, or the platform's folder for user data."""
    chosen = os.environ.get("HALFPI_HOME")
    try:
        return Path(chosen).expanduser().absolute() if chosen else user_data_path("halfpi", appauthor=False)
    except RuntimeError:
        raise HalfPiError("Cannot tell which folder ~ stands for.", "Set HALFPI_HOME to a full path.") from None


def private_folder(part: Literal["mind", "hand", "face"]) -> Path:
    """That process's folder, created if need be, and readable by this user alone."""
    folder = home() / part
    try:
        folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.mkdir(mode=0o700, exist_ok=True)
        if folder.stat().st_mode & 0o077:
            folder.chmod(0o700)
    except OSError as error:
        raise HalfPiError(f"Cannot use {folder}: {error.strerror}.", "Set HALFPI_HOME to a folder of yours.") from None
    return folder


def holds_own_clone(folder: Path) -> bool:
    """Whether this program runs from a clone in that folder, whose top is then on Python's path and trusted by uv."""
    clone = Path(__file__).resolve().parents[1]
    return (clone / "pyproject.toml").exists() and clone.is_relative_to(os.path.realpath(folder))


class AlreadyRunning(HalfPiError):
    """Another process holds the lock."""


@contextmanager
def exclusive(path: Path, what: str) -> Iterator[None]:
    """Hold a lock that the system releases however this process ends. The file names the holder's pid."""
    import fcntl  # not on Windows, where Faces still import this module

    with os.fdopen(os.open(path, os.O_RDWR | os.O_CREAT, 0o600), "r+b", buffering=0) as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            pid = file.read(20).decode(errors="replace").strip()
            raise AlreadyRunning(
                f"{what} is already running on {path.parent} (process {pid}).",
                "Use that one, stop it first, or set another HALFPI_HOME.",
            ) from None
        file.write(b"%-10d\n" % os.getpid())  # in place, so that it needs no space on a full disk
        yield


def lock_holder(path: Path) -> int | None:
    """The pid of the process that holds that lock. Looking does not take the lock, so it keeps nobody from starting."""
    import psutil

    try:
        pid = int(path.read_bytes())
        return pid if any(file.path == str(path.resolve()) for file in psutil.Process(pid).open_files()) else None
    except (OSError, ValueError, psutil.Error):
        return None
