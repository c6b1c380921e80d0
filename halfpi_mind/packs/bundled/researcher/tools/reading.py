"""Fetching a source once, and showing a small piece of it at a time."""

import re
from contextlib import closing

from halfpi_core.packkit import Call, Failure, Result, Web

from . import limits
from .checking import sources_so_far
from .notebook import Notebook, notebook_of
from .passages import Passage, best, passages_of
from .words import shortened


def web_of(call: Call) -> Web:
    """Only what a person gave opens a private host: not an event's data, a search result or a page."""
    return Web([*(call.settings.get("private_hosts") or ()), *(call.inputs.get("sources") or ())])


def read(call: Call) -> Result:
    asked = str(call.args["source"]).strip().strip("<>")
    with notebook_of(call) as notebook:
        notebook.planned()
        if numbered := re.fullmatch(r"\[?(\d{1,3})\]?", asked):
            number = int(numbered[1])
        else:
            number = notebook.source_at(asked) or _fetch(web_of(call), asked, notebook)
        if (source := (sources := notebook.sources()).get(number)) is None:
            raise Failure(f"There is no source [{number}].", sources_so_far(len(sources)))
        passages = passages_of(notebook.text_of(number))
    query = str(call.args.get("find") or "").strip()
    note, text = _matches(passages, query) if query else _page(passages, call.args.get("page", 1))
    cut = " Its end was too large to keep." if source.cut else ""
    return Result(f"Source [{number}]: {source.title}\n{source.url}\n{note}{cut}\n\n{text}".strip())


def _page(passages: list[Passage], page: int) -> tuple[str, str]:
    last = passages[-1].page
    if not 1 <= page <= last:
        raise Failure(f"Its pages are 1 to {last}.")
    onward = f" For more, use find, or page={page + 1}." if page < last else ""
    return f"Page {page} of {last}.{onward}", "".join(each.text for each in passages if each.page == page)


def _matches(passages: list[Passage], query: str) -> tuple[str, str]:
    places = sorted(best([each.text for each in passages], query)[: limits.MATCHES])
    if not places:
        return f"Nothing matches. Try other words, or read its pages, 1 to {passages[-1].page}.", ""
    shown = (f"(On page {passages[place].page}) {passages[place].text.strip()}" for place in places)
    return f"The best matches in its pages, 1 to {passages[-1].page}.", "\n\n".join(shown)


def _fetch(web: Web, url: str, notebook: Notebook) -> int:
    notebook.check_room()
    try:
        page = web.get(url).checked()
        if page.body.startswith(b"%PDF-"):
            if page.cut:
                raise Failure("The PDF is too large.")
            title, text = _pdf(page.body)
        else:
            title, text = page.title, page.readable
        if not re.search(r"\w", text.removeprefix(f"# {title}")):
            raise Failure("It has no text. It may be a scan, or need JavaScript.")
    except Failure as failure:
        notebook.miss(url, f"{failure} {failure.advice}".strip())
        raise Failure(f"It was not read, and cannot be cited. {failure}", "Try another source.") from None
    title = shortened(re.sub("[\0-\x1f\x7f-\x9f]", " ", title), limits.HEADING_CHARS) or page.url.split("/")[2]
    cut = page.cut or len(text) >= limits.SOURCE_CHARS
    return notebook.keep(url, page.url, title, text[: limits.SOURCE_CHARS], cut=cut)


def _pdf(data: bytes) -> tuple[str, str]:
    import pypdfium2

    text = ""
    try:
        with closing(pypdfium2.PdfDocument(data)) as document:
            for page in document:
                text += page.get_textpage().get_text_range() + "\n\n"
                if len(text) >= limits.SOURCE_CHARS:
                    break
            # PDFium marks a hyphen at a line's end with U+FFFE or U+0002.
            return document.get_metadata_value("Title"), re.sub("[\ufffe\2\r\0]", "", text)
    except (pypdfium2.PdfiumError, UnicodeError):
        raise Failure("The PDF is damaged or needs a password.") from None
