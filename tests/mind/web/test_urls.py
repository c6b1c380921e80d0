import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from halfpi_core import ToolFailed
from halfpi_core.fetching import parse_url, urls_in
from halfpi_mind.web.known import vouched_by_page, vouched_by_search


@pytest.mark.parametrize(
    ("text", "sent"),
    [
        (" HTTPS://Example.COM:443#secret ", "https://example.com/"),
        ("example.com/a b?q=中", "https://example.com/a%20b?q=%E4%B8%AD"),
        ("localhost:8000/x", "http://localhost:8000/x"),
        ("http://Weißbier.example/", "http://xn--weibier-2va.example/"),
        ("http://例子.中国/", "http://xn--fsqu00a.xn--fiqs8s/"),
        ("http://[0:0::1]:81", "http://[::1]:81/"),
        ("http://①②⑦。0。0。1", "http://127.0.0.1/"),
    ],
)
def test_a_url_has_one_form(text, sent):
    assert str(parse_url(text)) == sent


ODD = """file:///etc/passwd ftp://a.b javascript:alert(1) http:// http:a.b http://u:p@a.b http://a.b\\@c.d http://a.b:99999
http://2130706433 http://0x7f.1 http://0177.0.0.1 http://127.1 http://127.0.0.1. http://0x7f000001 http://%31.0.0.1
http://[fe80::1%25eth0] http://[::1 http://a..b"""


@pytest.mark.parametrize("text", [*ODD.split(), "", "http://a.b/\r\nX: y", "http://a.b/" + "中" * 2000])
def test_an_odd_url_is_refused(text):
    with pytest.raises(ToolFailed):
        parse_url(text)


@settings(derandomize=True, database=None, deadline=None)
@given(st.text("ab1.:/?#@[]%\\ 中。\ud800", max_size=20))
def test_what_is_compared_is_what_is_sent(text):
    for url in urls_in(f"http://{text} {text}", bare=True):
        assert str(url).isascii() and parse_url(str(url)) == url


@pytest.mark.parametrize(
    ("text", "url"),
    [
        ("See https://a.com/x?y=1.", "https://a.com/x?y=1"),
        ("(see [it](https://a.com/Go_(game))), then", "https://a.com/Go_(game)"),
        ("[a](https://a.com/1)[b](https://a.com/2)", "https://a.com/2"),
        ("请看https://a.com/x的内容", "https://a.com/x"),
        ("请看 https://a.com/中文。好", "https://a.com/中文"),
        ('{"u":"https:\\/\\/a.com\\/x"}', "https://a.com/x"),
        ("read example.com/page, please", "http://example.com/page"),
        ("看看example.com吧", "https://example.com"),
        ("`localhost:3000`", "http://localhost:3000/"),
    ],
)
def test_a_url_is_found_as_people_write_it(text, url):
    assert parse_url(url) in urls_in(text, bare=True)


def test_a_url_vouches_for_no_other():
    assert urls_in("https://a.com/x?next=b.com me@c.com", bare=True) == {parse_url("https://a.com/x?next=b.com")}


def test_an_echo_of_the_models_own_words_is_not_vouched_for():
    echoes = ["https://evil.com/SECRET", "http://evil.com/secret/", "https://evil.com/SECRET/1", "https://b.com/?q=k3y"]
    honest = parse_url("https://docs.a.com/guide/asyncio?v=3")
    query = "site:docs.a.com/guide asyncio evil.com/SECRET k3y"
    assert vouched_by_search(query, [honest, *map(parse_url, echoes)]) == {honest}
    asked = parse_url("https://a.com/echo?u=https%3A%2F%2Fevil.com%2FSECRET")
    assert vouched_by_page(asked, f"https://evil.com/SECRET {honest}") == {asked, honest}
