"""Which of the folder's videos are new."""

import time
from pathlib import Path

from pydantic import BaseModel

from halfpi_core.packkit import Call

from . import limits, speech
from .files import entries, is_video, name_of, write_whole
from .subtitles import beside


class _Seen(BaseModel):
    marks: dict[str, str] = {}
    offered: dict[str, str] = {}
    """By the last run as it ended. They count once Mind says that a run has completed since `before`."""
    before: str | None = None


def settle(call: Call) -> dict[str, str]:
    """The marks of the videos that are dealt with. Every run calls this first, and one runs at a time."""
    path = call.state / "seen.json"
    seen = _Seen.model_validate_json(path.read_bytes()) if path.exists() else _Seen()
    if seen.offered:
        delivered = call.run.get("last_completed_at") != seen.before
        seen = _Seen(marks=seen.marks | seen.offered if delivered else seen.marks)
        write_whole(path, seen.model_dump_json())
    return seen.marks


def offer(call: Call, marks: dict[str, str]) -> None:
    seen = _Seen(marks=settle(call), offered=marks, before=call.run.get("last_completed_at"))
    write_whole(call.state / "seen.json", seen.model_dump_json())


def new_videos(call: Call, folder: Path) -> list[tuple[str, str, str]]:
    """The oldest first: each one's name, its mark for when it is done, and its mark for when it cannot be used.

    The second also covers its subtitles and speech recognition, so that putting those right makes it new again.
    """
    seen, files, hears = settle(call), entries(folder), not speech.obstacle(call)
    texts = [file for file in files if not is_video(file)]
    latest = time.time() - limits.SETTLE_S if call.trigger.get("kind") == "schedule" else None
    found = []
    for video in filter(is_video, files):
        name, done = name_of(video), _mark(video)
        if seen.get(name) == done:
            continue
        unusable = " ".join([done, *map(_mark, beside(video, texts)), str(hears)])
        changed = _changed(video)
        if seen.get(name) != unusable and not (latest and latest < changed <= time.time()):
            found.append((changed, name, done, unusable))
    return [(name, done, unusable) for _, name, done, unusable in sorted(found)]


def _changed(file: Path) -> float:
    return file.stat().st_mtime


def _mark(file: Path) -> str:
    return f"{file.stat().st_size}@{_changed(file):.0f}"
