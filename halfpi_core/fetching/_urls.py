"""URLs in the one form that is checked, compared and sent; and finding them in text."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address
from itertools import islice
from urllib.parse import quote, urljoin, urlsplit

from halfpi_core._errors import ToolFailed
from halfpi_core.fetching import _limits as limits

_PORTS = {"http": 80, "https": 443}
_NOT_ESCAPED = "%/?:@!$&'()*+,;=[]"
_NAME = re.compile(r"(?:[a-z0-9_-]{1,63}\.)*[a-z0-9_-]{1,63}\.?")
_ENDS_IN_A_NUMBER = re.compile(r"(?:^|\.)(?:\d+|0x[0-9a-f]*)\.?$")
_SCHEME = re.compile(r"[A-Za-z][A-Za-z0-9+.-]*:(?!\d+(?:[/?#]|$))")

_TAIL = r"""(?:[^\s<>"`\\()\[\]，。；：！？、（）【】「」《》“”‘’]|\([^\s()]{0,200}\)|\[[^\s\[\]]{0,200}\])++"""
_FULL = re.compile(rf"https?://{_TAIL}", re.IGNORECASE)
_BARE = re.compile(
    rf"(?<![A-Za-z0-9_@./-])(?:(?:[A-Za-z0-9-]++\.)+[A-Za-z0-9-]++|localhost)(?::\d+)?(?:/(?:{_TAIL})?|\?{_TAIL})?"
)


@dataclass(frozen=True)
class Url:
    """All in ASCII, with no credentials and no fragment."""

    scheme: str
    host: str
    port: int
    target: str
    """The path and the query."""

    @property
    def authority(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return host if self.port == _PORTS[self.scheme] else f"{host}:{self.port}"

    def __str__(self) -> str:
        return f"{self.scheme}://{self.authority}{self.target}"

    def follow(self, reference: str) -> "Url":
        try:
            return parse_url(urljoin(str(self), reference))
        except ValueError:
            raise ToolFailed("It is not a valid URL.") from None


def parse_url(text: str) -> Url:
    """Raises `ToolFailed`. Without a scheme it is https, or http if it names another port than 443."""
    text = text.strip()
    if len(text) > limits.URL_CHARS or re.search("[\0-\x1f\x7f]", text):
        raise ToolFailed(f"A URL is one line of up to {limits.URL_CHARS} characters.")
    try:
        parts = urlsplit(text if _SCHEME.match(text) else f"//{text.removeprefix('//')}")
        scheme = parts.scheme or ("https" if parts.port in (None, 443) else "http")
        if scheme not in _PORTS:
            raise ToolFailed(f"Only http and https URLs can be fetched, not {scheme[:20]}.")
        if "@" in parts.netloc:
            raise ToolFailed("A URL with a user name or a password is not fetched.")
        port = _PORTS[scheme] if parts.port is None else parts.port
        target = (parts.path or "/") + (f"?{parts.query}" if parts.query else "")
        url = Url(scheme, parse_host(parts.hostname or ""), port, quote(target, _NOT_ESCAPED, errors="surrogateescape"))
    except ValueError as error:
        raise ToolFailed(f"It is not a valid URL: {str(error)[: limits.QUOTE_CHARS]}.") from None
    if len(str(url)) > limits.URL_CHARS:
        raise ToolFailed(f"A URL may have {limits.URL_CHARS} characters once it is percent-encoded.")
    return url


def _as_dialled(name: str) -> str:
    """As browsers do. Python's own codec follows older rules, by which straße.de is another owner's strasse.de."""
    if name.isascii():
        return name
    import idna

    try:
        return idna.encode(name, uts46=True).decode()
    except idna.IDNAError:  # such as an emoji, which only the older rules take
        return name


def parse_host(text: str) -> str:
    """A name or an address in its usual spelling. Raises `ValueError`."""
    if ":" in text and "%" not in text:
        return str(IPv6Address(text))
    if len(text) <= limits.HOST_CHARS:  # encoding takes quadratic time
        with suppress(UnicodeError):
            text = _as_dialled(text).encode("idna").decode().lower()
    if len(text) > limits.HOST_CHARS or not _NAME.fullmatch(text):
        raise ValueError("its host is not a name or an address")
    if _ENDS_IN_A_NUMBER.search(text):  # resolvers read 0x7f.1 and 2130706433 as addresses, each in its own way
        try:
            IPv4Address(text)
        except ValueError:
            raise ValueError("an address must be written as four plain decimal numbers") from None
    return text


def urls_in(text: str, *, bare: bool = False) -> set[Url]:
    """The URLs in prose, Markdown or JSON. With `bare`, `example.com/page` stands for both of its schemes."""
    found = set()
    for candidate in islice(_candidates(text.replace("\\/", "/"), bare), limits.URLS_PER_TEXT):
        # Where a sentence takes over again is a guess, so each reading counts.
        for reading in {candidate, candidate.encode("ascii", "backslashreplace").decode().partition("\\")[0]}:
            for spelling in {reading, reading.rstrip(".,;:!?'*_~|")}:
                with suppress(ToolFailed):
                    found.add(parse_url(spelling))
    return found


def _candidates(text: str, bare: bool) -> Iterator[str]:
    yield from (match[0] for match in _FULL.finditer(text))
    for match in _BARE.finditer(_FULL.sub(" ", text)) if bare else ():
        yield from (f"{scheme}://{match[0]}" for scheme in _PORTS)
