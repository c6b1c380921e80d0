"""Fetching as a polite robot does."""

from collections.abc import Iterable
from time import monotonic, sleep
from urllib.parse import urlsplit

from protego import Protego

from halfpi_core.packkit import Failure, Page, Web

from . import limits
from .domains import domain_of, home_of
from .markup import Markup

_ROBOT = "halfpi"


class Moved(Failure):
    """A redirect leads to another domain, which has not been contacted."""

    def __init__(self, url: str) -> None:
        super().__init__(f"It redirects to {url}.")
        self.url = url


class Crawler:
    def __init__(self, private_hosts: Iterable[str], delay_s: float) -> None:
        self._web, self._delay_s = Web(private_hosts), delay_s
        self._rules: dict[str | None, Protego] = {}
        self._answered_at: dict[str, float] = {}

    def read(self, url: str) -> Markup:
        """An HTML page. Each redirect on the way is put to robots.txt too."""
        for _ in range(limits.REDIRECTS + 1):
            page = self._get(url, self._permitted_delay(url))
            if page.location is None:
                if page.checked().media_type not in ("", "text/html", "application/xhtml+xml"):
                    raise Failure(f"It is {page.media_type}, not a web page.")
                return Markup(page.text, page.url)
            if domain_of(page.location) != domain_of(url):
                raise Moved(page.location)
            url = page.location
        raise Failure(f"It redirects more than {limits.REDIRECTS} times.")

    def _permitted_delay(self, url: str) -> float:
        if (home := home_of(url)) not in self._rules:
            self._rules[home] = Protego.parse(self._robots(f"{home}robots.txt"))
        rules = self._rules[home]
        if not rules.can_fetch(url, _ROBOT):
            raise Failure(f"Its robots.txt forbids {urlsplit(url).path[:100] or '/'}.")
        if (asked := rules.crawl_delay(_ROBOT) or 0) > limits.DELAY_S:
            raise Failure(f"Its robots.txt asks for {asked:g} s between requests, and the limit is {limits.DELAY_S}.")
        return max(self._delay_s, asked)

    def _robots(self, url: str) -> str:
        """As in RFC 9309, a missing file allows everything, and a server's error nothing."""
        page = self._get(url, self._delay_s, follow=True)
        if page.status >= 500 or page.status == 429:
            raise Failure(f"Its robots.txt answered with HTTP {page.status}.")
        return page.body.decode("utf-8-sig", "replace")[: limits.ROBOTS_CHARS] if page.status < 300 else ""

    def _get(self, url: str, delay_s: float, *, follow: bool = False) -> Page:
        if (last := self._answered_at.get(domain := domain_of(url))) is not None:
            sleep(max(0, last + delay_s - monotonic()))
        try:
            return self._web.get(url, follow=follow)
        finally:
            self._answered_at[domain] = monotonic()
