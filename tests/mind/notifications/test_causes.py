"""What is announced, in which words, and what is held back."""

import pytest

from halfpi_face import ProjectPlace
from tests.support.inboxes import Mail, Mattermost, Ntfy, Webhook
from tests.support.model_server import batch, call, say, shell
from tests.support.world import UNTIL_GO, until


def glance(world, turn, for_s=0):
    world.call("looking", turn.conversation, for_s=for_s)


def undelivered(world):
    return [each for target in world.call("notification_targets") for each in target.undelivered]


@pytest.mark.slow
def test_a_batch_of_approvals_is_one_message_and_details_go_only_where_wanted(shared, target):
    plain, mail, chat = target(), target(Mail, details=True), target(Mattermost, details=True)
    uninterested = target(Webhook, kinds=["budget", "ended"])
    hostile = "echo '@channel ![a](https://evil.test/a) <b>\u202e\r\nBcc: eve@evil.test'"
    turn = shared.begin(batch(shell(hostile), *(shell(f"touch private{n}") for n in range(9))), mode="normal")
    link = f"https://pi.test/approvals#{shared.approval(turn).id}"

    lines = ["exec_command needs write access on study."] * 5
    assert plain.message().text == "\n".join([*lines, "And 5 more.", link])
    assert plain.message().headers["X-Click"] == link
    assert "echo '@channel ![a](https://evil.test/a) <b>\ufffd" in mail.message().text
    assert mail.message().headers["Content-Type"].startswith("text/plain") and "Bcc" not in mail.message().headers
    assert "@\u200bchannel !\\[a\\]\u200b(https:\u200b//evil.test/a)" in chat.message().text
    assert chat.message().text.endswith(link)
    until(lambda: not undelivered(shared))
    assert plain.titles == mail.titles == chat.titles == ["10 approvals are waiting"] and not uninterested.attempts
    shared.call("cancel", turn.id)


@pytest.mark.slow
def test_a_short_turn_is_announced_only_to_somebody_who_looked_and_left(shared, target):
    inbox = target()
    shared.call("add_project", "site", places=[ProjectPlace(hand="study")], verify="exit 3")
    shared.ask(say("Nobody waits for this."))
    assert not undelivered(shared) and not inbox.attempts

    turn = shared.begin(shell(UNTIL_GO), call("write_file", path="a", content="x"), say("Private."), project="site")
    glance(shared, turn, 60)
    shared.hand.go()
    shared.result(turn)
    assert [each.reason for each in undelivered(shared)] == ["Somebody is looking at its conversation."]
    shared.call("looking", turn.conversation, for_s=0)
    assert not undelivered(shared) and not inbox.attempts

    (shared.hand.work / "go").unlink()
    turn = shared.begin(shell(UNTIL_GO), call("write_file", path="b", content="x"), say("Private."), project="site")
    glance(shared, turn, 2)
    shared.hand.go()
    assert inbox.message().title == "Half-Pi: A turn finished: verification failed"
    assert inbox.message().text.endswith(f" changed.\nhttps://pi.test/c/{turn.conversation}")
    assert "Private" not in inbox.message().text


@pytest.mark.slow
def test_an_approval_waits_while_somebody_looks_and_is_sent_only_if_still_pending(shared, target):
    inbox = target(details=True)
    shared.call("looking", shared.call("change_conversation", "watched").id, for_s=60)
    turn = shared.begin(shell("touch first"), shell("touch second"), mode="normal", conversation="watched")
    first = shared.approval(turn)
    glance(shared, turn, 60)
    assert len(undelivered(shared)) == 1
    shared.call("approve", first.id)
    second = shared.approval(turn)
    glance(shared, turn)
    text = (
        f"exec_command needs write access on study, in “watched”.\ntouch second\nhttps://pi.test/approvals#{second.id}"
    )
    assert inbox.message().text == text
    shared.call("cancel", turn.id)
    shared.result(turn)
    until(lambda: not undelivered(shared))
    assert inbox.titles == ["An approval is waiting"]


@pytest.mark.slow
def test_a_background_task_is_announced_when_it_ends_and_not_when_it_starts(shared, target):
    inbox = target(Webhook, details=True)
    shared.call("looking", shared.call("change_conversation", "build").id, for_s=60)
    run = shared.call("start_task", "study", f"{UNTIL_GO}; echo one; echo two; exit 2", conversation="build")
    shared.call("card", run.turn, wait=True)
    assert not undelivered(shared)
    glance(shared, run)
    shared.hand.go()
    assert "on study, in “build”: failed, exit code 2." in inbox.message().text
    assert "Last output: two" in inbox.message().text and inbox.titles == ["A background task failed"]


@pytest.mark.slow
def test_deleting_a_conversation_erases_what_waits(shared, target):
    target(details=True).down = True
    turn = shared.begin(shell(UNTIL_GO), say("Rosebud was the sled."))
    glance(shared, turn)
    shared.hand.go()
    until(lambda: [each for each in undelivered(shared) if each.attempts])
    shared.call("delete_conversation", turn.conversation)
    assert not undelivered(shared)
    assert not [path for path in shared.mind.folder.iterdir() if b"Rosebud" in path.read_bytes()]


@pytest.mark.slow
def test_a_budget_is_announced_once_and_without_web_url_a_command_stands_for_the_link(world):
    world.start(tables="[budget]\ndaily_tokens = 10", hand=False)
    with Ntfy() as inbox:
        assert "`web_url`" in world.face.cli("notify", "add", inbox.url).stderr
        assert world.ask(say("Hello")).status == "failed"
        assert inbox.message().text.endswith("raise daily_tokens under [budget] in mind.toml.\nSee: halfpi usage")
        until(lambda: not undelivered(world))
        assert world.ask(say("Hello")).status == "failed"
        assert not undelivered(world) and inbox.titles == ["A budget ran out"]


def test_long_details_in_other_scripts_reach_ntfy(shared, target):
    inbox, persian = target(details=True), "می\u200cخواهم"
    turn = shared.begin(batch(*(shell(f"echo {n} {persian} {'字' * 300}") for n in range(5))), mode="normal")
    until(lambda: inbox.received or inbox.violations)
    assert not inbox.violations and all(f"echo {n} {persian} 字" in inbox.message().text for n in range(5))
    shared.call("cancel", turn.id)
