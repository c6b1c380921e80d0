import re
from datetime import datetime, timedelta

import pytest

from halfpi_core.packkit import Failure
from halfpi_mind.packs.bundled.predictor.tools import limits
from halfpi_mind.packs.bundled.predictor.tools.columns import Reader
from halfpi_mind.packs.bundled.predictor.tools.date_parts import with_whole_dates
from halfpi_mind.packs.bundled.predictor.tools.options import Options
from halfpi_mind.packs.bundled.predictor.tools.spacing import spacing_of
from halfpi_mind.packs.bundled.predictor.tools.table import read_table

CLEAN = "day,town,sales\n2024-01-02,Köln,1234.5\n2024-01-13,Zürich,-7\n2024-02-01,Köln,\n"
GERMAN = "day;town;sales\r\n02.01.2024;Köln;1.234,50 €\r\n13.01.2024;Zürich;-7,00 €\r\n01.02.2024;Köln;\r\n"


@pytest.fixture
def read(tmp_path):
    def run(data, **given):
        (tmp_path / "file").write_bytes(data if isinstance(data, bytes) else data.encode())
        options = Options(file=str(tmp_path / "file"), target="sales", **given)
        return Reader(read_table(options), options)

    return run


def column(*cells):
    return "n;sales\n" + "".join(f"{n};{cell}\n" for n, cell in enumerate(cells))


def check(reader):
    assert reader.dates("day") == [datetime(2024, 1, 2), datetime(2024, 1, 13), datetime(2024, 2, 1)]
    assert (reader.texts("town"), reader.numbers("sales")) == (["Köln", "Zürich", "Köln"], [1234.5, -7, None])


@pytest.mark.parametrize(
    "data",
    [
        CLEAN,
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        GERMAN.encode("cp1252"),
        f"sep=;\r\n{GERMAN}",
        f"Umsatz, 2024;;\r\nStand;heute;\r\n;;\r\n{GERMAN}Summe;;1.227,50 €\r\n\r\nQuelle: Kasse\r\n",
        'day,town,sales\n1/2/24,Köln,"$1,234.50"\nSubtotal,,1234.5\n1/13/24,Zürich,($7)\n2/1/24,KÖLN,#N/A\nAverage,,9\n',
        'day,town,sales\n"Jan 2, 2024",Köln,1 234.5\n13-Jan-24,Zürich,−7\n2024年2月1日,Köln,n/a\n',
        "day,town,sales\n45293,Köln,1.2345E+03\nday,town,sales\n45304,Zürich,7-\n45323,Köln,-\n",
    ],
)
def test_a_table_as_it_is_saved_reads_like_a_clean_one(read, data):
    check(read(data))


def test_a_workbook_is_read_from_the_sheet_with_the_table(read, tmp_path):
    from openpyxl import Workbook

    book = Workbook()
    book.active.append(["Read me"])
    sheet = book.create_sheet("Data")
    for row in (["Sales"], [], ["day", "town", "sales"], [datetime(2024, 1, 2), "Köln", 1234.5]):
        sheet.append(row)
    for row in (["13.01.2024", "Zürich", "-7"], [datetime(2024, 2, 1), "Köln"], ["Total", None, "=SUM(C4:C6)"]):
        sheet.append(row)
    book.save(tmp_path / "book.xlsx")
    check(read((tmp_path / "book.xlsx").read_bytes()))
    with pytest.raises(Failure, match="no sheet `Other`"):
        read((tmp_path / "book.xlsx").read_bytes(), sheet="Other")


def test_a_category_named_total_or_average_is_data(read):
    towns = ["Total", "Average", "Total", "Average"]
    assert read("town,sales\n" + "".join(f"{town},1\n" for town in towns)).texts("town") == towns


def test_the_column_or_a_setting_decides_what_a_cell_leaves_open(read):
    assert read(column("1.234", "2,5")).numbers("sales") == [1234, 2.5]
    assert read(column("1.234", "2.5")).numbers("sales") == [1.234, 2.5]
    assert read(column("1.234", "2"), decimal="comma").numbers("sales") == [1234, 2]
    assert read(column("12,5 %", "0")).numbers("sales") == [0.125, 0]
    assert read(column("01/02/2024", "03/04/2024"), date_order="mdy").dates("sales")[0] == datetime(2024, 1, 2)
    months = [datetime(year, month, 1) for year in (2023, 2024) for month in range(1, 13)]
    for spelling in ("%d/%m/%Y", "%m/%d/%y", "%b-%y", "%Y-%m", "%m/%Y", "%Y%m%d"):
        assert read(column(*(month.strftime(spelling) for month in months))).dates("sales") == months


