"""What must hold on each page, when it is full of text that tries to be markup."""

import json
import re

import lxml.html
import pytest
from playwright.sync_api import expect

from halfpi_face import ProjectPlace
from tests.support import meetings
from tests.support.browser import inaccessible, overflowing
from tests.support.catalogues import manifest, publish
from tests.support.model_server import call, say, shell
from tests.support.web import Web
from tests.support.world import World

pytestmark = pytest.mark.slow

MARKUP = """"'></textarea><img src=x onerror=alert(1) class=planted>{{7*7}}"""
HOSTILE = f"{MARKUP}\u202e{'W' * 120}"
NAME = "W" * 40
_CHANGING = "[data-api]:not([data-api='DELETE /api/session']), main form:not([action]), [data-open]:not(.tab)"


@pytest.fixture(scope="module")
def module_world():
    with World() as world:
        world.start(tables="price = {input = 3, output = 15}\n[budget]\ndaily_tokens = 100000", hand=False)
        world.web = Web(world).start()
        world.add_hand(NAME, policy=f"description = {json.dumps(HOSTILE)}")
        world.paths = fill(world)
        yield world


def fill(world):
    """Returns the pages that then show hostile text."""
    (world.hand.work / "text").write_text(HOSTILE + "\n")
    printing = f"cat text; : <<'END'\n{HOSTILE}\nEND"
    world.call("add_project", NAME, places=[ProjectPlace(hand=NAME)], verify=printing, instructions=HOSTILE)
    path = HOSTILE.replace("/", "")
    writes = call("write_file", path=path, content=HOSTILE), call("edit_file", path="text", old="7*7", new="7*7 ")
    old = world.call("add_memory", f"{MARKUP} {'W' * 120} old", project=NAME)
    memory = world.call("add_memory", HOSTILE, project=NAME, pinned=True, packs=[NAME], holds_s=9999, replaces=[old.id])
    card = world.ask(*writes, call("propose_memory", text=f"{HOSTILE} too"), project=NAME, conversation=HOSTILE)
    ruled = world.begin(shell(printing), mode="normal")
    world.call("approve", world.approval(ruled).id, always=True)
    world.result(ruled)
    world.approval(world.begin(shell(HOSTILE), mode="normal", conversation=HOSTILE))
    edit = world.approval(world.begin(call("edit_file", path=path, old=HOSTILE, new=HOSTILE + "!"), mode="normal"))
    items = [
        {"kind": kind, "text": HOSTILE, "quote": MARKUP, "owner": MARKUP} for kind in ("decision", "action", "risk")
    ]
    met = meetings.read(world, meetings.proposes(*items), HOSTILE, NAME, title=HOSTILE, file_name=HOSTILE)
    world.call("change_item", next(item.id for item in met.items if item.kind == "action"), "confirm")
    task = world.call("start_task", NAME, f"{printing}\nsleep 600")
    (world.hand.work / f"{path}.md").write_text(f"# {HOSTILE}\n{HOSTILE}")
    (world.hand.work / f"{path}.pdf").write_text(HOSTILE)
    added = world.call("add_documents", f"{NAME}:.", project=NAME).files
    document = next(file.document for file in added if file.name.endswith("W.md"))
    pack_run = fill_packs(world)
    return {
        "packs": "/packs",
        "catalogue": "/catalogue",
        "pack": f"/packs/{NAME}",
        "pack run": f"/pack-runs/{pack_run}",
        "documents": "/documents",
        "document": f"/documents/{document}",
        "inbox": "/approvals",
        "approval": f"/approvals/{edit.id}",
        "turn": f"/turns/{card.turn}",
        "diff": f"/runs/{card.runs[1].id}/diff?path=text",
        "run": f"/runs/{task.id}",
        "tasks": "/tasks",
        "memories": "/memory",
        "memory": f"/memory/{memory.id}",
        "review": "/review",
        "projects": "/projects",
        "project": f"/projects/{NAME}",
        "meetings": "/meetings",
        "meeting": f"/meetings/{met.meeting.id}",
        "actions": "/actions",
        "devices": "/devices",
        "timeline": f"/projects/{NAME}/timeline",
        "why": f"/why?path=.&project={NAME}",
        "search": "/search?query=onerror+done",
        "audit": f"/audit?turn={card.turn}",
    }


