"""From a file's bytes to a transcript, whichever its format."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import islice

from halfpi_core import HalfPiError, caption_format, decode_writing, transcript_lines
from halfpi_mind.documents.storing import Cut
from halfpi_mind.errors import Invalid, OverLimit
from halfpi_mind.meetings import limits
from halfpi_mind.meetings.transcripts import captions, notes, speakers
from halfpi_mind.meetings.transcripts.passages import passages

_SAVE_AS_TEXT = "Save the meeting as text, Markdown, VTT or SRT."
_OTHER_FORMATS = {b"%PDF-": "a PDF", b"PK\x03\x04": "a Word file or an archive", b"{\\rtf": "rich text"}


@dataclass(frozen=True)
class Transcript:
    format: str
    cuts: list[Cut]
    participants: list[str]
    title: str | None


def read_transcript(data: bytes, participants: Sequence[str] = (), redact: Callable[[str], str] = str) -> Transcript:
    """Those whom the text names as speakers or attendees join `participants`. Raises Invalid or OverLimit."""
    lines = _lines(redact(_decoded(data)))
    if format := caption_format(lines):
        said, listed, title = captions.read(lines), [], None
    else:
        listed = [name for line in lines[:50] for name in speakers.attendees(line.strip())]
        said = list(notes.read(lines, [*participants, *listed]))
        title = said[0].heading if said else None
        format = "markdown" if any(each.heading for each in said) else "text"
    if sum(len(each.text) for each in said) > limits.TEXT_CHARS:
        raise _too_long(f"{limits.TEXT_CHARS:,} characters of text")
    if len(cuts := list(islice(passages(said), limits.PASSAGES + 1))) > limits.PASSAGES:
        raise _too_long(f"{limits.PASSAGES:,} passages")
    if not cuts:
        raise Invalid("Nothing is said in this file. Check that the export has finished, and add it again.")
    everyone: dict[str, str] = {}
    for name in filter(None, (*participants, *listed, *(cut.place.speaker for cut in cuts))):
        everyone.setdefault(name.casefold(), name)
    return Transcript(format, cuts, list(everyone.values())[: limits.PARTICIPANTS], title)


def _decoded(data: bytes) -> str:
    if other := next((name for start, name in _OTHER_FORMATS.items() if data.startswith(start)), None):
        raise Invalid(f"This file is {other}. {_SAVE_AS_TEXT}")
    try:
        return decode_writing(data)
    except HalfPiError:
        raise Invalid(f"This file is not text. {_SAVE_AS_TEXT}") from None


def _lines(text: str) -> list[str]:
    if len(lines := transcript_lines(text, limits.LINES)) > limits.LINES:
        raise _too_long(f"{limits.LINES:,} lines")
    return lines


def _too_long(most: str) -> OverLimit:
    return OverLimit(f"A meeting may have {most}, and this has more. Add it as several meetings.")
