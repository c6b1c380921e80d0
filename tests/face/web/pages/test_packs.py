import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from halfpi_face import Refused
from tests.face.web.pages.test_notifications import WATCH_STORAGE
from tests.support.browser import inaccessible, overflowing
from tests.support.catalogues import manifest, publish
from tests.support.model_server import call, say
from tests.support.world import until

WRITES = '[hand.permissions]\nrequires = ["file.write"]\n'
MONDAY = re.compile(r"Mon, .*8:00\sAM UTC\+05:30")
FORM = """
[hand.config]
depth = "standard"
most = 10
[[hand.parameters]]
name = "0"
label = "Topic"
required = true
[[hand.parameters]]
name = "count"
type = "integer"
default = 3
[[hand.parameters]]
name = "loud"
type = "boolean"
default = true
[[hand.parameters]]
name = "tone"
type = "select"
options = ["dry", "warm"]
[[hand.parameters]]
name = "places"
type = "list"
"""


def install(world, folder, text):
    (folder / "HAND.toml").write_text(text)
    return world.call("install_pack", world.call("review_pack", source=folder / "HAND.toml"))


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def confirm(page, name):
    page.locator("#confirm").get_by_role("button", name=name).click()


@pytest.mark.slow
def test_a_pack_is_found_installed_updated_paused_enabled_and_removed(shared, browser, tmp_path):
    phone = browser.paired(shared.web, timezone_id="Asia/Tokyo")
    url = publish(tmp_path, {"a/HAND.toml": manifest("digest", tags=["notes"]), "b/HAND.toml": manifest("other")})
    shared.call("add_catalogue", url, name="home")
    phone.goto("/catalogue")
    phone.get_by_role("searchbox").fill("notes")
    press(phone, "Search")
    expect(phone.locator("#listings li")).to_have_count(1)
    press(phone, "Install digest")
    expect(phone.get_by_role("dialog")).to_contain_text("Mode: normal")
    assert not shared.call("packs") and not inaccessible(phone) and not overflowing(phone)
    press(phone, "Grant and install")
    phone.wait_for_url("**/packs/digest")
    assert shared.call("pack", "digest").timezone == "Asia/Tokyo"

    publish(tmp_path, {"a/HAND.toml": manifest("digest", WRITES, version="2.0")})
    shared.call("refresh_catalogue", "home")
    press(phone, "Update")
    expect(phone.locator("#grant .warn")).to_contain_text("May write files")
    with phone.expect_navigation():
        press(phone, "Grant and update")
    expect(phone.locator("#about")).to_contain_text("2.0")
    press(phone, "Pause")
    press(phone, "Enable")
    with phone.expect_navigation():
        press(phone, "Grant and enable")
    assert shared.call("pack", "digest").status == "idle"
    press(phone, "Remove")
    confirm(phone, "Remove")
    expect(phone.get_by_text("No packs yet")).to_be_visible()


@pytest.mark.slow
def test_an_uploaded_pack_runs_from_its_form_waits_for_approval_and_gives_its_file(shared, phone, browser, tmp_path):
    browser.tolerate("status of 400")
    (tmp_path / "prompt.md").write_text(
        shared.model.script(call("write_file", path="a.html", content="<b>"), say("Made."))
    )
    (file := tmp_path / "maker.HAND.toml").write_text("[hand")
    phone.goto("/catalogue")
    for shown in ("line 1", "May write files"):
        with phone.expect_file_chooser() as chooser:
            press(phone, "Upload")
        chooser.value.set_files([file, tmp_path / "prompt.md"])
        expect(phone.get_by_text(shown)).to_be_visible()
        file.write_text(manifest("maker", WRITES + FORM, prompt=""), "utf-8-sig")
    press(phone, "Grant and install")
    press(phone, "Run")
    phone.get_by_label("Topic").fill("owls")
    phone.get_by_label("loud").uncheck()
    phone.get_by_label("places").fill("Paris, Texas\nRome")
    phone.get_by_role("button", name="Start the run").dblclick()
    press(phone, "Approve")
    expect(phone.locator("#output")).to_have_text("Made.")
    (run,) = shared.call("pack_runs", "maker")
    assert run.input == {"0": "owls", "count": 3, "loud": False, "places": ["Paris, Texas", "Rome"]}
    with phone.expect_download() as download:
        phone.get_by_role("link", name="a.html").click()
    assert (download.value.suggested_filename, Path(download.value.path()).read_text()) == ("a.html", "<b>")
    phone.get_by_role("link", name="Back to the pack").click()
    expect(phone.locator(".gauge").first).to_contain_text("100%")


