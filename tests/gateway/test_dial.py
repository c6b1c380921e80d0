import asyncio
import os
import socket
import ssl
import time
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from types import SimpleNamespace

import pytest
import trustme

from gateway_core import (
    DeviceRevoked,
    Identity,
    LinkClosed,
    Replaced,
    Timing,
    Unreachable,
    VersionMismatch,
    _dial,
    connected,
    dial,
    stay_connected,
)
from tests.gateway.stage import QUICK, listening, until


@asynccontextmanager
async def tcp_server(handle, **options):
    async def run(reader, writer):
        with suppress(ConnectionError, asyncio.IncompleteReadError):
            await handle(await reader.readuntil(b"\r\n\r\n"), reader, writer)
        writer.close()

    async with await asyncio.start_server(run, "127.0.0.1", 0, **options) as server:
        yield server.sockets[0].getsockname()[1]


def answering(answer):
    async def handle(_head, _reader, writer):
        writer.write(answer)

    return tcp_server(handle)


@pytest.fixture
async def tls(stage, tmp_path, monkeypatch):
    """The port of the stage's Hub behind TLS, from an authority that SSL_CERT_FILE names."""
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    authority.issue_cert("proxy.test").private_key_and_cert_chain_pem.write_to_path(tmp_path / "proxy.pem")
    authority.issue_cert("127.0.0.1", "mind.test").private_key_and_cert_chain_pem.write_to_path(tmp_path / "mind.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    async with listening(stage.hub.asgi, ssl_certfile=tmp_path / "mind.pem") as port:
        yield port


@pytest.fixture
async def proxy(tls, monkeypatch, tmp_path, request):
    """The requests to a CONNECT proxy in HTTPS_PROXY. It wants a password, and leads only to the TLS port."""
    heads, scheme, context = [], getattr(request, "param", "http"), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(tmp_path / "proxy.pem")

    async def carry(reader, writer):
        with suppress(ConnectionError):
            while data := await reader.read(65536):
                writer.write(data)
        writer.close()

    async def handle(head, reader, writer):
        heads.append(head)
        if not head.startswith(b"CONNECT ") or b"Proxy-Authorization: Basic bWU6aHVudGVyMg==" not in head:
            writer.write(b"HTTP/1.1 407 Proxy Authentication Required\r\n\r\n")
            return
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", tls)
        writer.write(b"HTTP/1.1 200 Connection established\r\n\r\n")
        await asyncio.gather(carry(reader, far_writer), carry(far_reader, writer))

    async with tcp_server(handle, ssl=context if scheme == "https" else None) as port:
        monkeypatch.setenv("HTTPS_PROXY", f"{scheme}://me:hunter2@127.0.0.1:{port}")
        yield heads


async def reaches(stage, url):
    async with connected(pairing := stage.enrol(url=url)) as (_, welcome):
        return welcome.device == pairing.device


async def test_wss_needs_a_trusted_certificate(stage, tls, monkeypatch):
    assert await reaches(stage, f"wss://127.0.0.1:{tls}")
    monkeypatch.delenv("SSL_CERT_FILE")
    with pytest.raises(Unreachable, match="certificate is not trusted") as caught:
        await reaches(stage, f"wss://127.0.0.1:{tls}")
    assert "SSL_CERT_FILE" in caught.value.advice


async def test_wss_goes_through_the_proxy_and_still_checks_the_name(stage, proxy):
    assert await reaches(stage, "wss://mind.test/halfpi")
    assert proxy[0].startswith(b"CONNECT mind.test:443 ")
    with pytest.raises(Unreachable, match="Hostname mismatch"):
        await reaches(stage, "wss://other.test")


@pytest.mark.parametrize("proxy", ["http", "https"], indirect=True)
async def test_a_named_proxy_is_reached_at_whichever_of_its_addresses_answers(stage, proxy, closed_port, monkeypatch):
    def resolve(host, port, *_):
        ports = [closed_port, port] if host == "proxy.test" else [port]
        return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", ("127.0.0.1", each)) for each in ports]

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    monkeypatch.setenv("HTTPS_PROXY", os.environ["HTTPS_PROXY"].replace("127.0.0.1", "proxy.test"))
    assert await reaches(stage, "wss://mind.test")
    assert len(proxy) == 1


async def test_no_proxy_and_plain_loopback_go_direct(stage, tls, proxy, monkeypatch):
    assert await reaches(stage, stage.url)
    monkeypatch.setenv("NO_PROXY", "example.test, 127.0.0.1")
    assert await reaches(stage, f"wss://127.0.0.1:{tls}")
    assert proxy == []


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("me:hunter2@127.0.0.1:{refusing}", r"through the proxy 127.*HTTP 407"),
        ("http://me:hunter2@127.0.0.1:{closed}", r"through the proxy 127.*refused"),
        ("ftp://me:hunter2@127.0.0.1", "proxy setting"),
        ("http://me:hunter2@127.0.0.1:port", "proxy setting"),
    ],
)
async def test_a_proxys_failure_is_named_without_its_password(stage, closed_port, monkeypatch, setting, cause):
    async with answering(b"HTTP/1.1 407 No\r\n\r\n") as port:
        monkeypatch.setenv("HTTPS_PROXY", setting.format(refusing=port, closed=closed_port))
        with pytest.raises(Unreachable, match=cause) as caught:
            await reaches(stage, "wss://mind.test")
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize(
    ("answer", "error", "cause"),
    [
        (b"HTTP/1.1 502 Bad Gateway\r\n\r\n", Unreachable, "HTTP 502"),
        (b"HTTP/1.1 302 Found\r\nLocation: /elsewhere\r\n\r\n", Unreachable, "HTTP 302"),
        (b"HTTP/1.1 426 Upgrade\r\n\r\n", Unreachable, "HTTP 426"),
        (b"HTTP/1.1 426 Upgrade\r\nhalfpi-protocol: halfpi.v2\r\n\r\n", VersionMismatch, "this device is too old"),
        (b"HTTP/1.1 426 Upgrade\r\nhalfpi-protocol: halfpi.v0\r\n\r\n", VersionMismatch, "Mind is too old"),
        (b"SSH-2.0-OpenSSH\r\n", Unreachable, "not a WebSocket handshake"),
        (b"", Unreachable, "closed without an answer"),
    ],
)
async def test_a_wrong_answer_is_described(stage, answer, error, cause):
    async with answering(answer) as port:
        with pytest.raises(error, match=cause):
            await reaches(stage, f"ws://127.0.0.1:{port}")


