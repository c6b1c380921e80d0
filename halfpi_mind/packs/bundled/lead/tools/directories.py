"""Finding companies' sites on the pages that list them."""

import re
import time
from collections.abc import Iterator
from urllib.parse import urlsplit, urlunsplit

from halfpi_core.packkit import Failure

from . import limits
from .crawler import Crawler, Moved
from .domains import domain_of, home_of
from .ledger import Ledger
from .markup import Markup, as_meant, listed


class Directories:
    """It fetches only as far as its results are consumed."""

    def __init__(self, crawler: Crawler, ledger: Ledger, notes: list[str]) -> None:
        self._crawler, self._ledger, self._notes = crawler, ledger, notes
        self._entries_left = limits.ENTRY_PAGES
        self._deadline = time.monotonic() + limits.CALL_S

    def sites(self, directory: str) -> Iterator[str]:
        """What goes wrong becomes a note."""
        found, below = False, ""
        try:
            for page in self._lists(directory):
                below = below or re.sub(r"(?:/index)?\.\w+$", "", urlsplit(page.url).path).rstrip("/") + "/"
                for site in self._sites_of(page, below):
                    found = True
                    yield site
            if not found:
                raise Failure("It links to no company's site. It may need JavaScript.")
        except Failure as failure:
            self._notes.append(f"The directory {directory} was not read{' to its end' * found}: {failure}")

    def _lists(self, url: str) -> Iterator[Markup]:
        read = set()
        for _ in range(limits.LIST_PAGES):
            self._check_time()
            page = self._crawler.read(url)
            read |= {url, page.url}
            yield page
            following = filter(None, (_on_site(link.url, page) for link in page.links if link.is_next))
            if not (url := next((each for each in following if each not in read), "")):
                return
        raise Failure(f"It has more than {limits.LIST_PAGES} pages.")

    def _sites_of(self, page: Markup, below: str) -> Iterator[str]:
        """Those that it links to, and those of its entries, which are the pages below that path."""
        yield from _outside(page)
        inside = (_on_site(link.url, page) for link in page.links if not (link.in_frame or link.is_next))
        for url in dict.fromkeys(filter(None, inside)):
            path = urlsplit(url).path
            if path.startswith(below) and path != below and not path.startswith(f"{below}page/"):
                yield from self._entry(url)

    def _entry(self, url: str) -> list[str]:
        if (sites := self._ledger.entry(url)) is not None:
            return sites
        self._check_time()
        if not self._entries_left:
            raise Failure(f"A run reads {limits.ENTRY_PAGES} entries. The next run goes on from there.")
        self._entries_left -= 1
        try:
            sites = _outside(self._crawler.read(url))
        except Moved as moved:
            sites = [moved.url]
        except Failure:
            return []
        self._ledger.note_entry(url, sites)
        return sites

    def _check_time(self) -> None:
        if time.monotonic() > self._deadline:
            raise Failure(f"A run reads directories for {limits.CALL_S} s.")


def _on_site(url: str, page: Markup) -> str | None:
    """The address on the page's own site, which its links may spell with another scheme, or with or without www."""
    hosts = {re.sub(r"^\w+://(?:www\.)?", "", home_of(each) or "") for each in (url, page.url)}
    if len(hosts) > 1 or not url.startswith("http"):
        return None
    return urlunsplit((*urlsplit(page.url)[:2], *urlsplit(url)[2:]))


def _outside(page: Markup) -> list[str]:
    """The other sites that its body links to, or that a JSON-LD list names."""
    urls = [link.url for link in page.links if not link.in_frame]
    for element in (element for thing in page.things for element in listed(thing.get("itemListElement"))):
        item = element.get("item", element) if isinstance(element, dict) else element
        urls.append(as_meant(str(item.get("url") if isinstance(item, dict) else item)))
    homes = dict.fromkeys(home_of(url) for url in urls if url.startswith(("http://", "https://")))
    return [home for home in homes if home and domain_of(home) != domain_of(page.url)]