def fill_packs(world):
    """Returns a run that has ended. A manifest cannot hold a direction character, but an input and an output can."""
    long = f"{MARKUP}{'W' * 120}"
    text = json.dumps(long)
    fields = "".join(
        f"[[hand.parameters]]\nname = '{kind}'\ntype = '{kind}'\nlabel = {text}\ndescription = {text}\n"
        + f"options = [{text}]\n" * (kind in ("select", "list"))
        for kind in ("text", "textarea", "boolean", "select", "list")
    )
    rest = f"""{fields}[[hand.secrets]]\nname = "{NAME}"\nlabel = {text}\noptional = true
        [hand.config]\n{text} = {text}\n[hand.triggers]\nwebhook = true
        [hand.permissions]\nrequires = ["file.write", "shell.exec"]"""
    prompt = world.model.script(call("write_file", path=HOSTILE.replace("/", "") + ".html", content=""), say(HOSTILE))
    about = {"description": long, "version": long, "tags": [long], "commands": [long], "mode": "auto", "prompt": prompt}
    files = {"a/HAND.toml": manifest(NAME, rest, **about), f"{MARKUP.replace('/', '')}/HAND.toml": long}
    world.call("add_catalogue", publish(world.user_home / "packs", files), name=NAME)
    world.call("install_pack", world.call("review_pack", source=f"catalogue:{NAME}"))
    run = world.call("run_pack", NAME, {"text": HOSTILE})
    world.call("card", run.turn, wait=True)
    return run.id


def visit(page, path):
    page.goto(path)
    expect(page.locator("body")).to_have_attribute("data-link", "live")
    page.evaluate("document.querySelectorAll('details').forEach((each) => (each.open = true))")


def test_text_stays_text_and_each_page_and_dialog_fits_a_narrow_phone_and_passes_axe(shared, phone):
    faults = {}
    for name, path in (shared.paths | {"usage": "/usage"}).items():
        visit(phone, path)
        if name == "run":
            expect(phone.locator("#log")).to_contain_text("planted>")
        text = phone.locator("main").text_content()
        assert name == "usage" or "<img src=x onerror" in text, name
        assert "\u202e" not in text and phone.locator(".planted").count() == 0, name
        faults[name] = overflowing(phone) + inaccessible(phone)
        for opener in phone.locator("[data-open]:not(.tab)").all():
            opener.click()
            faults[name] += overflowing(phone) + inaccessible(phone, "dialog[open]")
            phone.keyboard.press("Escape")
    assert not any(faults.values()), json.dumps(faults, indent=1)


def test_an_observer_is_offered_nothing_that_changes_anything(shared):
    operator, observer = shared.web.browser(), shared.web.browser(role="observer")
    for name, path in shared.paths.items():
        if name not in ("diff", "search", "timeline", "why", "audit", "packs", "pack run"):
            for client, offered in ((operator, True), (observer, False)):
                page = lxml.html.fromstring(client.get(path).raise_for_status().text)
                assert bool(page.cssselect(_CHANGING)) == offered, name


def test_usage_shows_minds_figures_against_the_budget(shared, phone):
    report = shared.call("usage")
    phone.goto("/usage")
    expect(phone.locator(".gauge").last).to_contain_text(f"{report.tokens // 1000}% of 100.0k")
    expect(phone.locator(".chart rect").last).to_contain_text(f"{report.tokens:,} tokens")
    expect(phone.locator(".list li", has_text="scripted")).to_contain_text(f"${report.cost_usd:.3f}")


@pytest.mark.parametrize(
    "path", ["/turns/none", "/runs/none", "/runs/none/log.txt", "/projects/none", "/packs/none", "/pack-runs/none"]
)
def test_a_page_for_what_does_not_exist_says_so(shared, path):
    answer = shared.web.browser().get(path)
    assert answer.status_code == 404 and "Nothing here" in answer.text


def test_a_whole_diff_marks_the_tab_of_conversations(shared):
    page = shared.web.browser().get(shared.paths["diff"]).text
    assert re.findall(r'href="([^"]*)" aria-current', page) == ["/"] and "more current" not in page


def test_only_a_turn_with_a_model_is_offered_steering(shared):
    client, typed = shared.web.browser(), shared.call("run_command", NAME, "sleep 600", conversation="typed")
    asking = shared.call("card", shared.paths["turn"].rpartition("/")[2]).conversation
    assert "Steer this turn" in client.get(f"/c/{asking}").text
    page = client.get(f"/c/{typed.conversation}").text
    assert "Stop the turn" in page and "Steer this turn" not in page
