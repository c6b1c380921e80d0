import os
from importlib.util import find_spec

import pytest


@pytest.fixture(scope="session", autouse=True)
def statistics():
    if not all(map(find_spec, ("sklearn", "statsmodels", "matplotlib", "openpyxl"))):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("The `statistics` extra is not installed.")


@pytest.fixture
def analyse(tmp_path):
    """Analyses a data frame, or columns for one, saved as CSV."""
    import pandas as pd
    from threadpoolctl import threadpool_limits

    from halfpi_mind.packs.bundled.predictor.tools import analysis, options

    def run(table, **given):
        pd.DataFrame(table).to_csv(tmp_path / "table.csv", index=False)
        return analysis.analyse(options.Options(file=str(tmp_path / "table.csv"), **given))

    with threadpool_limits(1):
        yield run
