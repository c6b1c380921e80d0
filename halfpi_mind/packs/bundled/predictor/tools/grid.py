"""From a file's bytes to rows of cells."""

import csv
import io
import re
import warnings
import zipfile
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from pathlib import Path

from halfpi_core import HalfPiError, decode_writing
from halfpi_core.packkit import Failure

from . import limits
from .options import listed, quoted

Cell = str | float | datetime
"""Only a workbook has cells that are not text. An empty cell is ""."""
Row = tuple[int, list[Cell]]
"""With its line number."""

_SAVE_AGAIN = "Save it as CSV or as .xlsx, with no password."


@dataclass(frozen=True)
class Grid:
    rows: list[Row]
    separator: str = ""
    sheet: str = ""
    aligned: bool = True
    """Every cell is surely in its column, since no row has more separators than another."""


def read_grids(path: Path, sheet: str = "") -> Iterator[Grid]:
    """One for a CSV file; for a workbook, the named sheet or else each visible one."""
    try:
        if not path.is_file():
            raise Failure(f"There is no file {quoted(path)}.", "Give `file` as a path in the workspace.")
        with path.open("rb") as file:
            data = file.read(limits.FILE_BYTES + 1)
    except OSError as error:
        raise Failure(f"{quoted(path)} cannot be read: {error.strerror}.", "Check its permissions.") from None
    if len(data) > limits.FILE_BYTES:
        raise Failure(f"The file is over {limits.FILE_BYTES >> 20} MiB.", "Give a part of it.")
    if data.startswith(b"PK\3\4"):
        yield from _sheets(data, sheet)
        return
    try:
        text = decode_writing(data)
    except HalfPiError:
        raise Failure(f"{quoted(path)} is neither CSV nor xlsx.", _SAVE_AGAIN) from None
    yield _delimited(text.replace("\ufeff", "").rstrip("\x1a"))


def _delimited(text: str) -> Grid:
    if declared := re.match(r'\s*"?sep=(.)"?[,;\t ]*(?=[\r\n])', text, re.I):
        separator, text = declared[1], re.sub(r"[^\r\n]", "", declared[0]) + text[declared.end() :]
    else:
        separator = max("\t;|,", key=lambda candidate: _evenness(text[:200_000], candidate))
    # The added line end is a row of its own, unless an open quotation mark swallows it.
    reader = csv.reader(io.StringIO(text + "\n\n", newline=""), delimiter=separator, skipinitialspace=True)
    widths = set()

    def rows() -> Iterator[Row]:
        start, end = 1, 0
        cells: list[str] = []
        try:
            for cells in reader:
                start, end = end + 1, reader.line_num
                widths.add(len(cells))
                yield start, [_text(cell) for cell in cells]
        except csv.Error:
            raise Failure(f"A cell on line {end + 1} is too long.", "Look for an unclosed quotation mark.") from None
        if cells:
            raise Failure(f"A quotation mark on line {start} is never closed.", "Close it or remove it.")

    kept = _bounded(rows())
    return Grid(kept, separator, aligned=len(widths - {0, 1}) == 1)


def _evenness(sample: str, separator: str) -> int:
    """How many of the first rows this separator splits into the same number of cells."""
    try:
        reader = csv.reader(io.StringIO(sample, newline=""), delimiter=separator, skipinitialspace=True)
        widths = Counter(len(row) for row in islice(reader, 300) if len(row) > 1)
    except csv.Error:
        return 0
    return widths.total() + max(widths.values(), default=0)


def _text(cell: str) -> str:
    text = " ".join(cell.replace("\u200b", "").split())
    return text[2:-1] if text.startswith('="') and text.endswith('"') else text


def _sheets(data: bytes, wanted: str) -> Iterator[Grid]:
    from openpyxl import load_workbook

    try:
        if sum(entry.file_size for entry in zipfile.ZipFile(io.BytesIO(data)).infolist()) > limits.UNPACKED_BYTES:
            raise Failure(f"The workbook unpacks to over {limits.UNPACKED_BYTES >> 20} MiB.", "Save one sheet as CSV.")
        with warnings.catch_warnings(action="ignore"):
            book = load_workbook(io.BytesIO(data), read_only=True, data_only=True)
        sheets = [
            sheet
            for sheet in book.worksheets
            if (
                sheet.title.strip().casefold() == wanted.strip().casefold()
                if wanted
                else sheet.sheet_state == "visible"
            )
        ]
        if not sheets:
            raise Failure(f"There is no sheet {quoted(wanted)}.", f"Set `sheet` to one of {listed(book.sheetnames)}.")
        for sheet in sheets:
            sheet.reset_dimensions()  # some programs write a wrong size
            rows = enumerate(([_stored(value) for value in row] for row in sheet.iter_rows(values_only=True)), 1)
            yield Grid(_bounded(rows), sheet=sheet.title if len(book.worksheets) > 1 else "")
    except Failure:
        raise
    except Exception as error:  # a damaged workbook raises whatever its zip or XML parser does
        raise Failure(f"This is not a readable xlsx workbook ({quoted(error)}).", _SAVE_AGAIN) from None


def _stored(value: object) -> Cell:
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        return float(value)
    return value if isinstance(value, datetime) else "" if value is None else _text(str(value))


def _bounded(rows: Iterable[Row]) -> list[Row]:
    """Without empty rows, and without empty cells at the end of a row."""
    kept, count = [], 0
    for line, cells in rows:
        while cells and cells[-1] == "":
            cells.pop()
        if cells:
            kept.append((line, cells))
        count += len(cells)
        if len(kept) > limits.ROWS or len(cells) > limits.COLUMNS or count > limits.CELLS:
            most = f"{limits.ROWS:,} rows, {limits.COLUMNS} columns and {limits.CELLS:,} cells"
            raise Failure(f"The table is too large at line {line}.", f"Give at most {most}.")
    return kept
