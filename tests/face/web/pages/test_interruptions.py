"""Nothing is lost and nothing repeats, whatever happens to the page, the network or the processes."""

import re
import threading

import pytest
from playwright.sync_api import expect

from tests.support.browser import OFFLINE
from tests.support.model_server import held, say, shell
from tests.support.talking import box, live, outbox_is_empty, press, requests_in, send, set_hidden, visit
from tests.support.world import UNTIL_GO, until


@pytest.fixture
def talk(shared, phone):
    """The id of a conversation with one turn, which the phone shows."""
    card = shared.result(shared.call("ask", "hello"))
    visit(phone, card)
    return card.conversation


def settled(world, page, conversation):
    until(lambda: outbox_is_empty(page), "the outbox to empty")
    return requests_in(world, conversation)[1:]


@pytest.mark.slow
def test_a_reload_or_a_locked_screen_in_mid_reply_keeps_the_reply_and_the_draft(shared, phone):
    release = threading.Event()
    visit(phone, shared.begin(held(say("🙂 one two, three four"), release)))
    expect(phone.locator(".reply .prose")).to_have_text(["🙂 one two,"])
    box(phone).fill("my next thought")
    phone.reload()
    expect(phone.locator(".reply .prose")).to_have_text(["🙂 one two,"])
    expect(box(phone)).to_have_value("my next thought")
    with phone.expect_event("requestfailed", lambda request: "/c/" in request.url):
        set_hidden(phone, True)
    release.set()
    set_hidden(phone, False)
    expect(phone.locator(".reply .prose")).to_have_text(["🙂 one two, three four"])
    expect(phone.locator(".bubble")).to_have_count(1)


@pytest.mark.slow
@pytest.mark.parametrize(("process", "banner"), [("mind", "Mind is out of reach"), ("web", "cannot be reached")])
def test_a_restart_in_mid_turn_is_announced_and_ridden_out(shared, browser, phone, process, banner):
    browser.tolerate(OFFLINE, "status of 503")
    turn = shared.begin(shell(f"echo began | tee -a {process}; {UNTIL_GO}"), say("All finished."))
    visit(phone, turn)
    expect(phone.locator(".call-glimpse")).to_have_text("began")
    getattr(shared, process).kill()
    try:
        expect(phone.locator("#banner")).to_contain_text(banner)
        send(phone, "while you were away")
        expect(phone.locator(".unsent")).to_contain_text("Waiting to be sent")
    finally:
        getattr(shared, process).start()
    expect(phone.locator("#banner")).to_be_empty()
    assert settled(shared, phone, turn.conversation) == ["while you were away"]
    shared.hand.go()
    expect(phone.locator(".reply .prose")).to_have_text(["All finished."])
    expect(phone.locator(".call")).to_have_count(1)
    assert shared.hand.read(process) == "began\n"


@pytest.mark.slow
def test_messages_sent_offline_wait_and_go_once_and_in_order_from_two_tabs(shared, browser, phone, talk):
    browser.tolerate(OFFLINE)
    other = phone.context.new_page()
    other.goto("/")
    live(other)
    phone.bring_to_front()
    phone.context.set_offline(True)
    expect(phone.locator("#banner")).to_contain_text("You are offline")
    for text in ("first", "never mind", "again", "again"):
        send(phone, text)
    phone.locator(".unsent", has_text="never mind").get_by_role("button", name="Discard").tap()
    expect(other.locator(".unsent .verbatim")).to_have_text(["first", "again", "again"])
    phone.context.set_offline(False)
    assert settled(shared, phone, talk) == ["first", "again", "again"]
    expect(phone.locator(".unsent")).to_have_count(0)


@pytest.mark.slow
def test_a_message_whose_answer_was_lost_is_not_repeated_by_the_next_page(shared, browser, phone, talk):
    browser.tolerate(OFFLINE)
    phone.route("**/api/turns", lambda route: (route.fetch(), route.abort()))
    with phone.expect_event("requestfailed", lambda request: request.method == "POST"):
        send(phone, "only once")
    assert not outbox_is_empty(phone)
    with phone.expect_response("**/api/turns"):
        phone.unroute_all(behavior="ignoreErrors")
        phone.reload()
    assert settled(shared, phone, talk) == ["only once"]


@pytest.mark.slow
def test_a_message_whose_answer_was_lost_is_not_repeated_to_a_restored_mind(shared, browser, phone, talk):
    browser.tolerate(OFFLINE, "status of (409|503)")
    shared.mind.cli("backup", "mind.backup")
    phone.route("**/api/turns", lambda route: (route.fetch(), route.abort()))
    with phone.expect_event("requestfailed", lambda request: request.method == "POST"):
        send(phone, "only once")
    phone.unroute_all(behavior="ignoreErrors")
    phone.route("**/api/turns", lambda route: route.abort())
    assert "only once" in shared.call("export", talk)
    shared.mind.kill()
    shared.mind.cli("restore", "mind.backup", "--as-it-was")
    shared.mind.start()
    phone.unroute_all(behavior="ignoreErrors")
    phone.reload()
    expect(phone.locator(".unsent")).to_contain_text("may have been done already")
    assert "only once" not in shared.call("export", talk)
    press(phone, "Edit")
    send(phone, "on purpose")
    assert settled(shared, phone, talk) == ["on purpose"]


