import pytest
from playwright.sync_api import expect

from tests.support.browser import overflowing
from tests.support.model_server import call, say
from tests.support.talking import press, send


@pytest.mark.slow
def test_a_drafted_pack_is_shown_in_the_browsers_time_zone_and_confirmed_there(shared, browser):
    page = browser.paired(shared.web, "tablet", timezone_id="Pacific/Auckland")
    draft = call("draft_pack", name="backups", prompt="<b>Check</b> them.", cron="0 8 * * 1-5", requires=["shell.exec"])
    send(page, shared.model.script(draft, say("All set.")))
    for words in ("Install a pack", "<b>Check</b> them.", "08:00", "Pacific/Auckland", "May run shell commands"):
        expect(page.locator(".approval")).to_contain_text(words)
    assert not overflowing(page) and not shared.call("packs")
    press(page, "Approve")
    expect(page.get_by_text("All set.").first).to_be_visible()
    pack = shared.call("pack", "backups")
    assert (pack.timezone, pack.granted_by) == ("Pacific/Auckland", "tablet")
