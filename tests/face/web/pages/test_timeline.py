"""The timeline and `why` on a phone, and in the API."""

import sqlite3
from contextlib import closing
from datetime import UTC, datetime

import pytest
from playwright.sync_api import expect

from halfpi_face import ProjectPlace
from tests.support.model_server import call


@pytest.mark.slow
def test_a_timeline_has_the_viewers_days_grows_by_itself_and_leads_to_why(shared, browser):
    shared.call("add_project", "diary", places=[ProjectPlace(hand="study")], verify="true")
    with closing(sqlite3.connect(next(shared.mind.folder.glob("*.db")), timeout=60)) as db:
        for hour in (14, 16):  # in Tokyo, either side of midnight
            id = shared.call("add_memory", f"Said at {hour}.", project="diary").id
            with db:
                at = datetime(2020, 3, 2, hour, tzinfo=UTC).timestamp()
                db.execute("update memories set confirmed_at = ? where id = ?", (at, id))
    phone = browser.paired(shared.web, timezone_id="Asia/Tokyo", locale="en-US")
    phone.goto("/projects/diary/timeline")
    days = ["Tuesday, Mar 3, 2020", "Monday, Mar 2, 2020"]
    expect(phone.locator(".day:visible")).to_have_text(days)

    path = "study:50% & #1.txt"
    turn = shared.begin(call("write_file", path=path, content="x"), mode="normal", project="diary")
    shared.call("approve", shared.approval(turn).id)
    expect(phone.locator(".steps")).to_contain_text("Verification passed")
    expect(phone.locator(".day:visible")).to_have_text(["Today", *days])
    phone.locator(".gist").first.click()
    phone.locator(".card").get_by_role("link", name=path).click()
    expect(phone.locator(".account")).to_contain_text("Approved by laptop")
    phone.get_by_label("File or folder").fill("absent")
    phone.get_by_role("button", name="Explain").click()
    expect(phone.locator(".empty")).to_contain_text("There is no record of a change to absent on study")

    api = shared.web.browser()
    page = api.get("/api/timeline", params={"project": "diary", "kind": ["approval", "change"], "limit": 1}).json()
    assert [entry["kind"] for entry in page["entries"]] == ["change"] and page["older"]
    assert api.get("/api/why", params={"path": f"./{path}"}).json()["places"][0]["turns"][0]["turn"] == turn.id
