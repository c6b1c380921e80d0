"""The browser pack's parts that need no browser."""

import asyncio
import socket
import tomllib
from pathlib import Path

import pytest

from halfpi_core.packkit import Failure
from halfpi_mind.packs.bundled.browser.tools import chromium, content, files, limits, mailbox
from halfpi_mind.packs.bundled.browser.tools.domains import Domains
from halfpi_mind.packs.bundled.browser.tools.gate import Gate
from tests.support.site import Site


@pytest.mark.parametrize(
    ("entry", "host", "port", "allowed"),
    [
        ("example.com", "example.com", 443, True),
        ("*.Example.com", "WWW.example.com.", 80, True),
        ("https://example.com/login?a=1", "example.com", 443, True),
        ("a.test b.test", "b.test", 443, True),
        ("bücher.example", "xn--bcher-kva.example", 443, True),
        ("[::1]:8080", "::1", 8080, True),
        ("nas:8443", "nas", 8443, True),
        ("nas:8443", "nas", 443, False),
        ("example.com:443", "example.com", 80, False),
        ("example.com", "example.com", 22, False),
        ("example.com", "badexample.com", 443, False),
        ("example.com", "example.com.bad.test", 443, False),
        ("example.com", "bad.test\0.example.com", 443, False),
        ("www.example.com", "example.com", 443, False),
        ("com", "example.com", 443, False),
    ],
)
def test_what_an_entry_covers(entry, host, port, allowed):
    assert Domains([entry]).allow(host, port) is allowed


@pytest.mark.parametrize("entry", ["*", "file:///etc", "a.test:port", "ann@a.test", "0.1", "ex*.com", "https://"])
def test_an_entry_that_is_no_domain_is_named(entry):
    with pytest.raises(Failure, match=r"allowed_domains has .* not a domain"):
        Domains([entry])


def test_a_password_needs_https_unless_the_entry_says_http():
    domains = Domains(["a.test", "http://nas:81"])
    good = ["https://a.test/", "https://id.a.test/x", "http://nas:81/"]
    bad = ["http://a.test/", "https://b.test/", "https://a.test@b.test/", "about:srcdoc", "blob:https://a.test/1", ""]
    assert [url for url in good + bad if domains.allow_password(url)] == good


async def test_a_subdomain_with_a_private_address_must_be_listed_itself(monkeypatch):
    real, notes = socket.getaddrinfo, []
    monkeypatch.setattr(socket, "getaddrinfo", lambda _, *rest, **options: real("127.0.0.1", *rest, **options))
    with Site() as site:
        async with Gate(Domains([f"a.test:{site.port}"]), notes.append).listening() as proxy:
            codes = []
            for name in (b"in.a.test", b"a.test"):
                reader, writer = await asyncio.open_connection("127.0.0.1", int(proxy.rpartition(":")[2]))
                writer.write(b"\5\1\0\5\1\0\3" + bytes([len(name)]) + name + site.port.to_bytes(2))
                codes.append((await reader.readexactly(12))[3])
                writer.close()
    assert codes == [2, 0]
    assert len(notes) == 1 and "its address is private" in notes[0]


@pytest.mark.parametrize(
    ("suggested", "name"),
    [
        ("../../.bashrc", "bashrc"),
        ("C:\\x\\-rf $(id).txt", "rf_id_.txt"),
        ("发票 März.pdf", "发票_März.pdf"),
        ("a\u202efdp.exe", "a_fdp.exe"),
        ("NUL.txt", "_NUL.txt"),
        ("..", "download"),
        ("é" * 300 + ".csv", "é" * 58 + ".csv"),
    ],
)
def test_a_sites_name_for_a_file_is_made_harmless(suggested, name):
    assert files.safe_name(suggested) == name


def test_no_file_is_overwritten_and_their_number_is_bounded(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "FILES", 2)
    for name in ("a.pdf", "A.PDF"):
        files.new_path(tmp_path, name).touch()
    assert {path.name for path in tmp_path.iterdir()} == {"a.pdf", "A-2.PDF"}
    with pytest.raises(Failure, match="at most 2 files"):
        files.new_path(tmp_path, "b")


def test_the_parts_of_a_text_lose_nothing():
    lines = [f"line {number}" for number in range(3000)]
    parts = [content.part_of("\n".join(lines), number, "extract").splitlines() for number in (1, 2, 3)]
    assert [line for part in parts for line in part[:-1]] == lines
    assert parts[0][-1] == "[Part 1 of 3. For the next, call extract with part = 2.]"
    with pytest.raises(Failure, match="no part 4"):
        content.part_of("\n".join(lines), 4, "extract")


def test_a_tool_does_not_wait_for_a_browser_that_is_gone_or_never_came(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "START_S", 0)
    with pytest.raises(Failure, match="did not start"):
        mailbox.ask(tmp_path, "snapshot", {})
    with mailbox.serving(tmp_path):
        pass
    with pytest.raises(Failure, match="stopped or has crashed") as raised:
        mailbox.ask(tmp_path, "snapshot", {})
    assert raised.value.done


def test_the_status_and_the_code_look_for_the_same_programs(monkeypatch):
    asked = []
    monkeypatch.setattr("shutil.which", asked.append)
    with pytest.raises(Failure, match="has no Chromium"):
        chromium.find(None)
    manifest = tomllib.loads((Path(chromium.__file__).parents[1] / "HAND.toml").read_text())
    assert manifest["hand"]["needs"]["programs"] == [" | ".join(["{{chromium}}", *asked])]
