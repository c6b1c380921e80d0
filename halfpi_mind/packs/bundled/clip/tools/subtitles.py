"""Finding a video's words: in a file that was named, in one beside it, inside it, or by listening."""

import hashlib
import json
import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from halfpi_core.packkit import Call, Failure

from . import limits, speech
from .ffmpeg import ffmpeg, source
from .files import entries, find_file, inside, write_whole
from .lines import Line, read_lines
from .videos import Video

_SUFFIXES = (".srt", ".vtt", ".sbv", ".txt")
_ENDING = re.compile(r"(?:\.([a-z]{2,3})(?:[-_]\w{2,8})?)?\.(?:srt|vtt|sbv|txt)")
_THREE_LETTERS = {"de": "ger", "es": "spa", "ja": "jpn", "nl": "dut", "pl": "pol", "pt": "por", "zh": "chi"}
"""Containers name languages in three letters. Most others start with the usual two."""


def beside(video: Path, files: Sequence[Path], language: str = "") -> list[Path]:
    """Such as talk.srt, talk.en.vtt and talk.mp4.srt for talk.mp4, the best first."""
    ranked, stem = [], video.stem.lower()
    for file in files:
        if (name := file.name.lower()).startswith(stem):
            rest = name[len(stem) :].removeprefix(video.suffix.lower())
            if found := _ENDING.fullmatch(rest):
                tag = found[1] or ""
                ranked.append((not _speaks(tag, language), bool(tag), _SUFFIXES.index(file.suffix.lower()), file))
    return [file for *_, file in sorted(ranked)]


def words_of(call: Call, video: Video) -> tuple[str, list[Line]]:
    """Where they come from, and the lines. They are found once in a run."""
    kept = call.scratch / f"{hashlib.sha256(os.fsencode(video.path)).hexdigest()}.json"
    if not kept.exists():
        found = next((each for each in written(call, video) if each[1]), None)
        write_whole(kept, json.dumps(found or ("speech recognition", speech.transcribe(call, video))))
    origin, rows = json.loads(kept.read_bytes())
    lines = [Line(start, min(end, video.length_s), text) for start, end, text in rows if start < video.length_s]
    if not lines:
        raise Failure(f"By {origin}, nothing is said before {video.name} ends.", "Give subtitles that belong to it.")
    return origin, lines


def written(call: Call, video: Video) -> Iterator[tuple[str, list[Line]]]:
    language = call.option("language") or ""
    if (named := call.inputs.get("subtitles")) and inside(call.inputs.get("video") or ".") == video.path:
        yield _read(find_file(named), required=True)
    for file in beside(video.path, entries(video.path.parent), language):
        if file.resolve().is_relative_to(Path.cwd()) or not file.is_symlink():
            yield _read(file, required=file.suffix.lower() != ".txt")
    for track in sorted(video.tracks, key=lambda track: not _speaks(track.language, language)):
        data = ffmpeg(
            *source(video.path), "-map", f"0:{track.index}", "-fs", str(limits.SUBTITLE_BYTES), "-f", "srt", "-"
        )
        yield f"its subtitle track {track.index}", read_lines(_bounded(data, video.name), video.name)


def _read(file: Path, *, required: bool) -> tuple[str, list[Line]]:
    try:
        with file.open("rb") as stream:
            data = stream.read(limits.SUBTITLE_BYTES)
    except OSError as error:
        raise Failure(f"{file.name} cannot be read: {error.strerror}.", "Check its permissions.") from None
    if not (lines := read_lines(_bounded(data, file.name), file.name)) and required:
        raise Failure(f"{file.name} has no timed lines.", "Give SRT, VTT, or lines such as `[1:05] Hello`.")
    return file.name, lines


def _bounded(data: bytes, name: str) -> bytes:
    if len(data) >= limits.SUBTITLE_BYTES:
        raise Failure(f"{name} has {limits.SUBTITLE_BYTES // 2**20} MiB of subtitles, or more.", "Split it.")
    return data


def _speaks(tag: str, language: str) -> bool:
    code = re.split("[-_]", language.lower())[0]
    return bool(code) and tag.lower().startswith((code, *_THREE_LETTERS.get(code, "").split()))
