"""Lines as subtitle files: ASS to burn in, and SRT to go with a clip."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

from .clock import split
from .lines import Line

_HEAD = """[Script Info]
ScriptType: v4.00+
PlayResX: {width}
PlayResY: {height}
ScaledBorderAndShadow: yes

[V4+ Styles]
Format: Name, Fontname, Fontsize, PrimaryColour, OutlineColour, Bold, BorderStyle, Outline, Alignment, MarginV
Style: Default,sans-serif,{font:.1f},&H00FFFFFF,&H00000000,-1,1,{outline:.1f},2,{margin}

[Events]
Format: Layer, Start, End, Style, Text
"""
_WIDE = "\u2e80-\ua4cf\uf900-\ufaff\uff00-\uff60"
_PIECE = re.compile(rf" ?(?:[{_WIDE}][，。、！？：；」』）]?|[^ {_WIDE}]{{1,20}})")
"""What stays on one row. libass breaks only at spaces, which Chinese and Japanese do not have."""


def as_ass(lines: Sequence[Line], size: tuple[int, int]) -> str:
    """On an upright video, captions sit above the buttons of the apps that show it."""
    width, height = size
    font, upright = min(width / 14, height / 15), height > width
    head = _HEAD.format(
        width=width, height=height, font=font, outline=font / 14, margin=height // (5 if upright else 14)
    )
    return head + "".join(f"Dialogue: 0,{_ass_time(s)},{_ass_time(e)},Default,{text}\n" for s, e, text in lines)


def paged(lines: Sequence[Line], size: tuple[int, int]) -> list[Line]:
    """In ASS markup, two rows at a time. The pages of a long line share its time."""
    pages = []
    for line in lines:
        rows = list(_rows(line.text, 24 if size[0] < size[1] * 1.3 else 42))
        start, pace = line.start_s, (line.end_s - line.start_s) / sum(map(len, rows))
        for page in (rows[index : index + 2] for index in range(0, len(rows), 2)):
            end = start + pace * sum(map(len, page))
            pages.append(Line(start, end, r"\N".join(map(_literal, page))))
            start = end
    return pages


def as_srt(lines: Sequence[Line]) -> str:
    """A word joiner, which is not seen, keeps text from reading as a tag or a timing."""
    clock = "{:02}:{:02}:{:02},{:03}".format
    texts = (re.sub(r"<(?=\S)|[{\\]|--(?=>)", "\\g<0>\u2060", line.text) for line in lines)
    return "".join(
        f"{number}\n{clock(*split(line.start_s))} --> {clock(*split(line.end_s))}\n{text}\n\n"
        for number, (line, text) in enumerate(zip(lines, texts, strict=True), 1)
    )


def _rows(text: str, columns: int) -> Iterator[str]:
    row = ""
    for piece in _PIECE.findall(text):
        if row and sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in row + piece) > columns:
            yield row
            row = ""
        row = (row + piece).lstrip()
    yield row


def _literal(text: str) -> str:
    """ASS has no escape for a backslash, so a word joiner parts it from the next letter."""
    return text.replace("\\", "\\\u2060").replace("{", r"\{").replace("}", r"\}")


def _ass_time(time_s: float) -> str:
    hours, minutes, whole, thousandths = split(time_s)
    return f"{hours}:{minutes:02}:{whole:02}.{thousandths // 10:02}"
