"""RSS and Atom, well-formed or not."""

import io
import re
from typing import Any

import feedparser

from halfpi_core.packkit import Failure

from . import pages
from .items import Item, Kind, Reading, entry

_ROOT = re.compile(r"<(?:(?:\w{1,20}:)?(rss|feed|rdf)|html|body)[\s>]", re.IGNORECASE)
_END = re.compile(r"</(?:\w{1,20}:)?(?:rss|channel|feed|rdf)\s*>", re.IGNORECASE)
_ITEM_END = re.compile(r".*</(?:\w{1,20}:)?(?:item|entry)\s*>", re.IGNORECASE | re.DOTALL)
_REFERENCE = re.compile(r"&#(?:[xX]([0-9a-fA-F]+)|([0-9]+));")


def from_root(text: str) -> str | None:
    """None if it is no feed. What stands before the root is dropped, and with it every entity that a DTD declares."""
    root = _ROOT.search(text)
    return text[root.start() :] if root and root[1] else None


def read(xml: str, url: str) -> Reading:
    whole = _ITEM_END.match(xml)
    if not _END.search(xml, whole.end() if whole else 0):
        if not whole:
            raise Failure("The feed breaks off before the end of its first item.")
        xml = whole[0]  # half an item would count as changed once it came whole
    data = io.BytesIO(_REFERENCE.sub(_if_a_character, xml).encode(errors="replace"))
    headers = {"content-type": "application/xml; charset=utf-8"}
    parsed = feedparser.parse(data, response_headers=headers, sanitize_html=False, resolve_relative_uris=False)
    if whole and not parsed.entries:
        raise Failure("The feed is too malformed to read.")
    return Reading(Kind.FEED, _text(parsed.feed.get("title_detail")), [_item(each, url) for each in parsed.entries])


def _if_a_character(reference: re.Match[str]) -> str:
    """feedparser raises for a number that stands for none."""
    digits = (reference[1] or reference[2]).lstrip("0")[:8] or "0"
    number = int(digits, 16 if reference[1] else 10)
    return f"&#{number};" if 0 < number < 0xD800 or 0xDFFF < number <= 0x10FFFF else "\ufffd"


def _item(given: Any, url: str) -> Item:
    id, link = given.get("id", ""), given.get("link", "")
    if link == id and "://" not in link:  # feedparser takes any id for a link
        link = ""
    link = link or next((each.get("href", "") for each in given.get("enclosures", ())), "")
    body = next(iter(given.get("content", ())), None) or given.get("summary_detail")
    title = _text(given.get("title_detail"))
    return entry(url, id=id, link=link, title=title, text=_text(body), published=given.get("published", ""))


def _text(detail: Any) -> str:
    value = str(detail.get("value", "")) if detail else ""
    return pages.text_of(value) if value and "html" in detail.get("type", "") else value
