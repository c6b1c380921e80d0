"""The conversation pages, on a phone."""

import re
import threading

import pytest
from playwright.sync_api import expect

from halfpi_face import ProjectPlace
from tests.support.browser import DESKTOP, inaccessible, overflowing
from tests.support.inboxes import Ntfy
from tests.support.model_server import batch, call, failure, held, say, shell
from tests.support.talking import box, live, press, requests_in, send, set_hidden, visit
from tests.support.world import UNTIL_GO, until


def test_a_task_is_sent_and_left_then_approved_from_its_notification_and_its_tests_pass(shared, phone):
    (shared.hand.work / "cart.py").write_text("total = int(0.9)\n")
    shared.call("add_project", "shop", places=[ProjectPlace(hand="study")], verify="grep -q round cart.py")
    task = shared.model.script(call("edit_file", path="cart.py", old="int(", new="round("), say("It **rounds** now."))
    with Ntfy() as inbox:
        target = shared.call("add_notification_target", inbox.url)
        phone.goto("/?project=shop")
        phone.evaluate("document.hasFocus = () => false")
        phone.add_init_script("document.hasFocus = () => false")  # or the notification would be held back for 20 s
        send(phone, task)
        phone.wait_for_url("**/c/*")
        phone.goto("about:blank")
        link = re.search(r"http://\S+", inbox.message().text)[0]

        phone.goto(link)
        expect(phone.locator(".approval .diff")).to_contain_text(re.compile(r"int\(.*round\(", re.S))
        assert shared.hand.read("cart.py") == "total = int(0.9)\n"
        press(phone, "Approve")
        expect(phone.locator(".approval")).to_have_count(0)
        phone.goto("about:blank")
        link = re.search(r"http://\S+", inbox.message(2).text)[0]
        shared.call("remove_notification_target", target.name)

    phone.goto(link)
    expect(phone.get_by_role("heading", name="Done, tests passed")).to_be_visible()
    expect(phone.locator(".card")).to_contain_text("cart.py")
    assert shared.hand.read("cart.py") == "total = round(0.9)\n"

    press(phone, "Undo")
    phone.get_by_role("dialog").get_by_role("button", name="Undo").tap()
    expect(phone.get_by_text("These changes were undone.")).to_be_visible()
    assert shared.hand.read("cart.py") == "total = int(0.9)\n"


@pytest.mark.slow
def test_a_running_turn_shows_its_output_and_can_be_steered_queued_behind_and_stopped(shared, phone):
    turn = shared.begin(shell(f"echo first line; {UNTIL_GO}"), shell("sleep 600"))
    visit(phone, turn)
    expect(phone.locator(".call-glimpse")).to_have_text("first line")
    expect(phone.locator(".card")).to_contain_text("Waits on")
    expect(phone.get_by_text("Queue for after")).to_be_hidden()
    send(phone, "mind the gap")
    box(phone).fill("afterwards")
    phone.get_by_text("Queue for after").tap()
    send(phone, "afterwards")
    expect(phone.locator(".pending")).to_have_text([re.compile("gap.*after the current", re.S), re.compile("Queued")])

    phone.locator(".call summary").tap()
    box(phone).fill("half a thought")
    shared.hand.go()
    expect(phone.locator(".card")).to_contain_text("sleep 600")
    assert "mind the gap" in shared.model.requests[-1].text
    expect(phone.locator(".call-body").first).to_be_visible()
    expect(box(phone)).to_be_focused()

    press(phone, "Stop")
    expect(phone.locator("#transcript").get_by_role("heading", name="Cancelled")).to_be_visible()
    expect(phone.locator("#transcript .bubble").last).to_have_text("afterwards")
    expect(box(phone)).to_have_value("half a thought")


@pytest.mark.slow
def test_the_card_says_why_a_turn_failed_and_never_calls_failed_tests_a_success(shared, phone):
    shared.call("add_project", "red", places=[ProjectPlace(hand="study")], verify="echo 1 is not 2; exit 3")
    turn = shared.ask(call("write_file", path="red.txt", content="x"), project="red")
    shared.ask(failure(400, "no credit left"), conversation=turn.conversation)
    visit(phone, turn)
    tested, failed = phone.locator(".card").all()
    expect(tested.get_by_role("heading")).to_have_text(re.compile("failed", re.I))
    expect(tested).to_contain_text(re.compile(r"red\.txt.*Failed \(exit 3\).*1 is not 2", re.S))
    expect(failed).to_contain_text(re.compile("Why.*no credit left", re.S))


