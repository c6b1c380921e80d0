"""Finding the table among a sheet's titles, notes and totals."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from pathlib import Path

from halfpi_core.packkit import Failure

from . import limits
from .dates import looks_like_date
from .grid import Cell, Grid, Row, read_grids
from .numerals import looks_like_number
from .options import Options, listed, quoted

_TOTALS = "(grand |sub-?)?totals?|totale|totaal|(gesamt|zwischen)?summe|gesamt|insgesamt|итого|всего|[合总總小][计計]"
_SUBTOTAL = re.compile(rf"(.* )?({_TOTALS}) ?:?", re.I)
_SUMMARY = re.compile(rf"({_TOTALS}|sum|average|avg|mean|median|min|max|count|mittelwert|moyenne|平均)\b.*", re.I)


@dataclass(frozen=True)
class Table:
    columns: dict[str, list[Cell]]
    lines: list[int]
    separator: str
    notes: list[str]

    def name(self, given: str, setting: str) -> str:
        """The column that a setting means, in any letter case."""
        for name in (given, *(name for name in self.columns if _key(name) == _key(given))):
            if name in self.columns:
                return name
        raise Failure(
            f"There is no column {quoted(given)}.", f"For `{setting}`, choose from {listed([*self.columns])}."
        )


def shown(cell: Cell) -> str:
    if isinstance(cell, datetime):
        return cell.isoformat(" ").removesuffix(" 00:00:00")
    return cell if isinstance(cell, str) else f"{cell:.15g}"


def read_table(options: Options) -> Table:
    """Of several sheets, the first that has the target, or else the longest."""
    best = Grid([])
    for grid in read_grids(Path(options.file).expanduser(), options.sheet):
        if len(grid.rows) > 10 and any(_has(row, options.target) for row in grid.rows[: limits.ROWS_ABOVE_HEADER]):
            return _table(grid, options.target)
        best = max(best, grid, key=lambda candidate: len(candidate.rows))
    return _table(best, options.target)


def _key(cell: Cell) -> str:
    return " ".join(unicodedata.normalize("NFKC", shown(cell)).casefold().replace("_", " ").split())


def _has(row: Row, name: str) -> bool:
    return bool(name) and _key(name) in map(_key, row[1])


def _filled(row: Row) -> list[Cell]:
    return [cell for cell in row[1] if cell != ""]


def _is_word(cell: Cell) -> bool:
    return isinstance(cell, str) and not looks_like_number(cell) and not looks_like_date(cell)


def _table(grid: Grid, target: str) -> Table:
    top = [row for row in grid.rows[: limits.ROWS_ABOVE_HEADER] if len(_filled(row)) > 1 or len(row[1]) > 1]
    if len(top) < 2:
        advice = "It needs a row of column names and rows of data, split by commas, semicolons, tabs or bars."
        raise Failure("The file holds no table of two or more columns.", advice)
    header = _header(top, target)
    if not _has(header, target) and not all(map(_is_word, _filled(header))):
        raise Failure("The table has no row of column names.", "Add one above the data.")
    below = [row for row in grid.rows if row[0] > header[0]]
    beside = [line for line, cells in below if grid.aligned and len(cells) > len(header[1])]
    if beside:
        below = [row for row in ((line, cells[: len(header[1])]) for line, cells in below) if _filled(row)]
    rows = _data(below, header)
    if not rows:
        raise Failure(f"There are no rows of data under the column names on line {header[0]}.", "Add some.")
    if wide := next((row for row in rows if len(row[1]) > len(header[1])), None):
        cause = f"Line {wide[0]} has {len(wide[1])} cells, but line {header[0]} names {len(header[1])} columns."
        raise Failure(cause, "Name every column, and put quotation marks around a value that holds the separator.")
    notes = [f"The table is on the sheet {quoted(grid.sheet)}."] if grid.sheet else []
    if left_out := sorted({row[0] for row in below} - {row[0] for row in rows}):
        notes.append(f"Left out as totals, notes or headings: line {_some(left_out)}.")
    if beside:
        notes.append(f"Cells to the right of the named columns are left out: line {_some(beside)}.")
    return Table(_columns(header, rows, target), [row[0] for row in rows], grid.separator, notes)


def _some(lines: list[int]) -> str:
    return ", ".join(map(str, lines[:10])) + ("…" if len(lines) > 10 else "")


def _header(top: list[Row], target: str) -> Row:
    """Of equally likely rows the first, unless that starts a short preamble which an empty line sets apart."""

    def likelihood(row: Row) -> tuple[bool, bool, int]:
        return _has(row, target), all(map(_is_word, _filled(row))), len(_filled(row))

    first = max(top, key=likelihood)
    rest = top[top.index(first) :]
    for count, (above, row) in enumerate(pairwise(rest[: len(rest) // 2]), 1):
        starts_a_table = row[0] > above[0] + 1 and not all(map(_is_word, _filled(rest[count + 1])))
        if starts_a_table and likelihood(row) == likelihood(first) and row[1] != first[1]:
            return row
    return first


def _data(rows: list[Row], header: Row) -> list[Row]:
    """Without repeated headers, comments, subtotals, a row of units, and the summaries and notes at the foot."""
    first = next(index for index, cell in enumerate(header[1]) if cell != "")
    labels = Counter(_filled(row)[0] for row in rows)
    names_rows = sum(_is_word(_filled(row)[0]) for row in rows[:200]) > len(rows[:200]) / 2

    def is_aside(row: Row, at_foot: bool) -> bool:
        label, *rest = _filled(row)
        if row[1] == header[1] or not isinstance(label, str):
            return row[1] == header[1]
        if _SUBTOTAL.fullmatch(label) and (
            not names_rows or labels[label] == 1 or len(rest) + 1 < len(header[1]) - first
        ):
            return True
        if at_foot and labels[label] == 1 and _SUMMARY.fullmatch(label):
            return True
        if label.startswith("#") and not rest:
            return True
        return (not rest or (at_foot and not names_rows and len(rest) + 1 < len(header[1]) - first)) and _is_word(label)

    kept = [row for row in rows if not is_aside(row, False)]
    while kept and is_aside(kept[-1], True):
        kept.pop()
    if (
        len(kept) > 2
        and all(map(_is_word, _filled(kept[0])))
        and not any(all(map(_is_word, _filled(r))) for r in kept[1:20])
    ):
        del kept[0]
    return kept


def _columns(header: Row, rows: list[Row], target: str) -> dict[str, list[Cell]]:
    columns: dict[str, list[Cell]] = {}
    for index, title in enumerate(header[1]):
        cells = [row[index] if index < len(row) else "" for _, row in rows]
        name = shown(title) or f"column {index + 1}"
        if title == "" and all(cell == "" for cell in cells):
            continue
        if name in columns and _key(name) == _key(target):
            raise Failure(f"Two columns are named {quoted(name)}.", "Rename one of them.")
        columns[f"{name} (column {index + 1})" if name in columns else name] = cells
    return columns
