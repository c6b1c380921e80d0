import itertools
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from halfpi_core.packs import Manifest, Overrides, PackError, configured, firings, zone_named

MINUTE = timedelta(minutes=1)
CHANGES = [
    ("Europe/Berlin", "2027-03-28T01:00Z"),
    ("Europe/Berlin", "2027-10-31T01:00Z"),
    ("America/New_York", "2027-03-14T07:00Z"),
    ("America/New_York", "2027-11-07T06:00Z"),
    ("Australia/Lord_Howe", "2027-04-03T15:00Z"),  # by half an hour
    ("Australia/Lord_Howe", "2027-10-02T15:30Z"),
    ("America/Santiago", "2027-04-04T03:00Z"),  # at midnight
    ("America/Santiago", "2027-09-05T04:00Z"),
    ("Antarctica/Troll", "2027-10-31T01:00Z"),  # by two hours
    ("Europe/Dublin", "2027-10-31T01:00Z"),  # winter is its daylight saving
    ("Pacific/Apia", "2011-12-30T10:00Z"),  # a whole day is skipped
]


def coming(zone, after, *patterns):
    return firings(configured(Manifest(name="p"), Overrides(schedule=patterns)), zone, after)


@pytest.mark.parametrize(
    ("pattern", "after", "expected"),
    [
        ("30 2 * * *", "03-27T12:00+01", ["03-28T03:00+02", "03-29T02:30+02"]),
        ("30 2 * * *", "10-30T12:00+02", ["10-31T02:30+02", "11-01T02:30+01"]),
        ("30 2 * * *", "10-31T02:10+01", ["11-01T02:30+01"]),
        ("*/20 2,3 * * *", "03-28T00:00+01", ["03-28T03:00+02", "03-28T03:20+02"]),
        ("30 * * * *", "10-31T02:00+02", ["10-31T02:30+02", "10-31T02:30+01", "10-31T03:30+01"]),
        ("0 8 * * MON–FRI", "01-01T08:00+01", ["01-04T08:00+01"]),
        ("0 8 * * sat-sun", "01-02T09:00+01", ["01-03T08:00+01", "01-09T08:00+01"]),
        ("0 9 L * ?", "02-01T00:00+01", ["02-28T09:00+01"]),
        ("0 8, 20 * * *", "01-01T00:00+01", ["01-01T08:00+01", "01-01T20:00+01"]),
        ("*/60 */24 * * *", "01-01T00:00+01", ["01-02T00:00+01", "01-03T00:00+01"]),
        ("@Weekly", "01-01T00:00+01", ["01-03T00:00+01"]),
        ("6h", "03-27T20:00+01", ["03-28T01:00+01", "03-28T08:00+02"]),
    ],
)
def test_firings_in_berlin(pattern, after, expected):
    times = itertools.islice(coming("Europe/Berlin", datetime.fromisoformat(f"2027-{after}"), pattern), len(expected))
    assert [time.isoformat(timespec="minutes") for time in times] == [f"2027-{each}:00" for each in expected]


def watched(zone, start, end, minutes, hours):
    """What someone does who looks at the clock every minute."""
    reached = start.astimezone(zone).replace(tzinfo=None)
    for step in range(1, (end - start) // MINUTE + 1):
        wall = (now := start + step * MINUTE).astimezone(zone).replace(tzinfo=None)
        new = [reached + n * MINUTE for n in range(1, (wall - reached) // MINUTE + 1)]
        if any(time.minute in minutes and time.hour in hours for time in ([wall] if len(hours) == 24 else new)):
            yield now
        reached = max(reached, wall)


@pytest.mark.slow
@settings(derandomize=True, database=None, deadline=None, max_examples=250)
@given(
    st.sampled_from(CHANGES),
    st.sets(st.sampled_from([0, 1, 15, 30, 45, 59]), min_size=1),
    st.just(set(range(24))) | st.sets(st.sampled_from([0, 1, 2, 3, 4, 23]), min_size=1),
    st.integers(-3 * 3600, 3 * 3600),
)
def test_from_any_cursor_a_skipped_or_repeated_time_fires_once(change, minutes, hours, offset_s):
    zone, instant = ZoneInfo(change[0]), datetime.fromisoformat(change[1])
    assert (instant - MINUTE).astimezone(zone).utcoffset() != instant.astimezone(zone).utcoffset()
    start, cursor, end = (
        instant - timedelta(hours=4),
        instant + timedelta(seconds=offset_s),
        instant + timedelta(hours=6),
    )
    pattern = f"{','.join(map(str, minutes))} {','.join(map(str, hours))} * * *"
    fired = list(itertools.takewhile(lambda time: time <= end, coming(zone, cursor.astimezone(zone), pattern)))
    assert fired == [time for time in watched(zone, start, end, minutes, hours) if time > cursor]


def test_two_schedules_that_meet_fire_once():
    times = itertools.islice(coming("UTC", datetime(2027, 1, 1, tzinfo=UTC), "2h", "0 */3 * * *"), 4)
    assert [time.hour for time in times] == [2, 3, 4, 6]


def test_no_schedule_has_no_firings():
    assert list(coming("UTC", datetime(2027, 1, 1, tzinfo=UTC))) == []


@pytest.mark.parametrize("pattern", ["*/90 * * * *", "0 */48 * * *", "0 8 */45 * *", "0 8 1 */18 *", "0 8 * * mon/14"])
def test_a_step_that_cron_would_not_keep_is_refused(pattern):
    with pytest.raises(PackError, match="which only an interval can"):
        coming("UTC", datetime(2027, 1, 1, tzinfo=UTC), pattern)


@pytest.mark.parametrize("name", ["GMT+8", "UTC+8", "UTC-05:00", "PST", "IST", "Z", "Asia/Mumbai", "Asia/Delhi"])
def test_no_zone_with_other_hours_is_suggested(name):
    with pytest.raises(PackError, match="Give a name such as"):
        zone_named(name)


@pytest.mark.parametrize("name", ["berlin", "Europe/Berln", "Germany/Berlin"])
def test_a_city_leads_to_its_zone(name):
    with pytest.raises(PackError, match="Did you mean Europe/Berlin"):
        zone_named(name)