@pytest.mark.slow
def test_a_conversation_is_started_with_options_found_renamed_compacted_exported_and_deleted(shared, phone):
    phone.get_by_role("button", name="Options").tap()
    phone.get_by_label("Mode", exact=False).last.select_option("strict")
    press(phone, "Done")
    box(phone).fill("Where are the quinces?")
    phone.reload()
    expect(phone.locator("#chosen")).to_have_text("strict")
    press(phone, "Send")
    expect(phone.locator(".about")).to_contain_text("strict mode")
    id = phone.url.rsplit("/", 1)[1]
    expect(phone.locator(".receipt")).to_be_visible()

    press(phone, "Settings and more")
    press(phone, "Name and settings")
    phone.get_by_role("textbox", name="Name").fill("orchard")
    press(phone, "Save")
    expect(phone).to_have_title("orchard · Half-Pi")
    press(phone, "Settings and more")
    with phone.expect_download() as export:
        phone.get_by_role("link", name="Export").tap()
    assert "quinces" in export.value.path().read_text()
    press(phone, "Compact the history")
    until(lambda: "Compact" in requests_in(shared, id) and not shared.call("conversation", id).busy)

    phone.goto("/")
    expect(phone.locator("#chosen")).to_have_text("Options")
    phone.get_by_role("searchbox").fill("QUINCE")
    expect(phone.locator(".conversation-title")).to_have_text(["orchard"])
    phone.locator(".conversation").tap()
    phone.wait_for_url("**/c/*")
    press(phone, "Settings and more")
    press(phone, "Delete")
    phone.locator("#confirm").get_by_role("button", name="Delete").tap()
    phone.wait_for_url(f"{shared.web.url}/")
    assert id not in [each.id for each in shared.call("conversations")]


@pytest.mark.slow
def test_a_long_conversation_opens_at_its_end_and_goes_back_without_moving_the_reader(shared, phone):
    looks = [batch(say(f"Round {n}."), *[call("list_files", path=".")] * 12) for n in range(9)]
    release = threading.Event()
    turn = shared.ask(*looks)
    visit(phone, turn)
    expect(phone.locator(".receipt")).to_be_in_viewport()
    expect(phone.get_by_text("Round 0.")).to_have_count(0)

    phone.get_by_role("link", name="Show earlier").scroll_into_view_if_needed()
    expect(phone.get_by_label("Go to the latest")).to_be_visible()
    first = phone.locator("#" + phone.locator("#transcript > li").first.get_attribute("id"))
    place = first.bounding_box()["y"]
    phone.get_by_role("link", name="Show earlier").tap()
    expect(phone.get_by_text("Round 0.")).to_have_count(1)
    shared.begin(held(say("early words, later words"), release), conversation=turn.conversation)
    expect(phone.locator("#draft")).to_contain_text("early")
    assert abs(first.bounding_box()["y"] - place) < 2
    release.set()


@pytest.mark.slow
def test_a_token_sends_only_itself_and_not_the_conversation(shared):
    release = threading.Event()
    turn = shared.ask(say("An old answer."))
    client = shared.web.client(shared.web.token())
    with client.stream("GET", f"/c/{turn.conversation}", headers={"Accept": "text/event-stream"}) as response:
        messages = (line for line in response.iter_lines() if line.startswith("data:"))
        assert "An old answer." in next(messages)
        shared.begin(held(say("left half right half"), release), conversation=turn.conversation)
        for message in messages:
            assert "An old answer." not in message
            if "left half" in message:
                break
    release.set()


@pytest.mark.slow
def test_mind_hears_of_looking_only_from_a_page_that_is_visible_and_attended(shared, phone):
    turn, looks = shared.begin(shell(UNTIL_GO)), []
    phone.on("request", lambda request: request.url.endswith("/looking") and looks.append(request))
    phone.clock.install()
    with phone.expect_response("**/looking"):
        visit(phone, turn)
    phone.clock.pause_at(phone.evaluate("Date.now()") / 1000 + 1)
    with phone.expect_response("**/looking"):  # at once, since no timer runs
        shared.hand.go()

    def is_renewed():
        before = len(looks)
        phone.clock.fast_forward(15_000)
        phone.evaluate("fetch('/api/session').then((response) => response.text())")
        return len(looks) > before

    assert is_renewed()
    set_hidden(phone, True)
    assert not is_renewed()
    set_hidden(phone, False)
    phone.clock.fast_forward(60_000)
    assert not is_renewed()


