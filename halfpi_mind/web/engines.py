"""The search engines: what each is sent, and how its answer is read."""

import asyncio
import html
import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import parse_qs, urlencode, urlsplit

from halfpi_core import ToolFailed
from halfpi_core.fetching import Guard, Url, parse_url
from halfpi_core.fetching.client import Client, Response
from halfpi_mind.models.failures import quote
from halfpi_mind.models.interface import ModelError
from halfpi_mind.models.keys import read_key, without_key
from halfpi_mind.models.text import well_formed
from halfpi_mind.web import limits
from halfpi_mind.web.settings import WebSettings

_BRAVE = "https://api.search.brave.com/res/v1/web/search"
_DUCKDUCKGO = "https://html.duckduckgo.com/html/"
_ANOTHER = "Try again later. Mind's owner can choose SearXNG or Brave under [web] in mind.toml."

_Found = tuple[object, object, object]
"""A result's URL, title and snippet, as the engine gave them."""


@dataclass(frozen=True)
class Hit:
    url: Url
    title: str
    snippet: str


class Engines:
    def __init__(self, client: Client, settings: WebSettings, folder: Path) -> None:
        self._client, self._settings, self._folder = client, settings, folder
        configured = [parse_url(settings.search_url).host] if settings.search_url else []
        self._guard = Guard([*settings.allow_private, *configured])

    async def search(self, query: str) -> list[Hit]:
        """Raises `ToolFailed`, so that an engine that does not work never looks like one that found nothing."""
        if self._settings.search == "off":
            raise ToolFailed("Searching is switched off in mind.toml.")
        engines = {"searxng": self._searxng, "brave": self._brave, "duckduckgo": self._duckduckgo}
        hits: dict[Url, Hit] = {}
        for link, title, snippet in await engines[self._settings.search](query):
            if len(hits) < limits.RESULTS and isinstance(link, str):
                with suppress(ToolFailed):
                    url = parse_url(link)
                    hits.setdefault(
                        url, Hit(url, _line(title, limits.TITLE_CHARS), _line(snippet, limits.SNIPPET_CHARS))
                    )
        return list(hits.values())

    async def _searxng(self, query: str) -> list[_Found]:
        base = str(self._settings.search_url).rstrip("/").removesuffix("/search")
        url = parse_url(f"{base}/search?{urlencode({'q': query, 'format': 'json'})}")
        response = await self._client.send(url, self._guard, {"Accept": "application/json"})
        if response.status == 403:
            raise ToolFailed("SearXNG refused the search.", "Its settings.yml must list json under search.formats.")
        match _json("SearXNG", response):
            case {"results": [], "unresponsive_engines": [_, *_] as silent}:
                said = _line(json.dumps(silent, ensure_ascii=False), limits.QUOTE_CHARS)
                raise ToolFailed(f"SearXNG found nothing, and some of its engines did not answer: {said}.")
            case {"results": list(results)}:
                return [(r.get("url"), r.get("title"), r.get("content")) for r in results if isinstance(r, dict)]
        raise _not_results("SearXNG")

    async def _brave(self, query: str) -> list[_Found]:
        try:
            key = read_key(self._settings, self._folder)
        except ModelError as error:
            raise ToolFailed(str(error)) from None
        fields = {"q": query, "count": limits.RESULTS, "result_filter": "web", "text_decorations": "false"}
        url = parse_url(f"{self._settings.search_url or _BRAVE}?{urlencode(fields)}")
        headers = {"Accept": "application/json"} | ({"X-Subscription-Token": key} if key else {})
        match _json("Brave Search", await self._client.send(url, self._guard, headers), key):
            case {"web": {"results": list(results)}}:
                fitting = (r for r in results if isinstance(r, dict))
                return [(r.get("url"), _plain(r.get("title")), _plain(r.get("description"))) for r in fitting]
            case {"type": "search"}:  # `web` is left out when nothing was found
                return []
        raise _not_results("Brave Search")

    async def _duckduckgo(self, query: str) -> list[_Found]:
        url = parse_url(self._settings.search_url or _DUCKDUCKGO)
        headers = {"Content-Type": "application/x-www-form-urlencoded", "Referer": str(url)}
        response = await self._client.send(url, self._guard, headers, urlencode({"q": query, "b": ""}).encode())
        if response.status != 200:  # it answers 202 with a puzzle when it suspects a program
            raise ToolFailed(f"DuckDuckGo declined the search, with {response.status_line}.", _ANOTHER)
        found = await asyncio.to_thread(lambda: list(_duckduckgo_results(response.body)))
        if not found and b"no-results" not in response.body:
            raise ToolFailed("DuckDuckGo answered with something other than results.", _ANOTHER)
        return found


def _duckduckgo_results(page: bytes) -> Iterator[_Found]:
    from lxml.html import HTMLParser, document_fromstring

    tree = document_fromstring(b"<html>" + page, HTMLParser(encoding="utf-8"))
    for result in tree.find_class("result"):
        if "result--ad" in result.classes or not (links := result.find_class("result__a")):
            continue
        link = links[0].get("href", "")
        with suppress(ValueError):
            if (parts := urlsplit(link)).hostname in (None, "duckduckgo.com"):  # by way of its own redirect
                link = parse_qs(parts.query).get("uddg", [""])[0]
        snippet = " ".join(part.text_content() for part in result.find_class("result__snippet"))
        yield link, links[0].text_content(), snippet


def _json(engine: str, response: Response, key: str | None = None) -> Any:
    text = response.body.decode("utf-8-sig", "replace")
    if response.location is not None:
        raise ToolFailed(f"{engine} answered with a redirect, which is not followed.", "Check search_url in mind.toml.")
    if response.status != 200:
        said = _line(without_key(quote(text[: limits.PART_CHARS]), key), limits.QUOTE_CHARS)
        raise ToolFailed(f"{engine} answered with {response.status_line}. {said}")
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise _not_results(engine) from None


def _not_results(engine: str) -> ToolFailed:
    return ToolFailed(f"{engine} answered with something other than results.", "Check [web] in mind.toml.")


def _plain(markup: object) -> str:
    return html.unescape(re.sub("</?strong>", "", markup)) if isinstance(markup, str) else ""


def _line(value: object, most: int) -> str:
    text = well_formed(value[: 2 * most]) if isinstance(value, str) else ""
    return " ".join("".join(c if c.isprintable() else " " for c in text).split())[:most]
