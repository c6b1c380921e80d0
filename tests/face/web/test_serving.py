"""`halfpi web` as a process: its options, TLS, proxies, restarts and pairing from a terminal."""

import base64
import io
import os
import re
import shutil
import signal
import socket
import ssl
import subprocess
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import pexpect
import pytest
import segno
import trustme
from rich.color import Color

from tests.face.web.harness import event_ids, refusal
from tests.support.model_server import say
from tests.support.store import sql
from tests.support.ui import opened
from tests.support.web import Web
from tests.support.world import Face, spare_port, until

WHITE = Color.parse("#ffffff")
GUIDE = (Path(__file__).parents[3] / "docs" / "phone.md").read_text()


@pytest.fixture(scope="module")
def tls(tmp_path_factory):
    folder, authority, trust = tmp_path_factory.mktemp("tls"), trustme.CA(), ssl.create_default_context()
    files = SimpleNamespace(ca=folder / "ca.pem", cert=folder / "cert.pem", key=folder / "key.pem", trust=trust)
    certificate = authority.issue_cert("localhost", "127.0.0.1")
    authority.cert_pem.write_to_path(files.ca)
    authority.configure_trust(trust)
    certificate.cert_chain_pems[0].write_to_path(files.cert)
    certificate.private_key_pem.write_to_path(files.key)
    return files


def follow(client, conversation):
    return client.stream("GET", f"/api/conversations/{conversation}/events")


def drawn(rows):
    """The modules that half blocks stand for, without the margin."""
    lines = ([int(cell in inked) for cell in row] for row in rows for inked in ("▀█", "▄█"))
    return [line[3:-3] for line in lines if any(line)]


def modules(link):
    return [list(row) for row in segno.make_qr(link, error="l").matrix]


@pytest.mark.slow
def test_what_it_cannot_serve_safely_it_refuses_with_the_way_forward(world, tls):
    home = Face(world, "empty")
    for options, words in (
        (("--listen", "0.0.0.0:0"), "--tls-cert"),
        (("--listen", "127.0.0.1:0", "--url", "https://pi.example.org"), "--mind URL"),
        (("--url", "http://pi.example.org"), "needs TLS"),
        (("--tls-cert", tls.ca, "--tls-key", tls.key), "another certificate"),
    ):
        assert words in home.cli("web", *options, ok=False).stderr


@pytest.mark.slow
def test_under_its_own_tls_the_cookie_is_secure(shared, tls):
    web = Web(shared, "secure").start("--tls-cert", tls.cert, "--tls-key", tls.key)
    web.url = web.url.replace("http:", "https:")
    (cookie,) = web.browser(verify=tls.trust).cookies.jar
    assert (cookie.name, cookie.secure) == (f"__Host-halfpi-{web.port}", True)
    assert shared.call("invite", "face", "linked").web_url == f"https://localhost:{web.port}"
    assert web.kill(signal.SIGINT) == 0
    assert shared.call("invite", "face", "linked").web_url is None
    assert "No web Face is running" in shared.face.cli("web", "pair", ok=False).stderr


@pytest.mark.slow
def test_restarts_and_a_move_of_mind_are_ridden_out_and_streams_end_cleanly(world):
    world.start(hand=False)
    web, adopting = Web(world).start(), Web(world, "adopting", world.root / "adopting").start()
    token = adopting.token("script")
    adopting.restart()
    assert adopting.client(token).get("/api/session").json()["name"] == "script"

    script, phone, talk = web.client(token), web.browser("phone"), world.ask(say("One.")).conversation
    with follow(script, talk) as kept, follow(phone, talk) as revoked:
        lines, phones_lines = kept.iter_lines(), revoked.iter_lines()
        assert next(event_ids(phones_lines)) == 1
        world.mind.kill()
        status, words = refusal(script.get("/api/session"))
        assert status == 503 and "Mind" in words
        world.mind.port = spare_port()
        world.mind.start()
        script.post("/api/turns", json={"text": world.model.script(say("Moved.")), "conversation": talk})
        assert any('"reply"' in line and "Moved." in line for line in lines)

        script.delete("/api/devices/phone").raise_for_status()
        assert phone.get("/api/session").status_code == 401
        assert "event: failure" in list(phones_lines)
        with socket.create_connection(("127.0.0.1", web.port)) as slow:
            slow.sendall(b"POST /api/join HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n{")
            script.get("/api/session").raise_for_status()
            assert web.kill(signal.SIGTERM) == 0
        list(lines)  # a stream that is cut off raises
    assert web.start().client(token).get("/api/session").status_code == 200