@pytest.mark.slow
def test_an_open_conversation_holds_its_notification_back_and_a_hidden_one_does_not(shared, phone):
    seen, unseen = [shared.begin(shell(UNTIL_GO), shell("true", access="host"), mode="auto") for _ in range(2)]
    pocketed = phone.context.new_page()
    pocketed.add_init_script("Object.defineProperty(document, 'hidden', {value: true})")
    pocketed.goto(f"/c/{unseen.conversation}")
    with Ntfy() as inbox:
        target = shared.call("add_notification_target", inbox.url)
        with phone.expect_response("**/looking"):
            visit(phone, seen)
        shared.hand.go()
        shared.approval(seen)
        assert inbox.message().headers["X-Click"].endswith(shared.approval(unseen).id)
        until(lambda: shared.call("notification_targets")[0].last_sent_at)
        (waiting,) = shared.call("notification_targets")[0].undelivered
        assert "looking" in waiting.reason and len(inbox.titles) == 1
        shared.call("remove_notification_target", target.name)
    for turn in (seen, unseen):
        shared.call("cancel", turn.id)


@pytest.mark.slow
def test_overlapping_calls_each_have_a_card_and_an_undo_says_that_it_kept_what_was_uncertain(shared, phone):
    first = shared.ask()
    visit(phone, first)
    for name in ("left", "right"):
        args = {"command": f"echo {name} | tee {name}; {UNTIL_GO}"}
        shared.call("call_tool", "exec_command", args, conversation=first.conversation)
    expect(phone.locator(".call-glimpse")).to_have_text(["left", "right"])
    expect(phone.locator("#now .card")).to_contain_text(["left", "right"])
    shared.call("call_tool", "read_file", {"path": "left"}, conversation=first.conversation)
    expect(phone.locator("#transcript :is(.bubble, .call-verb)")).to_contain_text(["read_file", "Read"])
    shared.hand.go()

    card = phone.locator("#transcript .card", has_text="right").first
    for choice, said, content in (
        ("Undo", "An undo left", "right\n"),
        ("Undo the uncertain changes too", "were undone", None),
    ):
        expect(phone.locator("#now .card")).to_have_count(0)
        card.get_by_role("button", name=choice, exact=True).tap()
        phone.locator("#confirm-yes").tap()
        expect(card).to_contain_text(said)
        assert shared.hand.read("right") == content


@pytest.mark.slow
def test_an_observer_reads_and_is_offered_nothing_that_it_may_not_do(shared, browser):
    turn = shared.begin(shell("touch never"), mode="normal")
    page = browser.paired(shared.web, role="observer")
    visit(page, turn)
    expect(page.locator(".approval")).to_contain_text("touch never")
    expect(page.locator("[data-api], textarea")).to_have_count(0)
    shared.call("cancel", turn.id)


@pytest.mark.slow
def test_the_pages_suit_a_screen_reader_a_narrow_phone_and_a_keyboard(shared, browser):
    reply = say("# Title\n\n[a link](https://example.org)\n\n|a|b|\n|-|-|\n|1|2|\n\n```py\nif x: f('y', 1)  # z\n```")
    done = shared.ask(shell("echo out; touch " + "long" * 40 + "; exit 1"), reply)
    page = browser.paired(shared.web, **DESKTOP)
    visit(page, done)
    expect(box(page)).to_be_focused()
    page.keyboard.type(shared.model.script(say("Spoken once, and whole.")))
    page.keyboard.press("Enter")
    expect(page.locator("#announcer p")).to_have_text(["Spoken once, and whole.", "Done"])

    waiting = shared.begin(shell("touch x"), conversation=done.conversation, mode="normal")
    expect(page.locator(".approval")).to_be_visible()
    assert (inaccessible(page), overflowing(page)) == ([], [])
    page.set_viewport_size({"width": 390, "height": 844})
    page.goto("/")
    live(page)
    expect(page.get_by_role("link", name=re.compile(r"Approvals ?\d+ waiting"))).to_be_visible()
    assert (inaccessible(page), overflowing(page)) == ([], [])
    shared.call("cancel", waiting.id)
