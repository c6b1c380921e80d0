"""WebVTT and SRT. No text is refused, but some holds no cues."""

import math
import re

from benchmarks.fuzz.oracles import require
from halfpi_core import Cue, caption_format, read_cues, transcript_lines, without_repeats

WORDS = (
    "\n\n",
    " --> ",
    "0:01.5",
    "NOTE ",
    "STYLE",
    "<v A>",
    "</v>",
    "<br>",
    "{\\an8}",
    "&#27;",
    "&#x202e;",
    "\u0301",
    "٣",
)
_MOST_LINES = 100_000


def seeds() -> list[bytes]:
    return [
        b"WEBVTT\n\nNOTE a\n\nid\n00:01.000 --> 00:02.000 align:start\n<v.a Ann>Hi &amp; <b>bye</b>\n\n"
        b"00:02.000 --> 00:03.000\n<v Ann>Hi &amp; bye<00:02.500> now\n",
        "1\n00:00:01,000 --> 00:00:02,500\n{\\an8}你好\n\n2\n00:00:03,000 --> 00:00:04,000\n<i>a</i>\nb\n".encode(),
        b"[00:00.000 --> 00:02.000] Whisper\n0:00:02.000,0:00:03.000\nYouTube\n",
    ]


def check(data: bytes) -> bool:
    text = data.decode(errors="replace").replace("\r", "")
    cues = _cues(text)
    require(_cues(text.replace("\n", "\r\n")) == cues, "cues are the same with either line ending")
    for before, cue in zip([None, *cues], cues, strict=False):
        require(all(math.isfinite(at) and at >= 0 for at in (cue.start_s, cue.end_s)), "times are finite")
        for voice, said in (*cue.lines, *without_repeats(before, cue)):
            require(
                said and not re.search("[\0-\x1f\x7f]", voice + said), "a line has words, and no control characters"
            )
    return bool(cues)


def _cues(text: str) -> list[Cue]:
    lines = transcript_lines(text, _MOST_LINES)
    return list(read_cues(lines)) if caption_format(lines) else []
