"""What any source is read into."""

import hashlib
from dataclasses import dataclass
from enum import StrEnum
from urllib.parse import urljoin, urlsplit

from . import limits


class Kind(StrEnum):
    FEED = "a feed"
    PAGE = "a page"
    JSON = "JSON"
    TEXT = "plain text"


@dataclass(frozen=True)
class Item:
    """A part that the source does not give is empty."""

    id: str
    link: str
    title: str
    text: str
    published: str


@dataclass(frozen=True)
class Reading:
    kind: Kind
    title: str
    items: list[Item]


def entry(base: str, *, id: str = "", link: str = "", title: str = "", text: str = "", published: str = "") -> Item:
    """One of a list. `link` may be relative to `base`."""
    body = _bounded(text, limits.ITEM_CHARS)
    return Item(_bounded(id, limits.URL_CHARS), _web_link(base, link), line(title), body, line(published))


def document(url: str, title: str, text: str) -> Item:
    """A source that is no list is one item, whose lines are compared."""
    return Item("the whole", _web_link(url, url), line(title), _bounded(text, limits.DOCUMENT_CHARS), "")


def line(text: str) -> str:
    return _tidy(text)[: limits.TITLE_CHARS]


def _tidy(text: str) -> str:
    return " ".join(text.encode(errors="replace").decode().replace("\0", "").split())


def _bounded(text: str, most: int) -> str:
    lines = list(filter(None, map(_tidy, text.splitlines())))
    whole, kept = "\n".join(lines), "\n".join(lines[: limits.DOCUMENT_LINES])[:most]
    if kept == whole:
        return whole
    return f"{kept}\n(checksum of the rest: {hashlib.sha256(whole[len(kept) :].encode()).hexdigest()[:12]})"


def _web_link(base: str, link: str) -> str:
    try:
        url = urljoin(base, _tidy(link)) if link.strip() else ""
        return url if urlsplit(url).scheme in ("http", "https") and len(url) <= limits.URL_CHARS else ""
    except ValueError:
        return ""
