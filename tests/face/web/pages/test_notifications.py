import pytest
from playwright.sync_api import expect

from tests.support.browser import inaccessible, overflowing
from tests.support.inboxes import SECRET, Ntfy
from tests.support.model_server import say

pytestmark = pytest.mark.slow

WATCH_STORAGE = """window.stored = [];
for (const [owner, method] of [[IDBObjectStore, "put"], [IDBObjectStore, "add"], [Storage, "setItem"]]) {
    const plain = owner.prototype[method];
    owner.prototype[method] = function (...values) {
        stored.push(JSON.stringify(values));
        return plain.apply(this, values);
    };
}"""


@pytest.fixture
def inbox():
    with Ntfy() as started:
        yield started


def test_a_target_is_added_tested_and_removed_and_its_url_is_never_stored(shared, inbox, browser, phone):
    browser.tolerate("status of 400")
    phone.add_init_script(WATCH_STORAGE)
    phone.goto("/notifications")
    phone.get_by_role("button", name="Add", exact=True).click()
    phone.get_by_label("Apprise URL").fill(SECRET)
    phone.get_by_role("button", name="Add the target").click()
    expect(phone.get_by_role("alert")).to_contain_text("not a URL")
    assert not inaccessible(phone)
    phone.get_by_label("Apprise URL").fill(inbox.url)
    phone.get_by_label("A budget ran out").uncheck()
    phone.get_by_role("button", name="Add the target").dblclick()
    phone.get_by_role("button", name="Send a test").click()
    expect(phone.get_by_text("Sent to ntfy.")).to_be_visible()
    assert [target.kinds for target in shared.call("notification_targets")] == [("approval", "ended", "pack")]
    assert inbox.titles == ["A test"] and not inaccessible(phone) and not overflowing(phone)

    phone.get_by_role("button", name="Remove").click()
    phone.get_by_role("dialog").get_by_role("button", name="Remove").click()
    expect(phone.get_by_text("Put the phone away")).to_be_visible()
    stored = str(phone.evaluate("stored"))
    assert "DELETE" in stored and SECRET not in stored + phone.content() + shared.web.log
    expect(phone.get_by_label("Apprise URL")).to_have_value("")


def test_a_short_turn_from_a_browser_that_never_looked_is_announced_with_a_link_that_opens(shared, inbox):
    client = shared.web.browser()
    client.post("/api/notifications", json={"url": inbox.url, "name": "pocket"}).raise_for_status()
    turn = client.post("/api/turns", json={"text": shared.model.script(say("Done at once."))}).json()
    link = inbox.message().headers["X-Click"]
    assert link == f"{shared.web.url}/c/{turn['conversation']}" and "Done at once." in client.get(link).text
    client.delete("/api/notifications/pocket").raise_for_status()


def test_an_observer_sees_no_targets(shared):
    client = shared.web.browser(role="observer")
    assert "For operators" in client.get("/notifications").text
    assert client.get("/api/notifications").status_code == 403
