"""A page's HTML as Markdown. It runs as a program of its own, which can be stopped if a page takes too long."""

import re
import signal
import sys
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from urllib.parse import urljoin

from lxml import etree, html

from halfpi_core.fetching import _limits as limits

_UNSEEN = ("script", "style", "template", "svg", "title", "select")
_STYLES = ("code", "tt", "kbd", "samp", "var", "em", "i", "b", "strong", "u", "sub", "sup")
_MARKS = {"sup": ("<sup>", "</sup>"), "sub": ("<sub>", "</sub>")} | dict.fromkeys(("s", "del", "strike"), ("~~", "~~"))
"""Styles that change what the text says, written as trafilatura writes them."""
_BLOCKS = re.compile("p|div|br|hr|h[1-6]|[uod]l|li|d[td]|tr|table|pre|blockquote|section|article|header|footer|nav")


def readable(page: str, url: str, *, whole: bool = False) -> str:
    """The title and the main text, with absolute links; or all of the text, if no main part stands out."""
    if (tree := _parsed(page)) is None:
        return ""
    title = _title(tree)
    etree.strip_elements(tree, *_UNSEEN, with_tail=False)
    _make_links_absolute(tree, url)
    text = re.sub(r"\n(?: *\n)+", "\n\n", "".join(_pieces(tree))).strip()
    if not whole and len(text) > limits.MAIN_TEXT_MIN_CHARS:
        main = _main_text(tree)
        if len(main) >= max(limits.MAIN_TEXT_MIN_CHARS, len(text) * limits.MAIN_TEXT_MIN_SHARE):
            text = main
    return text if title in text[: 2 * len(title)] else f"# {title}\n\n{text}".strip()


def outline(page: str, url: str) -> tuple[str, list[tuple[str, str]]]:
    """The title; and the URL and the text of each link, those of menus too."""
    if (tree := _parsed(page)) is None:
        return "", []
    _make_links_absolute(tree, url)
    links = islice((link for link in tree.iter("a") if link.get("href")), limits.LINKS)
    return _title(tree), [(link.attrib["href"], " ".join(link.text_content().split())) for link in links]


def _parsed(page: str) -> html.HtmlElement | None:
    parser = html.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    try:
        return html.document_fromstring(page.encode(errors="replace"), parser)
    except etree.ParserError:
        return None


def _title(tree: html.HtmlElement) -> str:
    return " ".join((tree.findtext(".//title") or "").split())


def _main_text(tree: html.HtmlElement) -> str:
    import trafilatura

    # trafilatura moves or drops words whose styles are nested. The outer one stays, unless the inner one says more.
    for outer in {outer for marked in tree.iter(*_MARKS) for outer in marked.iterancestors(*_STYLES)}:
        outer.tag = "span"
    for styled in list(tree.iter(*_STYLES)):
        etree.strip_tags(styled, *_STYLES)
    return trafilatura.extract(tree, output_format="markdown", include_links=True, favor_recall=True) or ""


def _make_links_absolute(tree: html.HtmlElement, url: str) -> None:
    with suppress(ValueError):
        url = urljoin(url, next((base.get("href", "") for base in tree.iter("base")), ""))
    for link in tree.iter("a"):
        reference = link.attrib.pop("href", "").strip()
        with suppress(ValueError):
            if reference[:1] not in ("", "#") and (goal := urljoin(url, reference)).startswith(("http:", "https:")):
                link.set("href", goal.replace(" ", "%20"))


def _pieces(tree: html.HtmlElement) -> Iterator[str]:
    preformatted = 0
    for event, element in etree.iterwalk(tree, events=("start", "end")):
        tag, opens = str(element.tag), event == "start"
        if tag == "pre":
            preformatted += 1 if opens else -1
        if tag == "a" and (goal := element.get("href")):
            yield "[" if opens else f"]({goal})"
        elif tag in _MARKS:
            yield _MARKS[tag][not opens]
        elif tag in ("td", "th"):
            yield "" if opens else " | "
        elif _BLOCKS.fullmatch(tag) and (opens or tag not in ("br", "li", "tr")):
            yield "\n- " if tag == "li" else "\n"
        text = (element.text if opens else element.tail) or ""
        yield text if preformatted else re.sub(r"\s+", " ", text)


def main() -> None:
    """Reads the URL, a newline and the page, in UTF-8."""
    signal.alarm(2 * limits.EXTRACTION_TIME_S)  # in case its parent is no longer there to stop it
    url, _, page = sys.stdin.buffer.read().decode().partition("\n")
    text = readable(page, url, whole="--whole" in sys.argv)
    sys.stdout.buffer.write(text[: limits.TEXT_CHARS + 1].encode(errors="replace"))


if __name__ == "__main__":
    main()
