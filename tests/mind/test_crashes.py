"""Mind dies at each named point, and the turn carries on by itself with its effect had once."""

import asyncio
import itertools
import re
import signal
import threading
from pathlib import Path

import pytest

import halfpi_mind
from halfpi_mind import limits
from tests.support.model_server import call, held, say, shell
from tests.support.world import UNTIL_GO, until


def around(*commits):
    return [f"mind.{side}.{commit}" for commit in commits for side in ("before", "after")]


# In the order in which one turn meets them, so that each Mind recovers from one crash and runs into the next.
TURN_POINTS = [
    *around("request"),
    "mind.answering",
    *around("spending", "reply", "own_start", "selection", "own_report"),
    "mind.asking_model",
    "mind.after.reply",
    *around("decision"),
    "mind.sent",
    *around("started"),
    "mind.before.report",
    "mind.after.report",
    "mind.acknowledged",
    *around("reply"),
]
CANCEL_POINTS = [*around("cancel"), "mind.sent"]
RECOVERY_POINTS = around("review", "attempt")


def test_every_named_point_is_crashed_at():
    def text_under(folder):
        return "".join(path.read_text() for path in folder.rglob("*.py"))

    named = set(re.findall(r'crash_point\("(mind\.[a-z_.]+)"\)', text_under(Path(halfpi_mind.__file__).parent)))
    tests = text_under(Path(__file__).parents[1])  # a feature's own points are crashed at among its tests
    assert named and not [point for point in named if f'"{point}"' not in tests]


def crash_at_each(world, points, before=lambda point: None):
    """Let Mind, which is armed with the first point, die at each in turn; then start it for good."""
    for point, following in itertools.pairwise([*points, None]):
        before(point)
        assert world.mind.wait() == -signal.SIGKILL, point
        world.mind.start({"HALFPI_CRASH_AT": following} if following else None, wait=not following)


@pytest.mark.slow
async def test_a_turn_survives_a_crash_at_every_commit_and_send(world):
    answer = threading.Event()

    def pace(point):
        """Hold the command and the last reply back until the points before them have been met."""
        if point == "mind.before.report":
            world.hand.go()
        if point == "mind.before.reply" and world.hand.read("go") is not None:
            answer.set()

    await asyncio.to_thread(world.start)
    await asyncio.to_thread(world.mind.restart, env={"HALFPI_CRASH_AT": TURN_POINTS[0]})
    command = shell(f"echo x >> tally; {UNTIL_GO}; echo result-$((6*7))")
    text = world.model.script(call("select_hand", hand="study"), command, held(say("all done"), answer))
    async with world.face.connect() as face, asyncio.TaskGroup() as tasks:
        tasks.create_task(asyncio.to_thread(crash_at_each, world, TURN_POINTS, pace))
        turn = await face.ask(text, mode="normal")
        seqs = []
        async for event in turn.follow(deltas=False):
            seqs.append(event.seq)
            if event.type == "approval.requested":
                await face.approve(event.approval)
        card = await turn.result()
    assert (card.status, card.text, card.logs_tail) == ("succeeded", "all done", "result-42")
    assert world.hand.read("tally") == "x\n"
    assert seqs == list(range(1, len(seqs) + 1)) and len(world.call("conversations")) == 1


async def test_a_cancel_survives_a_crash_at_its_commit_and_its_send(world):
    await asyncio.to_thread(world.start)
    turn = world.begin(shell("touch started; sleep 600"))
    until(lambda: world.hand.read("started") is not None)
    await asyncio.to_thread(world.mind.restart, env={"HALFPI_CRASH_AT": CANCEL_POINTS[0]})
    world.hand.process.send_signal(signal.SIGSTOP)  # so that the cancel's send comes last

    def pace(point):
        if point == "mind.sent":
            world.hand.process.send_signal(signal.SIGCONT)

    async with world.face.connect() as face, asyncio.TaskGroup() as tasks:
        tasks.create_task(asyncio.to_thread(crash_at_each, world, CANCEL_POINTS, pace))
        await face.cancel(turn.id)
        card = await face.card(turn.id, wait=True)
    assert (card.status, card.runs[0].status) == ("cancelled", "cancelled")


@pytest.mark.slow
def test_a_turn_survives_crashes_while_it_is_being_recovered(world):
    world.start(hand=False)
    release = threading.Event()
    turn = world.begin(held(say("got there"), release))
    until(lambda: world.model.requests)
    world.mind.kill()
    for point in RECOVERY_POINTS:
        world.mind.start({"HALFPI_CRASH_AT": point}, wait=False)
        assert world.mind.wait() == -signal.SIGKILL
    release.set()
    world.mind.start()
    assert world.result(turn).text == "got there"


@pytest.mark.slow
def test_a_turn_that_keeps_crashing_mind_is_failed_and_takes_no_other_with_it(world):
    def poison(request):
        world.mind.process.kill()
        return say("unheard")

    def innocent(request):
        return say("fine") if len(deaths) >= limits.CRASHES_BEFORE_ISOLATION else held(say("slow"), threading.Event())

    deaths, queued = [], threading.Event()
    world.start(hand=False)
    bystander = world.begin(innocent)
    culprit = world.begin(lambda request: queued.wait(60) and poison(request), conversation="c")
    behind = world.begin(say("next"), conversation="c")
    queued.set()
    while len(deaths) < limits.CRASHES_PER_STEP:
        deaths.append(world.mind.wait())
        world.mind.start(wait=False)
    card = world.result(culprit)
    assert card.status == "failed" and "died 6 times" in card.error
    assert (world.result(bystander).text, world.result(behind).text) == ("fine", "next")
