"""Running ffmpeg and ffprobe. A file's name reaches them only through `source`."""

import subprocess
from pathlib import Path

from halfpi_core.packkit import Failure

_CONTAINERS = "mov,matroska,avi,mpegts,mpeg,flv,ogg,asf"
"""Those that hold their own pictures. A playlist or a script would make ffmpeg open whatever it names."""


class Refused(Failure):
    """The program could not do it, for this `reason`."""

    def __init__(self, reason: str) -> None:
        super().__init__(f"ffmpeg failed: {reason}", "Check that the video plays, and that the disk has room.")
        self.reason = reason


def source(path: Path, formats: str = _CONTAINERS) -> list[str]:
    return ["-protocol_whitelist", "file", "-format_whitelist", formats, "-i", f"file:{path.absolute()}"]


def ffmpeg(*arguments: str, folder: Path | None = None) -> bytes:
    """Its stdout. Outputs and filters name only files of our own naming, in `folder`."""
    return _run(["ffmpeg", "-nostdin", "-y", "-v", "error", *arguments], folder)


def ffprobe(*arguments: str) -> bytes:
    return _run(["ffprobe", "-v", "error", *arguments], None)


def _run(command: list[str], folder: Path | None) -> bytes:
    try:
        done = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    except FileNotFoundError:
        raise Failure(f"{command[0]} is not installed.", "Install ffmpeg on this Hand.", done=True) from None
    if done.returncode:
        last = done.stderr[-2000:].decode(errors="replace").strip().splitlines()[-3:]
        raise Refused(" ".join(last) or f"status {done.returncode}.")
    return done.stdout
