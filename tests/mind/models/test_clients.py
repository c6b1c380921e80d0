"""Mind's own HTTP client, against servers that answer with given bytes."""

import asyncio
import gzip
import ssl
import zlib
from contextlib import aclosing, asynccontextmanager

import httpx
import pytest
import trustme

from halfpi_mind.models import limits
from halfpi_mind.models.failures import connection_failure
from halfpi_mind.models.inflating import body_of
from halfpi_mind.models.openai.clients import client_for

OK = b"HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nok"
PACKED = gzip.compress(b"ok", mtime=0)


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    for name in ("http", "https", "all", "no"):
        monkeypatch.delenv(f"{name}_proxy", raising=False)
        monkeypatch.delenv(f"{name}_proxy".upper(), raising=False)


@asynccontextmanager
async def serving(answer, *, hang_up=False, tls=None):
    """Yields its port, and the heads of the requests on each connection. It answers as soon as it has a head."""
    connections = []

    async def serve(reader, writer):
        connections.append(heads := [])
        try:
            while True:
                heads.append(await reader.readuntil(b"\r\n\r\n"))
                writer.write(answer)
                await reader.readexactly(2)
                if hang_up:
                    break
        except (asyncio.IncompleteReadError, OSError):
            pass
        finally:
            writer.close()

    server = await asyncio.start_server(serve, "127.0.0.1", 0, ssl=tls)
    try:
        yield server.sockets[0].getsockname()[1], connections
    finally:
        server.close()


def encoded(coding, body):
    return b"HTTP/1.1 200 OK\r\nContent-Encoding: %b\r\nContent-Length: %d\r\n\r\n%b" % (coding, len(body), body)


async def post(client):
    async with client.post({"Authorization": "Bearer key"}, b"{}") as response:
        return response.status_code, b"".join([piece async for piece in body_of(response)])


@pytest.mark.parametrize(
    ("answer", "hang_up", "connections"),
    [
        (OK, False, 1),
        (b"HTTP/1.1 103 Early Hints\r\n\r\n" + OK, False, 1),
        (b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n1\r\no\r\n1\r\nk\r\n0\r\n\r\n", False, 1),
        (encoded(b"gzip", PACKED), False, 1),
        (encoded(b"UTF-8", b"ok"), False, 1),
        (encoded(b"Deflate", zlib.compress(b"ok")), False, 1),
        (b"HTTP/1.0 200 OK\r\n\r\nok", True, 3),
        (OK.replace(b"OK\r\n", b"OK\r\nConnection: close\r\n"), False, 3),
        (OK + b"HTTP/1.1 408 Request Timeout\r\n\r\n", False, 3),
    ],
)
async def test_a_connection_is_used_again_only_if_nothing_is_left_on_it(answer, hang_up, connections):
    async with serving(answer, hang_up=hang_up) as (port, seen):
        client = client_for(f"http://127.0.0.1:{port}/v1/x?y=1")
        assert [await post(client) for _ in range(3)] == [(200, b"ok")] * 3
        await client.close()
    assert len(seen) == connections
    assert seen[0][0].startswith(b"POST /v1/x?y=1 HTTP/1.1\r\nHost: 127.0.0.1:%d\r\n" % port)


@pytest.mark.parametrize(
    ("answer", "said"),
    [
        (b"", "hung up without a response"),
        (OK[:-1], "without sending complete message body"),
        (b"SSH-2.0-OpenSSH\r\n\r\n", "illegal status line"),
        (b"HTTP/1.1 200 OK\r\nX: " + b"x" * 200_000, "too long"),
        (encoded(b"gzip, gzip", gzip.compress(PACKED)), "not asked for"),
        (encoded(b"gzip", b"plain"), "incorrect header"),
        (encoded(b"gzip", PACKED + b"more"), "past its end"),
    ],
    ids=["nothing", "cut", "not HTTP", "endless head", "packed twice", "not packed", "packed and more"],
)
async def test_a_broken_response_is_a_lost_connection(answer, said):
    async with serving(answer, hang_up=True) as (port, _):
        with pytest.raises(httpx.HTTPError) as caught:
            await post(client_for(f"http://127.0.0.1:{port}/"))
    assert said in str(failure := connection_failure(caught.value)) and failure.retry


@pytest.fixture
def tls(tmp_path):
    """A server's, for 127.0.0.1. Its authority is in ca.pem."""
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    return tls


@pytest.mark.parametrize("scheme", ["http", "https"])
async def test_a_large_body_arrives_whole_at_a_slow_reader(scheme, tls, tmp_path, monkeypatch):
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    body, tls = bytes(range(256)) * 40_000, tls if scheme == "https" else None
    async with serving(b"HTTP/1.0 200 OK\r\n\r\n" + body, hang_up=True, tls=tls) as (port, _):
        client, received = client_for(f"{scheme}://127.0.0.1:{port}/"), b""
        async with client.post({}, b"{}") as response, aclosing(response.aiter_bytes()) as pieces:
            async for piece in pieces:
                received += piece
                await asyncio.sleep(0.001)
    assert received == body


async def test_a_compressed_body_comes_in_small_pieces():
    async with serving(encoded(b"gzip", gzip.compress(bytes(5_000_000)))) as (port, _):
        client = client_for(f"http://127.0.0.1:{port}/")
        async with client.post({}, b"{}") as response:
            sizes = [len(piece) async for piece in body_of(response)]
        await client.close()
    assert (sum(sizes), max(sizes)) == (5_000_000, limits.INFLATED_PIECE_BYTES)


async def test_a_certificate_must_be_trusted_and_name_the_host(tls, tmp_path, monkeypatch):
    async def refusal(url):
        with pytest.raises(httpx.HTTPError) as caught:
            await post(client_for(url))
        return str(connection_failure(caught.value))

    async with serving(OK, tls=tls) as (port, seen):
        assert "cannot be trusted" in await refusal(f"https://127.0.0.1:{port}/")
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
        assert "mismatch" in await refusal(f"https://localhost:{port}/")
        client = client_for(f"https://127.0.0.1:{port}/")
        assert [await post(client) for _ in range(2)] == [(200, b"ok")] * 2
        await client.close()
    assert [len(heads) for heads in seen if heads] == [2]
    async with serving(b"HTTP/1.0 200 OK\r\n\r\nok", hang_up=True, tls=tls) as (port, _):
        assert await post(client_for(f"https://127.0.0.1:{port}/")) == (200, b"ok")


async def test_a_proxy_is_used_where_one_is_set(monkeypatch):
    async with serving(OK) as (port, seen):
        monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{port}")
        client = client_for("http://model.invalid/v1")
        assert await post(client) == (200, b"ok")
        await client.close()
    assert seen[0][0].startswith(b"POST http://model.invalid/v1 ")
