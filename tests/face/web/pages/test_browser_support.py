"""The checks that other tests lean on can fail."""

import asyncio

import pytest

from tests.support.browser import Browser, inaccessible, overflowing

FAULTY = """<!doctype html><meta name="viewport" content="width=device-width">
<meta http-equiv="Content-Security-Policy" content="style-src 'none'">
<img width="900" height="9"><p style="color: red">Text</p><script>throw new Error("broken")</script>"""


@pytest.mark.slow
def test_errors_broken_policy_overflow_and_what_axe_finds_are_reported(chromium):
    with chromium.awake():
        pages = Browser(chromium)
        page = pages.page("http://127.0.0.1")
        page.set_content(FAULTY)
        wide, barriers = overflowing(page), inaccessible(page)
        faults = " ".join(pages.close())
    assert "<img" in wide[0] and any("image-alt" in each for each in barriers)
    assert "uncaught: broken" in faults and "style-src" in faults


@pytest.mark.slow
async def test_a_coroutine_runs_in_a_worker_that_has_a_browser(chromium):
    assert await asyncio.to_thread(chromium.process.is_connected)
