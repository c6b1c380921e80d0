"""HTML: a line for each block, and for each row of a table. Nothing that it refers to is fetched."""

import re
from collections.abc import Iterator

from lxml import etree, html

from halfpi_core.fetching import text_of
from halfpi_mind.documents.reading.cutting import Line, Outline, Unreadable
from halfpi_mind.documents.reading.texts import BINARY

_UNSEEN = ("script", "style", "template", "svg", "select", "nav", "noscript", "iframe")
_LEVELS = {f"h{level}": level for level in range(1, 7)}
_BLOCKS = {
    *("p", "div", "br", "hr", "ul", "ol", "dl", "li", "dt", "dd", "table", "caption", "tr", "pre", "blockquote"),
    *("title", "section", "article", "header", "footer", "main", "aside", "figure", "figcaption", "summary", *_LEVELS),
}


def html_lines(data: bytes) -> Iterator[Line]:
    if (page := text_of(data, "")) is None:
        raise Unreadable(BINARY)
    return (line._replace(paragraph=None) for line in blocks(page))


def blocks(page: str) -> Iterator[Line]:
    """Each with the line of the source that it starts on, and its own number."""
    parser = html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True, no_network=True)
    try:
        tree = html.document_fromstring(re.sub(r"\r+\n|\r", "\n", page).encode(errors="replace"), parser)
    except etree.ParserError:
        return
    if any("depth" in error.message.lower() for error in parser.error_log):
        raise Unreadable("Its elements are nested too deep.")
    etree.strip_elements(tree, *_UNSEEN, with_tail=False)
    outline = Outline()
    for count, (text, tag, number) in enumerate(_texts(tree), 1):
        if tag in _LEVELS:
            outline.enter(_LEVELS[tag], text)
        is_heading = tag in _LEVELS or tag == "title"
        yield Line("- " * (tag == "li") + text, outline.heading, number, paragraph=count, is_heading=is_heading)
        if tag not in ("li", "tr", "br"):
            yield Line("", outline.heading)


def _texts(tree: html.HtmlElement) -> Iterator[tuple[str, str, int | None]]:
    """Each block's text, the tag that ends it, and its line."""
    pieces: list[str] = []
    whole: html.HtmlElement | None = None  # a row, heading or listing, whose inner blocks make no lines of their own
    number = latest = None
    for event, element in etree.iterwalk(tree, events=("start", "end")):
        tag, opens = str(element.tag), event == "start"
        latest = element.sourceline if opens else latest
        if tag in _BLOCKS and whole in (None, element):
            text = "".join(pieces).strip("\n") if tag == "pre" and not opens else " ".join("".join(pieces).split())
            if text.strip(" |\n"):
                yield text.removesuffix(" |") if tag == "tr" else text, "br" if opens else tag, number
            pieces, number = [], None
            whole = element if opens and _is_one_line(element) else None
        elif tag in ("td", "th") and whole is not None and not opens:
            pieces.append(" | ")
        elif tag in _BLOCKS or tag in ("td", "th"):
            pieces.append("\n")
        pieces.append((element.text if opens else element.tail) or "")
        if number is None and pieces[-1].strip():
            number = latest
    if text := " ".join("".join(pieces).split()):
        yield text, "p", number


def _is_one_line(element: html.HtmlElement) -> bool:
    """A row that holds headings or tables lays out a page."""
    if element.tag == "tr":
        return next(element.iter("table", *_LEVELS), None) is None
    return element.tag == "pre" or element.tag in _LEVELS
