"""Whether a quotation is in a source."""

import re
from bisect import bisect_right
from collections.abc import Iterator

from halfpi_core.packkit._words import words_of

_OMITTED_CHARS = 500
"""What one ellipsis can stand for."""
_NEGATION_REACH_WORDS = 6
"""An omission up to this long may not hold a negation."""
_ELLIPSIS = re.compile(r"…+|⋯+|\.(?:\s?\.){2,}")
_NEGATION = re.compile(
    r" (?:not?|never|neither|nor|none|cannot|without|hardly|rarely|\w+n't|nicht|nie|kein\w*|pas|jamais|nunca|не"
    r"|[不没未无非]) "
)


class Quotable:
    """A text that quotations are checked against."""

    def __init__(self, text: str) -> None:
        self._text = _spelt(text)

    def holds(self, quotation: str) -> bool:
        """The same words in the same order. An ellipsis bridges a short gap, between pieces of two words or more."""
        pieces = [_spelt(piece) for piece in _ELLIPSIS.split(quotation) if words_of(piece)]
        if pieces and _spelt(quotation) in self._text:
            return True
        if len(pieces) < 2 or any(len(piece.split()) < 2 for piece in pieces):
            return False
        ends = [start + len(pieces[0]) - 1 for start in self._places(pieces[0])]
        for piece in pieces[1:]:
            ends = [start + len(piece) - 1 for start in self._places(piece) if self._bridged(ends, start)]
        return bool(ends)

    def _places(self, piece: str) -> Iterator[int]:
        place = -1
        while (place := self._text.find(piece, place + 1)) >= 0:
            yield place

    def _bridged(self, ends: list[int], start: int) -> bool:
        before = bisect_right(ends, start)
        if not before or start - ends[before - 1] > _OMITTED_CHARS:
            return False
        gap = self._text[ends[before - 1] : start + 1]
        return len(gap.split()) > _NEGATION_REACH_WORDS or not _NEGATION.search(gap)


def _spelt(text: str) -> str:
    """With a space on both sides of each word, so that only whole words match."""
    return f" {' '.join(words_of(text))} "
