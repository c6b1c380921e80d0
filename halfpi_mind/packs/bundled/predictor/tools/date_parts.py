"""Dates that are spread over columns: a year and a month, or a day and a time."""

import re
from collections.abc import Sequence

from .dates import looks_like_date
from .options import listed
from .table import Table, shown

_MONTH = re.compile(r"month|monat|mois|mes|月份?", re.I)
_QUARTER = re.compile(r"quarter|qtr|quartal|trimestre|季度", re.I)
_DAY = re.compile(r"day|tag|jour|día|日", re.I)
_TIME = re.compile(r"time|(uhr)?zeit|heure|hora|时间", re.I)
_FORMS = (("{} {} {}", (_MONTH, _DAY)), ("{} {}", (_MONTH,)), ("{} q{}", (_QUARTER,)), ("{} {}", (_TIME,)))


def with_whole_dates(table: Table, date: str, others: Sequence[str]) -> Table:
    """Only if rows share their `date`, and the further parts, which are among `others`, tell them all apart."""
    if len(set(table.columns[date])) == len(table.lines):
        return table
    for form, patterns in _FORMS:
        parts = [name for pattern in patterns for name in others if pattern.fullmatch(name)]
        if len(parts) != len(patterns):
            continue
        rows = zip(*(table.columns[name] for name in (date, *parts)), strict=True)
        whole = [form.format(*(shown(cell).lstrip("Qq").removesuffix(".0") for cell in row)) for row in rows]
        if len(set(whole)) == len(whole) and all(map(looks_like_date, whole)):
            columns = {name: cells for name, cells in table.columns.items() if name not in parts}
            columns[date] = [*whole]
            note = f"The dates are put together from {listed([date, *parts])}."
            return Table(columns, table.lines, table.separator, [*table.notes, note])
    return table
