import csv

import numpy as np
import pytest

from tests.support.model_server import call
from tests.support.pack_runs import completed, run_pack


@pytest.fixture(scope="module", autouse=True)
def enabled(statistics, module_world):
    module_world.face.cli("pack", "enable", "predictor")


@pytest.mark.slow
def test_a_spreadsheets_table_gives_a_report_a_chart_and_predictions(shared, tmp_path):
    from sklearn.datasets import load_diabetes

    table = load_diabetes(as_frame=True, scaled=False).frame
    script = shared.model.script(call("finish", comment="It is 99.9% right."), call("finish", comment="A rough guide."))
    table[script] = [f"=name{row}" for row in table.index]  # a column's name reaches the model
    table.loc[[0, 1], "target"] = None
    text = "Patients, März\n\n" + table.to_csv(sep=";", decimal=",", index=False)
    (shared.hand.work / "patients.csv").write_bytes(text.encode("cp1252"))
    shared.face.cli("pack", "configure", "predictor", "--set", "file=patients.csv", "--set", "target=Target")
    output = shared.face.json("pack", "run", "predictor")["output"]
    assert output.startswith("**The model beats the baseline.**") and "| Baseline: the mean |" in output
    assert output.endswith("which is opinion: A rough guide.") and "99.9" not in output

    shared.face.cli("pack", "download", "predictor", "--to", tmp_path)
    files = {path.name: path for path in tmp_path.rglob("*") if path.is_file()}
    assert files["chart.png"].read_bytes().startswith(b"\x89PNG")
    assert output.startswith(files["report.md"].read_text())
    rows = list(csv.DictReader(files["predictions.csv"].read_text("utf-8-sig").splitlines()))
    assert [(row["line"], row[script]) for row in rows] == [("4", "'=name0"), ("5", "'=name1")]
    assert all(float(row["low"]) < truth < float(row["high"]) for row, truth in zip(rows, (151, 75), strict=True))


@pytest.mark.slow
def test_a_random_walk_is_called_unbeaten_without_the_model(shared):
    walk = 100 + np.random.default_rng(0).normal(size=200).cumsum()
    lines = [f"{np.datetime64('2024-01-01') + day},{value:.2f}\n" for day, value in enumerate(walk)]
    (shared.hand.work / "walk.csv").write_text("day,price\n" + "".join(lines))
    asked = len(shared.model.requests)
    output = completed(shared, "predictor", file="walk.csv").output
    assert output.startswith("**The model does not beat the baseline.**") and "made with the last value" in output
    assert len(shared.model.requests) == asked


@pytest.mark.slow
def test_dates_that_could_be_either_fail_the_run_with_the_setting_to_give(shared):
    (shared.hand.work / "either.csv").write_text("day,sales\n01/02/2024,5\n03/04/2024,6\n")
    run = run_pack(shared, "predictor", file="either.csv")
    assert run.status == "failed" and "on line 2" in run.error and "date_order=dmy" in run.error
