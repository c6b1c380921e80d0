"""Shortens a message to what its service takes. One that is too long would be refused at every retry."""

import json
from collections.abc import Iterator, Sequence

from halfpi_core import shortened
from halfpi_mind.notifications import limits, markup
from halfpi_mind.notifications.errands import Part


def body(parts: Sequence[Part], family: str, form: str, room: int) -> str:
    """`markup.body`, in at most `room` characters, unless the first link alone takes more."""
    text = ""
    for shorter in _ever_shorter(parts):
        text = markup.body(shorter, family, form)
        if _fits(text, family, room):
            break
    return text


def _ever_shorter(parts: Sequence[Part]) -> Iterator[Sequence[Part]]:
    """First the long lines give way, then the last parts, and then the first one's text. The title has the count."""
    yield parts
    for chars in limits.SHORTER_LINE_CHARS:
        parts = [Part("\n".join(shortened(line, chars) for line in text.split("\n")), link) for text, link in parts]
        yield parts
    for count in range(len(parts) - 1, 0, -1):
        yield parts[:count]
    text, link = parts[0]
    for chars in range(len(text) - 1, 0, -1):
        yield [Part(shortened(text, chars), link)]


def _fits(text: str, family: str, room: int) -> bool:
    if family == "ntfy":  # it counts bytes, and in the request also those of JSON's escapes
        return len(text.encode()) <= limits.NTFY_BYTES and len(json.dumps(text)) <= limits.NTFY_JSON_BYTES
    return len(text.encode("utf-16-le")) // 2 <= room  # some count an emoji as two
