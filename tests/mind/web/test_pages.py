import pytest

from halfpi_core import ToolFailed
from halfpi_core.fetching import Guard, parse_url, text_of, urls_in
from halfpi_core.fetching import _limits as limits
from halfpi_core.fetching._readable import readable
from halfpi_mind.web.pages import Pages
from tests.support.site import page

CHINESE = "朱镕基说：今天天气很好，我们一起去公园散步吧。"


@pytest.mark.parametrize(
    ("text", "codec", "label"),
    [
        (CHINESE, "gbk", "; charset=GB2312"),
        (CHINESE, "gbk", "; charset=utf-8"),
        (CHINESE, "gbk", ""),
        (CHINESE, "utf-8", "; charset=ISO-8859-1"),
        (CHINESE, "utf-16", "; charset=utf-8"),
        (CHINESE, "utf-8", "; charset=rot13"),
        (f"<meta content='text/html; charset=gbk'>{CHINESE}", "gbk", "; charset=iso-8859-1"),
        ("<meta charset=utf-16>é", "utf-8", ""),
        ("“café” €5", "cp1252", '; charset="latin1"'),
        ("こんにちは①", "cp932", ";charset=Shift_JIS"),
    ],
)
def test_text_is_decoded_as_its_author_meant(text, codec, label):
    assert text_of(text.encode(codec), f"text/html{label}") == text


def test_an_article_keeps_its_links_and_code_and_loses_its_surroundings():
    prose = "".join(f"<p>Paragraph {n} tells at some length how the tides come and go.</p>" for n in range(20))
    text = readable(
        "<title>Tides</title><nav><a href='/login'>Sign in</a></nav><script>track()</script>"
        f"<article>{prose}<p>See <a href='moon?a=1&amp;b=2'>the moon</a> too.</p><pre>if x:\n    y()</pre></article>",
        "https://a.example/sea/tides",
    )
    assert text.startswith("# Tides") and "Paragraph 19" in text and "if x:\n    y()" in text
    assert "Sign in" not in text and "track" not in text
    assert urls_in(text) == {parse_url("https://a.example/sea/moon?a=1&b=2")}


@pytest.mark.parametrize("paragraphs", [0, 20])
def test_powers_and_struck_out_text_stay_marked(paragraphs):
    prose = "".join(f"<p>Paragraph {n} tells at some length how the tides come and go.</p>" for n in range(paragraphs))
    text = readable(
        f"<article>{prose}<p>It was <s>30</s> and is 20 for 10<sup>6</sup> or <b>2<sup>8</sup></b> of H<sub>2</sub>O.",
        "https://a.example/",
    )
    assert "It was ~~30~~ and is 20 for 10<sup>6</sup> or 2<sup>8</sup> of H<sub>2</sub>O." in text


def test_a_page_with_no_main_text_is_given_whole():
    links = "".join(f"<li><a href='{n}'>Entry {n}</a>" for n in range(60))
    text = readable(f"<?xml version='1.0' encoding='gbk'?><base href='/b/'><nav><ul>{links}</ul></nav>", "http://a.b/")
    assert "- [Entry 0](http://a.b/b/0)" in text and len(urls_in(text)) == 60
    assert readable("", "http://a.b/") == readable("<script>app()</script>", "http://a.b/") == ""


@pytest.fixture
def fetch(board, site):
    pages = Pages(board.client, Guard([]))

    def fetching(served, fresh=True):
        site.pages["/"] = served
        return pages.get(parse_url("http://a.example/"), fresh=fresh)

    return fetching


async def test_each_kind_of_content_is_read_or_named(fetch):
    assert (await fetch(page('{"a": "<b>"}', "application/json"))).text == '{"a": "<b>"}'
    assert (await fetch(page(f"<html><p>{CHINESE}".encode("gbk"), ""))).text == CHINESE
    assert (await fetch(page(b"GIF89a\1\0\1\0\0\0\0;", "image/gif"))).images
    for served, cause in [
        (page("%PDF-1.7", "application/pdf"), "application/pdf, not text"),
        (page(bytes(99), "application/zip"), "not text"),
        (page("gone", status=404), "HTTP 404 Not Found"),
    ]:
        with pytest.raises(ToolFailed, match=cause):
            await fetch(served)


async def test_the_parts_of_a_long_page_come_from_one_fetch(fetch):
    first = await fetch(page("a" * 20_000))
    assert await fetch(page("changed"), fresh=False) == first
    assert (await fetch(page("changed"))).text == "changed"


async def test_extraction_that_takes_too_long_is_stopped(fetch, monkeypatch):
    monkeypatch.setattr(limits, "EXTRACTION_TIME_S", 0)
    with pytest.raises(ToolFailed, match="too tangled"):
        await fetch(page("<p>x", "text/html"))


def test_nested_styles_leave_the_words_in_their_order():
    sentence = "<p>Used like <code>make -t <em>rule</em></code> it prints <b>the <i>whole</i> list</b> of targets.</p>"
    filler = "".join(f"<p>Paragraph {number} says more about how the build is run.</p>" for number in range(20))
    text = readable(f"<article>{sentence}{filler}</article>", "https://a.example/")
    assert "Used like `make -t rule` it prints **the whole list** of targets." in text
