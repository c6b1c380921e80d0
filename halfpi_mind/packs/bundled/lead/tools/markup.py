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
_INVISIBLE = re.compile("[\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060\u2066-\u2069\ufeff]")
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
        parser = html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
        source = re.sub(r"(?i)</(?:body|html)\s*>", "", source)  # a browser reads on after them, and lxml does not
        tree = html.document_fromstring("<html></html>")
        with suppress(etree.ParserError):
            tree = html.document_fromstring(source.encode(errors="replace"), parser)
        self.url = url
        self.title = squeezed(str(tree.xpath("string(//title[not(ancestor::svg)])")))
        self.meta = {
            (tag.get("property") or tag.get("name", "")).lower(): squeezed(tag.get("content", ""))
            for tag in tree.iter("meta")
        }
        self.things = list(_things(tree))
        """The objects of its JSON-LD that no other holds, apart from a graph or a page."""
        self.links = list(islice(_links(tree, url), limits.LINKS))
        etree.strip_elements(tree, "script", "style", "template", "svg", "select", "noscript", with_tail=False)
        lines = "".join(_pieces(tree))[: limits.PAGE_CHARS].split("\n")
        self.lines = list(filter(None, map(squeezed, lines)))
        self.mail = [squeezed(piece) for piece in _pieces(tree) if "@" in piece]
        """The texts that may hold an e-mail address, each apart from the elements that touch it."""


def listed(value: Any) -> list[Any]:
    """JSON-LD gives one value or a list of them."""
    return value if isinstance(value, list) else [] if value is None else [value]


def squeezed(text: str) -> str:
    """Without soft hyphens, and the direction marks that come with a pasted phone number."""
    return " ".join(_INVISIBLE.sub("", text).split())


def as_meant(reference: str) -> str:
    """A link as people type one into a form: with its scheme in capitals, or from `www.` on."""
    if re.match(r"(?i)www\.[\w-]+\.\w", reference):
        return f"https://{reference}"
    return re.sub(r"^[A-Za-z]+:", lambda scheme: scheme[0].lower(), reference)


def _things(tree: html.HtmlElement) -> Iterator[dict[str, Any]]:
    for script in tree.iter("script"):
        if not script.get("type", "").strip().lower().startswith("application/ld+json"):
            continue
        with suppress(ValueError, RecursionError):
            data = re.sub(r"^[\s/*]*(?:<!\[CDATA\[|<!--)[\s/*]*", "", script.text or "")
            waiting = listed(json.JSONDecoder(strict=False).raw_decode(data.lstrip())[0])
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
        text, reference = squeezed(tag.text_content()), tag.get("href", "").strip()
        is_next = "next" in tag.get("rel", "").lower().split() or bool(re.fullmatch(r"(?i)next(?: page)?\W*", text))
        if reference[:1] not in ("", "#") and (tag.tag == "a" or is_next):
            with suppress(ValueError):
                yield Link(urldefrag(urljoin(url, as_meant(reference))).url, text, is_next, bool(tag.xpath(_FRAME)))


def _pieces(tree: html.HtmlElement) -> Iterator[str]:
    for event, element in etree.iterwalk(tree, events=("start", "end")):
        tag = str(element.tag)
        yield "\n" if _BLOCKS.fullmatch(tag) else " " if tag in ("td", "th") else ""
        yield re.sub(r"\s+", " ", (element.text if event == "start" else element.tail) or "")
