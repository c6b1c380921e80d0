"""Waiting for any change."""

import asyncio

import pytest

from gateway_core.wire import ProjectPlace
from tests.support.model_server import call
from tests.support.world import UNTIL_GO, until


def settled(world):
    """A mark that two looks agree on."""
    return until(lambda: (mark := world.call("await_change")) == world.call("await_change") and mark)


async def test_a_wait_ends_with_a_change_and_not_with_reading(shared):
    async with shared.face.connect() as face:
        waiting = asyncio.create_task(face.await_change(mark := settled(shared)))
        await face.hands(), await face.conversations(), await face.approvals()
        assert not waiting.done()
        await face.add_project("site", places=[ProjectPlace(hand="study")])
        assert await waiting != mark


async def test_a_face_that_comes_or_goes_is_a_change(shared):
    phone = await asyncio.to_thread(shared.add_face, "phone", "observer")
    until(lambda: not any(each.online for each in shared.call("devices") if each.name == "phone"))
    before = settled(shared)
    async with phone.connect() as face:
        during = await face.await_change(before)
    assert shared.call("await_change", during) not in (before, during)


@pytest.mark.slow
async def test_output_that_streams_is_no_change(shared):
    line = f"{UNTIL_GO}; echo streamed; sleep 60"
    turn = shared.begin(call("exec_command", command=line))
    until(lambda: [run for run in shared.call("card", turn.id).runs if run.status == "running"])
    async with shared.face.connect() as face:
        mark = settled(shared)
        shared.hand.go()
        async for item in face.follow(turn.conversation):
            if item.type == "output":
                break
        assert await face.await_change() == mark
    shared.call("cancel", turn.id)
    shared.result(turn)


@pytest.mark.slow
def test_a_hand_that_leaves_is_a_change_and_a_restart_makes_marks_stale(world):
    world.start()
    mark = settled(world)
    world.hand.kill()
    while world.hand.online():
        mark = world.call("await_change", mark)
    mark = settled(world)
    world.mind.restart()
    assert abs(world.call("await_change", mark) - mark) > 1000
