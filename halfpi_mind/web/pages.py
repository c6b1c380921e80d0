"""Fetching a URL as something that a model can read."""

import asyncio
import re
import time
from dataclasses import dataclass

from gateway_core.wire import Image
from halfpi_core import HalfPiError, ToolFailed
from halfpi_core.fetching import TEXT_CHARS, Guard, Url, extract, text_of
from halfpi_core.fetching.client import Client, Response
from halfpi_core.tools import image_of
from halfpi_mind.web import limits


@dataclass(frozen=True)
class Page:
    url: Url
    """Where any redirects led."""
    text: str = ""
    images: tuple[Image, ...] = ()
    cut: bool = False


class Pages:
    def __init__(self, client: Client, guard: Guard) -> None:
        self._client, self._guard = client, guard
        self._fetching = asyncio.Semaphore(limits.FETCHES_AT_ONCE)
        self._extracting = asyncio.Semaphore(limits.EXTRACTIONS_AT_ONCE)
        self._kept: dict[Url, tuple[float, Page]] = {}

    async def get(self, url: Url, *, fresh: bool) -> Page:
        """A long page is kept for a while, so that its parts fit together. Cancelling stops all work on it."""
        if not fresh and (kept := self._kept.get(url)) and time.monotonic() < kept[0]:
            return kept[1]
        async with self._fetching:
            page = await self._read(await self._client.get(url, self._guard))
        self._kept.pop(url, None)
        if len(page.text) > limits.PART_CHARS:
            self._kept[url] = (time.monotonic() + limits.KEPT_PAGE_S, page)
            self._kept = dict(list(self._kept.items())[-limits.KEPT_PAGES :])
        return page

    async def _read(self, response: Response) -> Page:
        url, kind = response.url, response.media_type
        if not 200 <= response.status < 300:
            raise ToolFailed(f"{url.authority} answered with {response.status_line}.")
        if kind.startswith("image/") and kind != "image/svg+xml":
            try:
                return Page(url, images=(image_of(response.body),))
            except HalfPiError as error:
                raise ToolFailed(f"This {kind} cannot be shown. {error}") from None
        is_pdf = response.body.startswith(b"%PDF-")
        if is_pdf or (text := await asyncio.to_thread(text_of, response.body, response.content_type)) is None:
            raise ToolFailed(f"It is {kind or 'binary data'}, not text.", "A command on a Hand could download it.")
        if response.is_html(text):
            async with self._extracting:
                text = await extract(text, url)
        text = re.sub("[\0\r]", "", text)
        return Page(url, text[:TEXT_CHARS], cut=response.cut or len(text) > TEXT_CHARS)
