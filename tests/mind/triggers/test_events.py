import json

import pytest

from gateway_core.wire import PackTrigger
from halfpi_core.packs import EventType
from halfpi_mind.packs import lifecycle
from halfpi_mind.packs.admission import Start, admit
from halfpi_mind.packs.events import Event, raise_event
from halfpi_mind.packs.triggers import backlog, dispatcher, limits
from tests.support.model_server import failure, say, shell
from tests.support.pack_folders import install
from tests.support.pack_store import on, rate
from tests.support.store import stored
from tests.support.world import until


async def start(store, name):
    return await store.change(name, lambda tx, pack: admit(tx, pack, Start(PackTrigger.MANUAL)))


async def connect(store, *hands):
    for hand in hands:
        await store.database.write(lambda tx, hand=hand: raise_event(tx, Event(EventType.HAND_CONNECTED, hand)))
        await store.look()


async def finish_all(store):
    while under_way := [run for run in await store.runs() if not run.state.ended]:
        await store.end(under_way[0], output=under_way[0].id)


@pytest.mark.parametrize(
    ("state", "got"), [("completed", [["out"], []]), ("failed", [[], ["why"]]), ("cancelled", [[], []])]
)
async def test_an_end_starts_the_packs_that_listen_for_it_once_each(store, state, got):
    await store.install("collect-news")
    await store.install("report", on("pack.completed", "Collect-*") + on("pack.completed", "collect-news"))
    await store.install("rescue", on("pack.failed", "*"))
    await store.install("other", on("pack.completed", "collect"))
    await store.end(await start(store, "collect-news"), state, output="out", error="why")
    assert [[run.data for run in await store.runs(name)] for name in ("report", "rescue", "other")] == [*got, []]


async def test_a_run_with_no_news_starts_no_pack_unless_it_fails(store):
    await store.install("collect")
    await store.install("report", on("pack.completed", "collect") + on("pack.failed", "collect"))
    await store.end(await start(store, "collect"), output="Nothing new.", notify=False)
    await store.end(await start(store, "collect"), output="News.", notify=True)
    await store.end(await start(store, "collect"), "failed", error="why", notify=False)
    assert [run.data for run in await store.runs("report")] == ["News.", "why"]


async def test_a_cycle_stops_where_it_closes(store):
    await store.install("ping", on("pack.completed", "pong"))
    await store.install("pong", on("pack.completed", "p?ng"))
    await start(store, "ping")
    await finish_all(store)
    assert len(await store.runs()) == 2
    assert (await store.skips("ping"), await store.skips("pong")) == (["ping → pong → ping is a cycle."], [])


@pytest.mark.slow
async def test_a_chain_stops_at_its_limit(store):
    for number in range(limits.CHAIN_PACKS + 1):
        await store.install(f"p{number}", on("pack.completed", f"p{number - 1}"))
    await start(store, "p0")
    await finish_all(store)
    assert len(await store.runs()) == limits.CHAIN_PACKS
    assert "over the limit of 8 packs" in (await store.skips(f"p{limits.CHAIN_PACKS}"))[0]


async def test_packs_that_all_listen_to_each_other_do_not_multiply(store, monkeypatch):
    monkeypatch.setattr(limits, "CHAIN_RUNS", 10)
    for name in "abcde":
        await store.install(name, on("pack.completed", "*"))
    await start(store, "a")
    await finish_all(store)
    assert len(await store.runs()) == 11


async def test_events_wait_for_a_slot_by_priority_and_equal_ones_merge(store):
    await store.install("greet", on("hand.connected", "*") + on("hand.connected", "nas", 5), slots=1)
    await connect(store, "first", "b", "a", "b", "nas")
    assert len(await store.runs()) == 1
    await finish_all(store)
    assert await store.details("greet") == [f"hand.connected {hand}" for hand in ("first", "nas", "b", "a")]


async def test_an_event_waits_for_the_rate_limit_without_writing(store):
    pack = await store.install("greet", on("hand.connected", "*") + rate(1, 600))
    await connect(store, "a", "b")
    later = await store.database.write(lambda tx: (dispatcher.dispatch(tx, pack.id), tx.wrote))
    assert later == (store.now + 600, False)
    store.now += 600
    await store.look()
    assert len(await store.runs()) == 2


