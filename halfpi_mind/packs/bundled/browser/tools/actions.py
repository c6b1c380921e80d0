"""What each tool does. One that changes the page returns None, and the page is then shown."""

import asyncio
import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import urlsplit

from playwright.async_api import Locator

from halfpi_core.packkit import Failure, Result, write_csv

from . import content, files, limits
from .domains import Domains
from .downloads import Downloads
from .gate import Gate
from .journal import Journal
from .password import NAME, Password
from .tabs import ERROR_PAGE, Tabs

_SCHEME = re.compile(r"(?i)([a-z][a-z0-9+.-]*):(?!\d+(/|$))")
_LINK = "(element) => element.closest('a[href]')?.protocol ?? ''"
_STAYING_INSIDE = ("", "http:", "https:", "javascript:", "blob:", "data:", "about:")
_AS_DOWNLOAD = "(element) => element.closest('a[href]:not([href^=\"#\"])')?.toggleAttribute('download', true)"
_DOWNLOAD = "(href) => Object.assign(document.createElement('a'), {href, download: ''}).click()"
_OPTIONS = "(list) => list.options && [...list.options].map((option) => [option.label, option.value])"
_WANTED_FORM = """(field, text) => {
    const example = {
        date: "2026-01-31", time: "14:30", "datetime-local": "2026-01-31T14:30", month: "2026-01", week: "2026-W05",
    }[field.type];
    if (example) {
        const trial = Object.assign(document.createElement("input"), {type: field.type, value: text.trim()});
        return trial.value ? "" : `the form ${example}`;
    }
    const cut = field.type != "number" && field.maxLength >= 0 && text.length > field.maxLength;
    return cut ? `at most ${field.maxLength} characters` : "";
}"""
"""Empty if the text fits. Chromium drops a date in another form, and cuts a long text, without an error."""
_NEGATIVE = re.compile(r"-[1-9]\d{0,14}|-\d{1,9}\.\d{1,6}")


