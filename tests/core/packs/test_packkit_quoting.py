import pytest

from halfpi_core.packkit import Quotable

SOURCE = Quotable(
    """# Report
The [**bridge**](<https://a.example/b(1).aspx>) opened in [March
1932](https://a.example/x_(y)),[3] and it wasn’t cheap: it cost $6.25 million, 40% over.
> The ﬁrst deck is not safe for lorries. Its paint is non-toxic and well-
known, down to −5 °C, over 10² m. The café can't open.
大桥于1932年通车，并不便宜。यह पुल नया है. He paused… then left.
"""
    + "Rivets and wages. " * 40
    + "The last word."
)


@pytest.mark.parametrize(
    "quotation",
    [
        "The bridge opened in March 1932, and it wasn't cheap",
        "“the  bridge\u00a0opened\nin March 1932.”",
        "[T]he bridge opened … it cost $6.25 million",
        "...opened in March [...] 40% over . . . The first deck…",
        "is not safe [sic] for lorries",
        "non‑toxic and well-known, down to -5 °C",
        "The cafe\u0301 can‘t open",
        "大桥于 1932 年通车,并不便宜",
        "大桥于……通车",
        "यह पुल नया है",
        "paused... then",
    ],
)
def test_the_same_words_are_found_however_they_are_typed(quotation):
    assert SOURCE.holds(quotation)


@pytest.mark.parametrize(
    "quotation",
    [
        "The bridge opened in May 1932",
        "The bridge in March opened",
        "ridge opened",
        "it was cheap",
        "it cost $6",
        "it cost $62.5 million",
        "it cost £6.25 million",
        "25 million",
        "40 over",
        "deck is safe for lorries",
        "deck is … safe for lorries",
        "toxic and well-known",
        "down to 5 °C",
        "over 102 m",
        "The café can",
        "it cost … The bridge",
        "The bridge … safe",
        "The bridge opened … The last word",
        "The [old] bridge opened",
        "通车，便宜",
        "通车，并……便宜",
        "यह पल नया है",
    ],
)
def test_changed_words_are_not(quotation):
    assert not SOURCE.holds(quotation)


def test_a_quotation_with_no_words_is_in_no_text():
    assert not Quotable("").holds("…") and not SOURCE.holds("-- !")


def test_a_power_is_not_run_into_its_number():
    source = Quotable("Over 10<sup>6</sup> cars give 10<sup>−3</sup> of the CO<sub>2</sub> here.")
    assert source.holds("Over 10⁶ cars give 10⁻³ of the CO₂") and source.holds("the CO2 here")
    assert not source.holds("Over 106 cars")
