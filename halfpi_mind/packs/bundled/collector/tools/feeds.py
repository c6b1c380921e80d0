"""RSS and Atom, well-formed or not."""

import io
import re
from typing import Any

import feedparser

from halfpi_core.packkit import Failure

from . import pages
from .items import Item, Kind, Reading, entry

_ROOT = re.compile(
    r"<!--.*?(?:-->|\Z)|<(?:!doctype\s+)?(?P<page>html|head|body|svg)[\s>]"
    r"|<(?:\w{1,20}:)?(?P<feed>rss|feed|rdf)(?:\s+[\w:.-]+\s*=|\s*>\s*<)",
    re.IGNORECASE | re.DOTALL,
)
_END = re.compile(r"</(?:\w{1,20}:)?(?:rss|channel|feed|rdf)\s*>", re.IGNORECASE)
_ITEM_END = re.compile(r".*</(?:\w{1,20}:)?(?:item|entry)\s*>", re.IGNORECASE | re.DOTALL)
_REFERENCE = re.compile(r"&#(?:[xX]([0-9a-fA-F]+)|([0-9]+));")
_BARE_AMPERSAND = re.compile(r"(<!\[CDATA\[.*?(?:\]\]>|\Z))|&(?!#?\w{1,32};)", re.DOTALL)
_CAPTION = re.compile(r"(</?media:)description\b")


def from_root(text: str) -> str | None:
    """None if it is no feed. What stands before the root is dropped, and with it every entity that a DTD declares."""
    root = next((found for found in _ROOT.finditer(text) if found.lastgroup), None)
    return text[root.start() :] if root and root["feed"] else None


def read(xml: str, url: str) -> Reading:
    whole = _ITEM_END.match(xml)
    if not _END.search(xml, whole.end() if whole else 0):
        if not whole:
            raise Failure("The feed breaks off before the end of its first item.")
        xml = whole[0]  # half an item would count as changed once it came whole
    xml = _BARE_AMPERSAND.sub(lambda found: found[1] or "&amp;", xml)  # or a link's &copy=1 becomes ©=1
    xml = _CAPTION.sub(r"\1caption", xml)  # or feedparser puts a picture's text in the place of the item's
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
    if "://" not in link and link not in (each.get("href") for each in given.get("links", ())):
        link = ""  # feedparser takes any id for a link
    link = link or next((each.get("href", "") for each in given.get("enclosures", ())), "")
    texts = map(_text, (*given.get("content", ()), given.get("summary_detail")))
    text = next(filter(str.strip, texts), "") or pages.text_of(str(given.get("media_caption", "")))
    title = _text(given.get("title_detail"))
    return entry(url, id=id, link=link, title=title, text=text, published=given.get("published", ""))


def _text(detail: Any) -> str:
    value = str(detail.get("value", "")) if detail else ""
    return pages.text_of(value) if value and "html" in detail.get("type", "") else value
