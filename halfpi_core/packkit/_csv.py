"""CSV that is safe to open in a spreadsheet, whoever wrote its texts."""

import csv
import json
import math
import re
from collections.abc import Iterable
from pathlib import Path

from halfpi_core.console import printable

_FORMULA = re.compile(r'(^|;)(?=[\s"]*[-=+@\uff0b\uff0d\uff1d\uff20])')
"""Where a formula could begin. In many countries a spreadsheet starts a new cell at a semicolon."""


def csv_cell(value: object) -> str:
    """One line, with `'` wherever a formula could begin. An int or a float stays a number, even below zero."""
    if isinstance(value, int | float):
        return str(value) if isinstance(value, int) or math.isfinite(value) else ""
    text = json.dumps(value, ensure_ascii=False) if isinstance(value, dict) else "" if value is None else str(value)
    return _FORMULA.sub(r"\1'", printable(text, one_line=True))


def write_csv(path: Path, header: Iterable[object], rows: Iterable[Iterable[object]]) -> None:
    """Write the whole file or none of it. Its BOM tells Excel that it is UTF-8."""
    draft = path.with_name(f".{path.name}.part")
    try:
        with draft.open("w", encoding="utf-8-sig", errors="replace", newline="") as file:
            writer = csv.writer(file, quoting=csv.QUOTE_ALL)
            writer.writerow(map(csv_cell, header))
            writer.writerows(map(csv_cell, row) for row in rows)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
