"""Devices, projects, tasks, results and the audit trail, as an operator uses them."""

import re

import pytest
from playwright.sync_api import expect

from halfpi_face import ProjectPlace
from tests.support.browser import OFFLINE, inaccessible, overflowing
from tests.support.memory_files import add_project
from tests.support.model_server import call, shell
from tests.support.world import UNTIL_GO, until


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def confirm(page):
    page.locator("#confirm-yes").click()


def invite(page, kind, name):
    button(page, "Invite").click()
    page.get_by_label(kind).check()
    page.get_by_label("Name", exact=True).fill(name)
    button(page, "Make the invitation").click()
    expect(page.locator("#invited")).to_contain_text(name)


@pytest.mark.slow
def test_an_invited_browser_pairs_by_the_link_and_is_put_out_when_revoked(shared, browser, phone):
    phone.goto("/devices")
    invite(phone, "A Face", "tablet")
    phone.wait_for_function("() => document.getElementById('qr').naturalWidth > 0")
    assert inaccessible(phone) == [] and overflowing(phone) == []
    tablet = browser.page(shared.web.url)
    tablet.goto(phone.locator("#link").inner_text())
    tablet.wait_for_url("/")
    phone.keyboard.press("Escape")
    expect(phone.locator("#link")).to_be_empty()

    phone.locator("summary", has_text="tablet").click()
    button(phone, "Revoke tablet").click()
    confirm(phone)
    expect(tablet.get_by_role("heading", name="Pair this browser")).to_be_visible()
    expect(phone.locator("#faces")).not_to_contain_text("tablet")


@pytest.mark.slow
def test_a_hands_invitation_is_a_command_to_copy(shared, browser):
    page = browser.paired(shared.web, permissions=["clipboard-read", "clipboard-write"])
    page.goto("/devices")
    invite(page, "A Hand", "attic")
    expect(page.locator("#qr")).to_be_hidden()
    button(page.get_by_role("dialog"), "Copy the command").click()
    expect(page.get_by_role("dialog").get_by_text("Copied")).to_be_visible()
    assert re.match(r"halfpi-hand join halfpi1_\w+", page.evaluate("navigator.clipboard.readText()"))


@pytest.mark.slow
def test_signing_out_revokes_the_device_and_leaves_nothing_in_the_browser(shared, browser):
    page = browser.paired(shared.web, "borrowed")
    page.goto("/devices")
    button(page, "Sign out").click()
    confirm(page)
    expect(page.get_by_role("heading", name="Pair this browser")).to_be_visible()
    assert page.evaluate("localStorage.length") == 0 and page.context.cookies() == []
    assert "borrowed" not in [device.name for device in shared.call("devices")]


@pytest.mark.slow
def test_a_project_is_added_edited_without_losing_anothers_change_and_removed(shared, browser, phone):
    phone.goto("/projects")
    button(phone, "New project").click()
    phone.get_by_label("Name").fill("my/site")
    phone.get_by_label("Folder in it").fill("www")
    phone.get_by_label("Verify command").fill("make test")
    browser.tolerate("status of 400")
    button(phone, "Add the project").click()
    expect(phone.get_by_role("alert")).to_contain_text("cannot be called")
    phone.get_by_label("Name").fill("my site")
    button(phone, "Add the project").click()
    phone.wait_for_url("/projects/my%20site")
    added = shared.call("project", "my site")
    assert (added.places, added.verify) == ((ProjectPlace(hand="study", workspace="work", path="www"),), "make test")

    button(phone, "Edit").click()
    shared.call("edit_project", "my site", instructions="From the laptop")
    phone.get_by_label("Name").fill("blog")
    phone.get_by_label("Verify command").fill("")
    phone.get_by_label(re.compile("^Mode")).select_option("auto")
    button(phone, "Save").click()
    phone.wait_for_url("/projects/blog")
    changed = {"name": "blog", "verify": None, "mode": "auto", "instructions": "From the laptop"}
    assert dict(shared.call("project", "blog")) == dict(added) | changed

    card = shared.ask(project="blog", conversation="First post")
    expect(phone.get_by_role("link", name="First post")).to_have_attribute("href", f"/c/{card.conversation}")
    expect(phone.get_by_role("link", name="Start a task here")).to_have_attribute("href", "/?project=blog")
    button(phone, "Edit").click()
    button(phone, "Remove the project").click()
    confirm(phone)
    expect(phone.get_by_text("No projects yet")).to_be_visible()


@pytest.mark.slow
def test_a_task_is_started_followed_across_a_restart_and_stopped(shared, browser, phone):
    phone.goto("/tasks")
    button(phone, "New task").click()
    before = r"printf '\033[32mok\033[0m\n10%%\r99%%\r\033[Kdone\n\033]0;title\007潮\033[3'"
    phone.get_by_label("Command").fill(f"{before}; {UNTIL_GO}; printf '1mlate\\n'; sleep 600")
    button(phone, "Start").click()
    lines = phone.locator("#log > div")
    expect(lines).to_have_text(["ok", "done", "潮"])

    assert "Task running" in phone.request.get("/").text()

    browser.tolerate(OFFLINE)
    shared.web.kill()
    shared.hand.go()
    shared.web.start()
    expect(lines).to_have_text(["ok", "done", "潮late"])
    assert (phone.locator("#log .green").inner_text(), phone.locator("#log .red").inner_text()) == ("ok", "late")

    button(phone, "Stop this run").click()
    confirm(phone)
    expect(phone.get_by_text("End of the output")).to_be_visible()
    phone.get_by_role("link", name="All tasks").click()
    expect(phone.locator("#ended")).to_contain_text("Cancelled")
    assert "Task running" not in phone.request.get("/").text()


