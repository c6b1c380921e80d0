"""Giving a column its type. What one cell leaves open, the whole column decides; what that leaves open is refused."""

import re
import unicodedata
from collections import Counter
from datetime import UTC, datetime
from functools import cached_property

from halfpi_core.packkit import Failure

from .dates import ORDERS, date_from_number, day_or_year, first_without_a_year, looks_like_date, read_date
from .grid import Cell
from .numerals import Numeral, numeral
from .options import Options, quoted
from .spacing import spacing_of
from .table import Table, shown

_EMPTY = re.compile(r"|n/a|#n/a|#nv|null|nan|\\n|[-–—?.]+|#(div/0|value|ref|num|null)!|#name\?", re.I)
_NO_VALUE = re.compile(r"n\.?a\.?|none|nil|missing|unknown|tbd|k\.a\.|\W*-\W*", re.I)
"""Empty among numbers or dates. Among texts, NA may be North America."""
_DATE_NAME = re.compile(
    r"(.*[ _])?(date|datum|fecha|timestamp|datetime)"
    r"|ds|time|day|week|month|period|year|jahr|monat|année|año|日期|年份?",
    re.I,
)
_MOSTLY = 0.8


class Reader:
    """Each method reads one column, with None for an empty cell. A column that is never read cannot fail a run."""

    def __init__(self, table: Table, options: Options) -> None:
        self.table, self.options = table, options
        self.notes = list(table.notes)

    def kind(self, name: str) -> str:
        """`number`, `date`, `text` or `empty`."""
        cells = [cell for cell in self._values(name) if cell is not None]
        sample = cells[:: len(cells) // 500 + 1]
        if not sample:
            return "empty"
        numbers = [n for cell in sample if (n := _numeral(cell))]
        if len(numbers) >= _MOSTLY * len(sample):
            dated = _DATE_NAME.fullmatch(name) and all(map(_dated, sample))
            return "date" if dated else "number"
        dates = sum(
            isinstance(cell, datetime) or looks_like_date(shown(cell)) or bool(day_or_year(shown(cell)))
            for cell in sample
        )
        return "date" if dates >= _MOSTLY * len(sample) else "text"

    def texts(self, name: str) -> list[str | None]:
        """Spellings that differ only in letter case become the commonest of them."""
        texts = [unicodedata.normalize("NFC", shown(cell)) for cell in self.table.columns[name]]
        usual = {text.casefold(): text for text, _ in reversed(Counter(texts).most_common())}
        return [None if _EMPTY.fullmatch(text) else usual[text.casefold()] for text in texts]

    def numbers(self, name: str, *, strict: bool = True) -> list[float | None]:
        """Unless `strict`, a cell that is no number counts as empty, with a note."""
        cells = self._values(name)
        found = [None if cell is None else _numeral(cell) for cell in cells]
        if strays := [row for row, cell in enumerate(cells) if cell is not None and found[row] is None]:
            if strict:
                raise Failure(f"{self._at(name, strays[0])} is not a number.", "Correct it or empty it.")
            self.notes.append(
                f"{self._at(name, strays[0])} is not a number. Such cells ({len(strays)}) count as empty."
            )
        self._check_units(name, found)
        style = self._decimal_mark(name, found)
        values = [number.value(style) if number else None for number in found]
        for row, number in enumerate(found):
            if number and values[row] is None:
                raise Failure(
                    f"{self._at(name, row)} has no decimal {style}.", "Write the column's numbers in one way."
                )
        return values

    def dates(self, name: str) -> list[datetime | None]:
        cells = self._values(name)
        if (row := first_without_a_year([cell if isinstance(cell, str) else "" for cell in cells])) is not None:
            advice = "Save the dates with their years in four digits, as in 2026-01-31, or `ignore` the column."
            raise Failure(f"{self._at(name, row)} may be a day with no year.", advice)
        orders = ORDERS if self.options.date_order == "auto" else (self.options.date_order,)
        readings = {order: [None if cell is None else _date(cell, order) for cell in cells] for order in orders}
        best = min(readings.values(), key=lambda dates: dates.count(None))
        for row, cell in enumerate(cells):
            if cell is not None and best[row] is None:
                advice = "Write it as the others are written, or as in 2026-01-31."
                raise Failure(f"{self._at(name, row)} is not a date like the rest of its column.", advice)
        whole = {order: _naive(dates) for order, dates in readings.items() if dates.count(None) == cells.count(None)}
        return self._likeliest(name, whole)

    def _likeliest(self, name: str, readings: dict[str, list[datetime | None]]) -> list[datetime | None]:
        first, *others = readings.values()
        if all(other == first for other in others):
            return first
        filled = {order: spacing_of(filter(None, dates))[1] for order, dates in readings.items()}
        best, second = sorted(filled, key=filled.__getitem__, reverse=True)[:2]
        if filled[best] >= _MOSTLY and filled[second] < 0.5:
            return readings[best]
        if "ymd" in readings:  # two-digit years hardly ever come first
            return self._likeliest(name, {order: dates for order, dates in readings.items() if order != "ymd"})
        row = next(row for row, date in enumerate(first) if date != others[0][row])
        cause = f"{self._at(name, row)} may have the day or the month first, and no other date there settles it."
        raise Failure(cause, "Give `date_order=dmy` or `date_order=mdy`.")

    def _values(self, name: str) -> list[Cell | None]:
        return [None if isinstance(cell, str) and _says_nothing(cell) else cell for cell in self.table.columns[name]]

    def _at(self, name: str, row: int) -> str:
        return f"{quoted(shown(self.table.columns[name][row]))} in {quoted(name)} on line {self.table.lines[row]}"

    def _check_units(self, name: str, found: list[Numeral | None]) -> None:
        units = {number.unit: row for row, number in enumerate(found) if number and (number.point or number.comma)}
        if len(units.keys() - {""}) > 1 or units.keys() == {"", "%"}:
            one, other = (self._at(name, units[unit]) for unit in sorted(units)[-2:])
            raise Failure(f"{one} and {other} have different units.", "Use one unit in a column.")
        if "%" in units:
            self.notes.append(f"Percentages in {quoted(name)} are read as fractions: 12% is 0.12.")

    def _decimal_mark(self, name: str, found: list[Numeral | None]) -> str:
        if self.options.decimal != "auto":
            return self.options.decimal
        if marks := _marks(found):
            return marks.most_common(1)[0][0]
        row = next((row for row, number in enumerate(found) if number and number.point != number.comma), None)
        if row is None:
            return "point"
        if len(self._file_marks) == 1:
            return next(iter(self._file_marks))
        if self.table.separator == "," and "," not in shown(self.table.columns[name][row]):
            return "point"
        cause = f"{self._at(name, row)} may have decimals or thousands, and no other number settles it."
        raise Failure(cause, "Give `decimal=point` or `decimal=comma`.")

    @cached_property
    def _file_marks(self) -> set[str]:
        numeric = (cells for name, cells in self.table.columns.items() if self.kind(name) == "number")
        return {mark for cells in numeric for mark in _marks([_numeral(cell) for cell in cells])}


def _says_nothing(cell: str) -> bool:
    return bool(_EMPTY.fullmatch(cell) or (_NO_VALUE.fullmatch(cell) and not numeral(cell)))


def _marks(found: list[Numeral | None]) -> Counter[str]:
    """The decimal marks of the numbers that can be read in only one way."""
    return Counter("comma" if n.point is None else "point" for n in found if n and None in (n.point, n.comma))


def _numeral(cell: Cell) -> Numeral | None:
    return numeral(cell) if isinstance(cell, str) else Numeral(cell, cell) if isinstance(cell, float) else None


def _dated(cell: Cell) -> bool:
    return _date(cell, "dmy") is not None


def _date(cell: Cell, order: str) -> datetime | None:
    if isinstance(cell, datetime):
        return cell
    if isinstance(cell, float):
        return date_from_number(cell)
    if date := read_date(cell, order):
        return date
    return date_from_number(n.point or n.comma or 0.0) if (n := numeral(cell)) and not n.unit else None


def _naive(dates: list[datetime | None]) -> list[datetime | None]:
    """In UTC, unless all have one time of day or one offset: then the local dates are what was meant."""
    known = [date for date in dates if date]
    local = len({date.time() for date in known}) == 1 or len({date.utcoffset() for date in known}) == 1
    return [
        date and (date if local or not date.tzinfo else date.astimezone(UTC)).replace(tzinfo=None) for date in dates
    ]
