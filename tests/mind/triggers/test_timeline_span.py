"""Where a pack's timeline starts by default. The clock starts at midnight UTC on Monday, 4 January 2027."""

from datetime import UTC

from gateway_core.wire import PackTrigger
from halfpi_mind.packs.running.timeline import usual_start
from tests.support.pack_store import cron


async def test_a_scheduled_run_covers_its_whole_period_despite_a_failure_or_a_look_in_between(store):
    async def days_covered(day, state="completed", trigger=PackTrigger.SCHEDULE):
        await store.look(f"2027-{day}T08:00Z")
        run = (await store.runs("weekly"))[-1]
        await store.end(run, state, trigger=trigger, started_at=store.now + 1)
        run = (await store.runs("weekly"))[-1]
        return round((store.now - await store.database.read(lambda r: usual_start(r, run, store.now, UTC))) / 86_400)

    await store.install("weekly", cron("0 8 * * mon"))
    assert await days_covered("01-04") == 7
    assert await days_covered("01-11", "failed") == 7
    assert await days_covered("01-18", trigger=PackTrigger.MANUAL) == 14
    assert await days_covered("01-25") == 21
    assert await days_covered("02-01") == 7