@dataclass
class Actions:
    tabs: Tabs
    journal: Journal
    downloads: Downloads
    password: Password
    domains: Domains
    gate: Gate
    output: Path
    _tables: dict[str, Path] = field(default_factory=dict)

    async def begin(self) -> Result:
        return Result(f"The browser is ready. {NAME} is {'set' if self.password else 'not set'}.")

    async def navigate(self, url: str) -> None:
        await self.tabs.go(self._address(url))

    async def back(self) -> None:
        page = await self.tabs.shown()
        before = page.url
        await page.go_back(wait_until="domcontentloaded")
        if len(self.tabs) > 1 and page.url in (before, "about:blank"):
            await page.close()

    async def click(self, ref: str, confirm: bool = False, answer: str = "") -> None:
        self.tabs.answer = answer if confirm or answer else None
        await self._click(await self.tabs.element(ref))

    async def type(self, ref: str, text: str = "", secret: str = "", submit: bool = False) -> None:
        element = await self.tabs.element(ref)
        if NAME in text or (secret and text):
            raise Failure("A secret is not typed as text.", f'Give only secret = "{NAME}".')
        if text and (form := await element.evaluate(_WANTED_FORM, text)):
            raise Failure("The field would not keep that text.", f"It takes {form}.")
        await (self.password.type_into(element) if secret else element.fill(text))
        if submit:
            await element.press("Enter", timeout=limits.LOAD_S * 1000)

    async def select(self, ref: str, option: str) -> None:
        element = await self.tabs.element(ref)
        if (offered := await element.evaluate(_OPTIONS)) is None:
            raise Failure("That is not a drop-down list.", "Click it, and then click the option.")
        places = {_folded(pair[side]): place for side in (1, 0) for place, pair in enumerate(offered)}
        wanted = [_folded(line) for line in option.strip().splitlines()]
        if not places.keys() >= set(wanted):
            labels = ", ".join(self.journal.line(label) for label, _ in offered[: limits.LISTED])
            raise Failure("The list has no such option.", f"It has: {labels}.")
        await element.select_option(index=[places[name] for name in wanted])

    async def download(self, ref: str = "", url: str = "") -> None:
        if bool(ref) == bool(url):
            raise Failure("Give either ref or url.")
        begun = self.downloads.begun
        if ref:
            element = await self.tabs.element(ref)
            await element.evaluate(_AS_DOWNLOAD)
            await self._click(element)
        elif _origin(url := self._address(url)) == _origin((page := await self.tabs.current()).url):
            await page.evaluate(_DOWNLOAD, url)
        elif await self.tabs.go(url):  # `download` on a link counts only within one origin
            await page.evaluate(_DOWNLOAD, page.url)
        with suppress(TimeoutError):
            async with asyncio.timeout(limits.LOAD_S):
                while self.downloads.begun == begun and not (await self.tabs.current()).url.startswith(ERROR_PAGE):
                    await asyncio.sleep(limits.POLL_S)
        if self.downloads.begun == begun:
            raise Failure("No download began.", "Call snapshot. If the page is now the file, download its url.")

    async def snapshot(self, part: int = 1, find: str = "") -> Result:
        page = await self.tabs.shown()
        text = self.password.hidden_in(await content.structure(page))
        if page.url.startswith(ERROR_PAGE):
            raise Failure("The page did not load.", "Call back or navigate.")
        if find:
            text = "\n".join(line.strip() for line in text.splitlines() if find.casefold() in line.casefold())
        heading = [f"Page: {self.journal.line(await page.title())}", f"URL: {self.journal.line(page.url)}"]
        heading += ["This is a pop-up; `back` returns from it."] * (len(self.tabs) > 1)
        return Result("\n".join([*heading, content.part_of(text, part, "snapshot") or "Nothing was found."]))

    async def extract(self, what: str = "text", ref: str = "", part: int = 1) -> Result:
        root = await self.tabs.element(ref) if ref else (await self.tabs.shown()).locator(":root").first
        if await root.evaluate("(element) => element.localName") == "iframe":
            root = root.content_frame.locator(":root").first
        if what == "tables":
            text = "\n\n".join(map(self._kept_table, await content.tables(root, self.password.hidden_in)))
        else:
            text = self.password.hidden_in(await (content.links(root) if what == "links" else root.inner_text()))
        return Result(content.part_of(text, part, "extract") or f"Found no {what}. For a frame, give its ref.")

    async def screenshot(self, full_page: bool = False) -> Result:
        page = await self.tabs.shown()
        if await self.password.is_visible(page):
            raise Failure("The page shows the password, so no picture is taken.", "Use snapshot.")
        path, most = files.new_path(self.output, "screenshot.jpg"), limits.SCREENSHOT_PIXELS
        await page.screenshot(path=path, full_page=full_page, clip={"x": 0, "y": 0, "width": most, "height": most})
        return Result(f"Kept the file {files.described(path)}.", images=[path])

    async def finish(self, report: str, succeeded: bool) -> Result:
        if succeeded and not self.journal.opened and not self.downloads.kept:
            raise Failure("No page has been opened.", "Call navigate, or finish with succeeded = false.")
        await self.downloads.finished()
        record = {
            "Pages opened": list(self.journal.opened),
            "Files kept": [files.described(path) for path in sorted(self.output.iterdir())],
            "Blocked": [self.journal.line(host) for host in self.gate.refused],
        }
        lists = ("\n- ".join([f"{heading}:", *lines]) for heading, lines in record.items() if lines)
        return Result("\n\n".join([report.strip(), *lists]), done=True, failed=not succeeded)

    def _address(self, url: str) -> str:
        """Only its scheme is checked here. The gate decides on its host, as Chromium reads that."""
        url = url.strip()
        if not (scheme := _SCHEME.match(url)):
            if not url[:1].isalnum():
                raise Failure("That is not a whole address.", "Give one that starts with https://.")
            return f"https://{url}"
        if scheme[1].lower() not in ("http", "https"):
            raise Failure("Only http and https addresses are opened.", f"The allowed domains are {self.domains}.")
        return url

    async def _click(self, element: Locator) -> None:
        if (scheme := await element.evaluate(_LINK)) not in _STAYING_INSIDE:
            raise Failure(f"That link is for {self.journal.line(scheme)}, and only web links are followed.")
        await element.click(trial=True)  # so that a covered element fails sooner than a slow page
        await element.click(timeout=limits.LOAD_S * 1000)

    def _kept_table(self, rows: list[list[str]]) -> str:
        text = "\n".join(" | ".join(row) for row in rows)
        if text not in self._tables:
            path = files.new_path(self.output, "table.csv")
            write_csv(path, rows[0], ([_cell(cell) for cell in row] for row in rows[1:]))
            self._tables[text] = path
        return f"Table of {len(rows):,} rows, kept as {self._tables[text].name}:\n{text}"


def _folded(text: str) -> str:
    """The model is shown any run of spaces, no-break ones too, as one."""
    return " ".join(text.split()).casefold()


def _cell(text: str) -> str | float:
    """A negative number would be marked as text, like a formula."""
    return (float(text) if "." in text else int(text)) if _NEGATIVE.fullmatch(text) else text


def _origin(url: str) -> tuple[str, ...]:
    with suppress(ValueError):
        return urlsplit(url)[:2]
    return ()
