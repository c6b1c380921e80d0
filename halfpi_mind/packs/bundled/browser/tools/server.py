"""One Chromium for the run, and the loop that answers the tools, one at a time."""

import asyncio
import os
import re
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from typing import Any

from playwright.async_api import Browser, Error, async_playwright

from halfpi_core.packkit import Call, Failure, Result

from . import chromium, limits, mailbox, password
from .actions import Actions
from .domains import Domains
from .downloads import Downloads
from .gate import Gate
from .journal import Journal
from .tabs import Tabs

_ADVICE = {
    "net::ERR_CERT_": "The page did not load: its certificate is not trusted, out of date, or for another name.",
    "intercepts pointer events": "Something covers that element. Call snapshot, and close that first.",
    "element is not enabled": "That element is disabled.",
    "element is not editable": "That field cannot be changed.",
    "element is not visible": "That element is not visible. Call snapshot.",
    "Element is not an <input>": "That is not a field. Give the ref of a textbox.",
}


@dataclass(frozen=True)
class Session:
    browser: Browser
    actions: Actions

    async def answer(self, action: str, args: Mapping[str, Any]) -> Result:
        """Raises `Failure` only if the browser is gone."""
        tabs, journal = self.actions.tabs, self.actions.journal
        try:
            result = await self._perform(action, args)
        except Failure as failure:
            result = Result(mailbox.told(failure), failed=True)
        except Error as error:
            result = Result(self._explained(error), failed=True)
        except TimeoutError:
            await tabs.abandon()
            result = Result(f"The page hung for {limits.ACTION_S} s and was closed. Call navigate.", failed=True)
        tabs.answer = None
        self.check()
        return result if result.done else replace(result, text="\n".join([*journal.news(), result.text]))

    def check(self) -> None:
        if not self.browser.is_connected():
            raise Failure("Chromium has crashed.", "See whether the Hand is short of memory, and run the pack again.")

    async def _perform(self, action: str, args: Mapping[str, Any]) -> Result:
        actions = self.actions
        begun, kept = actions.downloads.begun, actions.downloads.kept
        async with asyncio.timeout(None if action == "finish" else limits.ACTION_S):
            result: Result | None = await getattr(actions, action)(**args)
            if result:
                return result
            await actions.tabs.settle()
        await actions.downloads.finished()
        if action == "download" and actions.downloads.kept - kept < actions.downloads.begun - begun:
            raise Failure("The download failed.")
        async with asyncio.timeout(limits.ACTION_S):
            try:
                return await actions.snapshot()
            except Error:  # the page moved on while it was read, and the action must not seem to have failed
                return Result("That was done, and the page is still changing. Call snapshot.")

    def _explained(self, error: Error) -> str:
        """Playwright's own log is left out, since it repeats what was typed."""
        if "ERR_SOCKS" in error.message:
            return f"The page did not load. The allowed domains are {self.actions.domains}."
        first = re.sub(r"^\w+\.\w+: (Error: )?", "", error.message).partition("\n")[0]
        known = (advice for sign, advice in _ADVICE.items() if sign in error.message)
        return next(known, f"{self.actions.journal.line(first)} Call snapshot to see where that left the page.")


@asynccontextmanager
async def opened(call: Call, secret: str) -> AsyncIterator[Session]:
    """Only settings say where it may go: never an input, or a trigger's data."""
    allowed = call.settings.get("allowed_domains") or []
    domains, program = Domains(allowed), chromium.find(call.settings.get("chromium"))
    login = password.Password(secret, Domains(call.settings.get("password_domains") or allowed, "password_domains"))
    journal, arriving = Journal(login.hidden_in), call.scratch / "downloads"
    gate, downloads = Gate(domains, journal.note), Downloads(arriving, call.output, journal, login.hidden_in)
    async with (
        Gate(Domains([])).listening() as shut,  # for what Chromium asks on its own account
        gate.listening() as proxy,
        async_playwright() as playwright,
        await chromium.launch(playwright, program, shut, arriving) as browser,
    ):
        tabs = Tabs(await browser.new_context(proxy=chromium.through(proxy)), journal, downloads)
        yield Session(browser, Actions(tabs, journal, downloads, login, domains, gate, call.output))


async def serve(call: Call) -> None:
    """Until the run's end stops it. Chromium does not inherit the password."""
    async with opened(call, os.environ.pop(password.NAME, "")) as session:
        while True:
            session.check()
            if request := mailbox.take(call.scratch):
                request.reply(await session.answer(request.action, request.args))
            else:
                await asyncio.sleep(limits.POLL_S)
