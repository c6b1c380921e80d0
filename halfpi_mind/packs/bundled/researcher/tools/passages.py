"""Cutting a source into pages, and finding passages in it."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from halfpi_core.packkit import words_of

from . import limits

_MOST, _HALF = limits.PASSAGE_CHARS, limits.PASSAGE_CHARS // 2
_ENDINGS = (r"\n", r"(?:[.!?]\s|[。！？])", r"\s")
_PASSAGE = re.compile(
    "|".join([rf".{{1,{_MOST}}}\Z", *(f".{{{_HALF},{_MOST}}}{end}" for end in _ENDINGS), f".{{{_MOST}}}"]), re.DOTALL
)
_STEM_CHARS = 6


class Passage(NamedTuple):
    page: int
    text: str


def passages_of(text: str) -> list[Passage]:
    """Joined, they are the text. Pages are measured in bytes, which follow tokens better than characters do."""
    passages, page, size = [], 1, 0
    for piece in _PASSAGE.findall(text):
        if (size := size + len(piece.encode())) > limits.PAGE_BYTES:
            page, size = page + 1, len(piece.encode())
        passages.append(Passage(page, piece))
    return passages


def best(texts: Sequence[str], query: str) -> list[int]:
    """The places of the texts that share words with the query. Rare words and pairs of words count most."""
    wanted = _terms(query)
    shared = [wanted & _terms(text) for text in texts]
    spread = Counter(term for terms in shared for term in terms)
    scores = [math.fsum(math.log(1 + len(texts) / spread[term]) for term in terms) for terms in shared]
    return sorted((place for place, score in enumerate(scores) if score), key=lambda place: -scores[place])


def nearest_sentence(text: str, query: str) -> str:
    sentences = re.split(r"(?<=[.!?])\s+|(?<=[。！？])|\n\n", text)
    return next((sentences[place] for place in best(sentences, query)), "")


def _terms(text: str) -> set[str]:
    stems = [word[:_STEM_CHARS].removesuffix("s") if word.isalpha() else word for word in words_of(text)]
    return {*stems, *map(" ".join, pairwise(stems))}
