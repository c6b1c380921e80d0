import numpy as np
import pytest

from halfpi_core.packkit import Call, Failure
from halfpi_mind.packs.bundled.predictor.tools import calls
from halfpi_mind.packs.bundled.predictor.tools.options import Options

pytestmark = pytest.mark.slow


def monthly(values):
    return {"date": np.datetime64("2000-01") + np.arange(len(values)), "y": values}


def noise(seed, *shape):
    return np.random.default_rng(seed).normal(size=shape)


def test_diabetes_is_predicted_and_its_held_out_rows_shape_nothing(analyse):
    from sklearn.datasets import load_diabetes

    table = load_diabetes(as_frame=True, scaled=False).frame
    table.loc[0, "target"] = None
    found = analyse(table, target="target")
    assert (found.task, found.wins, found.warnings) == ("regression", True, [])
    assert found.errors[found.model] == pytest.approx(np.sqrt(np.mean((found.plot.actual - found.plot.predicted) ** 2)))
    assert 45 < found.errors[found.model] < 65 < found.errors["the mean"] and 0.8 < found.covered < 0.97
    assert analyse(table.iloc[::-1, ::-1], target="target").errors == pytest.approx(found.errors)

    table["target"] += np.arange(len(table)) / 1000  # now a target tells its row
    before = analyse(table, target="target")
    table.loc[table.target.round(6).isin(before.plot.actual.round(6)), "target"] = 5000
    after = analyse(table, target="target")
    assert set(after.plot.actual) == {5000}
    assert (after.model, after.errors[after.model]) == (
        before.model,
        pytest.approx(np.sqrt(np.mean((before.plot.predicted - 5000) ** 2))),
    )


def test_wines_are_classified_and_an_id_and_a_leak_are_named(analyse, tmp_path):
    from sklearn.datasets import load_wine

    from halfpi_mind.packs.bundled.predictor.tools import chart, report

    table = load_wine(as_frame=True).frame
    table["target"] = table.target.map({0: "$a$", 1: "乙", 2: "c"})
    table["bottle"] = range(len(table))
    table["shelf"] = table.target.map({"$a$": 7, "乙": 3, "c": 5})
    table.loc[[0, 170], "target"] = None
    leaky, fair = analyse(table, target="target"), analyse(table, target="target", ignore=("Shelf",))
    assert "may give the answer away" in report.report(leaky) and "`shelf` alone" in leaky.warnings[0]
    assert fair.wins and not fair.suspect and fair.errors[fair.model] < 0.1
    assert "ids or free text: `bottle`" in fair.warnings[0] and "bottle" not in fair.method
    assert [(row[0], row[fair.header.index("prediction")]) for row in fair.predictions] == [(2, "$a$"), (172, "c")]
    chart.draw(fair, tmp_path / "chart.png")
    assert (tmp_path / "chart.png").read_bytes().startswith(b"\x89PNG")


def test_co2_is_forecast_whatever_the_order_of_its_rows_and_its_gaps(analyse):
    from statsmodels.datasets import co2

    table = co2.load_pandas().data.resample("MS").mean().round(2).reset_index(names="date")
    found = analyse(table[:-12], horizon=12)
    assert found.wins and found.baseline == "the same time last season"
    assert [row[0] for row in found.predictions] == [f"2001-{month:02}-01" for month in range(1, 13)]
    assert [row[1] for row in found.predictions] == pytest.approx(list(table.co2[-12:]), abs=1.5)
    assert analyse(table[:-12].dropna().sample(frac=1, random_state=0), horizon=12).predictions == found.predictions


def test_a_year_and_a_quarter_in_two_columns_make_a_series(analyse):
    from statsmodels.datasets import macrodata

    found = analyse(macrodata.load_pandas().data[["year", "quarter", "realgdp"]])
    assert (found.task, found.target, found.predictions[0][0]) == ("forecast", "realgdp", "2009-10-01")
    assert "The dates are put together from `year`, `quarter`." in found.warnings


def test_no_forecast_sees_its_future():
    from halfpi_mind.packs.bundled.predictor.tools.forecasters import baselines, models

    series = 50 + noise(0, 90).cumsum()
    other = np.concatenate([series[:61], series[61:] + 9])
    for method in models(12, 40, True) + baselines(12):
        assert method.paths(series, 40, np.array([39, 60]), 14) == pytest.approx(
            method.paths(other, 40, np.array([39, 60]), 14)
        )


def test_three_years_of_a_growing_season_are_enough(analyse):
    months = np.arange(39)
    truth = 100 + 2 * months + 30 * np.sin(months * np.pi / 6)
    found = analyse(monthly(truth[:36] + noise(0, 36)))
    assert found.wins and [row[1] for row in found.predictions] == pytest.approx(truth[36:], abs=4)


