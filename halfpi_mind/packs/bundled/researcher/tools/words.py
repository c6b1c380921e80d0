"""The length of a text."""

import re

_UNSPACED = re.compile("[\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003134f]")
_CITATION = re.compile(r"\[\^?\d{1,3}\]")


def length(text: str) -> int:
    """In words, of which an unspaced script takes two characters for one."""
    rest, unspaced = _UNSPACED.subn(" ", _CITATION.sub("", text))
    return unspaced // 2 + sum(any(map(str.isalnum, word)) for word in rest.split())


def shortened(text: str, most: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= most else f"{text[: most - 1]}…"
