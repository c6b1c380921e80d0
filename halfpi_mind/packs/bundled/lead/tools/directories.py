"""Finding companies' sites on the pages that list them."""

import re
import time
from collections.abc import Iterator
from urllib.parse import urlsplit

from halfpi_core.packkit import Failure

from . import limits
from .crawler import Crawler, Moved
from .domains import domain_of, home_of
from .ledger import Ledger
from .markup import Markup, listed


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
            following = (link.url for link in page.links if link.is_next and home_of(link.url) == home_of(page.url))
            if not (url := next((each for each in following if each not in read), "")):
                return
        raise Failure(f"It has more than {limits.LIST_PAGES} pages.")

    def _sites_of(self, page: Markup, below: str) -> Iterator[str]:
        """Those that it links to, and those of its entries, which are the pages below that path."""
        yield from _outside(page)
        for url in dict.fromkeys(link.url for link in page.links if not (link.in_frame or link.is_next)):
            path = urlsplit(url).path
            is_entry = path.startswith(below) and path != below and not path.startswith(f"{below}page/")
            if is_entry and home_of(url) == home_of(page.url):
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


def _outside(page: Markup) -> list[str]:
    """The other sites that its body links to, or that a JSON-LD list names."""
    urls = [link.url for link in page.links if not link.in_frame]
    for element in (element for thing in page.things for element in listed(thing.get("itemListElement"))):
        item = element.get("item", element) if isinstance(element, dict) else element
        urls.append(str(item.get("url") if isinstance(item, dict) else item))
    homes = dict.fromkeys(home_of(url) for url in urls if url.startswith(("http://", "https://")))
    return [home for home in homes if home and domain_of(home) != domain_of(page.url)]
