"""HTML: a whole page, the parts that a selector picks, or the markup in a feed's item."""

import re

from cssselect import SelectorError
from lxml import etree, html

from halfpi_core.packkit import Failure

from .items import Kind, Reading, document, entry

_BREAKS = re.compile(r"\s+")
_REFUSED = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]")
_UNSEEN = ("script", "style", "noscript", "template", "svg", "head")
_FURNITURE = ("nav", "footer", "aside")
_BLOCKS = (
    *("p", "div", "br", "hr", "li", "dt", "dd", "tr", "pre", "blockquote", "figcaption", "option", "summary"),
    *("h1", "h2", "h3", "h4", "h5", "h6", "article", "section", "header", "main", "table", "ul", "ol"),
)


def read(markup: str, url: str, selector: str) -> Reading:
    """A selector's matches are a list if each has a link of its own."""
    tree = _parsed(markup)
    title = tree.findtext(".//title") or ""
    base = entry(url, link=next((each.get("href", "") for each in tree.iter("base")), "")).link or url
    parts = _selected(tree, selector) if selector else [tree]
    if not selector:
        etree.strip_elements(tree, *_FURNITURE, with_tail=False)
    _lay_out(tree)
    texts = [part.text_content().strip() for part in parts]
    if not selector and not texts[0]:
        raise Failure("The page has no text.", "If scripts fill it, watch the JSON that they load.")
    links = [_link(part) for part in parts]
    if not (selector and all(links) and len(set(links)) == len(links)):
        return Reading(Kind.PAGE, title, [document(url, title, "\n".join(texts))])
    split = (text.partition("\n") for text in texts)
    items = [entry(base, link=link, title=top, text=rest) for link, (top, _, rest) in zip(links, split, strict=True)]
    return Reading(Kind.PAGE, title, items)


def text_of(markup: str) -> str:
    tree = _parsed(markup)
    _lay_out(tree)
    return tree.text_content()


def _parsed(markup: str) -> html.HtmlElement:
    parser = html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    try:
        return html.document_fromstring(markup.encode(errors="replace"), parser)
    except etree.ParserError:
        return html.Element("html")


def _selected(tree: html.HtmlElement, selector: str) -> list[html.HtmlElement]:
    try:
        found = tree.cssselect(selector)
    except (SelectorError, etree.XPathError) as error:
        raise Failure(f"{selector!r} is no CSS selector: {error}.", "Correct it in the setting sources.") from None
    if not found:
        raise Failure(f"Nothing on the page matches {selector!r}.", "Check the selector against the page.")
    return found


def _link(part: html.HtmlElement) -> str:
    return next((href for each in part.iter("a") if (href := each.get("href", "")).partition("#")[0]), "")


def _lay_out(tree: html.HtmlElement) -> None:
    """Leaves a line break around each block and nowhere else, so that rewrapped markup is no change."""
    etree.strip_elements(tree, *_UNSEEN, with_tail=False)
    verbatim = {each for block in tree.iter("pre") for each in block.iter()}
    for each in tree.iter():
        gap = "\n" if each.tag in _BLOCKS else " " if each.tag in ("td", "th") else ""
        each.text = gap + _storable(each.text, each in verbatim)
        each.tail = gap + _storable(each.tail, each.getparent() in verbatim)


def _storable(text: str | None, verbatim: bool) -> str:
    """lxml reads control characters, but refuses to be given them."""
    return _REFUSED.sub(" ", (text or "") if verbatim else _BREAKS.sub(" ", text or ""))
