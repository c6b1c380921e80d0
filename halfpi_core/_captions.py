"""WebVTT, SRT and their near relations, as meeting apps, Whisper and YouTube write them."""

import html
import re
import unicodedata
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

CLOCK = r"(?:\d{1,3}:)?\d{1,3}:\d{1,2}(?:[.,]\d{1,6})?"
"""A pattern for a time such as 1:02:03.5 or 02:03."""

_TIMING = re.compile(rf"\[?({CLOCK})(?:\s{{0,9}}-{{1,3}}>\s{{0,9}}|,(?=\d+:\d+:))({CLOCK})(?:\](.*))?")
_COLON_FOR_COMMA = re.compile(r"(?<=\d:\d\d:\d\d):(?=\d{3}\b)")
_NOT_A_CUE = re.compile(r"NOTE(?:\s|$)|STYLE$|REGION$")
_VOICE = re.compile(r"<v(?:\.[^\s<>]{1,99})?\s([^<>]{1,200})>")
_MARKUP = re.compile(
    r"\{y:[bisu,]{1,7}\}|"  # MicroDVD's styles, which converters leave in
    r"<rt>[^<>]{0,200}</rt>|"  # how the word before it is pronounced
    rf"</?(?:[bcisuv]|lang|ruby|rt|font|span)(?:[.\s][^<>]{{0,200}})?>|<{CLOCK}>|\{{\\[^{{}}]{{1,99}}\}}",
    re.IGNORECASE,
)
_ENTITY = re.compile(r"&#?\w{1,32};")
_ACCENTED = re.compile(r"[A-Za-z]?[^\x00-\x7f]{1,200}")
"""Normalising takes quadratic time in a pile of accents, so it is done in short runs."""
_UNSEEN = re.compile("\x1b\\[[0-9;]{0,40}[mK]|[\x00-\x08\x0b\x0c\x0e-\x1f\x7f\u200b\ufeff]")
_PAUSE_S = 0.1


@dataclass(frozen=True)
class Cue:
    start_s: float
    end_s: float
    lines: list[tuple[str, str]]
    """Each with its voice, if it has one."""


def clock_seconds(clock: str) -> float:
    total = 0.0
    for part in clock.replace(",", ".").split(":"):
        total = total * 60 + float(part)
    return total


def transcript_lines(text: str, most: int) -> list[str]:
    """Without control characters, and with accents composed. Past `most` lines, the rest is one more."""
    text = _ACCENTED.sub(lambda run: unicodedata.normalize("NFC", run[0]), _UNSEEN.sub("", text))
    return re.split(r"\r{0,2}\n|\r", text, maxsplit=most)


def caption_format(lines: Sequence[str]) -> str | None:
    """By the content, since piped and pasted text has no file name."""
    head = [line.strip() for line in islice(filter(str.strip, lines), 5)]
    if head and head[0].startswith("WEBVTT"):
        return "vtt"
    return "srt" if any(map(_timing, head)) else None


def read_cues(lines: Sequence[str]) -> Iterator[Cue]:
    """In the order of the file, without markup."""
    lines = [line.strip() for line in lines]
    timings = [(index, found) for index, line in enumerate(lines) if (found := _timing(line))]
    if not timings:
        return
    numbered = next(filter(None, reversed(lines[: timings[0][0]])), "").isdigit()
    for (index, timing), end in zip(timings, [*(index for index, _ in timings[1:]), len(lines)], strict=True):
        body = [(timing[3] or "").strip(), *lines[index + 1 : end]]
        payload = _payload(_without_identifier(body, numbered) if end < len(lines) else body)
        yield Cue(clock_seconds(timing[1]), clock_seconds(timing[2]), list(_voiced(payload)))


def _timing(line: str) -> re.Match[str] | None:
    return _TIMING.match(_COLON_FOR_COMMA.sub(",", line, count=2) if "->" in line[:40] else line)


def _without_identifier(body: list[str], numbered: bool) -> list[str]:
    """The next cue's number or name is the last thing before its timing."""
    filled = [index for index, line in enumerate(body) if line]
    if filled and numbered and body[filled[-1]].isdigit():
        return body[: filled[-1]]
    return body[:-1] if len(body) > 2 and not body[-2] else body


def _payload(body: list[str]) -> Iterator[str]:
    """Stray text after an empty line is kept, though a player would drop it. Comments and styles are not."""
    skipping = False
    for index, line in enumerate(body):
        skipping = bool(line) and (skipping or (index > 1 and not body[index - 1] and bool(_NOT_A_CUE.match(line))))
        if line and not skipping:
            yield line


def _voiced(lines: Iterator[str]) -> Iterator[tuple[str, str]]:
    voice = ""
    for line in lines:
        for index, part in enumerate(_VOICE.split(line)):
            if index % 2:
                voice = _plain(part)
            elif text := _plain(part):
                yield voice, text


def _plain(text: str) -> str:
    text = _MARKUP.sub("", re.sub(r"<br ?/?>", " ", text))
    return " ".join(_ENTITY.sub(lambda entity: html.unescape(entity[0]), text).split())


def without_repeats(before: Cue | None, cue: Cue) -> list[tuple[str, str]]:
    """Live captions roll: a cue starts with the last lines of the one before, or with its last line grown longer."""
    shown, spoken = before.lines if before and cue.start_s <= before.end_s + _PAUSE_S else [], cue.lines
    for count in range(min(len(shown), len(spoken), 9), 0, -1):
        if shown[-count:] == spoken[:count]:
            return spoken[count:]
    if shown and spoken and shown[-1][0] == spoken[0][0] and spoken[0][1].startswith(shown[-1][1] + " "):
        return [(spoken[0][0], spoken[0][1][len(shown[-1][1]) + 1 :]), *spoken[1:]]
    return spoken
