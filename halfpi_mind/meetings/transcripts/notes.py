"""Plain text and Markdown: somebody's notes, or a transcript in which lines name their speakers."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from halfpi_core import CLOCK, clock_seconds
from halfpi_mind.meetings.transcripts.passages import Said
from halfpi_mind.meetings.transcripts.speakers import NAME, labelled, names_among

HEADING = re.compile(r"#{1,6} (.{1,200})")

_TIME, _NAME = f"(?P<time>{CLOCK})", f"(?P<name>{NAME})"
_STAMPS = [
    re.compile(pattern)
    for pattern in (
        rf"\[{_NAME}\] {_TIME}$",  # Zoom's saved captions
        rf"(?:\*\*)?{_NAME}(?:\*\*)?(?: {{2,9}}|\t){_TIME}$",  # Teams, Otter
        rf"{_NAME}[(（\[]{_TIME}[)）\]] ?(?:[:：]\s*|$)",  # Tencent Meeting, Rev
        rf"{_NAME} (?P<time>\d+:\d\d:\d\d)$",  # Feishu
        rf"[(\[]{_TIME}[)\]]\s*",
        r"(?P<time>\d{1,2}:\d\d:\d\d)(?:\s+|$)",  # Meet
    )
]


class _Line(NamedTuple):
    number: int
    whole: str
    label: str
    rest: str
    start_s: float | None


def read(lines: Sequence[str], participants: Sequence[str]) -> Iterator[Said]:
    parsed = [_parse(number, line.strip()) for number, line in enumerate(lines, 1) if line.strip()]
    names = names_among(line.label for line in parsed)
    dialogue = _is_dialogue(parsed, names)
    known = {name.casefold() for name in participants}
    speaker, heading, start_s, before = "", "", None, 0
    for line in parsed:
        text, timed = line.whole, line.start_s is not None
        if found := HEADING.fullmatch(text):
            speaker, heading = "", found[1].strip("# ")
        elif (dialogue and line.label in names) or line.label.casefold() in known:
            speaker, text = line.label, line.rest
        elif timed and not line.label:
            text = line.rest
        elif not dialogue:
            speaker = ""
        start_s = line.start_s if timed else start_s
        yield Said(text, speaker, start_s, line.number, heading, after_gap=line.number > before + 1)
        before = line.number


def _parse(number: int, line: str) -> _Line:
    stamp = next(filter(None, (each.match(line) for each in _STAMPS)), None) if ":" in line[:99] else None
    rest = line[stamp.end() :] if stamp else line
    label, rest = (stamp["name"].strip(), rest) if stamp and "name" in stamp.groupdict() else labelled(rest)
    return _Line(number, line, label, rest, clock_seconds(stamp["time"]) if stamp else None)


def _is_dialogue(lines: Sequence[_Line], names: set[str]) -> bool:
    """In notes, `Budget: 40k` names no speaker. Speakers are timed, or come back, or speak in sentences."""
    named = [line for line in lines if line.label in names]
    if any(line.start_s is not None for line in named):
        return True
    returning = any(count > 1 for count in Counter(line.label for line in named).values())
    sentences = sum(line.rest.endswith(tuple(".!?。！？")) for line in named)
    body = sum(bool(line.label or line.rest) and not HEADING.fullmatch(line.whole) for line in lines)
    return (returning and 4 * len(named) >= body) or (sentences > 1 and sentences == body)