def test_mind_forgets_tickets_that_have_long_expired(shared):
    def tickets(*statements):
        return [sql(shared, each) for each in (*statements, "select name from tickets")][-1]

    shared.call("invite", "face", "stale")
    assert ("stale",) in tickets("update tickets set expires_at = 0")
    shared.call("invite", "face", "fresh")
    assert tickets() == [("fresh",)]


@pytest.mark.slow
async def test_terminals_show_the_pairing_link_as_a_qr_code(world, terminal):
    world.start(top='web_url = "https://pi.example.org/"', hand=False)
    link = r"https://pi\.example\.org/pair#\w+"
    for command in (("web", "pair", "phone"), ("invite", "face", "phone")):
        child = terminal(world.face, *command, env={"TERM": "xterm"})
        child.expect(pexpect.EOF)
        rows = re.findall("\x1b\\[38;5;16;48;5;231m(.*)\x1b", child.before)
        assert drawn(rows) == modules(re.search(link, child.before)[0])
    assert re.fullmatch(link, world.face.json("invite", "face", "phone")["link"])
    assert "\x1b" not in world.face.cli("web", "pair").stdout
    async with opened(world.face, size=(100, 45)) as ui:
        ui.send("/web")
        await ui.sees("Sign in as browser", "▀", "works once")
        rows = [part.text for strip in ui.strips for part in strip if part.style and part.style.bgcolor == WHITE]
        assert drawn(rows) == modules(re.fullmatch(link, ui.app.clipboard)[0])


def caddy(folder, snippet, ports, tls):
    for name, port in ports.items():
        snippet = snippet.replace(f"{name} {{", f"localhost:{port} {{\nbind 127.0.0.1\ntls {tls.cert} {tls.key}")
    options = "{\nadmin off\nauto_https off\nocsp_stapling off\nservers {\nprotocols h1 h2\n}\n}\n"
    (folder / "Caddyfile").write_text(options + snippet)
    return "run", "--config", folder / "Caddyfile"


def nginx(folder, snippet, ports, tls):
    for port in ports.values():
        snippet = snippet.replace("listen 443", f"listen 127.0.0.1:{port}", 1)
    snippet = re.sub(r"/\S+/key.pem", str(tls.key), re.sub(r"/\S+/fullchain.pem", str(tls.cert), snippet))
    scratch = "".join(f"{kind}_temp_path {kind};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    top = "daemon off; master_process off; pid pid; events {}"
    (folder / "nginx.conf").write_text(f"{top} http {{ access_log off; {scratch}\n{snippet} }}")
    return "-p", folder, "-e", "stderr", "-c", "nginx.conf"


def accepts(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False


@pytest.mark.slow
@pytest.mark.parametrize(("proxy", "language"), [(caddy, "caddyfile"), (nginx, "nginx")])
def test_the_gateway_and_event_streams_work_behind_the_guides_proxies(shared, tls, proxy, language):
    if not (program := shutil.which(proxy.__name__, path=f"{os.environ['PATH']}:/usr/sbin")):
        pytest.skip(f"{proxy.__name__} is not installed")
    web = Web(shared, proxy.__name__, shared.root / proxy.__name__)
    front, gateway = ports = spare_port(), spare_port()
    snippet = re.search(f"```{language}\n(.*?)```", GUIDE, re.DOTALL)[1]
    snippet = snippet.replace(":15709", f":{web.port}").replace(":15708", f":{shared.mind.port}")
    arguments = proxy(web.home, snippet, {"halfpi.example.org": front, "mind.example.org": gateway}, tls)
    with (shared.root / f"{proxy.__name__}-proxy.log").open("wb") as log:
        process = subprocess.Popen([program, *arguments], env={"HOME": web.home}, stdout=log, stderr=log)
    shared.processes.append(process)
    until(lambda: process.poll() is not None or all(map(accepts, ports)), "the proxy")
    web.url = f"https://localhost:{front}"
    web.start("--url", web.url, "--mind", f"wss://localhost:{gateway}", env={"SSL_CERT_FILE": str(tls.ca)})

    phone, talk = web.browser(verify=tls.trust), shared.ask(say("One.")).conversation
    phone.headers["Origin"] = web.url
    segno.make_qr("x").save(png := io.BytesIO(), kind="png")
    image = {"data": base64.b64encode(png.getvalue() + bytes(3_000_000)).decode()}
    with follow(phone, talk) as stream:
        lines = stream.iter_lines()
        assert next(event_ids(lines)) == 1
        request = {"text": shared.model.script(say("Through.")), "conversation": talk, "images": [image]}
        assert (answer := phone.post("/api/turns", json=request)).is_success, answer.text
        assert any('"reply"' in line and "Through." in line for line in lines)
    assert [cookie.secure for cookie in phone.cookies.jar] == [True]
    web.kill()
    process.kill()