@pytest.mark.parametrize("seed", range(3))
def test_noise_and_a_random_walk_are_not_claimed(analyse, seed):
    walk = 100 + noise(seed, 120).cumsum()
    found = analyse(monthly(walk))
    assert not found.wins and found.used == "the last value"
    assert [row[1] for row in found.predictions] == [row[-1] for row in found.predictions]
    assert not analyse(monthly(noise(seed, 120))).wins
    a, b, y = noise(seed, 3, 100)
    target = [np.exp(y), np.where(y > 0, "yes", "no"), y][seed]
    table = {"a": a, "b": b, "y": target}
    assert not analyse({name: np.tile(values, 3) for name, values in table.items()}, target="y").wins  # with copies


@pytest.mark.parametrize("task", ["regression", "classification"])
def test_a_large_table_is_learnt_by_boosting(analyse, task):
    a, b, error = noise(0, 3, 4100)
    y = list(5 * a * b + error if task == "regression" else np.where(a * b > 0, "same", "other"))
    found = analyse({"a": [*a, 1, 1], "b": [*b, 1, -1], "y": [*y, None, None]}, target="y")
    assert (found.task, found.used) == (task, "gradient boosting")
    wanted = pytest.approx([5, -5], abs=1.5) if task == "regression" else ["same", "other"]
    assert [row[found.header.index("prediction")] for row in found.predictions] == wanted


def twice_a_day(**columns):
    return {"date": list(np.datetime64("2023-01-01") + np.arange(len(columns["y"])) // 2), **columns}


def test_a_regression_with_dates_is_tested_on_the_latest_rows(analyse):
    x, error = noise(0, 2, 400)
    table = twice_a_day(x=x, y=3 * x + error)
    table["date"][40] = None
    found = analyse({name: values[::-1] for name, values in table.items()}, target="y")
    assert (found.task, found.wins, found.baseline) == ("regression", True, "the mean")
    assert sorted(found.plot.actual) == pytest.approx(sorted(table["y"][300:]))
    assert "Rows with no `date` (1) were used only for fitting." in found.warnings


def test_knowing_the_level_of_a_drifting_target_is_no_win(analyse):
    x, error = noise(0, 2, 120)
    found = analyse(twice_a_day(x=x, y=np.repeat([0, 50, 20, 90], [20, 20, 20, 60]) + error / 10), target="y")
    assert not found.wins and found.baseline == "the last value"


def test_luck_passes_the_test_as_rarely_as_it_says():
    from halfpi_mind.packs.bundled.predictor.tools.evidence import CHANCE, chance_of_gain, chance_of_wins

    draws = noise(0, 600, 65)
    overlapping = [np.convolve(row, np.ones(6), "valid") for row in draws]
    for chances in (
        map(chance_of_gain, draws),
        map(chance_of_wins, draws),
        (chance_of_gain(g, 6) for g in overlapping),
    ):
        assert 0.005 < np.mean([chance < CHANCE for chance in chances]) < 0.05


def test_a_total_without_a_label_is_left_out(analyse):
    x = noise(0, 40).round(2)
    found = analyse({"x": [*x, None], "y": [*(x + 9), sum(x + 9)]}, target="y")
    assert found.predictions == [] and "Left out as a total: line 42." in found.warnings


@pytest.mark.parametrize(
    ("table", "given", "message"),
    [
        ({"x": range(40), "y": noise(0, 40)}, {"target": "y"}, "No column is left.*`x`"),
        ({"x": noise(0, 9), "y": noise(1, 9)}, {"target": "y"}, "Only 9 rows"),
        ({"x": noise(0, 40), "y": [1] * 40}, {"target": "y"}, "same in every row"),
        ({"x": noise(0, 40), "y": noise(1, 40)}, {}, "Which column"),
        ({"date": ["2024-01-01"] * 40, "y": noise(0, 40)}, {}, "Lines 2 and 3 are both for 2024-01-01"),
        (monthly(noise(0, 40)), {"horizon": 401}, "out of range"),
    ],
)
def test_a_table_that_allows_no_fair_test_is_refused(analyse, table, given, message):
    with pytest.raises(Failure, match=message):
        analyse(table, **given)


def test_a_comment_with_its_own_figures_is_sent_back_and_then_dropped(tmp_path):
    call = Call(
        state=tmp_path, scratch=tmp_path, output=tmp_path, steps={"analysis": "7"}, args={"comment": "99% right"}
    )
    with pytest.raises(Failure, match="`99%`"):
        calls.finish(call)
    assert (calls.finish(call).text, calls.finish(call).done) == ("7", True)


def test_settings_belong_to_their_file_and_a_schedule_without_one_is_quiet(tmp_path):
    folders = dict.fromkeys(("state", "scratch", "output"), tmp_path)
    settings = {"file": "a.csv", "decimal": "comma"}
    assert Options.of(Call(**folders, settings=settings, inputs={"horizon": 3})) == Options(**settings, horizon=3)
    assert Options.of(Call(**folders, settings=settings, inputs={"file": "b.csv"})) == Options(file="b.csv")
    result = calls.analyse(Call(**folders, trigger={"kind": "schedule"}))
    assert (result.done, result.failed, result.notify) == (True, False, False) and "--set file=" in result.text
