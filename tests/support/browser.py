"""Real Chromium at a phone's size. tests/conftest.py has the fixtures `browser` and `phone`.

A test fails if any of its pages logs an error, throws, breaks the content security policy or asks for anything beyond
loopback. Tests that use a browser are plain functions, not coroutines.
"""

import asyncio
import os
import re
import shutil
from contextlib import contextmanager
from urllib.parse import urlsplit

import pytest

from tests.support.world import PATIENCE_S

PHONE = {"viewport": {"width": 390, "height": 844}, "is_mobile": True, "has_touch": True}
DESKTOP = {"viewport": {"width": 1280, "height": 800}, "is_mobile": False, "has_touch": False}
OFFLINE = r"net::ERR_"
"""For `Browser.tolerate`: what Chromium logs while a server or the network is away."""

_FLAGS = ["--disable-gpu", "--disable-quic", "--no-proxy-server"]
_ONLY_LOOPBACK = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"
_WATCH_POLICY = """addEventListener("securitypolicyviolation", (event) =>
    console.error(`The policy ${event.violatedDirective} blocked ${event.blockedURI}`))"""
_OVERFLOWING = """() => {
    const width = document.documentElement.clientWidth;
    const scrollers = [document.documentElement, ...document.querySelectorAll("dialog[open]")];
    if (scrollers.every((e) => e.scrollWidth <= e.clientWidth)) return [];
    const wide = [...document.querySelectorAll("body *")].filter((e) => e.getBoundingClientRect().right > width + 1);
    return wide.length ? wide.slice(0, 5).map((e) => e.outerHTML.slice(0, 120)) : ["some text"];
}"""


class Chromium:
    """One for each worker. Playwright's loop counts as running only inside `awake`, so async tests can follow."""

    def __init__(self):
        path = shutil.which("chromium") or shutil.which("chromium-browser")
        if path is None:
            (pytest.fail if os.environ.get("CI") else pytest.skip)("There is no `chromium` on PATH.")
        from playwright.sync_api import expect, sync_playwright

        expect.set_options(timeout=PATIENCE_S * 1000)
        self._playwright = sync_playwright().start()
        self._loop = asyncio.get_running_loop()
        self.options = {"executable_path": path, "args": [*_FLAGS, _ONLY_LOOPBACK]}
        self.engine = self._playwright.chromium
        lighter = shutil.which("chromium-headless-shell") or path
        with self.awake():
            self.process = self.engine.launch(**self.options | {"executable_path": lighter})

    @contextmanager
    def awake(self):
        asyncio._set_running_loop(self._loop)
        try:
            yield
        finally:
            asyncio._set_running_loop(None)

    def close(self):
        with self.awake():
            self.process.close()
            self._playwright.stop()


class Browser:
    """A test's pages. Each has a profile of its own: `page.context.new_page()` is a second tab."""

    def __init__(self, chromium):
        self._chromium = chromium
        self._contexts, self._tolerated, self._faults = [], [], []
        self._streams = set()

    def page(self, base_url, *, profile=None, **options):
        """An unpaired page, on which `goto("/path")` works. `options` are Playwright's, for a context.

        It is a private window, unless `profile` names a folder.
        """
        options = PHONE | {"base_url": base_url, "reduced_motion": "reduce"} | options
        if profile:
            context = self._chromium.engine.launch_persistent_context(profile, **self._chromium.options, **options)
        else:
            context = self._chromium.process.new_context(**options)
        self._contexts.append(context)
        context.set_default_timeout(PATIENCE_S * 1000)
        context.add_init_script(_WATCH_POLICY)
        context.on("console", self._logged)
        context.on("weberror", lambda thrown: self._faults.append(f"uncaught: {thrown.error}"))
        context.on("request", self._requested)
        return context.new_page()

    def paired(self, web, name=None, role="operator", **options):
        """A page at `/`, paired by its link with a `tests.support.web.Web`."""
        page = self.page(web.url, **options)
        page.goto(web.link(name, role))
        page.wait_for_url(f"{web.url}/")
        return page

    def tolerate(self, *patterns):
        """Let errors that match pass. Chromium logs each answer of 400 or more, as "status of 409"."""
        self._tolerated += patterns

    def close(self):
        """Returns what went wrong."""
        faults = [fault for fault in self._faults if not any(re.search(p, fault) for p in self._tolerated)]
        for context in self._contexts:
            context.close()
        return faults

    def _logged(self, message):
        """A page's stream may redial between the deletion of its subject, or a sign-out, and the page's leaving."""
        too_late = message.location["url"] in self._streams and re.search(r"status of 40[14]", message.text)
        if message.type == "error" and not too_late:
            self._faults.append(f"{message.text} ({message.location['url']})")

    def _requested(self, request):
        if request.headers.get("accept") == "text/event-stream":
            self._streams.add(request.url)
        else:
            self._streams.discard(request.url)
        url = urlsplit(request.url)
        if url.scheme not in ("data", "blob") and url.hostname not in ("127.0.0.1", "localhost"):
            self._faults.append(f"a request left loopback: {request.url}")


def overflowing(page, width=320):
    """The elements that make the page scroll sideways at that width."""
    size = page.viewport_size
    page.set_viewport_size(size | {"width": width})
    found = page.evaluate(_OVERFLOWING)
    page.set_viewport_size(size)
    return found


def inaccessible(page, within=None):
    """What axe finds in the page as it stands: everything in the light theme, and contrast in the dark one."""
    from axe_playwright_python.sync_playwright import Axe

    if not page.evaluate("'axe' in window"):
        page.evaluate(Axe().axe_script)
    found = []
    for scheme, only in (("dark", {"runOnly": ["color-contrast", "link-in-text-block"]}), ("light", {})):
        page.emulate_media(color_scheme=scheme)
        report = Axe(axe_script="0").run(page, within, options={"resultTypes": ["violations"]} | only).response
        found += [
            f"{scheme}, {violation['id']}: {node['html'][:160]} {node['failureSummary']}"
            for violation in report["violations"]
            for node in violation["nodes"][:3]
        ]
    return found