@pytest.mark.parametrize(
    ("data", "method", "message"),
    [
        (column("01/02/2024", "03/04/2024"), "dates", "`01/02/2024` in `sales` on line 2.*date_order=dmy"),
        (column("13/02/2024", "02/13/2024"), "dates", "line 3 is not a date like the rest"),
        (column("1.234", "2"), "numbers", "`1.234` in `sales` on line 2.*decimal=comma"),
        (column("1.5", "2.5", "2,5"), "numbers", "line 4 has no decimal point"),
        (column("$1", "€2"), "numbers", "different units"),
        (column("1", "about 2"), "numbers", "`about 2` in `sales` on line 3 is not a number"),
        (column("1", '"2', "3"), "numbers", "line 3 is never closed"),
        ("n,sales\n1,2\n2,3,5\n3,4\n", "numbers", "Line 3 has 3 cells"),
        ("1,2\n3,4\n", "numbers", "no row of column names"),
        ("", "numbers", "no table"),
        (b"PK\3\4 cut short", "numbers", "not a readable xlsx"),
        (b"\xd0\xcf\x11\xe0" + bytes(range(256)), "numbers", "neither CSV nor xlsx"),
        (("a," * limits.COLUMNS + "sales\n") * 3, "numbers", "too large at line 1"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_cannot_be_settled_is_refused_with_its_place(read, data, method, message):
    with pytest.raises(Failure) as refusal:
        getattr(read(data), method)("sales")
    assert re.search(message, f"{refusal.value} {refusal.value.advice}")


@pytest.mark.parametrize("step", ["h", "D", "B", "W", "MS", "ME", "QE", "YS"])
def test_a_series_goes_on_at_its_own_step(step):
    import pandas as pd

    dates = list(pd.date_range("2023-01-04", periods=40, freq=step).to_pydatetime())
    spacing, _ = spacing_of(dates[:7] + dates[9:30])
    assert [spacing.date(position) for position in range(40)] == dates


@pytest.mark.parametrize("spelling", ["{0:%d-%b}", "{0.day}-{0:%b}", "{0:%b %d}", "{0:%d. %B}"])
@pytest.mark.parametrize("days", [25, 365])
def test_a_day_without_a_year_is_not_taken_for_a_year(read, spelling, days):
    reader = read(column(*(spelling.format(datetime(2023, 1, 1) + timedelta(day)) for day in range(days))))
    assert reader.kind("sales") == "date"
    with pytest.raises(Failure, match="on line 2 may be a day with no year"):
        reader.dates("sales")


def test_a_dash_with_a_currency_is_the_accounting_formats_zero(read):
    assert read(column(" $ 1,200.50 ", " $ -   ", "-")).numbers("sales") == [1200.5, 0, None]
    assert read(column(" 1.200,50 € ", " -   € ")).numbers("sales") == [1200.5, 0]


def test_cells_beside_the_table_are_left_out_if_none_can_have_slipped(read, tmp_path):
    from openpyxl import Workbook

    saved = (
        "day,town,sales,,,\n2024-01-02,Köln,1234.5,,Mean,613\n2024-01-13,Zürich,-7,,,\n2024-02-01,Köln,,,,\n,,,,ask,\n"
    )
    book = Workbook()
    for line in saved.splitlines():
        book.active.append(line.split(","))
    book.save(tmp_path / "book.xlsx")
    for data in (saved, (tmp_path / "book.xlsx").read_bytes()):
        check(reader := read(data))
        assert reader.notes == ["Cells to the right of the named columns are left out: line 2, 5."]
    with pytest.raises(Failure, match="Line 3 has 3 cells"):
        read("n,sales,\n1,2,\n2,3,500,\n3,4,\n")


@pytest.mark.parametrize("above", ["Metric;Sales\nCurrency;EUR\n\n", "Report;Sales\nSaved;2024-03-01\n;\n"])
def test_a_preamble_as_wide_as_the_table_is_not_its_header(read, above):
    reader = read(above + column(*range(30)) + "\nSummary;Sales\nMean;14\n")
    assert [*reader.table.columns] == ["n", "sales"]


@pytest.mark.parametrize(
    ("step", "parts"),
    [
        ("MS", {"Year": "%Y", "Month": "%B"}),
        ("MS", {"Monat": "%m", "Jahr": "%Y"}),
        ("QS", {"year": "%Y", "quarter": "Q{}"}),
        ("QS", {"year": "%Y", "quarter": "{}"}),
        ("D", {"Year": "%Y", "Month": "%m", "Day": "%d"}),
        ("h", {"Date": "%Y-%m-%d", "Time": "%H:%M"}),
    ],
)
def test_a_date_in_several_columns_is_put_together(read, step, parts):
    import pandas as pd

    dates = list(pd.date_range("2023-01-01", periods=40, freq=step))
    rows = [",".join(date.strftime(part).format(date.quarter) for part in parts.values()) + ",1" for date in dates]
    reader = read("\n".join([",".join([*parts, "sales"]), *rows]))
    date = next(name for name in parts if reader.kind(name) == "date")
    whole = with_whole_dates(reader.table, date, [name for name in parts if name != date])
    assert [*whole.columns] == [date, "sales"]
    assert Reader(whole, reader.options).dates(date) == dates
