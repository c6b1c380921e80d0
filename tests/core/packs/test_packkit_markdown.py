"""Others' text stays text in Markdown."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from halfpi_core.packkit import markdown_link, markdown_text

PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"])
PIECES = [*"\\`*_[]()<>!#-+=|~&;.:1aé \n", "&amp;", "<b>", "http://a.test", "![a](b)", "---", "1. ", "__"]


@pytest.mark.slow
@settings(derandomize=True, max_examples=500, deadline=None, database=None)
@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join).filter(str.strip))
def test_any_text_is_one_paragraph_that_reads_as_it_did(text):
    opening, inline, _ = PARSER.parse(markdown_text(text))
    assert opening.type == "paragraph_open"
    assert [(each.type, each.content) for each in inline.children] == [("text", " ".join(text.split()))]


def test_ordinary_text_is_left_alone_and_long_text_is_cut():
    plain = "Fix read_file (again): Q&A, 3.5 > 2 - done."
    assert markdown_text(plain) == plain
    assert markdown_text("abc def", 5) == "abc…"
    assert "\x1b" not in markdown_text("\x1b[2J")


@pytest.mark.parametrize(
    ("url", "html"),
    [
        ("https://a.test/x) [y](z?a=1&b", '<a href="https://a.test/x%29%20%5By%5D%28z?a=1&amp;b">a]b</a>'),
        ("javascript:alert(1)", "a]b"),
        (None, "a]b"),
    ],
)
def test_a_link_leads_only_to_the_web(url, html):
    assert PARSER.renderInline(markdown_link("a]b", url)) == html
