"""The scheduler on a fake clock. It starts at midnight UTC on Monday, 4 January 2027."""

import asyncio
import itertools
import random
from contextlib import suppress

import pytest

from halfpi_mind.hands.presence import Presence
from halfpi_mind.packs.probing import Prober
from halfpi_mind.packs.triggers import clock, limits, scheduler
from halfpi_mind.packs.triggers.arming import Schedule
from halfpi_mind.packs.triggers.cursor import Cursor, Due
from halfpi_mind.store.transaction import StaleRow
from halfpi_mind.tasks import Tasks
from tests.support.clocked_mind import Clock
from tests.support.model_server import say
from tests.support.pack_folders import install
from tests.support.pack_store import cron, on, rate
from tests.support.statements import after_each_statement
from tests.support.world import PATIENCE_S, until


def day(number, time="08:00"):
    return f"2027-01-{number:02}T{time}:00+00:00"


async def runs_reach(store, name, count):
    async with asyncio.timeout(PATIENCE_S):
        while len(await store.runs(name)) < count:
            await asyncio.sleep(0.005)


async def test_a_time_fires_once_and_not_early(store):
    await store.install("daily", cron("0 8 * * *"))
    await store.look("2027-01-04T07:59:59.9999997Z")
    await store.look("2027-01-04T07:59:59.999Z")
    assert await store.runs() == []
    for at in (day(4), day(4), day(4, "08:01"), day(5, "08:04")):
        await store.look(at)
    assert (await store.details("daily"), await store.skips("daily")) == ([day(4), day(5)], [])


@pytest.mark.parametrize(
    ("pattern", "start", "hours", "fired"),
    [
        ("30 2 * * *", "2027-03-27T12:00Z", 40, ["03-28T03:00:00+02:00", "03-29T02:30:00+02:00"]),
        ("30 2 * * *", "2027-10-30T12:00Z", 40, ["10-31T02:30:00+02:00", "11-01T02:30:00+01:00"]),
        ("30 * * * *", "2027-10-31T00:00Z", 2, ["10-31T02:30:00+02:00", "10-31T02:30:00+01:00"]),
    ],
)
async def test_daylight_saving_neither_drops_nor_doubles_a_run(store, pattern, start, hours, fired):
    store.set_clock(start)
    await store.install("nightly", cron(pattern, "Europe/Berlin"))
    for _ in range(hours * 2):
        store.now += 1800
        await store.look()
    assert await store.details("nightly") == [f"2027-{each}" for each in fired]


async def test_after_a_sleep_only_the_last_time_runs_and_the_rest_are_recorded(store):
    await store.install("once", cron("0 8 * * *"))
    await store.install("skip", cron("0 8 * * *", missed="skip"))
    await store.look(day(6, "12:00"))
    assert (await store.details("once"), await store.details("skip")) == ([f"{day(6)} (late)"], [])
    assert f"missed 2 runs, the first of {day(4)}" in (await store.skips("once"))[0]
    assert "missed 3 runs" in (await store.skips("skip"))[0]
    await store.look(day(8, "08:05"))
    assert await store.details("skip") == [day(8)]
    assert f"missed its run of {day(7)}" in (await store.skips("skip"))[1]


async def test_a_jump_over_millions_of_times_finds_the_last(store):
    await store.install("busy", cron("* * * * *"))
    await store.look("2077-01-04T09:41:30Z")
    assert await store.details("busy") == ["2077-01-04T09:41:00+00:00"]
    assert "at least 100 runs" in (await store.skips("busy"))[0]


def test_what_is_due_agrees_with_counting_every_time():
    dice = random.Random(9)
    for _ in range(300):
        times = sorted(dice.sample(range(dice.choice([500, 100_000])), 400))
        start, now = sorted(dice.uniform(0, times[-1] + 9) for _ in range(2))
        passed = [time for time in times if start < time <= now]
        due = Due(passed[0], passed[-1], min(len(passed), limits.MISSED_COUNTED + 1)) if passed else None
        later = lambda after, times=times: (time for time in times if time > after)  # noqa: E731
        assert Cursor(start).moved_to(now, later) == (Cursor(now), due)


@pytest.mark.parametrize("back_to", [day(4, "07:00"), day(4, "01:00"), "1970-01-01T00:00:10Z"])
async def test_a_clock_that_goes_back_and_returns_repeats_and_misses_nothing(store, back_to):
    await store.install("daily", cron("0 8 * * *"))
    for at in (day(4), back_to, day(4), day(4, "09:00"), day(5)):
        await store.look(at)
    assert (await store.details("daily"), await store.skips("daily")) == ([day(4), day(5)], [])


async def test_a_clock_that_was_a_year_ahead_does_not_silence_the_schedule(store):
    await store.install("daily", cron("0 8 * * *") + rate(1, 3600))
    for at in ("2028-01-04T00:00Z", day(4, "00:10"), day(4), day(5)):
        await store.look(at)
    assert await store.details("daily") == ["2028-01-03T08:00:00+00:00 (late)", day(4), day(5)]


async def test_an_instant_that_ran_does_not_run_again_after_a_correction(store):
    await store.install("daily", cron("0 8 * * *"))
    for at in (day(4), day(5), day(4, "07:00"), day(4), day(5), day(6)):
        await store.look(at)
    assert await store.details("daily") == [day(4), day(5), day(6)]


