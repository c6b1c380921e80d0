import pytest
from playwright.sync_api import expect

from tests.support.meetings import ACTION, DECISION, PLANNING, RISK, new_project, proposes


@pytest.mark.slow
def test_a_transcript_is_uploaded_reviewed_and_its_action_item_started_and_closed(shared, phone):
    project, data = new_project(shared), PLANNING.encode("utf-16")
    phone.goto(f"/meetings?project={project}")
    phone.get_by_role("button", name="Add", exact=True).click()
    phone.get_by_label("File").set_input_files({"name": "计划.vtt", "mimeType": "text/vtt", "buffer": data})
    phone.get_by_label("Participants").fill("Cy, " + shared.model.script(proposes(DECISION, ACTION, RISK)))
    phone.wait_for_function("() => document.getElementById('meeting-form').matches(':valid')")
    phone.get_by_role("button", name="Add and read it").click()
    expect(phone.locator("mark")).to_have_text(
        ["agreed to keep the sessions in", ACTION["quote"], "The old host may run out of disk"]
    )
    with phone.expect_download() as download:
        phone.get_by_role("link", name="计划.vtt").click()
    assert (download.value.suggested_filename, download.value.path().read_bytes()) == ("计划.vtt", data)

    decision, action, risk = phone.locator(".meeting-item").all()
    decision.get_by_role("button", name="Confirm").click()
    risk.get_by_role("button", name="Reject").click()
    expect(decision.get_by_role("link", name="In memory")).to_be_visible()
    expect(risk.locator(".pill")).to_have_text("Rejected")
    phone.goto("/review")
    phone.get_by_label("Owner").fill("Cy")
    phone.get_by_role("button", name="Confirm").click()
    expect(phone.get_by_text("Nothing to review")).to_be_visible()

    phone.goto("/actions?owner=cy")
    phone.get_by_text("Start it as a turn").click()
    phone.get_by_role("button", name="Start", exact=True).click()
    phone.locator(".card").get_by_role("link", name=ACTION["text"]).click()
    expect(phone.locator(".meeting-item:target")).to_contain_text("Turn 1: succeeded, not verified")
    action.get_by_role("button", name="Done").click()
    expect(action.locator(".pill")).to_have_text("Done")
