"""A post's text: how X weighs it, and what X makes of it once it is published."""

import html
import re
import unicodedata
from collections.abc import Iterator, Mapping

import regex
from linkify_it.tlds import TLDS

from . import limits

_LIGHT = ((0x0000, 0x10FF), (0x2000, 0x200D), (0x2010, 0x201F), (0x2032, 0x2037))
_ENDINGS = frozenset(ending.lower() for ending in TLDS)
_PICTURE = r"\p{Extended_Pictographic}(?:\p{Emoji_Modifier}|\ufe0f)?"
_EMOJI = regex.compile(
    r"\p{Regional_Indicator}{2}|[0-9#*]\ufe0f?\u20e3|\U0001f3f4[\U000e0061-\U000e007a]{5}\U000e007f"
    rf"|(?![©®](?!\ufe0f)){_PICTURE}(?:\u200d{_PICTURE})*"
)
_LETTERS = "a-z0-9\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u024f"
_HOST = re.compile(
    r"(?<![a-z0-9@＠$#＃])(?:https?://(?:[\w-]{1,63}\.)+"
    rf"|(?<![-_./])(?:[{_LETTERS}][{_LETTERS}_-]{{0,62}}\.)+)[a-z][a-z0-9-]*",
    re.IGNORECASE,
)
_IN_PATH = rf"[{_LETTERS}\u0400-\u04ff!*';:=+,.$/%#\[\]\u2013_~@|&-]"
_AFTER_HOST = re.compile(
    rf"(?::[0-9]+)?(?:/(?:(?:{_IN_PATH}|\({_IN_PATH}+\))*(?:[{_LETTERS}\u0400-\u04ff+=_#/-]|\({_IN_PATH}+\)))?)?"
    r"(?:\?[a-z0-9!?*'@();:&=+$/%#\[\]_.,~|-]*[a-z0-9_&=#/-])?",
    re.IGNORECASE,
)
_ADDRESSEES = re.compile(r"^(?:@\w{1,15}\s+)+")
_INVISIBLE = regex.compile(r"\p{Default_Ignorable_Code_Point}")
_ESCAPE = re.compile("&(?:amp|lt|gt);")


def weight(text: str) -> int:
    """Its length as X counts it."""
    pieces = _between_links(unicodedata.normalize("NFC", text))
    total = limits.LINK_WEIGHT * (len(pieces) - 1)
    for piece in pieces:
        rest, emoji = _EMOJI.subn("", piece)
        total += 2 * emoji + sum(1 if any(low <= ord(c) <= high for low, high in _LIGHT) else 2 for c in rest)
    return total


def _between_links(text: str) -> list[str]:
    edges = [0, *(edge for link in _links(text) for edge in link), len(text)]
    return [text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True)]


def _links(text: str) -> Iterator[tuple[int, int]]:
    """X links a name with a known ending even without `https://`."""
    position = 0
    while found := _HOST.search(text, position):
        labels, position = found[0].split("."), found.end()
        while len(labels) > 1 and labels[-1].lower() not in _ENDINGS:
            labels.pop()
        end = found.start() + len(".".join(labels))
        if len(labels) > 1 and text[end : end + 1] not in ("@", "+") and (rest := _AFTER_HOST.match(text, end)):
            position = rest.end()
            yield found.start(), position


def restored(published: str, links: Mapping[str, str]) -> str:
    """X's copy of a text, without its HTML escapes and with each t.co link as its target."""
    text = _ESCAPE.sub(lambda found: html.unescape(found[0]), published)
    return re.sub(r"https?://t\.co/[A-Za-z0-9]+", lambda found: links.get(found[0], found[0]), text)


def essence(text: str, *, reply: bool = False) -> str:
    """The same for texts that a reader takes for one post. X puts the names of a reply's addressees before it."""
    text = " ".join(unicodedata.normalize("NFC", _INVISIBLE.sub("", text)).split())
    return re.sub(r"(?i)https?://|/(?= |$)", "", _ADDRESSEES.sub("", text) if reply else text)


def outline(text: str) -> str:
    """Its letters and digits outside links and names: what is left however else X may rewrite it."""
    text = html.unescape(html.unescape(unicodedata.normalize("NFKC", text)))
    return re.sub(r"@\w+|[\W_]", "", " ".join(_between_links(text))).casefold()
