"""Fetching for a pack's tool, with the guard and the bounds of Mind's own."""

import asyncio
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property
from ipaddress import ip_network
from typing import TYPE_CHECKING, NamedTuple, Self

from halfpi_core._errors import HalfPiError
from halfpi_core.fetching import TEXT_CHARS, Guard, extract, parse_url, retry_after_s, text_of
from halfpi_core.packkit._call import Failure

if TYPE_CHECKING:
    from halfpi_core.fetching.client import Response


class Link(NamedTuple):
    url: str
    text: str


class Page:
    """An answer of any status. Its text is worked out when it is first asked for."""

    def __init__(self, response: "Response") -> None:
        self._response = response
        self.url, self.status, self.headers = str(response.url), response.status, response.headers
        self.media_type, self.body, self.cut = response.media_type, response.body, response.cut

    def checked(self) -> Self:
        if not 200 <= self.status < 300:
            raise Failure(f"{self._response.url.authority} answered with {self._response.status_line}.")
        return self

    @property
    def location(self) -> str | None:
        """Where a redirect that was not followed leads."""
        with _as_failure("It redirects elsewhere. "):
            return None if (goal := self._response.location) is None else str(self._response.url.follow(goal))

    @property
    def retry_after_s(self) -> float | None:
        return retry_after_s(self.headers)

    @property
    def text(self) -> str:
        if self._decoded is None:
            raise Failure(f"It is {self.media_type or 'binary data'}, not text.")
        return self._decoded

    @cached_property
    def readable(self) -> str:
        text = self.text
        if self._response.is_html(text):
            with _as_failure():
                text = asyncio.run(extract(text, self._response.url))
        return re.sub("[\0\r]", "", text)[:TEXT_CHARS]

    @property
    def title(self) -> str:
        return self._outline[0]

    @property
    def links(self) -> list[Link]:
        return [Link(*link) for link in self._outline[1]]

    @cached_property
    def _decoded(self) -> str | None:
        return None if self.body.startswith(b"%PDF-") else text_of(self.body, self._response.content_type)

    @cached_property
    def _outline(self) -> tuple[str, list[tuple[str, str]]]:
        from halfpi_core.fetching._readable import outline

        text = self._decoded or ""
        return outline(text, self.url) if self._response.is_html(text) else ("", [])


class Web:
    """It reaches public addresses, and the given names, addresses, networks or URLs' hosts."""

    def __init__(self, allow_hosts: Iterable[str] = ()) -> None:
        from halfpi_core.fetching.client import Client, Network

        advice = "Only a host that the user has named in the pack's settings or inputs may be private."
        self._guard = Guard(map(_host, allow_hosts), advice)
        self._client = Client(Network())

    def get(self, url: str, headers: Mapping[str, str] | None = None, *, follow: bool = True) -> Page:
        """Raises `Failure` if there is no answer. Without `follow`, a redirect is the answer."""
        ask = self._client.get if follow else self._client.send
        with _as_failure():
            return Page(asyncio.run(ask(parse_url(url), self._guard, headers or {})))


def _host(entry: str) -> str:
    try:
        return str(ip_network(entry.strip(), strict=False))
    except ValueError:
        with _as_failure(f"{entry.rpartition('@')[2][:100]!r} names no host. "):
            return parse_url(entry).host


@contextmanager
def _as_failure(lead: str = "") -> Iterator[None]:
    try:
        yield
    except HalfPiError as error:
        raise Failure(f"{lead}{error}", error.advice) from None
