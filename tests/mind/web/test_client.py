import asyncio
import gzip
import itertools
import ssl
import threading
import zlib

import pytest
import trustme

from halfpi_core import HalfPiError, ToolFailed, ToolRefused
from halfpi_core.fetching import Guard, parse_url
from halfpi_core.fetching import _limits as limits
from tests.support.site import Site, page, redirect

PUBLIC = "93.184.216.34"


def get(board, url, *allowed):
    return board.client.get(parse_url(url), Guard(allowed))


@pytest.mark.parametrize("host", ["10.0.0.1", "[::ffff:7f00:1]", "inside.example"])
async def test_a_private_address_is_never_dialled_even_after_a_redirect(board, site, host):
    board.names["inside.example"] = ["192.168.0.9", "fd00::1"]
    with pytest.raises(ToolRefused, match="not a public address"):
        await get(board, f"http://{host}/")
    assert board.dialled == []
    site.pages["/"] = redirect(f"http://{host}/")
    with pytest.raises(ToolFailed, match=r"redirected.*not a public address"):
        await get(board, "http://a.example/")
    assert board.dialled == [(PUBLIC, 80)]


async def test_a_name_is_looked_up_once_and_only_its_checked_addresses_are_tried(board, site):
    board.names["a.example"], board.dead = ["10.0.0.1", "2606:4700::1", PUBLIC], {"2606:4700::1"}
    await get(board, "http://a.example:81/")
    assert (board.looked_up, board.dialled) == (["a.example"], [("2606:4700::1", 81), (PUBLIC, 81)])
    assert site.visits[0].headers["host"] == "a.example:81"


async def test_redirects_carry_no_cookie_and_come_to_an_end(board, site):
    site.pages |= {"/": redirect("next", Set_Cookie="a=1"), "/next": page("here"), "/loop": redirect("/loop")}
    assert (await get(board, "http://a.example/")).body == b"here"
    assert set(site.visits[1].headers) == {"host", "user-agent", "accept", "accept-encoding"}
    with pytest.raises(ToolFailed, match="more than 10 times"):
        await get(board, "http://a.example/loop")
    site.pages["/"] = redirect("file:///etc/passwd")
    with pytest.raises(ToolFailed, match="Only http"):
        await get(board, "http://a.example/")


@pytest.fixture
def secure(board, tmp_path, monkeypatch):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("a.example").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    with Site(context) as site:
        site.pages["/"], board.port = page("safe"), site.port
        yield site


async def test_the_certificate_is_checked_against_the_name(board, secure):
    assert (await get(board, "https://a.example/")).body == b"safe"
    with pytest.raises(ToolFailed, match="certificate that cannot be trusted"):
        await get(board, "https://b.example/")
    assert board.dialled == [(PUBLIC, 443)] * 2


async def test_a_proxy_is_given_the_checked_address_and_the_name_is_still_verified(board, secure):
    heads, served = [], asyncio.Event()

    async def pump(reader, writer):
        while data := await reader.read(65536):
            writer.write(data)
        writer.close()

    async def proxy(reader, writer):
        heads.append(await reader.readuntil(b"\r\n\r\n"))
        back, forth = await asyncio.open_connection("127.0.0.1", secure.port)
        writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
        await asyncio.gather(pump(reader, forth), pump(back, writer), return_exceptions=True)
        served.set()

    async with await asyncio.start_server(proxy, "127.0.0.1", 0) as server:
        board.port, board.proxies["https"] = server.sockets[0].getsockname()[1], "http://me:pw@proxy.example:3128"
        assert (await get(board, "https://a.example/")).body == b"safe"
        await served.wait()
    with pytest.raises(ToolRefused):
        await get(board, "https://10.0.0.1/")
    assert board.dialled == [("proxy.example", 3128)]
    assert heads[0].startswith(f"CONNECT {PUBLIC}:443 ".encode()) and b"Basic bWU6cHc=" in heads[0]


async def test_a_body_is_bounded_before_and_after_decompression(board, site, monkeypatch):
    monkeypatch.setattr(limits, "BODY_BYTES", 50_000)
    site.pages |= {
        "/endless": page(itertools.repeat(b"x" * 4096)),
        "/bomb": page(gzip.compress(b"x" * 20_000_000, 4), Content_Encoding="gzip"),
        "/raw": page(zlib.compress(b"x" * 50_000, wbits=-15), Content_Encoding="deflate"),
    }
    for path, cut in [("endless", True), ("bomb", True), ("raw", False)]:
        response = await get(board, f"http://a.example/{path}")
        assert (response.body, response.cut) == (b"x" * 50_000, cut)


async def test_a_server_that_never_finishes_is_given_up(board, site, monkeypatch):
    monkeypatch.setattr(limits, "REQUEST_TIME_S", 0.05)
    over = threading.Event()
    site.pages["/"] = page(b"" for _ in iter(over.wait, True))
    with pytest.raises(ToolFailed, match="did not finish"):
        await get(board, "http://a.example/")
    over.set()


async def test_each_failure_names_its_cause(board, site):
    board.names |= {"none.example": [], "dead.example": ["8.8.8.8"]}
    board.dead.add("8.8.8.8")
    site.pages |= {"/short": page("ab", Content_Length="9"), "/bad": page(b"\xff" * 9, Content_Encoding="gzip")}
    causes = {"none.example": "No address", "dead.example": "cannot be reached: no route"}
    for url, cause in (causes | {"a.example/short": "no whole answer", "a.example/bad": "damaged"}).items():
        with pytest.raises(HalfPiError, match=cause):
            await get(board, f"http://{url}")
