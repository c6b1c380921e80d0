"""The search page, and the API behind the same search."""

import pytest
from playwright.sync_api import expect

from halfpi_face import ProjectPlace
from tests.support.browser import inaccessible
from tests.support.model_server import say


@pytest.mark.slow
def test_a_person_searches_narrows_and_follows_a_hit(shared, phone, tmp_path):
    shared.call("add_project", "zoo", places=[ProjectPlace(hand="study")])
    (notes := tmp_path / "feeding.md").write_text("# Mornings\n\nThe okapi is fed at seven.\n")
    shared.call("add_documents", notes, project="zoo")
    shared.ask(say("The okapi is in the barn."), conversation="farm", project="zoo")
    phone.goto("/search?project=zoo")
    expect(phone.locator("main")).to_contain_text("1 passage and 2 messages are indexed")
    assert not inaccessible(phone)
    phone.get_by_role("searchbox").fill("where is the okapi")
    phone.keyboard.press("Enter")
    expect(phone.locator("#passages")).to_contain_text("feeding.md (Mornings")
    phone.get_by_label("Look in").select_option("conversations")
    phone.get_by_role("button", name="Search").click()
    expect(phone.locator("#passages")).to_have_count(0)
    phone.locator("#messages a").click()
    expect(phone.locator(".reply")).to_contain_text("in the barn")

    found = shared.web.browser().get("/api/search", params={"query": "okapi", "in": "documents"}).json()
    assert [hit["passage"]["name"] for hit in found["documents"]] == ["feeding.md"] and not found["conversations"]
