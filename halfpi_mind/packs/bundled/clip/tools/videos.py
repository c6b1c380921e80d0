"""What a video is, according to ffprobe."""

import json
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

from halfpi_core import clock_seconds
from halfpi_core.packkit import Failure

from . import limits
from .clock import shown
from .ffmpeg import Refused, ffprobe, source

_TEXT_CODECS = {"subrip", "ass", "ssa", "webvtt", "mov_text", "text"}


@dataclass(frozen=True)
class Track:
    """Subtitles that are text, and not pictures."""

    index: int
    language: str


@dataclass(frozen=True)
class Video:
    path: Path
    name: str
    length_s: float
    size: tuple[int, int]
    """As a player shows it: turned, and in square pixels."""
    rate: Fraction
    picture: int
    sound: int | None
    """The index of the stream, as `picture` is."""
    tracks: list[Track]

    @property
    def facts(self) -> str:
        rate, sound = f"{round(float(self.rate), 2):g} fps", "no sound" if self.sound is None else "sound"
        return f"{shown(self.length_s)}, {self.size[0]}×{self.size[1]}, {rate}, {sound}"


def examine(path: Path, name: str) -> Video:
    try:
        found = json.loads(
            ffprobe("-show_streams", "-show_format", "-of", "json", *source(path)).decode(errors="replace")
        )
    except Refused as error:
        cause = (
            "is a playlist, or in a format that is not read"
            if "whitelist" in error.reason
            else "is damaged, or no video"
        )
        raise Failure(f"{name} {cause}.", "Give a whole MP4, MOV, MKV, WebM, AVI or MPEG file.") from None
    pictures, sounds = (_streams(found, kind) for kind in ("video", "audio"))
    if not pictures or not pictures[0].get("width"):
        raise Failure(f"{name} has no picture.", "Give a video.")
    picture = pictures[0]
    length_s, size = _length_s(path, picture, found["format"]), _size(picture)
    if length_s <= 0:
        raise Failure(f"{name} has no frames.", "Check that the recording has finished.")
    if length_s > limits.VIDEO_S or max(size) > limits.SIDE_PIXELS:
        most = f"{limits.VIDEO_S // 3600} hours or {limits.SIDE_PIXELS} pixels a side"
        raise Failure(f"{name} is over {most}.", "Give a smaller video.")
    texts = [each for each in _streams(found, "subtitle") if each.get("codec_name") in _TEXT_CODECS]
    texts.sort(key=lambda each: each["disposition"]["forced"])  # these have only the foreign lines
    tracks = [Track(each["index"], each.get("tags", {}).get("language", "")) for each in texts]
    return Video(
        path, name, length_s, size, _rate(picture), picture["index"], sounds[0]["index"] if sounds else None, tracks
    )


def _streams(found: dict[str, Any], kind: str) -> list[dict[str, Any]]:
    """The default one first. Cover art is not video."""
    streams = [s for s in found["streams"] if s.get("codec_type") == kind and not s["disposition"]["attached_pic"]]
    return sorted(streams, key=lambda stream: -stream["disposition"]["default"])


def _length_s(path: Path, picture: dict[str, Any], container: dict[str, Any]) -> float:
    """To the end of the picture, which sound or subtitles may outlast."""
    origin = float(container.get("start_time", 0))
    if "duration" in picture:
        return float(picture.get("start_time", origin)) + float(picture["duration"]) - origin
    if "duration" in container and (tag := picture.get("tags", {}).get("DURATION", "")).count(":") == 2:
        with suppress(ValueError):
            return min(clock_seconds(tag), float(container["duration"])) - max(origin, 0)
    # A browser's recording states no length.
    entries = "-select_streams", str(picture["index"]), "-show_entries", "packet=pts_time,duration_time"
    rows = ffprobe(*entries, "-of", "csv=p=0", *source(path)).replace(b"N/A", b"0").split()
    return max((sum(float(cell or 0) for cell in row.split(b",")[:2]) for row in rows), default=0) - origin


def _size(picture: dict[str, Any]) -> tuple[int, int]:
    width = round(picture["width"] * (_ratio(picture.get("sample_aspect_ratio")) or 1))
    turn = next((side["rotation"] for side in picture.get("side_data_list", ()) if "rotation" in side), 0)
    return (picture["height"], width) if round(turn) % 180 == 90 else (width, picture["height"])


def _rate(picture: dict[str, Any]) -> Fraction:
    """Where the rate varies, the nominal one can be that of the clock, such as 1000."""
    rates = (_ratio(picture.get(key)) for key in ("r_frame_rate", "avg_frame_rate"))
    return next((rate for rate in rates if 0 < rate <= 240), Fraction(30))


def _ratio(text: str | None) -> Fraction:
    try:
        return Fraction((text or "0").replace(":", "/"))
    except (ValueError, ZeroDivisionError):
        return Fraction(0)
