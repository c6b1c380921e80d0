"""What is refused before any route runs, and the limits on callers."""

import asyncio
import json
import secrets
from contextlib import AsyncExitStack, suppress
from dataclasses import replace

import pytest
from starlette.requests import Request

from gateway_core import Identity, Ticket
from halfpi_core import check_web_url
from halfpi_face._web import limits
from halfpi_face._web.credentials import Token
from halfpi_face._web.errors import Rejected
from halfpi_face._web.site import Site
from tests.face.web.harness import bearer, refusal, served
from tests.support.world import PATIENCE_S, until

PUBLIC, JSON = "https://pi.example.org", {"Content-Type": "application/json"}


@pytest.fixture
async def client(shared, caplog):
    async with served(shared.mind.home) as client:
        yield client
    assert not [record.getMessage() for record in caplog.get_records("call") if record.exc_info]


def ticket(world, name=None):
    return world.call("invite", "face", name or f"face-{secrets.token_hex(4)}").ticket


async def token(world, client, name=None):
    return (await client.post("/api/join", json={"ticket": ticket(world, name)})).json()["token"]


async def exchange(client, data):
    """All that comes back for those bytes, until the server hangs up."""
    reader, writer = await asyncio.open_connection(client.base_url.host, client.base_url.port)
    writer.write(data)
    try:
        return await asyncio.wait_for(reader.read(), PATIENCE_S)
    except ConnectionError:
        return b""
    finally:
        writer.close()


@pytest.mark.parametrize(
    ("site", "peer", "headers", "outcome"),
    [
        (Site(), "127.0.0.1", {"host": "localhost:8000"}, "http://localhost:8000"),
        (Site(), "::1", {"host": "[::1]:15709"}, "http://[::1]:15709"),
        (Site(), "127.0.0.1", {"host": "rebound.example:15709"}, 421),
        (Site(), "127.0.0.1", {"host": "127.0.0.1.example"}, 421),
        (Site(), "127.0.0.1", {"host": "localhost@example.org"}, 400),
        (Site(), "127.0.0.1", {"host": "[:::]"}, 421),
        (Site(), "127.0.0.1", {}, 400),
        (Site(), "127.0.0.1", {"host": "127.0.0.1:15709", "x-forwarded-for": "192.0.2.7"}, 421),
        (Site(PUBLIC), "127.0.0.1", {"host": "PI.example.org"}, PUBLIC),
        (Site(PUBLIC), "127.0.0.1", {"host": "pi.example.org:8443"}, 421),
        (Site(PUBLIC), "127.0.0.1", {"host": "pi.example.org", "x-forwarded-proto": "http"}, 403),
        (Site(PUBLIC), "192.0.2.7", {"host": "pi.example.org"}, 403),
        (Site(PUBLIC), "192.0.2.7", {"host": "localhost", "x-forwarded-proto": "https"}, 421),
        (Site(PUBLIC), "192.0.2.7", {"host": "pi.example.org", "x-forwarded-proto": "https"}, PUBLIC),
        (Site("http://localhost"), "127.0.0.1", {"host": "localhost:443"}, "http://localhost:443"),
        (Site(None, ("*.example.org",)), "192.0.2.7", {"host": "pi.example.org:443"}, PUBLIC),
        (Site(None, ("*.example.org",)), "192.0.2.7", {"host": "a.pi.example.org"}, 421),
    ],
)
def test_it_answers_only_to_its_own_names_and_from_afar_only_under_tls(site, peer, headers, outcome):
    raw = [(name.encode(), value.encode()) for name, value in headers.items()]
    try:
        found = site.visit(Request({"type": "http", "client": (peer, 1), "headers": raw})).origin
    except Rejected as rejection:
        found = rejection.status
    assert found == outcome


def test_a_web_url_is_an_origin_under_tls():
    assert check_web_url(" HTTPS://Bücher.example:443/ ") == "https://xn--bcher-kva.example"
    assert check_web_url("http://[::1]:15709") == "http://[::1]:15709"
    for url in ("", "pi.example.org", "http://192.168.1.2", "https://a/b", "https://me@a", "https://a:x", "wss://a"):
        with pytest.raises(ValueError):
            check_web_url(url)


