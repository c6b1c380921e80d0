"""From the options to a finding: which column, which task."""

import math
import warnings
from dataclasses import replace
from typing import Any

from halfpi_core.packkit import Failure

from .columns import Reader
from .date_parts import with_whole_dates
from .evidence import Finding
from .options import Options, listed, quoted
from .spacing import spacing_of
from .table import Table, read_table


def analyse(options: Options) -> Finding:
    reader = Reader(read_table(options), options)
    table = reader.table
    ignored = {table.name(name, "ignore") for name in options.ignore}
    names = [name for name in table.columns if name not in ignored]
    date = (
        table.name(options.date, "date") if options.date else next((n for n in names if reader.kind(n) == "date"), None)
    )
    target = table.name(options.target, "target") if options.target else ""
    if date and date != target and options.task in ("auto", "forecast"):
        table = with_whole_dates(table, date, [name for name in names if name not in (date, target)])
        reader, names = Reader(table, options), [name for name in names if name in table.columns]
    target = target or _only_choice(reader, names, date)
    date = None if date == target else date
    values = _values(reader, target)
    if _ends_in_a_sum(table, values):
        note = f"Left out as a total: line {table.lines[-1]}."
        columns = {name: cells[:-1] for name, cells in table.columns.items()}
        reader = Reader(Table(columns, table.lines[:-1], table.separator, [*table.notes, note]), options)
        values = _values(reader, target)
    others = [name for name in names if name not in (target, date) and reader.kind(name) != "empty"]
    task = _task(reader, values, date, others) if options.task == "auto" else options.task
    with warnings.catch_warnings(action="ignore"):  # a fit that does not converge shows in its measured error
        if task != "forecast":
            from .tabular import analyse_rows

            found = analyse_rows(reader, target, values, [*others, *([date] if date else [])], date, task)
        elif date:
            from .forecast import forecast

            found = forecast(reader, target, values, date, others)
        else:
            raise Failure("A forecast needs a column of dates.", f"Set `date` to one of {listed(others)}, or add one.")
    return replace(found, warnings=[*found.warnings, *dict.fromkeys(reader.notes)])


def _only_choice(reader: Reader, names: list[str], date: str | None) -> str:
    numeric = [name for name in names if name != date and reader.kind(name) == "number"]
    if date and len(numeric) == 1:
        return numeric[0]
    raise Failure("Which column is to be predicted?", f"Set `target` to one of {listed(names)}.")


def _values(reader: Reader, target: str) -> list[Any]:
    kind, task = reader.kind(target), reader.options.task
    if kind == "empty":
        advice = "Fill in the rows whose answer is known. If they are formulas, save the file from a spreadsheet."
        raise Failure(f"{quoted(target)} is empty.", advice)
    as_text = task == "classification" or (task == "auto" and kind == "text")
    values: list[Any] = reader.texts(target) if as_text else reader.numbers(target)
    if len(set(values) - {None}) == 1:
        raise Failure(
            f"{quoted(target)} is the same in every row.", "There is nothing to predict: choose another `target`."
        )
    return values


def _ends_in_a_sum(table: Table, values: list[Any]) -> bool:
    """A total that has no label, or one in a language that is not known here."""
    *above, last = values
    numbers = [value for value in above if isinstance(value, float)]
    if not isinstance(last, float) or len(numbers) < 10 or not math.isclose(last, sum(numbers), rel_tol=1e-4):
        return False
    return abs(last) > max(map(abs, numbers)) or any(cells[-1] == "" for cells in table.columns.values())


def _task(reader: Reader, values: list[Any], date: str | None, others: list[str]) -> str:
    known = {value for value in values if value is not None}
    if any(isinstance(value, str) for value in known):
        return "classification"
    if date:
        days = [day for day, value in zip(reader.dates(date), values, strict=True) if day and value is not None]
        if not others or reader.options.horizon or (len(set(days)) > 0.9 * len(days) and spacing_of(days)[1] >= 0.5):
            return "forecast"
    return "classification" if len(known) == 2 else "regression"
