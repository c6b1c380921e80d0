import pytest

from halfpi_core import seconds_in


@pytest.mark.parametrize(
    ("span", "seconds"),
    [("0s", 0), (" 15m ", 900), ("1.5 h", 5400), ("1 hour 30 min", 5400), ("2w1d", 1_296_000), ("1y", 31_536_000)],
)
def test_a_span_is_read(span, seconds):
    assert seconds_in(span) == seconds


@pytest.mark.parametrize(
    "text", ["", "15", "h", "-1h", "6M", "3mo", "5ms", "1,5h", "1.h", "9" * 400 + "s", "2030-01-31"]
)
def test_what_may_mean_something_else_is_no_span(text):
    assert seconds_in(text) is None