async def test_another_site_may_follow_a_link_and_nothing_else(shared, client):
    async def status(**headers):
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        return (await client.get("/api/session", headers=auth | headers)).status_code

    auth = bearer(await token(shared, client))
    assert await status(origin=str(client.base_url), sec_fetch_site="same-origin") == 200
    assert await status(sec_fetch_site="cross-site", sec_fetch_mode="navigate", sec_fetch_dest="document") == 200
    assert await status(sec_fetch_site="cross-site", sec_fetch_mode="navigate", sec_fetch_dest="iframe") == 403
    assert await status(sec_fetch_site="same-site", sec_fetch_mode="no-cors") == 403
    assert [await status(origin=origin) for origin in ("null", "http://127.0.0.1:1")] == [403, 403]
    assert await status(host="rebound.example") == 421
    form = {"Origin": "https://example.org", "Sec-Fetch-Mode": "navigate"}
    assert (await client.post("/api/join", json={"ticket": ticket(shared)}, headers=form)).status_code == 403


async def test_every_answer_has_the_security_headers(client):
    for path, host in (("/api/session", "localhost"), ("/none", "localhost"), ("/pair", "localhost"), ("/", "other")):
        headers = (await client.get(path, headers={"Host": host})).headers
        assert "default-src 'none'" in headers["content-security-policy"]
        assert "unsafe" not in headers["content-security-policy"]
        assert (headers["cache-control"], headers["x-content-type-options"]) == ("no-store", "nosniff")


