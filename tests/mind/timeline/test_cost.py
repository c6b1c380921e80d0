"""The queries use their indexes. SQLite's own steps are counted, so the machine's speed has no part in it."""

import pytest

from benchmarks.timeline import BOUNDED, GROWING, store_of


def steps_of_each(turns, folder):
    steps, ticks = {}, []
    with store_of(turns, folder) as reader:
        reader.connection.connection.driver_connection.set_progress_handler(lambda: ticks.append(1), 10)
        for name, query in (BOUNDED | GROWING).items():
            ticks.clear()
            assert query(reader) or "no entries" in name, name
            steps[name] = len(ticks)
    return steps


@pytest.mark.slow
def test_only_a_path_with_a_longer_history_costs_more_in_a_larger_store(tmp_path):
    small, large = steps_of_each(300, tmp_path), steps_of_each(1500, tmp_path)
    assert {name for name in small if large[name] > small[name] * 1.1 + 5} == set(GROWING)
