"""A pack run while Mind is killed, or its Hand is away."""

import threading

import pytest

from tests.mind.test_crashes import crash_at_each
from tests.support.model_server import call, failure, held, in_turn, say, shell
from tests.support.pack_folders import install, tool
from tests.support.pack_runs import ended, run_pack
from tests.support.store import connected
from tests.support.world import until

# A kill before a commit leaves what the commit before it left, so these reach each state that a run is stored in.
POINTS = [
    "mind.pack_admitted",
    *(f"mind.after.{commit}" for commit in ("review", "decision", "own_report")),
    "mind.sent",
    *(f"mind.after.{commit}" for commit in ("report", "reply", "pack_state", "reply", "report")),
]


@pytest.mark.slow
def test_a_run_survives_a_kill_at_each_commit_with_every_effect_had_once(world):
    world.start()
    tables = tool("gather", "open('tally', 'a').write('g'); result(data=7)", 'access = "write"')
    tables += tool(
        "publish", "open('tally', 'a').write('p'); result(text=str(given['steps']), done=True)", 'access = "write"'
    )
    tables += '[[hand.prepare]]\ntool = "gather"\n'
    top = 'requires_approval = true\nresult_from = "publish"\nwait_for_device = 0'
    install(world, "sturdy", call("set_state", key="k", value="v"), call("publish"), top=top, tables=tables)
    world.mind.kill()
    world.mind.start({"HALFPI_CRASH_AT": POINTS[0]})

    async def as_a_person():
        async with world.face.connect(connect_s=60) as face:
            run = await face.run_pack("sturdy")
            async for event in face.turn_of(run):
                if event.type == "approval.requested":
                    await face.approve(event.approval)
            return run

    person = world.in_background(as_a_person())
    crash_at_each(world, POINTS)
    run = ended(world, person.result(60))
    assert (run.status, run.output, run.approved_by) == ("completed", "{'gather': 7}", "laptop")
    assert (world.hand.read("tally"), world.call("pack_state", "sturdy")) == ("gp", {"k": "v"})
    assert [each.id for each in world.call("pack_runs", "sturdy")] == [run.id]


@pytest.mark.slow
def test_a_run_waits_for_its_offline_hand_without_spending_and_then_gives_up(world):
    """The wait of the second pack outlasts the first one's timeout."""
    world.start(api="anthropic", tables="[limits]\nhand_wait_s = 1")
    release = threading.Event()
    picky = in_turn(failure(400, "`temperature` is deprecated for this model."), say("Here."))
    install(world, "waits", picky, top="timeout = 3", tables="[hand.agent]\ntemperature = 1.5\nmax_tokens = 99")
    install(
        world,
        "gives-up",
        held(shell("true"), release),
        top='wait_for_device = 3\nmode = "auto"',
        requires=["shell.exec"],
    )
    halfway = world.call("run_pack", "gives-up")
    until(lambda: world.model.requests)
    world.hand.kill()
    until(lambda: not world.hand.online())
    waiting = world.call("run_pack", "waits")
    release.set()
    for run in (ended(world, halfway), run_pack(world, "gives-up")):
        assert (run.status, run.error) == ("failed", "It never started: study stayed offline for 3 s.")
    assert (world.call("pack_run", waiting.id).status, len(world.model.requests)) == ("pending", 1)
    world.hand.start()
    assert ended(world, waiting).output == "Here."
    sent = [(each.body["max_tokens"], each.body.get("temperature")) for each in world.model.requests[1:]]
    assert sent == [(99, 1), (99, None)]


@pytest.mark.slow
def test_the_time_worked_outlives_a_restart_and_the_time_that_mind_was_down_is_not_added(world):
    world.start(hand=False)
    release = threading.Event()
    install(world, "long", held(say("In time."), release), top="timeout = 25\nmax_concurrent = 2", requires=())
    fresh, worn = world.call("run_pack", "long"), world.call("run_pack", "long")
    until(lambda: len(world.model.requests) == 2)
    world.mind.kill()
    with connected(world) as store:
        store.execute("UPDATE pack_progress SET since = since - 3600")
        store.execute("UPDATE pack_progress SET worked_s = 24.9 WHERE id = ?", (worn.id,))
    world.mind.start()
    assert "timeout of 25 s" in ended(world, worn).error
    release.set()
    assert ended(world, fresh).output == "In time."
