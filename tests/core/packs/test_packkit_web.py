import subprocess
import sys

import pytest

from halfpi_core.packkit import Failure, Link, Web
from tests.support.site import Site, page, redirect


@pytest.fixture
def site():
    with Site() as site:
        yield site


def test_a_page_has_its_text_title_and_links(site):
    body = "<title>茶</title><nav><a href='about'>About\n us</a></nav><p>绿茶<script>x()</script>".encode("gbk")
    site.pages |= {"/": redirect("/a/"), "/a/": page(body, "text/html; charset=gbk", ETag='"1"')}
    got = Web([site.url]).get(site.url).checked()
    assert (got.url, got.body, got.headers["etag"], got.title) == (f"{site.url}/a/", body, '"1"', "茶")
    assert got.links == [Link(f"{site.url}/a/about", "About us")]
    assert "绿茶" in got.readable and "x()" in got.text and "x()" not in got.readable


def test_a_redirect_can_be_left_to_the_caller(site):
    site.pages |= {"/a/": redirect("../b"), "/b": page("here")}
    web = Web([site.url])
    assert web.get(f"{site.url}/a/", follow=False).location == f"{site.url}/b" and len(site.visits) == 1
    assert web.get(f"{site.url}/a/").location is None


def test_any_status_and_any_body_is_a_page(site):
    site.pages |= {"/same": page("", status=304), "/pdf": page(b"%PDF-1.7", "application/pdf")}
    web = Web(["127.0.0.0/8"])
    assert web.get(f"{site.url}/same").status == 304
    with pytest.raises(Failure, match="HTTP 404 Not Found"):
        web.get(f"{site.url}/none").checked()
    with pytest.raises(Failure, match="application/pdf, not text"):
        _ = web.get(f"{site.url}/pdf").readable


def test_a_private_host_must_be_named_at_each_redirect(site):
    site.pages["/"] = redirect(f"{site.url}/inner")
    with pytest.raises(Failure, match="not a public address"):
        Web().get(site.url)
    with pytest.raises(Failure, match=r"redirected elsewhere.*not a public address"):
        Web(["localhost"]).get(f"localhost:{site.port}")
    assert [visit.target for visit in site.visits] == ["/"]
    with pytest.raises(Failure, match="'a b' names no host"):
        Web(["a b"])


def test_a_key_does_not_follow_a_redirect_to_another_site(site):
    with Site() as other:
        site.pages |= {"/": redirect("/next"), "/next": redirect(other.url)}
        Web([site.url]).get(site.url, {"X-Key": "k", "If-None-Match": '"é"', "accept": "a/b"})
    seen = [visit.headers for visit in site.visits + other.visits]
    assert [headers.get("x-key") for headers in seen] == ["k", "k", None]
    assert all("if-none-match" in headers and headers["accept"] == "a/b" for headers in seen)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("module", "spared"), [("halfpi_hand.daemon", "halfpi_core.fetching"), ("halfpi_core.packkit", "httpcore lxml")]
)
def test_only_what_fetches_pays_for_the_imports(module, spared):
    loaded = subprocess.check_output([sys.executable, "-c", f"import sys, {module}; print(*sys.modules)"], text=True)
    assert not set(loaded.split()) & set(spared.split())