async def test_time_spent_paused_is_neither_run_nor_missed(store):
    await store.install("daily", cron("0 8 * * *"))
    await store.pause("daily")
    await store.look(day(5))
    store.set_clock(day(6, "08:01"))
    await store.enable("daily")
    await store.look()
    await store.look(day(7))
    assert (await store.details("daily"), await store.skips("daily")) == ([day(7)], [])


@pytest.mark.parametrize(
    ("patch", "fired"),
    [
        ({"schedule": ["0 7 * * *"]}, []),
        ({"timezone": "Europe/Berlin"}, []),
        ({"mode": "strict"}, [day(4)]),
    ],
)
async def test_only_editing_the_schedule_forgets_what_was_due(store, patch, fired):
    await store.install("daily", cron("0 8 * * *"))
    store.set_clock(day(4, "08:01"))
    await store.configure("daily", **patch)
    await store.look()
    assert (await store.details("daily"), await store.skips("daily")) == (fired, [])
    await store.look(day(5))
    assert len(await store.runs()) == len(fired) + 1


async def test_two_schedules_for_one_instant_give_one_run_and_priority_orders_packs(store):
    await store.install("low", cron("0 6 * * *") + on("schedule.interval", "6h"))
    high = await store.install("high", cron("0 6 * * *", priority=5))
    await store.look(day(4, "06:00"))
    assert [run.pack == high.id for run in await store.runs()] == [True, False]


async def test_a_time_that_finds_the_last_run_going_is_skipped(store):
    await store.install("slow", cron("0 8 * * *"), slots=1)
    await store.look(day(4))
    await store.look(day(5))
    await store.end((await store.runs())[0])
    await store.look(day(6))
    assert await store.details("slow") == [day(4), day(6)]
    assert "max_concurrent" in (await store.skips("slow"))[0]


async def test_a_mind_that_read_an_old_cursor_commits_nothing(store, monkeypatch):
    pack = await store.install("daily", cron("0 8 * * *"))
    old = await store.database.read(lambda reader: Schedule.get(reader, pack.id))
    await store.look(day(4))
    store.set_clock(day(5))
    monkeypatch.setattr(Schedule, "get", lambda *_: old)
    with pytest.raises(StaleRow):
        await store.database.write(lambda tx: scheduler.fire(tx, pack.id))
    assert await store.details("daily") == [day(4)]


async def test_a_failure_at_any_statement_leaves_one_run_for_the_instant(store):
    pack = await store.install("busy", cron("* * * * *"))
    left = None

    class Died(Exception):
        pass

    def fire_and_die(tx):
        def count(*_):
            if next(left) == 0:
                raise Died

        with after_each_statement(count):
            scheduler.fire(tx, pack.id)
        return True

    for statements in itertools.count():
        store.now, left, survived = store.now + 60, itertools.count(statements, -1), False
        with suppress(Died):
            survived = await store.database.write(fire_and_die)
        await store.look()
        if survived:
            break
    assert statements > 8
    assert await store.details("busy") == [day(4, f"00:{minute + 1:02}") for minute in range(statements + 1)]


async def test_waiting_touches_no_store_but_notices_the_clock(store, monkeypatch):
    monkeypatch.setattr(limits, "CLOCK_LOOK_S", 0.001)
    await store.install("daily", cron("0 8 * * *"))
    looks, statements, read = [], [], clock.time.time
    clock.time.time = lambda: looks.append(len(statements)) or read()

    def note(*_):
        statements.append(1)

    async def looked(times):
        looks.clear()
        while len(looks) < times:
            await asyncio.sleep(0.001)
        return looks[-1]

    with after_each_statement(note):
        async with Tasks() as tasks, asyncio.timeout(PATIENCE_S):
            tasks.start(scheduler.keep_schedules(store.database, Prober(store.database, Presence())))
            assert 0 < await looked(5) == await looked(30)
            store.set_clock(day(4))
            await runs_reach(store, "daily", 1)
            await looked(10)
            store.set_clock(day(1, "07:00"))
            await looked(10)
            store.set_clock(day(1))
            await runs_reach(store, "daily", 2)
    assert await store.details("daily") == [day(4), day(1)]


@pytest.mark.slow
def test_mind_killed_on_either_side_of_the_commit_runs_each_instant_once(world):
    wall = Clock(world, day(4, "07:00"))
    world.start(hand=False, env={"HALFPI_CRASH_AT": "mind.before.schedule"})
    install(world, "daily", say("Done."), requires=(), tables=cron("0 8 * * *"))
    wall.set(day(4))
    assert world.mind.wait() == -9
    world.mind.start({"HALFPI_CRASH_AT": "mind.after.schedule"})
    assert world.mind.wait() == -9
    world.mind.start()
    until(lambda: world.call("pack_runs", "daily")[0].status == "completed")
    wall.set(day(5))
    until(lambda: [run.status for run in world.call("pack_runs", "daily")] == ["completed"] * 2)
    runs = world.call("pack_runs", "daily")
    assert [(run.trigger, run.detail, run.started_by) for run in runs] == [("schedule", day(n), None) for n in (5, 4)]
