"""Every bound of a piece of research."""

from typing import NamedTuple


class Depth(NamedTuple):
    min_parts: int
    max_parts: int
    min_cited: int
    max_read: int
    min_quoted: int
    """Sources from which a passage is quoted."""
    min_words: int
    max_words: int


DEPTHS = {
    "quick": Depth(1, 3, 2, 8, 1, 80, 600),
    "standard": Depth(3, 5, 4, 20, 2, 300, 1500),
    "deep": Depth(5, 8, 8, 40, 4, 900, 4000),
}

QUESTION_CHARS = 4000
HEADING_CHARS = 200
PART_CHARS = 20_000
UNCITED_WORDS = 50
"""A longer paragraph needs a citation."""
PASSAGE_WORDS = 4
"""A shorter quotation is checked, but does not count towards the depth."""
CREDIT_WORDS = 12
"""Of a block quotation, this many may say whose words they are."""

SOURCE_CHARS = 2_000_000
PAGE_BYTES = 6000
PASSAGE_CHARS = 600
MATCHES = 5
PROBLEMS = 8
"""That the model is told at a time."""