@pytest.mark.slow
def test_only_what_was_touched_is_saved_and_more_rights_are_asked_for(shared, phone, browser, tmp_path):
    browser.tolerate("status of 400")
    install(shared, tmp_path, manifest("tuned", FORM))
    phone.goto("/packs/tuned")
    press(phone, "Edit the settings")
    phone.get_by_label("most").fill("12")
    with phone.expect_navigation():
        press(phone, "Save")
    press(phone, "Edit the schedule")
    phone.get_by_role("textbox", name="When").fill("61 * * * *")
    expect(phone.locator("#firings")).to_contain_text("bad minute")
    phone.get_by_label("Time zone").fill("Asia/Kolkata")
    press(phone, "Mondays")
    expect(phone.locator("#firings li")).to_have_text([MONDAY] * 5)
    first = phone.locator("#firings time").first.get_attribute("datetime")
    press(phone, "Save the schedule")
    expect(phone.locator("#grant .warn")).to_contain_text("Starts on a schedule")
    with phone.expect_navigation():
        press(phone, "Grant and save")
    pack = shared.call("pack", "tuned")
    assert pack.overrides.keys() == {"settings", "schedule", "timezone"} and pack.next_run_at.isoformat() == first
    assert list(pack.overrides["settings"]) == ["most"] and pack.manifest["config"]["most"] == 12


@pytest.mark.slow
def test_a_missing_secret_shows_its_fix_and_no_secret_stays_in_the_browser(shared, phone, tmp_path):
    rest = '[hand.triggers]\nwebhook = true\n[hand.permissions]\nrequires = ["shell.exec"]'
    install(shared, tmp_path, manifest("hooked", rest, secrets=["TOKEN"]))
    phone.add_init_script(WATCH_STORAGE)
    phone.goto("/packs")
    entry = phone.get_by_role("link", name="hooked")
    expect(entry).to_contain_text("halfpi pack secret")
    entry.click()
    press(phone, "Set a secret")
    phone.get_by_label("Value").fill("hunter2-hunter2")
    press(phone, "Save the secret")
    expect(phone.locator("#secrets")).to_contain_text("Set for study")
    expect(phone.locator("#about .pill")).to_have_text("Idle")
    expect(phone.get_by_label("Value")).to_have_value("")

    press(phone, "Show the webhook")
    expect(phone.locator("#webhook-secret")).to_have_text(old := shared.call("pack_webhook", "hooked").secret)
    assert not inaccessible(phone) and not overflowing(phone)
    press(phone, "Replace the secret")
    confirm(phone, "Replace it")
    expect(phone.locator("#webhook-secret")).not_to_have_text(old)
    phone.keyboard.press("Escape")
    expect(phone.locator("#webhook-secret")).to_be_empty()
    kept = str(phone.evaluate("stored")) + phone.content() + shared.web.log
    assert not [each for each in ("hunter2", old, shared.call("pack_webhook", "hooked").secret) if each in kept]


@pytest.mark.slow
def test_a_pack_from_another_face_is_signed_for_after_its_rights_are_shown(shared, phone, tmp_path):
    key = phone.request.get("/api/session").json()["signing_key"]
    shared.hand.configure(top=f'approvers = ["{key}"]')
    until(lambda: shared.call("hands")[0].approvers)
    asked = manifest("guarded", '[hand.permissions]\nrequires = ["shell.exec"]', mode="auto", commands=["date"])
    assert install(shared, tmp_path, asked).status == "setup_needed"
    phone.goto("/packs/guarded")
    press(phone, "Sign for this version")
    expect(phone.locator("#grant")).to_contain_text(re.compile("Mode: auto.*study · .*on Mind's word"))
    press(phone, "Sign for 90 days")
    expect(phone.locator("#rights")).to_contain_text("Signed for study")
    assert shared.call("pack", "guarded").status == "idle"
    shared.hand.configure()
    until(lambda: not shared.call("hands")[0].approvers)


@pytest.mark.slow
def test_its_title_icon_and_metrics_are_shown_as_text_and_follow_its_runs(shared, phone, tmp_path):
    metrics = '[[hand.metrics]]\nlabel = "Seen"\nkey = "n"\n[[hand.metrics]]\nlabel = "Last"\nkey = "last"'
    steps = call("set_state", key="n", value="1234"), call("set_state", key="last", value="<b>" * 999), say("Done.")
    text = manifest("owls", metrics, title="<i>Owl</i> count", icon="🦉", prompt=shared.model.script(*steps))
    install(shared, tmp_path, text.replace(r"\ud83e\udd89", "🦉"))
    phone.goto("/packs")
    phone.get_by_role("link", name="🦉 <i>Owl</i> count").click()
    expect(phone.locator("#about h2")).to_have_text("🦉 <i>Owl</i> count")
    expect(phone.locator("#metrics .figure")).to_have_text(["–", "–"])
    shared.call("run_pack", "owls")
    expect(phone.locator("#metrics .figure")).to_have_text(["1,234", "<b>" * 33 + "…"])
    assert not inaccessible(phone) and not overflowing(phone)
    with pytest.raises(Refused, match="Only an operator"):
        shared.add_face("guest", role="observer").call("pack_state", "owls")