async def test_refusal_a_missing_tls_and_a_wrong_key_are_told_apart(stage, closed_port):
    with pytest.raises(Unreachable, match="connection refused"):
        await reaches(stage, f"ws://127.0.0.1:{closed_port}")
    with pytest.raises(Unreachable, match="TLS handshake failed"):
        await reaches(stage, f"wss://127.0.0.1:{stage.port}")
    with pytest.raises(Unreachable, match="different key"):
        await dial(replace(stage.enrol(), mind_key=Identity.generate().public_key))


async def test_a_hosts_addresses_are_all_tried_and_an_unknown_name_blames_dns(stage, closed_port, monkeypatch):
    known = {"second.test": [closed_port, stage.port], "neither.test": [closed_port, closed_port]}

    def resolve(host, *_):
        if host not in known:
            raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
        return [(socket.AF_INET, socket.SOCK_STREAM, 6, "", ("127.0.0.1", port)) for port in known[host]]

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    assert await reaches(stage, "ws://second.test")
    with pytest.raises(Unreachable, match=": connection refused"):
        await reaches(stage, "ws://neither.test")
    with pytest.raises(Unreachable, match="DNS look-up failed"):
        await reaches(stage, "ws://absent.test")


async def test_a_server_that_never_answers_is_given_up(stage, relay):
    relay.delay(100)
    with pytest.raises(Unreachable, match="no answer within"):
        await dial(stage.enrol(url=relay.url), timing=Timing(handshake_s=0.05))


async def test_closing_a_silenced_link_does_not_wait_for_the_peer(stage, relay):
    link, _ = await dial(stage.enrol(url=relay.url), timing=Timing(close_s=0.01, silence_s=1000))
    relay.silence()
    await asyncio.wait_for(link.close(), 9)  # the library by itself would take ten seconds
    assert link.closed


class Device:
    """Stays connected, with a `serve` that only cancellation ends."""

    def __init__(self, pairing, timing=QUICK):
        self.started = self.cancelled = 0
        self.outages = []
        self.task = asyncio.create_task(stay_connected(pairing, self.serve, self.outages.append, timing=timing))

    async def serve(self, _link, _welcome):
        self.started += 1
        try:
            await asyncio.Future()
        finally:
            self.cancelled += 1

    async def stop(self):
        self.task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await self.task
        assert self.cancelled == self.started