@pytest.mark.slow
def test_a_flood_of_output_is_bounded_followed_only_at_its_end_and_downloaded_whole(shared, phone):
    run = shared.call("start_task", "study", f"seq 200000; {UNTIL_GO}; echo last")
    phone.goto(f"/runs/{run.id}")
    lines = phone.locator("#log > div")
    expect(lines.last).to_have_text("200000")
    expect(lines.last).to_be_in_viewport()
    assert lines.count() == 3000 and phone.get_by_text("Earlier output is not shown").is_visible()

    phone.keyboard.press("Home")
    expect(button(phone, "Follow")).to_be_visible()
    shared.hand.go()
    expect(lines.last).to_have_text("last")
    expect(lines.last).not_to_be_in_viewport()
    button(phone, "Follow").click()
    expect(lines.last).to_be_in_viewport()
    whole = phone.request.get(phone.get_by_role("link", name="Download").get_attribute("href")).text()
    assert whole.split() == [*map(str, range(1, 200_001)), "last"]


@pytest.mark.slow
def test_a_result_shows_its_diff_and_failed_tests_and_an_undo_says_what_it_kept(shared, phone):
    (shared.hand.work / "tide.py").write_text("high = 12\nlow = 6\n")
    shared.call("add_project", "tides", places=[ProjectPlace(hand="study")], verify="echo 1 went wrong; false")
    edit = call("edit_file", path="tide.py", old="12", new="13")
    card = shared.ask(edit, shell("seq 700 > long"), project="tides")
    shared.call("remove_project", "tides")
    phone.goto(f"/turns/{card.turn}")
    expect(phone.locator(".line :is(del, ins)")).to_have_text(["12", "13"])
    expect(phone.locator("#tests")).to_contain_text("1 went wrong")
    phone.get_by_role("link", name="200 more lines").click()
    expect(phone.locator(".line")).to_have_count(700)

    (shared.hand.work / "long").write_text("mine now")
    phone.get_by_role("link", name="Back to the result").click()
    button(phone, "Undo").click()
    confirm(phone)
    expect(phone.locator("#summary .note")).to_contain_text("long")
    expect(phone.locator(".line.added code")).to_have_text(["high = 12"])
    assert (shared.hand.read("tide.py"), shared.hand.read("long")) == ("high = 12\nlow = 6\n", "mine now")
    phone.get_by_role("link", name="an earlier turn").click()
    expect(phone.get_by_text("An undo has followed this turn")).to_be_visible()
    phone.get_by_role("link", name="Whole log").click()
    expect(phone.locator("#log")).to_have_text("1 went wrong")


@pytest.mark.slow
def test_the_audit_trail_is_filtered_and_paged_back_without_a_gap(shared, phone):
    clerk = shared.add_face("clerk")
    for number in range(55):
        clerk.call("invite", "face", f"guest{number}")
    phone.goto("/audit")
    button(phone, "Filter").click()
    phone.get_by_label("Done by").select_option("clerk")
    button(phone, "Show entries").click()
    gists = phone.locator("summary code")
    expect(gists).to_have_text([f"guest{number}" for number in range(54, 4, -1)])
    phone.get_by_role("link", name="Older").click()
    expect(gists).to_have_text([f"guest{number}" for number in range(4, -1, -1)])
    expect(phone.get_by_role("link", name="Older")).to_have_count(0)
    phone.goto("/audit?conversation=nowhere")
    expect(phone.locator(".note.bad")).to_contain_text("nowhere")


@pytest.mark.slow
def test_it_can_be_installed_keeps_nothing_private_and_comes_back_from_offline_by_itself(shared, browser, tmp_path):
    page = browser.paired(shared.web, "installed", profile=tmp_path)
    active = "async () => (await navigator.serviceWorker.getRegistration())?.active?.state"
    until(lambda: page.evaluate(active) == "activated", "the service worker")  # it may serve only the next page
    tools = page.context.new_cdp_session(page)
    assert tools.send("Page.getAppManifest")["errors"] == []
    until(lambda: tools.send("Page.getInstallabilityErrors")["installabilityErrors"] == [], "it to be installable")
    page.goto("/devices")
    kept = page.evaluate(
        """async () => {
            const all = await Promise.all((await caches.keys()).map(async (n) => (await caches.open(n)).matchAll()));
            return Promise.all(all.flat().map(async (each) => [new URL(each.url).pathname, await each.text()]));
        }"""
    )
    stranger = shared.web.client()
    assert "/offline" in dict(kept) and all(stranger.get(path).text == text for path, text in kept)

    browser.tolerate(OFFLINE)
    shared.web.kill()
    try:
        page.reload()
        expect(page.get_by_role("heading", name="You are offline")).to_be_visible()
        expect(page.locator(".empty")).to_have_css("text-align", "center")
    finally:
        shared.web.start()
    expect(page.get_by_role("heading", name="Devices")).to_be_visible()


@pytest.mark.slow
def test_a_projects_page_shows_its_memory_pack_and_syncs_it(shared, phone):
    file = add_project(shared, "packed", mode="strict")
    phone.goto("/projects/packed")
    expect(phone.get_by_text("No memory yet")).to_be_visible()
    shared.call("add_memory", "A fact", project="packed")
    expect(phone.get_by_text("in strict mode it creates the file only when you sync it")).to_be_visible()
    assert not inaccessible(phone) and not overflowing(phone)
    button(phone, "Sync now").click()
    expect(phone.get_by_text("Up to date")).to_be_visible()
    assert "A fact" in file.read_text()
    button(phone, "Turn it off").click()
    expect(button(phone, "Turn it on")).to_be_visible()
    until(lambda: not file.exists())
    shared.call("remove_project", "packed")