async def test_a_body_must_be_json_and_within_its_limit(shared, client):
    async def chunks(size):
        for _ in range(size // 65_536 + 1):
            yield b" " * 65_536

    async def status(path, content, headers=JSON):
        return (await client.post(path, content=content, headers=headers)).status_code

    auth = JSON | bearer(await token(shared, client))
    assert await status("/api/join", json.dumps({"ticket": ticket(shared)}), {"Content-Type": "text/plain"}) == 415
    for body in (b"{", b"\xff", b"[" * 60_000, b'{"ticket": "\\ud800"}', b'{"ticket": ' + b"9" * 5000 + b"}"):
        assert await status("/api/join", body) == 400
    assert await status("/api/join", chunks(limits.SMALL_BODY_BYTES)) == 413
    assert await status("/api/turns", chunks(limits.SMALL_BODY_BYTES)) == 401
    assert await status("/api/turns", chunks(limits.BODY_BYTES), auth) == 413
    declared = (
        b"POST /api/turns HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\nContent-Length: 99999999999\r\n\r\n"
    )
    assert (await exchange(client, declared)).startswith(b"HTTP/1.1 413")


async def test_slow_and_broken_requests_are_cut_off(client, monkeypatch):
    monkeypatch.setattr(limits, "HEAD_S", 0.1)
    monkeypatch.setattr(limits, "SMALL_BODY_S", 0.2)
    head = b"POST /api/join HTTP/1.1\r\nHost: localhost\r\n"
    assert [await exchange(client, data) for data in (b"", head)] == [b"", b""]
    assert (await exchange(client, head + b"Content-Length: 9\r\n\r\n{")).startswith(b"HTTP/1.1 408")
    for rest in (b"Content-Length: x\r\n\r\n", b"Transfer-Encoding: chunked\r\n\r\nzz\r\n", b"Host: b\r\n\r\n"):
        assert (await exchange(client, head + rest)).startswith(b"HTTP/1.1 400")
    for path in (b"/static/%00", b"/static/../app.py", b"/static/" + b"a" * 5000, b"/%ff", b"//[", b"*"):
        answer = await exchange(client, b"GET %s HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n\r\n" % path)
        assert answer.startswith(b"HTTP/1.1 404"), path


@pytest.mark.parametrize("sent", [b"", b"POST /api/join HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n{"])
async def test_silent_connections_make_room_for_a_request(client, monkeypatch, sent):
    monkeypatch.setattr(limits, "CONNECTIONS", 3)
    silent = [await asyncio.open_connection(client.base_url.host, client.base_url.port) for _ in range(3)]
    for _, writer in silent:
        writer.write(sent)
    assert (await client.get("/api/session")).status_code == 401
    with suppress(ConnectionError):
        assert await asyncio.wait_for(silent[0][0].read(), limits.HEAD_S / 2) == b""
    for _, writer in silent:
        writer.close()


async def test_failed_attempts_to_pair_are_limited_for_each_address(shared, monkeypatch):
    async def status(text, address="192.0.2.1"):
        headers = {"Host": "pi.example.org", "X-Forwarded-For": f"{secrets.token_hex(4)}, {address}"}
        return (await client.post("/api/join", json={"ticket": text}, headers=headers)).status_code

    monkeypatch.setattr(limits, "PAIRING_FAILURES", 2)
    guess = replace(Ticket.parse(ticket(shared)), secret="guess").encode()
    async with served(shared.mind.home, url=PUBLIC) as client:
        assert [await status("junk") for _ in range(3)] == [400, 400, 429]
        assert [await status(ticket(shared)) for _ in range(3)] == [200, 200, 200]
        assert [await status(guess) for _ in range(3)] == [403, 403, 429]
        assert await status(ticket(shared), "192.0.2.2") == 200
        monkeypatch.setattr(limits, "PAIRING_WINDOW_S", 0)
        assert await status(ticket(shared)) == 200


async def test_made_up_tokens_take_no_room_and_keep_nobody_out(shared, client, monkeypatch):
    monkeypatch.setattr(limits, "LINKS", 1)
    monkeypatch.setattr(limits, "STRANGERS_WAITING_PER_ADDRESS", 10)
    monkeypatch.setattr(limits, "STRANGER_REST_S", PATIENCE_S)
    real = await token(shared, client)
    made_up = [Token.parse(real).model_copy(update={"seed": secrets.token_hex(32)}).encode() for _ in range(12)]
    flood = [asyncio.create_task(client.get("/api/session", headers=bearer(each))) for each in made_up]
    answers = asyncio.as_completed(flood)
    assert sorted([(await next(answers)).status_code for _ in range(4)]) == [401, 401, 429, 429]
    assert (await client.get("/api/session", headers=bearer(real))).status_code == 200
    assert sum(request.done() for request in flood) == 4
    for request in flood:
        request.cancel()
    await asyncio.wait(flood)


@pytest.mark.slow
async def test_links_are_bounded_and_expire_but_a_stream_keeps_its_own(shared, client, monkeypatch):
    def online():
        return {device.name for device in shared.call("devices") if device.online} & {"one", "two", "three"}

    async def status(name):
        return (await client.get("/api/session", headers=auth[name])).status_code

    async def follow(name):
        return await streams.enter_async_context(client.stream("GET", events, headers=auth[name]))

    monkeypatch.setattr(limits, "LINKS", 2)
    monkeypatch.setattr(limits, "REQUESTS_PER_KEY", 2)
    auth = {name: bearer(await token(shared, client, name)) for name in ("one", "two", "three")}
    events = f"/api/conversations/{shared.ask().conversation}/events"
    async with AsyncExitStack() as streams:
        await follow("one")
        assert [await status("two"), await status("three")] == [200, 200]
        await asyncio.to_thread(until, lambda: online() == {"one", "three"})
        monkeypatch.setattr(limits, "LINK_IDLE_S", 0)
        assert [await status("one"), await status("three")] == [200, 200]
        await asyncio.to_thread(until, lambda: online() == {"one"})
        await follow("two")
        await follow("two")
        assert "2 devices" in refusal(await client.get("/api/session", headers=auth["three"]))[1]
        assert "2 requests and streams" in refusal(await client.get("/api/session", headers=auth["two"]))[1]
    await asyncio.to_thread(until, lambda: not online())


@pytest.mark.parametrize("settled_by", ["option", "mind", "face", "hand", "first ticket"])
async def test_once_its_mind_is_settled_it_dials_no_other_address(shared, tmp_path, settled_by):
    async def status(given):
        return (await client.post("/api/join", json={"ticket": given.encode()})).status_code

    dialled = []
    home = {"mind": shared.mind.home, "face": shared.face.home, "hand": shared.hand.home}.get(settled_by, tmp_path)
    async with (
        await asyncio.start_server(lambda _, writer: dialled.append(writer.close()), "127.0.0.1", 0) as trap,
        served(home, mind=shared.mind.url if settled_by == "option" else None) as client,
    ):
        if settled_by == "first ticket":
            await token(shared, client)
        ours = replace(Ticket.parse(ticket(shared)), url=f"ws://127.0.0.1:{trap.sockets[0].getsockname()[1]}")
        other = replace(ours, mind_key=Identity.generate().public_key)
        assert [await status(other), await status(ours)] == [403, 200]
        foreign = Token.for_ticket(other, None).encode()
        assert (await client.get("/api/session", headers=bearer(foreign))).status_code == 401
    assert not dialled
