"""Dates as people and spreadsheets write them."""

import re
import unicodedata
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta, timezone
from functools import lru_cache
from itertools import pairwise

ORDERS = ("dmy", "mdy", "ymd")

_MONTH_NAMES = (
    "january januar janner janvier enero gennaio janeiro januari",
    "february februar fevrier febrero febbraio fevereiro februari",
    "march marz mrz mars marzo marco maart mrt",
    "april avril abril aprile",
    "may mai mayo maggio maio mei",
    "june juni juin junio giugno junho",
    "july juli juillet julio luglio julho",
    "august aout agosto augustus",
    "september septembre septiembre settembre setembro",
    "october oktober octobre octubre ottobre outubro",
    "november novembre noviembre novembro",
    "december dezember decembre diciembre dicembre dezembro",
)
_MONTHS = {
    name[:length]: month
    for month, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for length in (3, 4, None)
    if name[:length] != "jui"
}
_FILLER = re.compile(
    r"^(mon|tue|wed|thu|fri|sat|sun)[a-z]*\b|^[a-z]+(tag|woch)\b|(?<=\d)(st|nd|rd|th|er)\b|\b(de|of|at)\b"
)
_TIME = re.compile(
    r"(?:t|,? )(\d\d?):(\d\d)(?::(\d\d)(?:[.,]\d+)?)? ?(?:([ap])\.?m\.?)? ?(z|utc|gmt)? ?(?:([-+])(\d\d):?(\d\d)?)?$"
)


def looks_like_date(text: str) -> bool:
    return any(read_date(text, order) for order in ORDERS)


@lru_cache(maxsize=100_000)
def read_date(text: str, order: str) -> datetime | None:
    """`order` counts only where the text leaves it open. A month, quarter or week is its first day."""
    if not 5 <= len(text) <= 60:
        return None
    text = _plain(text)
    time = _TIME.search(text)
    with suppress(ValueError, OverflowError):
        day = _day(_FILLER.sub(" ", text[: time.start()] if time else text).strip(" ,."), order)
        if day and 1000 <= day.year <= 2500:
            return _at(day, time) if time else day
    return None


@lru_cache(maxsize=100_000)
def day_or_year(text: str) -> tuple[int, int] | None:
    """The month and the number of a date such as 15-Jan or Jan-15."""
    match sorted(re.split("[ ,./-]+", _FILLER.sub(" ", _plain(text[:60])).strip(" ,."))):
        case [number, month] if month in _MONTHS and re.fullmatch(r"[0-9]{1,2}", number):
            return _MONTHS[month], int(number)
    return None


def first_without_a_year(texts: Sequence[str]) -> int | None:
    """From row to row, days change within a month, while months change within a year."""
    found = {row: pair for row, text in enumerate(texts) if (pair := day_or_year(text))}
    if not found or not all(1 <= number <= 31 for _, number in found.values()):
        return None
    steps = [(one[0] != other[0], one[1] != other[1]) for one, other in pairwise(found.values())]
    return min(found) if steps.count((False, True)) > steps.count((True, False)) else None


def _plain(text: str) -> str:
    return "".join(c for c in unicodedata.normalize("NFKD", text.lower()) if not unicodedata.combining(c)).lstrip("'")


def _at(day: datetime, time: re.Match[str]) -> datetime:
    hour, minute, second, half, utc, sign, hours, minutes = time.groups()
    offset = timedelta(hours=int(hours or 0), minutes=int(minutes or 0)) * (-1 if sign == "-" else 1)
    return day.replace(
        hour=int(hour) % 12 + 12 * (half == "p") if half else int(hour),
        minute=int(minute),
        second=int(second or 0),
        tzinfo=timezone(offset) if utc or sign else None,
    )


def _year(digits: str) -> int:
    """Two digits mean a year from 1950 to 2049."""
    if len(digits) not in (2, 4):
        raise ValueError(digits)
    return int(digits) + (0 if len(digits) == 4 else 2000 if int(digits) < 50 else 1900)


def _day(text: str, order: str) -> datetime | None:
    match re.findall(r"\d+|[a-z]+", text) if re.fullmatch(r"[\da-z ,./年月日-]+", text) else []:
        case [year, "q", quarter] | ["q", quarter, year]:
            return datetime(_year(year), 3 * int(quarter) - 2, 1)
        case [year, "w", week]:
            return datetime.fromisocalendar(_year(year), int(week), 1)
        case [year, "m", month]:
            return datetime(_year(year), int(month), 1)
        case parts if named := [part for part in parts if part in _MONTHS]:
            return _in_month(_MONTHS[named[0]], [part for part in parts if part != named[0]])
        case [a, b] if 4 in (len(a), len(b)) and "," not in text:
            return datetime(_year(a), int(b), 1) if len(a) == 4 else datetime(_year(b), int(a), 1)
        case [a, b, c] if "," not in text:
            if len(a) == 4 or (order == "ymd" and len(c) < 4):
                return datetime(_year(a), int(b), int(c))
            if order != "ymd":
                return datetime(_year(c), *((int(b), int(a)) if order == "dmy" else (int(a), int(b))))
    return None


def _in_month(month: int, numbers: list[str]) -> datetime | None:
    match numbers:
        case [year]:
            return datetime(_year(year), month, 1)
        case [a, b]:
            return datetime(_year(a), month, int(b)) if len(a) == 4 else datetime(_year(b), month, int(a))
    return None


def date_from_number(number: float) -> datetime | None:
    """For a column that is known to hold dates: 2024, 202401, 20240131, a spreadsheet's day number, or Unix time."""
    with suppress(ValueError):
        if 10_000 <= number < 80_000:
            return datetime(1899, 12, 30) + timedelta(seconds=round(number * 86_400))
        if 10**8 <= number < 5 * 10**12:
            return datetime(1970, 1, 1) + timedelta(seconds=number if number < 5 * 10**9 else number / 1000)
        if number.is_integer() and len(digits := str(int(number))) in (4, 6, 8) and "1000" <= digits[:4] <= "2500":
            return datetime(int(digits[:4]), int(digits[4:6] or 1), int(digits[6:] or 1))
    return None
