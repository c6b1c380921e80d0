"""Fetching one source, and reading it as whatever it turns out to be."""

import re
import time
from dataclasses import dataclass
from datetime import UTC, datetime

from halfpi_core.packkit import Failure, Page, Web

from . import endpoints, feeds, limits, pages
from .items import Kind, Reading, document

_ACCEPT = "application/atom+xml, application/rss+xml, application/feed+json, application/json, text/html, */*;q=0.5"
_MARKUP = re.compile(r"\s*<")
_JSON = re.compile(r'\s*(?:\{\s*["}]|\[\s*(?:[{"\]]|-?\d+\s*[,.]))')


@dataclass
class Source:
    entry: str
    """As it stands in the setting: a URL, and perhaps a selector."""
    kind: str = ""
    """Empty until it has been read once."""
    title: str = ""
    etag: str = ""
    modified: str = ""
    checked_at: float = 0
    failures: int = 0
    problem: str = ""
    alerted: bool = False
    not_before: float = 0
    """When its server may be asked again."""

    @property
    def url(self) -> str:
        return self.entry.partition(" ")[0]

    @property
    def selector(self) -> str:
        return self.entry.partition(" ")[2]


@dataclass(frozen=True)
class Answer:
    page: Page | None = None
    """None if it has not been modified, or with a problem."""
    etag: str = ""
    modified: str = ""
    problem: str = ""
    not_before: float = 0


def fetch(source: Source) -> Answer:
    """Never raises, so that no source can hide another."""
    try:
        return _fetch(source)
    except Exception as error:
        return Answer(problem=problem_of(error))


def problem_of(error: Exception) -> str:
    """Any but a `Failure` is a library's own, on input that nobody foresaw."""
    return f"{error} {error.advice}".strip() if isinstance(error, Failure) else f"It cannot be read: {error!r}."


def _fetch(source: Source) -> Answer:
    if not source.url.lower().startswith(("http://", "https://")):
        advice = "If an entry has a comma, give the sources one a line, or as a JSON list."
        raise Failure("It does not start with http:// or https://.", advice)
    conditions = {"If-None-Match": source.etag, "If-Modified-Since": source.modified}
    conditions = {name: value for name, value in conditions.items() if value}
    page = Web([source.url]).get(source.url, {"Accept": _ACCEPT, **conditions})
    if page.status == 304 and conditions:
        return Answer()
    if page.status >= 400 and (wait_s := page.retry_after_s):
        then = time.time() + min(wait_s, limits.LONGEST_WAIT_S)
        until = f"{datetime.fromtimestamp(then, UTC):%Y-%m-%d %H:%M} UTC"
        return Answer(problem=f"It answered with HTTP {page.status}, and asks to wait until {until}.", not_before=then)
    return Answer(page.checked(), _validator(page, "etag"), _validator(page, "last-modified"))


def read(source: Source, page: Page) -> Reading:
    reading = _read(page, source.selector)
    if source.kind not in ("", reading.kind):
        advice = "If that is to stay, take it out of the sources for one run."
        raise Failure(f"It was {source.kind}, and is now {reading.kind}.", advice)
    if len(reading.items) > limits.ITEMS_PER_SOURCE:
        raise Failure(f"It lists over {limits.ITEMS_PER_SOURCE:,} items.", "Watch a shorter list.")
    return reading


def _read(page: Page, selector: str) -> Reading:
    """By its content, since servers often name the wrong type."""
    text = page.text
    if not text.strip():
        raise Failure("Its answer is empty.")
    is_json = _JSON.match(text) or (page.media_type.endswith("json") and not _MARKUP.match(text))
    if not is_json and (xml := feeds.from_root(text)):
        if selector:
            raise Failure("It is a feed, which takes no selector.", "Leave only the URL in the setting sources.")
        return feeds.read(xml, page.url)
    if page.cut:
        raise Failure(f"It is larger than {len(page.body) >> 20} MiB.", "Watch a smaller page.")
    if is_json:
        return endpoints.read(text, page.url, selector)
    if selector or "html" in page.media_type or _MARKUP.match(text):
        return pages.read(text, page.url, selector)
    return Reading(Kind.TEXT, "", [document(page.url, "", text)])


def _validator(page: Page, header: str) -> str:
    value = page.headers.get(header, "")
    return value if value.isascii() and value.isprintable() and len(value) <= limits.URL_CHARS else ""
