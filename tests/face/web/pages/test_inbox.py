import re

import pytest
from playwright.sync_api import expect

from halfpi_face import ProjectPlace
from tests.support import agent_world, fake_agent
from tests.support.browser import inaccessible
from tests.support.model_server import call, shell
from tests.support.web import Web
from tests.support.world import World, until


@pytest.fixture(scope="module")
def module_world():
    with World() as world:
        world.web = Web(agent_world.start_with_agent(world)).start()
        yield world


@pytest.fixture
def inbox(shared, phone):
    phone.goto("/approvals")
    yield phone
    for approval in shared.call("approvals"):
        shared.call("cancel", approval.turn)


def asking(world, page, *steps, **options):
    """The turn, and its first approval on the page."""
    turn = world.begin(*steps, mode="normal", **options)
    return turn, page.locator(f"#{world.approval(turn).id}")


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


@pytest.mark.slow
def test_calls_of_several_conversations_arrive_and_are_approved_or_denied_with_a_reason(shared, inbox):
    expect(inbox.get_by_text("Nothing is waiting")).to_be_visible()
    yes, first = asking(shared, inbox, shell("echo x >> tally", access="network"), conversation="errands")
    no, second = asking(shared, inbox, call("write_file", path="unwanted", content="one\ntwo\n"))
    expect(first).to_contain_text(re.compile("on study, in work.*errands.*echo x >> tally.*use the network", re.S))
    expect(second.locator(".line.added code")).to_have_text(["one", "two"])

    second.get_by_text("More choices").click()
    second.get_by_label("tell the model why").fill("Not today")
    button(second, "Refuse").click()
    assert shared.result(no).runs[0].refused_by == "user" and "Not today" in shared.model.requests[-1].results[0]
    expect(second).to_have_count(0)  # or the page may move under the next tap, which then does nothing
    approved = first.get_attribute("id")
    button(first, "Approve").dblclick()
    assert shared.result(yes).status == "succeeded"
    assert (shared.hand.read("tally"), shared.hand.read("unwanted")) == ("x\n", None)
    expect(inbox.get_by_text("Nothing is waiting")).to_be_visible()
    inbox.goto(f"/approvals#{approved}")
    expect(inbox.get_by_text("no longer waiting")).to_be_visible()


@pytest.mark.slow
def test_a_tap_does_not_approve_the_call_that_has_just_moved_under_the_thumb(shared, inbox):
    _, first = asking(shared, inbox, shell("touch meant"))
    turn, second = asking(shared, inbox, shell("touch moved"))
    expect(button(second, "Approve")).to_be_enabled()
    inbox.clock.install()
    inbox.clock.pause_at(inbox.evaluate("Date.now()") / 1000 + 5)
    spot = button(first, "Approve").bounding_box()
    shared.call("deny", first.get_attribute("id"))
    expect(first).to_have_count(0)
    assert button(second, "Approve").bounding_box() == spot
    inbox.touchscreen.tap(spot["x"] + 20, spot["y"] + 20)
    expect(inbox.get_by_text("that tap did nothing")).to_be_visible()
    inbox.clock.resume()
    button(second, "Deny").click()
    assert shared.result(turn).runs[0].refused_by == "user" and shared.hand.read("moved") is None


@pytest.mark.slow
def test_each_kind_of_rule_spares_later_calls_and_can_be_removed(shared, inbox):
    for choice, commands in (
        ("Allow write access for the rest of this turn", ("touch a", "mkdir b")),
        ("Always allow exactly this call", ("touch c", "touch c")),
        ("Allow", ("ls -a .", "ls -a b")),
    ):
        turn, shown = asking(shared, inbox, *map(shell, commands))
        shown.get_by_text("More choices").click()
        button(shown, choice).click()
        assert [run.status for run in shared.result(turn).runs] == ["succeeded"] * 2
    inbox.get_by_role("button", name="Remove the rule ls -a").click()
    button(inbox.get_by_role("dialog"), "Remove").click()
    expect(inbox.locator("#rules code")).to_have_text([re.compile("touch c")])
    assert [rule.kind for rule in shared.call("rules")] == ["call"]


@pytest.mark.slow
def test_long_content_says_that_it_is_cut_and_its_own_page_has_all_of_it(shared, inbox):
    content = "".join(f"line {number}\n" for number in range(300))
    turn, shown = asking(shared, inbox, call("write_file", path="long", content=content))
    expect(shown).to_contain_text("allows the lines that are not shown")
    shown.get_by_role("link", name="240 lines not shown in full").click()
    expect(inbox.locator(".line")).to_have_count(300)
    button(inbox, "Approve").click()
    inbox.wait_for_url(f"/c/{turn.conversation}")
    assert shared.result(turn).status == "succeeded" and shared.hand.read("long") == content


@pytest.mark.slow
def test_an_agents_questions_take_choices_or_words(shared, inbox):
    questions = {"Which store?": ["SQLite", "Files"], "Which ones?": ["Docs", "Tests", "Logo"]}
    turn = agent_world.begin(shared, fake_agent.ask_all(questions))
    inbox.get_by_label("SQLite").check()
    button(inbox, "Answer").click()
    expect(inbox.get_by_text("Each question needs an answer")).to_be_visible()
    assert inaccessible(inbox) == []
    inbox.get_by_label("Or your own words").first.fill("Neither")
    inbox.get_by_label("Docs").check()
    inbox.get_by_label("Logo").check()
    button(inbox, "Answer").click()
    shared.result(turn)
    said = " ".join(agent_world.said(shared, turn))
    assert "Neither" in said and "Docs, Logo" in said and "SQLite" not in said


@pytest.mark.slow
def test_a_hand_that_wants_signatures_takes_this_browsers_once_it_trusts_it_and_its_key_is_pinned(shared, inbox):
    vault = shared.add_hand("vault", policy=f'approvers = ["{"a" * 64}"]')
    turn, shown = asking(shared, inbox, shell("echo signed > proof"), hand="vault")
    expect(shown).to_contain_text("This browser cannot approve it")
    expect(shown.get_by_role("button", name="Approve")).to_have_count(0)

    shown.get_by_role("link", name="key and pins").click()
    expect(inbox.locator("#pins")).to_contain_text("Same as Mind’s")
    real = inbox.locator("#pins code").inner_text()
    assert real in vault.cli(*inbox.locator("#trust").inner_text().split()[1:]).stdout
    until(lambda: len(shared.call("approval", shared.approval(turn).id).approvers) == 2, "the Hand to trust it")

    def pin(key):
        inbox.goto("/devices")
        button(inbox, "Pin a key").click()
        inbox.get_by_label("The Hand’s name").fill("vault")
        inbox.get_by_label("Its key").fill(key)
        button(inbox, "Pin it").click()
        expect(inbox.locator("#pins code")).to_have_text(key)
        inbox.goto("/approvals")

    pin("b" * 64)
    expect(shown).to_contain_text("The key of vault has changed")
    pin(real)
    button(shown, "Approve and sign").click()
    assert shared.result(turn).status == "succeeded" and vault.read("proof") == "signed\n"

    shared.call("add_project", "safe", places=[ProjectPlace(hand="vault")], verify="make test")
    for ticked, said in ((False, "The command was not given on this Face"), (True, "Signed a grant")):
        inbox.goto("/projects/safe")
        button(inbox, "Edit").click()
        inbox.get_by_label("Sign for this command").set_checked(ticked)
        button(inbox, "Save").click()
        expect(inbox.locator("#notes")).to_contain_text(said)
