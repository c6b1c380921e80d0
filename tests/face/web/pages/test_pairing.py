import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import OFFLINE, inaccessible, overflowing
from tests.support.store import connected


def heading(page, text):
    return page.get_by_role("heading", name=text)


def names(world):
    return [device.name for device in world.call("devices")]


@pytest.mark.slow
def test_a_link_pairs_once_and_its_ticket_reaches_no_address_history_or_log(shared, browser):
    link, page, requests = shared.web.link("once"), browser.page(shared.web.url), []
    ticket = link.partition("#")[2]
    page.on("request", lambda request: requests.append(f"{request.url} {request.headers}"))
    page.goto(link)
    expect(heading(page, "Conversations").first).to_be_visible()
    history = page.context.new_cdp_session(page).send("Page.getNavigationHistory")["entries"]
    stored = page.evaluate("JSON.stringify([localStorage, sessionStorage])")
    assert [entry["url"] for entry in history][1:] == [f"{shared.web.url}/"]
    assert ticket not in f"{requests} {stored} {shared.web.log} {shared.mind.log}"
    assert "once" in names(shared) and page.evaluate("document.cookie") == ""

    browser.tolerate("status of 403")
    other = browser.page(shared.web.url)
    other.goto(link)
    expect(other.get_by_role("alert")).to_contain_text("halfpi web pair")
    assert other.url == f"{shared.web.url}/pair" and not other.context.cookies()

    late = shared.web.link("late")
    with connected(shared) as store:
        store.execute("update tickets set expires_at = expires_at - 3601 where name = 'late'")
    other.goto(late)
    expect(other.get_by_role("alert")).to_contain_text(re.compile("expired.*halfpi web pair", re.S))
    assert "late" not in names(shared)


@pytest.mark.slow
def test_a_stranger_is_led_to_pairing_and_may_paste_a_link(shared, browser):
    page = browser.page(shared.web.url)
    page.goto("/#not-a-ticket")
    expect(heading(page, "Pair this browser")).to_be_visible()
    expect(page.get_by_role("alert")).to_be_hidden()
    browser.tolerate("status of 400")
    for pasted in (shared.web.ticket()[:-9], f" {shared.web.link('pasted')} "):
        page.get_by_label("paste a link").fill(pasted)
        page.get_by_role("button", name="Pair").click()
        if "pair#" not in pasted:
            expect(page.get_by_role("alert")).to_contain_text("truncated")
            assert inaccessible(page) == [] and overflowing(page) == []
    page.wait_for_url("/")
    assert "pasted" in names(shared)


@pytest.mark.slow
def test_a_link_replaces_a_working_pairing_only_when_told_to(shared, browser):
    page, link = browser.paired(shared.web, "first"), shared.web.link("second")
    page.goto(link)
    page.get_by_role("button", name="Stay first").click()
    page.wait_for_url("/")
    assert page.evaluate("document.body.dataset.device") == "first" and "second" not in names(shared)

    page.goto(link)
    page.get_by_role("button", name="Use the new ticket").click()
    page.wait_for_url("/")
    assert page.evaluate("document.body.dataset.device") == "second" and "first" not in names(shared)


@pytest.mark.slow
def test_a_browser_that_lost_its_secret_is_told_so_and_pairs_again(shared, browser):
    page = browser.paired(shared.web, "forgetful")
    page.goto("/pair")
    expect(heading(page, "Already paired")).to_be_visible()
    page.evaluate("localStorage.clear()")
    page.reload()
    expect(heading(page, "Pair this browser again")).to_be_visible()
    page.goto(f"/pair#{shared.call('invite', 'face', 'forgetful', replace=True).ticket}")
    page.wait_for_url("/")
    page.goto("/pair")
    expect(heading(page, "Already paired")).to_be_visible()


@pytest.mark.slow
def test_a_pairing_whose_answer_is_lost_is_finished_after_a_reload(shared, browser):
    browser.tolerate(OFFLINE)
    page = browser.page(shared.web.url, service_workers="block")

    def arrives_unanswered(route):
        shared.web.client(headers=route.request.headers).post("/api/session", content=route.request.post_data)
        route.abort()

    page.route("**/api/session", arrives_unanswered)
    page.goto(shared.web.link("patient"))
    expect(page.get_by_role("status")).to_contain_text("Trying again")
    assert "patient" in names(shared)
    page.unroute_all(behavior="wait")
    page.reload()
    page.wait_for_url("/")
    assert page.evaluate("document.body.dataset.device") == "patient"
