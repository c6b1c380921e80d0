import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from halfpi_mind.models.text import compact
from halfpi_mind.models.tokens import estimate_tokens


@pytest.mark.slow
@settings(derandomize=True, database=None, deadline=None)
@given(st.text())
def test_the_estimate_covers_a_quarter_of_the_bytes_that_are_sent(text):
    assert estimate_tokens(text) * 4 >= len(compact(text).encode()) - len('""')


def test_chinese_counts_at_least_a_token_a_character_and_english_far_less():
    assert 1000 <= estimate_tokens("请读一下文件然后总结" * 100) <= 1500
    assert 1000 <= estimate_tokens("Read the file on my laptop, then sum up. " * 100) <= 1500