@pytest.mark.slow
async def test_the_queue_is_bounded_in_length_and_age(store, monkeypatch):
    monkeypatch.setattr(limits, "WAITING_PER_PACK", 2)
    await store.install("greet", on("hand.connected", "*"), slots=1)
    await connect(store, "a", "b", "c", "d")
    store.now += limits.WAITING_S
    await store.look()
    await finish_all(store)
    assert len(await store.runs()) == 1
    full, old = await store.skips("greet")
    assert "limit of 2 events" in full
    assert "within 3 days" in old


@pytest.mark.parametrize("stop", [lifecycle.pause, lifecycle.remove])
async def test_a_stopped_pack_drops_what_waits_and_hears_nothing(store, stop):
    await store.install("greet", on("hand.connected", "*"), slots=1)
    await connect(store, "a", "b")
    await store.change("greet", lambda tx, pack: stop(tx, pack, by="mind"))
    await connect(store, "c")
    assert await store.database.read(backlog.packs_awaited) == []
    await store.install("greet", on("hand.connected", "*"))
    await store.look()
    assert len(await store.runs()) == 1


async def test_an_update_that_takes_a_trigger_away_drops_what_waits_for_it(store):
    await store.install("greet", on("hand.connected", "*"), slots=1)
    await connect(store, "a", "b")
    await store.install("greet")
    await connect(store, "c")
    assert await store.details("greet") == ["hand.connected a"]
    assert "no longer has the trigger" in (await store.skips("greet"))[0]


def ended_runs(world, name, count):
    def read():
        runs = world.call("pack_runs", name)
        return len(runs) >= count and all(run.status.ended for run in runs) and runs

    return until(read, f"{count} runs of {name}")


def told(world, words):
    return [text for request in world.model.requests if words in (text := json.dumps(request.body))]


@pytest.mark.slow
def test_a_failed_command_starts_a_pack_whose_own_commands_do_not(shared):
    options = {"top": 'mode = "auto"', "requires": ["shell.exec"]}
    install(shared, "medic", shell("exit 4"), say("Seen."), tables=on("run.finished", "study:*:failed"), **options)
    shared.face.cli("exec", "study", "--", "true")
    shared.face.cli("exec", "study", "--", "echo disk$((6*7)); exit 3", ok=False)
    (run,) = ended_runs(shared, "medic", 1)
    assert (run.status, run.trigger, run.detail) == ("completed", "event", "run.finished study:exec_command:failed")
    assert told(shared, "disk42")
    shared.call("pause_pack", "medic")


def test_a_hand_that_connects_starts_a_pack(shared):
    install(shared, "welcome", say("Hello."), tables=on("hand.connected", "stu*"))
    shared.hand.restart()
    assert [run.detail for run in ended_runs(shared, "welcome", 1)] == ["hand.connected study"]


def test_a_failure_reaches_the_next_pack(shared):
    install(shared, "fragile", failure(400, "no such luck"))
    install(shared, "rescue", say("Noted."), tables=on("pack.failed", "fragile"))
    shared.call("run_pack", "fragile")
    assert ended_runs(shared, "rescue", 1)[0].status == "completed"
    assert told(shared, "no such luck")


@pytest.mark.slow
def test_an_unlogged_output_is_passed_on_once_through_crashes_and_then_erased(world):
    world.start(hand=False, env={"HALFPI_CRASH_AT": "mind.before.event"})
    install(world, "source", say("quince harvest"), requires=(), tables="[hand.audit]\nlog_outputs = false\n")
    install(world, "sink", say("Filed."), requires=(), tables=on("pack.completed", "source"))
    world.call("run_pack", "source")
    assert world.mind.wait() == -9
    world.mind.start({"HALFPI_CRASH_AT": "mind.after.event"})
    assert world.mind.wait() == -9
    world.mind.start()
    assert [(run.detail, run.output) for run in ended_runs(world, "sink", 1)] == [("pack.completed source", "Filed.")]
    assert told(world, "quince harvest")
    assert b"pack.completed source" in stored(world)
    until(lambda: b"quince" not in stored(world), "the output to be erased")