@pytest.mark.slow
def test_a_double_tap_sends_once_approves_once_and_confirms_nothing(shared, phone):
    turn = shared.begin(shell("echo x >> tally"), mode="normal")
    shared.approval(turn)
    visit(phone, turn)
    twice = "(button) => (button.click(), button.click())"
    phone.get_by_role("button", name="Approve").evaluate(twice)
    expect(phone.get_by_role("button", name="Undo")).to_be_visible()
    box(phone).fill("thanks")
    phone.get_by_role("button", name="Send").evaluate(twice)
    expect(phone.locator(".receipt")).to_be_visible()
    phone.get_by_role("button", name="Undo").evaluate(
        """(button) => {
            button.click();
            const second = new MouseEvent("click", {detail: 2, cancelable: true});
            document.getElementById("confirm-yes").dispatchEvent(second);
        }"""
    )
    press(phone, "Go back")
    assert settled(shared, phone, turn.conversation) == ["thanks"]
    assert shared.hand.read("tally") == "x\n"
    expect(phone.locator(".toast")).to_have_count(0)


@pytest.mark.slow
def test_a_refused_message_says_why_and_can_be_edited_after_a_reload(shared, browser, phone):
    browser.tolerate("status of 404", OFFLINE)
    shared.call("add_project", "brief", places=[{"hand": "study"}])
    phone.goto("/?project=brief")
    live(phone)
    phone.context.set_offline(True)
    send(phone, "a long and careful request")
    shared.call("remove_project", "brief")
    phone.context.set_offline(False)
    expect(phone.locator(".unsent")).to_contain_text("no project")
    phone.reload()
    press(phone, "Edit")
    expect(box(phone)).to_have_value("a long and careful request")
    expect(phone.locator(".unsent")).to_have_count(0)


@pytest.mark.slow
def test_a_big_photo_is_shrunk_outlives_a_reload_and_reaches_the_model(shared, phone, talk):
    size = phone.evaluate(
        """async () => {
            const canvas = new OffscreenCanvas(4032, 3024), pen = canvas.getContext("2d");
            const noise = pen.createImageData(4032, 756);
            for (let i = 0, x = 1; i < noise.data.length; i++) noise.data[i] = i % 4 == 3 ? 255 : (x = x * 48271 % 2147483647) & 255;
            for (const y of [0, 1512]) pen.putImageData(noise, 0, y);
            const photo = new File([await canvas.convertToBlob({type: "image/jpeg", quality: 0.95})], "a.jpg", {type: "image/jpeg"});
            const clipboardData = new DataTransfer();
            clipboardData.items.add(photo);
            document.getElementById("text").dispatchEvent(new ClipboardEvent("paste", {clipboardData}));
            return photo.size;
        }"""  # noqa: E501
    )
    assert size > 4_000_000
    chosen = [{"name": "shot.png", "buffer": phone.screenshot()}, {"name": "notes.png", "buffer": b"no picture"}]
    phone.locator("#files").set_input_files([file | {"mimeType": "image/png"} for file in chosen])
    expect(phone.locator(".toast")).to_contain_text("notes.png is not an image")
    phone.reload()
    expect(phone.locator("#attachments li")).to_have_count(2)
    send(phone, "what are these?")
    expect(phone.locator(".remarks").last).to_have_text("2 images")
    photo, shot = until(lambda: shared.model.requests and shared.model.requests[-1].images)
    assert photo.startswith(b"\xff\xd8") and len(photo) <= 2**20 and shot.startswith(b"\x89PNG")
    expect(phone.locator("#attachments li")).to_have_count(0)


@pytest.mark.slow
@pytest.mark.parametrize(("last", "waits"), [("Deny", "Deny: Run a command on study · touch rash"), ("Stop", "Stop")])
def test_an_approval_given_offline_is_named_and_gives_way_to_a_second_thought(shared, browser, phone, last, waits):
    browser.tolerate(OFFLINE)
    turn = shared.begin(shell("touch rash"), mode="normal")
    shared.approval(turn)
    visit(phone, turn)
    phone.context.set_offline(True)
    press(phone, "Approve")
    expect(phone.locator(".unsent")).to_contain_text("Approve: Run a command on study · touch rash")
    press(phone, last)
    expect(phone.locator(".unsent .verbatim")).to_have_text([re.compile(waits)])
    phone.context.set_offline(False)
    assert shared.result(turn).runs[0].status != "succeeded" and shared.hand.read("rash") is None
