"""Text as the words that it says, whatever its spacing, case, punctuation and Markdown."""

import re
import unicodedata

_UNSPACED = "\u0e00-\u0eff\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U0003134f"
"""Scripts without spaces, in which each character counts as a word."""
_LETTER = rf"[^\W_{_UNSPACED}]"
_WORD = (  # slow to compile, and most tools never use it
    rf"(?:(?<![\w.%-])-(?=[.$€£]?\d))?(?:(?<![\w.])\.(?=\d))?{_LETTER}+(?:(?:'|(?<=\d)[.,](?=\d)){_LETTER}+)*|\S"
)
_MARKUP = re.compile(
    r"\]\(<?https?://(?:[^\s()]++|\([^\s()]*+\)){0,20}+\)"  # where a link leads
    r"|\[\^?\d{1,3}\\?\](?:\]?\(https?://[^\s()]*+\))?|\[sic\]"  # a footnote's mark
    r"|^[ \t]*(?:>[ \t]*)+|</?(?:su[bp]|u|del)>|[*`\\\[\]\u00ad\u200b-\u200f\u2060\ufeff]",
    re.MULTILINE,
)
_HYPHEN = re.compile(r"(?<=[^\W\d])-(?:[ \t]*\n\s*)?(?=[^\W\d])")
_STYLED = re.compile("[\ufb00-\ufb06\uff01-\uff5e\u2f00-\u2fdf]")
"""Ligatures, full-width forms and radicals. Folding all that NFKC does would make 10² into 102."""
_PLAIN = str.maketrans("’‘ʼ‐‑−₀₁₂₃₄₅₆₇₈₉", "'''---0123456789")
_POWER = re.compile(r"(?<=\d)<sup>([-−–]?[0-9]+)</sup>")
_RAISED = str.maketrans("-−–0123456789", "⁻⁻⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def words_of(text: str) -> list[str]:
    """Signs that carry meaning, such as % and <, are words too. A hyphen joins, so "non-toxic" holds no "toxic"."""
    text = _POWER.sub(lambda found: found[1].translate(_RAISED), text)
    text = re.sub("，", ", ", unicodedata.normalize("NFC", _MARKUP.sub("", text)))
    text = _STYLED.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text).translate(_PLAIN)
    text = re.sub(r"(?<!\S)–(?=\d)", "-", _HYPHEN.sub("", text))
    return [word for word in re.findall(_WORD, text.casefold()) if len(word) > 1 or _means_something(word)]


def _means_something(sign: str) -> bool:
    return sign in "%‰&" or not (sign in "|#" or unicodedata.category(sign)[0] in "PC")
