"""When a cron expression or an interval fires. cronsim finds the times on the wall; their instants are found here."""

import heapq
import itertools
import re
import unicodedata
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, datetime, timedelta, timezone, tzinfo
from difflib import get_close_matches
from functools import cache
from zoneinfo import ZoneInfo, available_timezones

from cronsim import CronSim, CronSimError

from halfpi_core._spans import UNIT_S, seconds_in
from halfpi_core.packs import _limits as limits
from halfpi_core.packs._errors import PackError, quoted

_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_FIELDS = 'five fields (minute, hour, day, month, weekday), as in "0 8 * * 1-5"'
_CYCLES = (("minutes", 60), ("hours", 24), ("days", 31), ("months", 12), ("weekdays", 7))


def _plain(pattern: str) -> str:
    return " ".join(re.sub("[‐-―−]", "-", unicodedata.normalize("NFKC", pattern)).lower().split())


def whole_seconds_in(span: str) -> int | None:
    """Of a span in a manifest, whatever its letter case. None if it is not one."""
    seconds = seconds_in(_plain(span[: limits.LINE_CHARS]))
    return None if seconds is None or (seconds := round(seconds, 6)) % 1 else int(seconds)


def check_interval(pattern: str) -> str:
    """Its one spelling. Raises `ValueError`."""
    if (seconds := whole_seconds_in(_plain(pattern).removeprefix("every "))) is None:
        raise ValueError(f'{quoted(pattern)} is not an interval such as "15m", "6h" or "1d"')
    if not limits.SHORTEST_INTERVAL_S <= seconds <= limits.LONGEST_INTERVAL_S:
        raise ValueError("an interval is from 1m to 366d")
    return next(f"{seconds // UNIT_S[unit]}{unit}" for unit in "dhms" if seconds % UNIT_S[unit] == 0)


def check_cron(pattern: str) -> str:
    """Its one spelling. Raises `ValueError`."""
    text = re.sub(" ?, ?", ",", _plain(pattern))
    fields = _NICKNAMES.get(text, text).replace("?", "*").split()
    if len(fields) != 5:
        seconds = " Leave out the seconds and the year." * (len(fields) in (6, 7))
        raise ValueError(f"{quoted(pattern)} is not a cron expression, which has {_FIELDS}.{seconds}".rstrip("."))
    fields[4] = re.sub(r"(?<!sun)(?<!0)-sun", "-7", fields[4])  # cronsim's Sunday is 0, which ends no range
    for field, (unit, cycle) in zip(fields, _CYCLES, strict=True):
        if any(int(step) > cycle for step in re.findall(r"/([0-9]{1,9})", field)):  # cron would fire in each cycle
            raise ValueError(f"{quoted(pattern)} steps by more than {cycle} {unit}, which only an interval can")
    try:
        next(CronSim(cron := " ".join(fields), datetime(2000, 1, 1)))
    except CronSimError as error:
        raise ValueError(f"{quoted(pattern)} has a {str(error).lower()}. Cron has {_FIELDS}") from None
    except StopIteration:
        raise ValueError(f"{quoted(pattern)} names a day that never comes") from None
    return cron


def is_interval(pattern: str) -> bool:
    return whole_seconds_in(_plain(pattern).removeprefix("every ")) is not None


@cache
def _zones() -> dict[str, str]:
    return {name.lower(): name for name in available_timezones() - {"localtime", "Factory"}}


def zone_named(name: str) -> ZoneInfo:
    """An IANA time zone, in any letter case. Raises `PackError`."""
    key = "_".join(name.lower().split())
    if key in _zones():
        return ZoneInfo(_zones()[key])
    meant = _zone_of_city(key.rpartition("/")[2])
    advice = f"Did you mean {meant}?" if meant else "Give a name such as Europe/Berlin or Asia/Shanghai."
    raise PackError(f"{quoted(name)} is not a time zone. {advice}")


def _zone_of_city(city: str) -> str | None:
    """Names that merely look alike are hours apart: PST and MST, Mumbai and Dubai, GMT+8 and Etc/GMT+8."""
    zones = (zone for zone in sorted(_zones().values(), key=len) if "/" in zone and not zone.startswith("Etc/"))
    cities = {zone.rpartition("/")[2].lower(): zone for zone in zones}
    return next((cities[near] for near in get_close_matches(city[:100], cities, 1, 0.87)), None)


def local_zone() -> str:
    """The name of this computer's time zone, or UTC if it has none."""
    import tzlocal

    try:
        return zone_named(tzlocal.get_localzone_name() or "UTC").key
    except (LookupError, ValueError, OSError, PackError):
        return "UTC"


def instants(patterns: Iterable[str], zone: tzinfo, after: datetime) -> Iterator[datetime]:
    """The firings of checked patterns that come later than `after`, in order and each once."""
    after = after.astimezone(UTC)
    streams: list[Iterator[datetime]] = []
    for pattern in patterns:
        seconds = whole_seconds_in(pattern)
        streams += [_every(timedelta(seconds=seconds), after)] if seconds else _cron(pattern, zone, after)
    with suppress(OverflowError):  # the calendar ends with the year 9999
        for instant, _ in itertools.groupby(heapq.merge(*streams)):
            if instant > after:
                # With a fixed offset, since Python compares two times of one zone by the wall clock.
                yield instant.astimezone(timezone(instant.astimezone(zone).utcoffset() or timedelta()))


def _every(step: timedelta, after: datetime) -> Iterator[datetime]:
    return (_EPOCH + step * count for count in itertools.count((after - _EPOCH) // step + 1))


def _cron(pattern: str, zone: tzinfo, after: datetime) -> list[Iterator[datetime]]:
    wall = after.astimezone(zone).replace(tzinfo=None)
    if len((times := CronSim(pattern, wall)).hours) < 24:
        return [(_first_at(time, zone) for time in times)]
    # What fires in every hour keeps its pace: it needs no stand-in for a skipped hour, and no rest in a repeated one.
    start = wall - abs(_instant(wall, zone, 1) - _instant(wall, zone, 0))
    return [_passes(CronSim(pattern, start), zone, fold) for fold in (0, 1)]


def _instant(wall: datetime, zone: tzinfo, fold: int) -> datetime:
    return wall.replace(tzinfo=zone, fold=fold).astimezone(UTC)


def _passes(times: Iterator[datetime], zone: tzinfo, fold: int) -> Iterator[datetime]:
    return (_instant(wall, zone, fold) for wall in times if not _is_skipped(wall, zone))


def _is_skipped(wall: datetime, zone: tzinfo) -> bool:
    return _instant(wall, zone, 0) > _instant(wall, zone, 1)


def _first_at(wall: datetime, zone: tzinfo) -> datetime:
    """The first instant at which the clock has reached this time."""
    while _is_skipped(wall, zone):
        wall += timedelta(minutes=1)
    return _instant(wall, zone, 0)
