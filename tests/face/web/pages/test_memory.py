"""The review inbox, the list and a memory's own page."""

import pytest
from playwright.sync_api import expect

from tests.support.model_server import call

pytestmark = pytest.mark.slow


def test_proposals_are_reviewed_and_a_memory_is_pinned_edited_and_forgotten(shared, phone):
    shared.call("add_project", "site", places=[{"hand": "study"}])
    old = shared.call("add_memory", "The site deploys on Mondays", project="site")
    wrong = shared.call("propose_memory", "Likes loud music")
    new = shared.call("propose_memory", "The site deploys on Fridays", project="site")
    expect(phone.locator("#review-count")).to_have_text("2 to review")
    phone.get_by_role("link", name="Memory").click()
    phone.get_by_role("link", name="Waiting for your review").click()
    expect(phone.locator("body")).to_have_attribute("data-link", "live")
    form = phone.locator(f"#review-{new.id}")
    form.get_by_label("Remember this?").fill("The site deploys on Tuesdays")
    form.get_by_label("Replace this one").check()
    shared.call("edit_memory", new.id, text="The site deploys as root")  # behind the reviewer's back
    phone.locator(f"#review-{wrong.id}").get_by_role("button", name="Reject").click()
    expect(phone.locator("#review-count")).to_have_text("1 to review")
    form.get_by_role("button", name="Confirm").click()
    expect(phone.get_by_text("Nothing to review")).to_be_visible()
    kept = shared.call("memory", new.id)
    assert (kept.text, kept.project, kept.replaces) == ("The site deploys on Tuesdays", "site", (old.id,))

    phone.goto("/memory?search=deploying")
    phone.get_by_role("link", name="on Tuesdays").click()
    expect(phone.get_by_role("link", name="on Mondays")).to_contain_text("Superseded")
    phone.get_by_role("button", name="Pin", exact=True).click()
    expect(phone.get_by_role("button", name="Unpin")).to_be_visible()
    phone.get_by_role("button", name="Edit").click()
    phone.get_by_label("Text").fill("Deploys are on Tuesdays")
    phone.get_by_label("Belongs to").select_option("")
    phone.get_by_text("Pin, readers and expiry").click()
    phone.get_by_label("Agents may read it").uncheck()
    phone.get_by_label("Holds").select_option(label="For a week")
    phone.get_by_role("button", name="Save").click()
    phone.wait_for_url(lambda url: new.id not in url)
    (edited,) = shared.call("memories")
    assert (edited.project, edited.pinned, "agent" in edited.roles) == (None, True, False) and edited.expires_at
    phone.get_by_role("button", name="Forget").click()
    phone.get_by_role("dialog").get_by_role("button", name="Forget").click()
    expect(phone.locator("#text")).to_have_text("Its text was erased.")
    expect(phone.locator("main")).not_to_contain_text("Tuesdays")


def test_a_memory_is_added_and_a_file_imported_from_the_list(shared, phone):
    phone.goto("/memory")
    phone.get_by_role("button", name="Add", exact=True).click()
    phone.get_by_label("Text").fill("Likes tea")
    phone.get_by_role("button", name="Remember it").click()
    expect(phone.get_by_role("link", name="Likes tea")).to_be_visible()
    phone.get_by_role("button", name="Import", exact=True).click()
    notes = "- Likes tea\r\n- 部署之前先备份数据库，然后通知值班的同事\r\n".encode("gbk")
    phone.locator("[type=file]").set_input_files({"name": "CLAUDE.md", "mimeType": "text/markdown", "buffer": notes})
    phone.get_by_role("button", name="Import the file").click()
    expect(phone.locator("#imported")).to_have_text("Import: 1 proposed, 1 already known.")
    phone.get_by_label("Status").select_option("proposed")
    expect(phone.get_by_role("link", name="部署之前先备份数据库")).to_be_visible()


def test_a_turns_proposal_is_confirmed_in_its_conversation_and_leaves_it_once_forgotten(shared, phone):
    card = shared.ask(call("propose_memory", text="Keeps bees"))
    phone.goto(f"/c/{card.conversation}")
    phone.get_by_role("button", name="Confirm").click()
    expect(phone.locator(".proposal .pill")).to_have_text("Confirmed")
    shared.call("forget_memory", card.proposals[0].id)
    expect(phone.locator(".proposal")).not_to_contain_text("bees")
    phone.get_by_role("link", name="Personal memory").click()
    phone.get_by_role("link", name="Call").click()
    expect(phone.locator("body")).to_have_attribute("data-link", "live")
    expect(phone.locator("main")).not_to_contain_text("bees")


def test_a_cookie_reads_the_memory_that_its_role_may_and_no_more(shared):
    shared.call("add_memory", "For operators alone", roles=["operator"])
    shared.call("add_memory", "Not for agents", roles=["observer"])
    pages = {role: shared.web.browser(role=role).get("/memory").text for role in ("operator", "observer", "agent")}
    assert [role for role in pages if "For operators alone" in pages[role]] == ["operator"]
    assert [role for role in pages if "Not for agents" in pages[role]] == ["operator", "observer"]
