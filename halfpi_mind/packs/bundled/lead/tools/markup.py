"""What an HTML page says: its text, links, meta tags and JSON-LD."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from typing import Any
from urllib.parse import urldefrag, urljoin

from lxml import etree, html

from . import limits

_BLOCKS = re.compile(r"p|div|br|h[1-6]|li|d[td]|tr|pre|blockquote|section|article|header|footer|nav|address|title")
_FRAME = (
    "ancestor::nav | ancestor::*[self::header or self::footer][not(ancestor::article | ancestor::li | ancestor::main)]"
)


@dataclass(frozen=True)
class Link:
    url: str
    text: str
    is_next: bool
    in_frame: bool
    """In the site's menu, header or footer."""


class Markup:
    def __init__(self, source: str, url: str) -> None:
        parser = html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True)
        tree = html.document_fromstring("<html></html>")
        with suppress(etree.ParserError):
            tree = html.document_fromstring(source.encode(errors="replace"), parser)
        self.url = url
        self.title = _squeezed(tree.findtext(".//title") or "")
        self.meta = {
            (tag.get("property") or tag.get("name", "")).lower(): _squeezed(tag.get("content", ""))
            for tag in tree.iter("meta")
        }
        self.things = list(_things(tree))
        """The objects of its JSON-LD that no other holds, apart from a graph or a page."""
        self.links = list(islice(_links(tree, url), limits.LINKS))
        etree.strip_elements(tree, "script", "style", "template", "svg", "select", "noscript", with_tail=False)
        lines = "".join(_pieces(tree))[: limits.PAGE_CHARS].split("\n")
        self.lines = list(filter(None, map(_squeezed, lines)))


def listed(value: Any) -> list[Any]:
    """JSON-LD gives one value or a list of them."""
    return value if isinstance(value, list) else [] if value is None else [value]


def _squeezed(text: str) -> str:
    return " ".join(text.split())


def _things(tree: html.HtmlElement) -> Iterator[dict[str, Any]]:
    for script in tree.iter("script"):
        if not script.get("type", "").strip().lower().startswith("application/ld+json"):
            continue
        with suppress(ValueError, RecursionError):
            waiting = listed(json.loads(script.text or "", strict=False))
            for thing in waiting:
                if isinstance(thing, dict):
                    yield thing
                    waiting += [
                        part for key in ("@graph", "mainEntity", "publisher") for part in listed(thing.get(key))
                    ]


def _links(tree: html.HtmlElement, url: str) -> Iterator[Link]:
    with suppress(ValueError):
        url = urljoin(url, next((base.get("href", "") for base in tree.iter("base")), ""))
    for tag in tree.iter("a", "link"):
        text, reference = _squeezed(tag.text_content()), tag.get("href", "").strip()
        is_next = "next" in tag.get("rel", "").lower().split() or bool(re.fullmatch(r"(?i)next(?: page)?\W*", text))
        if reference[:1] not in ("", "#") and (tag.tag == "a" or is_next):
            with suppress(ValueError):
                yield Link(urldefrag(urljoin(url, reference)).url, text, is_next, bool(tag.xpath(_FRAME)))


def _pieces(tree: html.HtmlElement) -> Iterator[str]:
    for event, element in etree.iterwalk(tree, events=("start", "end")):
        tag = str(element.tag)
        yield "\n" if _BLOCKS.fullmatch(tag) else " " if tag in ("td", "th") else ""
        yield re.sub(r"\s+", " ", (element.text if event == "start" else element.tail) or "")
