import csv

import pytest

from halfpi_core.packkit import csv_cell, write_csv


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1", "@A1", "  =1", "\uff1d1", '"=1'])
def test_no_cell_can_act_as_a_formula(text):
    assert (csv_cell(text), csv_cell(f"a;{text}"), csv_cell(f"\r{text}")) == (f"'{text}", f"a;'{text}", f"\\r{text}")


def test_a_file_has_guarded_texts_and_plain_numbers(tmp_path):
    write_csv(tmp_path / "a.csv", ["=name", "größe"], [["@Ann, Bo", -1.5], [None, float("nan")]])
    with (tmp_path / "a.csv").open(encoding="utf-8", newline="") as file:
        assert file.read(1) == "\ufeff"
        assert list(csv.reader(file)) == [["'=name", "größe"], ["'@Ann, Bo", "-1.5"], ["", ""]]


def test_a_write_that_fails_leaves_the_old_file(tmp_path):
    (tmp_path / "a.csv").write_text("old")
    with pytest.raises(ZeroDivisionError):
        write_csv(tmp_path / "a.csv", ["n"], ([1 / n] for n in (1, 0)))
    assert [(path.name, path.read_text()) for path in tmp_path.iterdir()] == [("a.csv", "old")]
