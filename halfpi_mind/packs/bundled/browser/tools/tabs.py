"""The open pages, of which the newest is the current one, and what they do by themselves."""

import asyncio
import re
import time
from contextlib import suppress
from weakref import WeakSet

from playwright.async_api import BrowserContext, Dialog, Error, Frame, Locator, Page, Request, Response

from halfpi_core.packkit import Failure

from . import limits
from .downloads import Downloads
from .journal import Journal

ERROR_PAGE = "chrome-error:"
_EAGER = "document.querySelectorAll('iframe[loading]').forEach((frame) => frame.loading = 'eager')"
"""Nobody scrolls, so a lazy frame would never load."""
_REF = re.compile(r"\[?(?:ref=)?((?:f\d+)?e\d+)\]?")


class Tabs:
    def __init__(self, context: BrowserContext, journal: Journal, downloads: Downloads) -> None:
        self._context, self._journal, self._downloads = context, journal, downloads
        self._loading: set[Request] = set()
        self._dropped: WeakSet[Page] = WeakSet()
        self._stirred = 0.0
        self._arrived = asyncio.Event()
        self.answer: str | None = None
        """With a text, the next question in a dialog gets OK."""
        context.set_default_timeout(limits.ELEMENT_S * 1000)
        context.set_default_navigation_timeout(limits.LOAD_S * 1000)
        context.on("page", self._opened)
        context.on("dialog", self._asked)
        context.on("request", self._requested)
        context.on("response", self._answered)
        context.on("requestfinished", self._loaded)
        context.on("requestfailed", self._loaded)

    @property
    def _pages(self) -> list[Page]:
        return [page for page in self._context.pages if page not in self._dropped]

    def __len__(self) -> int:
        return len(self._pages)

    async def current(self) -> Page:
        return self._pages[-1] if len(self) else await self._context.new_page()

    async def shown(self) -> Page:
        """The current page, which must hold something."""
        if not len(self):
            raise Failure("No page is open.", "Call navigate.")
        return await self.current()

    async def go(self, url: str) -> bool:
        """False if the address gave a download instead of a page."""
        page = await self.current()
        self._arrived.clear()
        try:
            await page.goto(url, wait_until="domcontentloaded")
        except Error as error:
            if "Download is starting" in error.message:
                return False
            if "net::" in error.message and "ERR_ABORTED" not in error.message:
                with suppress(TimeoutError):  # Chromium's error page follows, and would interrupt the next navigation
                    await asyncio.wait_for(self._arrived.wait(), limits.ELEMENT_S)
            raise
        return True

    async def element(self, ref: str) -> Locator:
        if found := _REF.fullmatch(ref.strip()):
            element = (await self.shown()).locator(f"aria-ref={found[1]}")
            with suppress(Error):  # its frame is gone
                if await element.count():
                    return element
        raise Failure(f"The page has no element {ref[:40]!r}.", "Call snapshot, and use a ref from it, such as e12.")

    async def settle(self) -> None:
        """Wait until the page rests. A pop-up that loaded nothing is closed."""
        if len(self) and not all(frame.url for frame in self._pages[-1].frames):
            with suppress(Error):
                await self._pages[-1].evaluate(_EAGER)
        self._stirred = began = time.monotonic()
        while (now := time.monotonic()) < began + limits.SETTLE_S:
            if not self._loading and now > self._stirred + limits.QUIET_S:
                break
            await asyncio.sleep(limits.POLL_S)
        self._loading.clear()  # a stream that never ends is waited for only once
        for page in self._pages[1:]:
            if page.url.startswith(ERROR_PAGE):
                await self._drop(page)

    async def abandon(self) -> None:
        """Close every page, since a script that hangs holds up all that share its process. Cookies stay."""
        await asyncio.gather(*map(self._drop, self._pages))

    async def _drop(self, page: Page) -> None:
        """It stops being current at once, though closing takes a while."""
        self._dropped.add(page)
        with suppress(Error):
            await page.close()

    async def _opened(self, page: Page) -> None:
        self._stirred = time.monotonic()
        page.on("download", self._downloads.begin)
        page.on("crash", self._crashed)
        page.on("framenavigated", self._navigated)
        self._journal.visit(page.url)
        if len(self) > limits.TABS:
            self._journal.note(f"A pop-up was closed, since {limits.TABS} tabs are open.")
            await self._drop(page)

    async def _crashed(self, page: Page) -> None:
        self._journal.note("The page crashed and was closed. Call navigate to go on.", always=True)
        await self._drop(page)

    async def _asked(self, dialog: Dialog) -> None:
        """A page stands still while its dialog is open, so none is left open."""
        said = f'A dialog said "{self._journal.line(dialog.message)[:150]}"'
        with suppress(Error):
            if dialog.type == "beforeunload":
                await dialog.accept()
            elif dialog.type == "alert":
                self._journal.note(f"{said}.")
                await dialog.accept()
            elif (answer := self.answer) is None:
                self._journal.note(f"{said} and got Cancel. For OK, click with confirm = true.")
                await dialog.dismiss()
            else:
                self.answer = None
                self._journal.note(f"{said} and got OK.")
                await dialog.accept(answer or dialog.default_value)

    def _navigated(self, frame: Frame) -> None:
        if frame.parent_frame is None:
            self._arrived.set()
            self._journal.visit(frame.url)

    def _requested(self, request: Request) -> None:
        self._loading.add(request)

    def _answered(self, response: Response) -> None:
        if response.status >= 400 and response.request.is_navigation_request():
            self._journal.note(f"HTTP {response.status} from {response.url}")

    def _loaded(self, request: Request) -> None:
        self._loading.discard(request)
        self._stirred = time.monotonic()
