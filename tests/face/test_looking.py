"""Which terminals count as looking. An end that nobody has seen stays in the outbox, as its target is down."""

import asyncio
import os
import time

import pexpect
import pytest
from textual import events

from tests.support.inboxes import SECRET, Ntfy
from tests.support.model_server import say, shell
from tests.support.ui import opened
from tests.support.world import UNTIL_GO, World, until


@pytest.fixture(scope="module")
def module_world():
    with World() as started:
        yield started.start(tables="[notifications]\nlong_s = 0")


@pytest.fixture
def unseen(shared):
    with Ntfy() as inbox:
        inbox.down = True
        shared.call("add_notification_target", inbox.url, name="phone")
        yield lambda: shared.call("notification_targets")[0].waiting
        shared.call("remove_notification_target", "phone")


@pytest.mark.slow
def test_ask_looks_only_at_a_terminal_where_somebody_has_just_typed(shared, unseen, terminal):
    terminal(shared.face, "ask", shared.model.script(say("Seen."))).expect(pexpect.EOF)
    assert unseen() == 0
    shared.face.cli("ask", shared.model.script(say("For a script.")))
    assert unseen() == 1

    left = terminal(shared.face, "ask", "--mode", "yolo", shared.model.script(shell(UNTIL_GO), say("Unseen.")))
    left.expect("until")
    os.utime(f"/proc/{left.pid}/fd/2", (time.time() - 3600, time.time()))
    shared.hand.go()
    left.expect(pexpect.EOF)
    assert unseen() == 2


@pytest.mark.slow
async def test_the_terminal_ui_looks_only_while_it_has_the_focus(shared, unseen):
    async with opened(shared.face, mode="yolo") as ui:
        ui.send(shared.model.script(say("First")))
        await ui.until(lambda: ui.app.session.room.fold.cursor > 3 and not ui.app.session.room.fold.running)
        await asyncio.to_thread(until, lambda: unseen() == 0)
        ui.app.post_message(events.AppBlur())
        await ui.until(lambda: not ui.app.app_focus)
        await asyncio.to_thread(shared.ask, say("Second"), conversation=ui.app.session.room.info.id)
        cursor = shared.call("conversation", ui.app.session.room.info.id).seq
        await ui.until(lambda: ui.app.session.room.fold.cursor == cursor)
        await ui.pilot.pause()
        assert unseen() == 1
        ui.app.post_message(events.AppFocus())
        await asyncio.to_thread(until, lambda: unseen() == 0)


@pytest.mark.slow
def test_a_url_that_is_typed_at_the_prompt_is_not_echoed(shared, terminal):
    with Ntfy() as inbox:
        child = terminal(shared.face, "notify", "add")
        child.expect("Apprise URL")
        child.sendline(inbox.url)
        child.expect("Added ntfy")
        assert SECRET not in child.before
    shared.call("remove_notification_target", "ntfy")