async def test_a_device_redials_through_an_outage_until_it_is_revoked(stage, relay):
    device = Device(pairing := stage.enrol(url=relay.url))
    await until(lambda: device.started)
    relay.refuse(True)
    relay.cut()
    await until(lambda: len(device.outages) >= 3)
    assert (device.cancelled, type(device.outages[0]), type(device.outages[1])) == (1, LinkClosed, Unreachable)
    relay.refuse(False)
    await until(lambda: device.started == 2)
    await stage.hub.drop(pairing.device)
    with pytest.raises(DeviceRevoked):
        await device.task
    assert device.cancelled == 2


async def test_a_device_backs_off_only_once_a_takeover_would_be_over(stage, relay, monkeypatch):
    pauses = []
    monkeypatch.setattr("random.uniform", lambda _, most: pauses.append(most) or 0.001)
    timing = replace(QUICK, dropped_redial_s=0.02, max_redial_s=9, silence_s=1000)
    device = Device(stage.enrol(url=relay.url), timing)
    await until(lambda: device.started)
    relay.refuse(True)
    relay.cut()
    await until(lambda: len(pauses) > 5)
    assert max(pauses) == 0.02
    monkeypatch.setattr("gateway_core._dial.time", SimpleNamespace(monotonic=lambda: time.monotonic() + 1000))
    await until(lambda: pauses[-1] == 9)
    await device.stop()


async def test_a_device_that_hears_nothing_replaces_its_own_stale_link(stage, relay):
    device = Device(stage.enrol(url=relay.url), replace(QUICK, silence_s=0.1))
    await until(lambda: device.started)
    relay.silence()
    await until(lambda: device.started >= 2)
    assert stage.peers[0].link.closed
    assert "Nothing was heard" in str(device.outages[0])
    await device.stop()


async def test_of_two_processes_with_one_key_the_older_gives_up(stage):
    older = Device(pairing := stage.enrol())
    await until(lambda: older.started)
    newer = Device(pairing)
    with pytest.raises(Replaced):
        await older.task
    await newer.stop()


async def test_an_unknown_key_is_final(stage):
    with pytest.raises(DeviceRevoked):
        await Device(replace(stage.enrol(), identity=Identity.generate())).task


async def test_serve_may_end_with_its_links_errors_but_its_own_bugs_are_raised(stage):
    endings = [ExceptionGroup("tasks", [LinkClosed("gone")]), None, KeyError("a bug")]

    async def serve(_link, _welcome):
        if error := endings.pop(0):
            raise error

    with pytest.raises(KeyError):
        await stay_connected(stage.enrol(), serve, timing=QUICK)


async def test_cancelling_waits_for_a_serve_that_is_already_cleaning_up(stage, relay):
    story, may_finish = [], asyncio.Event()

    async def serve(_link, _welcome):
        try:
            relay.cut()
            await asyncio.Future()
        finally:
            story.append("cleaning")
            await may_finish.wait()
            story.append("clean")

    task = asyncio.create_task(stay_connected(stage.enrol(url=relay.url), serve))
    task.add_done_callback(lambda _: story.append("returned"))
    await until(lambda: story)
    task.cancel()
    for _ in range(10):
        await asyncio.sleep(0)
    may_finish.set()
    await until(lambda: len(story) == 3)
    assert story == ["cleaning", "clean", "returned"] and task.cancelled()


async def test_pauses_grow_to_a_few_seconds_and_are_short_again_after_any_link(stage, relay, monkeypatch):
    ranges = []

    def no_pause(low, high):
        ranges.append((low, high))
        relay.refuse(len(ranges) < 8)
        return 0

    monkeypatch.setattr(_dial.random, "uniform", no_pause)
    relay.refuse(True)
    device = Device(stage.enrol(url=relay.url), Timing())
    await until(lambda: device.started)
    relay.cut()
    await until(lambda: device.started == 2)
    await device.stop()
    assert [high for _, high in ranges[:8]] == [0.1, 0.2, 0.4, 0.8, 1.6, 3, 3, 3]
    assert 0 < ranges[8][0] < ranges[8][1] < 1
