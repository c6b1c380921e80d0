"""The outbox under faults."""

import asyncio
import signal

import pytest

from gateway_core.wire import NotificationKind
from halfpi_mind.notifications import errands, limits, records
from halfpi_mind.notifications.courier import Courier
from halfpi_mind.notifications.outbox import Notice, Outbox, enqueue
from halfpi_mind.notifications.records import Target
from halfpi_mind.store.database import open_database
from halfpi_mind.tasks import Tasks
from tests.support.inboxes import SECRET, Ntfy, Webhook
from tests.support.model_server import failure, say
from tests.support.postgresql import store_at
from tests.support.world import until

EVERY_TURN = "[notifications]\nlong_s = 0\n"


def listed(world, name):
    return next(target for target in world.call("notification_targets") if target.name == name)


@pytest.mark.slow
def test_a_kill_loses_nothing_and_repeats_only_what_was_just_sent(world):
    world.start(tables=EVERY_TURN, hand=False, env={"HALFPI_CRASH_AT": "mind.after.reply"})
    with Ntfy() as inbox:
        world.call("add_notification_target", inbox.url)
        world.begin(say("Done."))
        for next_crash, sent in (("mind.notifying", 0), ("mind.notified", 0), (None, 1)):
            assert world.mind.wait() == -signal.SIGKILL and len(inbox.received) == sent
            world.mind.start({"HALFPI_CRASH_AT": next_crash} if next_crash else None)
        until(lambda: listed(world, "ntfy").last_sent_at)
        assert inbox.titles == ["A turn finished"] * 2 and not listed(world, "ntfy").undelivered


@pytest.mark.slow
def test_failures_are_retried_and_then_given_up_and_hold_up_neither_others_nor_a_stop(world):
    world.start(tables=EVERY_TURN, hand=False)
    with Ntfy() as flaky, Webhook() as dead:
        flaky.down = dead.down = True
        dead.answering.clear()
        world.call("add_notification_target", dead.url, name="dead")
        world.call("add_notification_target", flaky.url, name="flaky")
        world.ask(failure(400))
        until(lambda: listed(world, "flaky").undelivered[0].attempts)
        assert "down for repairs" in listed(world, "flaky").undelivered[0].reason
        flaky.down = False
        assert flaky.message().title == "Half-Pi: A turn failed"

        until(lambda: dead.attempts)
        assert world.mind.kill(signal.SIGTERM) == 0 and not world.strays()
        dead.answering.set()
        world.mind.configure(tables=f"{EVERY_TURN}retry_for_s = 0")
        world.mind.start()
        until(lambda: listed(world, "dead").failed)
        shown = world.face.cli("notify", "list").stdout
        assert "A turn failed (failed, " in shown and "503" in shown and SECRET not in shown + world.mind.log


async def test_an_attempt_that_never_ends_is_ended(monkeypatch):
    monkeypatch.setattr(limits, "SEND_S", 1)
    with Webhook() as silent:
        silent.answering.clear()
        answer = await errands.run(silent.url, errands.Message("A test", [errands.Part("Hello", None)]))
    assert answer.problem == "There was no answer within 1 s."


@pytest.fixture
async def stage(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "GATHER_S", 0)
    with Webhook() as inbox:
        async with open_database(store_at(tmp_path)) as database:
            await database.write(Target(id="t", name="t", url=inbox.url, service="", kinds="", details=False).insert)
            yield database, Outbox(), inbox


async def storm(database, numbers):
    for number in numbers:
        notice = Notice(NotificationKind.ENDED, str(number), None, f"No. {number}", "It ended.", (), "/", "halfpi")
        await database.write(lambda transaction, notice=notice: enqueue(transaction, notice))


@pytest.mark.slow
async def test_a_storm_is_held_to_the_rate_and_then_sent_as_one_message(stage, monkeypatch):
    database, outbox, inbox = stage
    monkeypatch.setattr(limits, "MESSAGES_PER_WINDOW", 1)
    courier = Courier(database, outbox)
    async with Tasks() as tasks:
        tasks.start(courier.run())
        await storm(database, [0])
        await asyncio.to_thread(inbox.message)
        await storm(database, range(1, 41))
        while len(await database.read(records.waiting)) > 40:
            await asyncio.sleep(0.02)
        assert courier.throttled_s("t") > 0
    monkeypatch.setattr(limits, "WINDOW_S", 0)  # between two runs, so that no read from before the storm's end counts
    async with Tasks() as tasks:
        tasks.start(courier.run())
        assert "And 35 more." in (await asyncio.to_thread(inbox.message, 2)).text
    assert inbox.titles == ["No. 0", "40 notifications"]


@pytest.mark.slow
async def test_past_its_bound_the_outbox_gives_up_the_oldest(stage, monkeypatch):
    database, *_ = stage
    monkeypatch.setattr(limits, "WAITING_PER_TARGET", 3)
    await storm(database, range(limits.FINISHED_PER_TARGET + 10))
    rows = await database.read(lambda reader: records.of_target(reader, "t"))
    assert [row.state for row in rows] == ["waiting"] * 3 + ["failed"] * limits.FINISHED_PER_TARGET
