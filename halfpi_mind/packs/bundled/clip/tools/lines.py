"""What is said and when: read from text, snapped to, and retimed."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from halfpi_core import CLOCK, HalfPiError, clock_seconds, decode_writing, read_cues, transcript_lines, without_repeats
from halfpi_core.packkit import Failure

from . import limits
from .clock import shown

_STAMPED = re.compile(rf"[\[(]?({CLOCK})(?:\s?[-–—]\s?({CLOCK}))?[\])]?:?(?:\s+(?:[-–—|]\s+)?|$|(?<=[\])]))(.*)")
_ASS_SPACE = re.compile(r"(?<!\b[A-Z]:)\\[Nh]")
"""A line break or hard space, left over from another format. After a drive's letter it is a path."""
_CHARS_PER_S = 12
"""Slow speech, for a line whose end is not given."""
_GRAZE_S = 0.5


class Line(NamedTuple):
    start_s: float
    end_s: float
    text: str


def read_lines(data: bytes, name: str) -> list[Line]:
    """In order of time. There are none if the text has no times."""
    try:
        rows = transcript_lines(decode_writing(data), limits.SUBTITLE_LINES)
    except HalfPiError:
        raise Failure(f"{name} is not text.", "Save the subtitles as SRT or VTT.") from None
    if len(rows) > limits.SUBTITLE_LINES:
        raise Failure(f"{name} has over {limits.SUBTITLE_LINES:,} lines.", "Split it, and the video.")
    lines = sorted(list(_cued(rows)) or _stamped(rows), key=lambda line: line.start_s)
    for line in lines:
        if line.end_s < line.start_s:
            raise Failure(f"In {name}, the cue at {shown(line.start_s)} ends before it starts.", "Correct its times.")
        if len(line.text) > limits.CUE_CHARS:
            cause = f"In {name}, the cue at {shown(line.start_s)} has over {limits.CUE_CHARS:,} characters."
            raise Failure(cause, "Give subtitles with a time for each sentence.")
    return [line for line in lines if line.end_s > line.start_s]


def _cued(rows: Sequence[str]) -> Iterator[Line]:
    before = None
    for cue in read_cues(rows):
        # A cue that only repeats the last is speech ("No." "No."), unless it is the blink between rolling captions.
        new = without_repeats(before, cue) or (cue.lines if cue.end_s - cue.start_s > 0.1 else [])
        if words := [word for _, text in new for word in _ASS_SPACE.sub(" ", text).split()]:
            yield Line(cue.start_s, cue.end_s, " ".join(words))
        before = cue


def _stamped(rows: Sequence[str]) -> Iterator[Line]:
    """A transcript with a time or a span before each passage, on its line or above it."""
    passages: list[tuple[float, float, list[str]]] = []
    for row in map(str.strip, rows):
        if found := _STAMPED.match(row):
            passages.append((clock_seconds(found[1]), clock_seconds(found[2] or found[1]), found[3].split()))
        elif passages:
            passages[-1][2].extend(row.split())
    passages.sort(key=lambda passage: passage[0])
    starts = sorted({start for start, *_ in passages})
    following = dict(pairwise(starts))
    for start, end, words in passages:
        if text := " ".join(words):
            spoken_by = start + 3 + 2 * len(text) / _CHARS_PER_S
            yield Line(start, end if end > start else min(following.get(start, spoken_by), spoken_by), text)


def snapped(lines: Sequence[Line], start_s: float, end_s: float) -> tuple[float, float]:
    """The span of the lines that these times take in. One that they only graze is left out."""
    least = min(_GRAZE_S, (end_s - start_s) / 2)
    taken = [
        line
        for line in lines
        if min(end_s, line.end_s) - max(start_s, line.start_s) >= min(least, (line.end_s - line.start_s) / 2)
    ]
    if not taken:
        raise Failure(
            f"Nothing is said from {shown(start_s)} to {shown(end_s)}.", "Take the times from the transcript."
        )
    return taken[0].start_s, max(line.end_s for line in taken)


def retimed(lines: Sequence[Line], start_s: float, end_s: float) -> list[Line]:
    """Those within a clip, on its clock."""
    cut = (Line(max(line.start_s, start_s) - start_s, min(line.end_s, end_s) - start_s, line.text) for line in lines)
    return [line for line in cut if line.end_s - line.start_s > 0.05]
