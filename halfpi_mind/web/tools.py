"""web_fetch and web_search."""

import asyncio
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from pydantic import Field

from gateway_core.wire import Outcome, RunStatus
from halfpi_core import Arguments, ToolFailed
from halfpi_core.fetching import Guard, Url, parse_url
from halfpi_mind.last_check import as_extensions
from halfpi_mind.store.database import Database
from halfpi_mind.web import known, limits
from halfpi_mind.web.settings import WebSettings

if TYPE_CHECKING:
    from halfpi_mind.web.engines import Engines
    from halfpi_mind.web.pages import Pages


class Fetch(Arguments):
    url: str
    offset: Annotated[int, Field(ge=0)] = 0


class Search(Arguments):
    query: str


@dataclass(frozen=True)
class _Parts:
    pages: "Pages"
    engines: "Engines"


class Web:
    """The URLs in a result are durably known before it is returned. Cancelling closes any connection."""

    def __init__(self, settings: WebSettings, folder: Path, database: Database) -> None:
        self._settings, self._folder, self._database = settings, folder, database
        self._loading = asyncio.Lock()
        self._parts: _Parts | None = None

    async def fetch(self, args: Fetch, conversation: str) -> Outcome:
        url = parse_url(args.url)
        page = await (await self._loaded()).pages.get(url, fresh=not args.offset)
        if args.offset and args.offset >= len(page.text):
            raise ToolFailed(f"The text ends at offset {len(page.text)}.")
        part = _part(page.text, args.offset)
        end = args.offset + len(part)
        remarks = [f"Redirected to {page.url}"] if page.url != url else []
        if end < len(page.text):
            remarks.append(f"Characters {args.offset} to {end} of {len(page.text)}. Go on with offset={end}.")
        elif page.cut:
            remarks.append("The rest is too large to fetch. A command on a Hand could download it.")
        elif not part.strip():
            remarks.append("It is an image." if page.images else "It has no text. It may need JavaScript.")
        await self._remember(conversation, known.vouched_by_page(url, f"{page.url} {part}"))
        return Outcome(status=RunStatus.SUCCEEDED, output=part, remark=" ".join(remarks), images=page.images)

    async def search(self, args: Search, conversation: str) -> Outcome:
        query = " ".join(args.query.split())
        if not 0 < len(query) <= limits.QUERY_CHARS:
            raise ToolFailed(f"A query has 1 to {limits.QUERY_CHARS} characters.")
        hits = await (await self._loaded()).engines.search(query)
        await self._remember(conversation, known.vouched_by_search(query, (hit.url for hit in hits)))
        output = "\n\n".join(f"{hit.title}\n{hit.url}\n{hit.snippet}".strip() for hit in hits)
        return Outcome(status=RunStatus.SUCCEEDED, output=output, remark="" if hits else "Nothing was found.")

    async def _remember(self, conversation: str, urls: set[Url]) -> None:
        await self._database.write(lambda transaction: known.remember(transaction, conversation, urls))

    async def _loaded(self) -> _Parts:
        async with self._loading:
            self._parts = self._parts or await asyncio.to_thread(self._load)
            return self._parts

    def _load(self) -> _Parts:
        from halfpi_core.fetching.client import Client, Network
        from halfpi_mind.web.engines import Engines
        from halfpi_mind.web.pages import Pages

        client, settings = Client(Network(), as_extensions(self._database.confirm)), self._settings
        guard = Guard(settings.allow_private, "Mind's owner can list it under [web] allow_private in mind.toml.")
        return _Parts(Pages(client, guard), Engines(client, settings, self._folder))


def _part(text: str, offset: int) -> str:
    """It ends at a line's end or a space where it can, so that no link is cut in two."""
    part = text[offset : offset + limits.PART_CHARS]
    if offset + len(part) < len(text):
        for separator in "\n ":
            if (at := part.rfind(separator, len(part) // 2)) >= 0:
                return part[: at + 1]
    return part
