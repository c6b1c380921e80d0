import re
import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gateway_core import BadTicket, BadUrl, Ticket, is_loopback
from gateway_core._urls import check_url
from gateway_core.wire import Kind

TICKET = Ticket("wss://例え.example:8443/half-pi", "ab" * 32, "cd" * 16, Kind.HAND)
WORD = TICKET.encode()
WRAPPED = textwrap.wrap(WORD, 40)


def test_a_ticket_is_one_plain_word_and_its_repr_hides_the_secret():
    assert re.fullmatch(r"halfpi1_[a-z0-9]+", WORD)
    assert TICKET.secret not in repr(TICKET)


@pytest.mark.parametrize(
    "pasted",
    [WORD, f" '{WORD}'\n", f"“{WORD}”", f"`{WORD}`.", f"\ufeff{WORD}\u200b", WORD.upper()]
    + [separator.join(WRAPPED) for separator in ("\r\n", " \\\n  ", "\n> ")],
    ids=range(9),
)
def test_a_ticket_survives_pasting(pasted):
    assert Ticket.parse(pasted) == TICKET


def test_every_truncation_is_called_one():
    for length in range(len("halfpi1_"), len(WORD)):
        for ending in ("", "…", "..."):
            with pytest.raises(BadTicket, match="truncated"):
                Ticket.parse(WORD[:length] + ending)


def test_every_wrong_character_is_noticed():
    for at in range(len(WORD)):
        with pytest.raises(BadTicket):
            Ticket.parse(WORD[:at] + ("b" if WORD[at] == "a" else "a") + WORD[at + 1 :])


def test_a_newer_ticket_asks_for_an_upgrade():
    with pytest.raises(BadTicket, match="newer version"):
        Ticket.parse("halfpi2_Any-Other.Shape")


def test_a_ticket_with_an_unusable_address_says_so():
    with pytest.raises(BadTicket, match="address"):
        Ticket.parse(Ticket("ftp://host", "ab" * 32, "secret", Kind.FACE).encode())


@pytest.mark.slow
@settings(derandomize=True, database=None, deadline=None)
@given(st.sampled_from(["", "halfpi1_", WORD[:60]]), st.text() | st.text("abc234"))
def test_other_text_is_refused_in_words(start, rest):
    with pytest.raises(BadTicket):
        Ticket.parse(start + rest)


@pytest.mark.parametrize(
    "url",
    [
        "ws://host",
        "wss://host:8443/a/b?c=d",
        "ws://[::1]:1",
        "ws://[fe80::1%25eth0]",
        "ws://my_Mind.",
        "wss://bücher.example",
    ],
)
def test_a_good_url_is_kept_as_given(url):
    assert check_url(f" {url}\n") == url


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("host:15708", "does not start with"),
        ("https://host", "not a WebSocket URL"),
        ("ws://", "no host"),
        ("ws://host:99999", "port"),
        ("ws://host:0", "port"),
        ("ws://[::1", "host"),
        ("ws://a..b", "host"),
        ("ws://a\u2026example", "host"),
        ("ws://a，ws://b", "host"),
        ("ws://a;7700", "host"),
        ("ws://[::1]7700", "host"),
        ("ws://a[::1]", "host"),
        ("ws://[v1.a]", "host"),
        ("ws://host/\r\nX: y", "control character"),
        ("ws://host/\udcff", "control character"),
        ("ws://host/#top", "fragment"),
        ("ws://me:hunter2@host", "password"),
        ("ws://" + "h" * 2000, "limit"),
    ],
    ids=range(18),
)
def test_a_bad_url_is_explained(url, cause):
    with pytest.raises(BadUrl, match=cause) as caught:
        check_url(url)
    assert "hunter2" not in str(caught.value)


def test_loopback_is_told_from_the_url_alone():
    for host in ("localhost", "LOCALHOST.", "a.localhost", "127.9.9.9", "[::1]", "[::ffff:127.0.0.1]", "0.0.0.0"):
        assert is_loopback(f"ws://{host}:1")
    for host in ("localhost.example", "127.0.0.1.example", "192.0.2.1", "[2001:db8::1]", "["):
        assert not is_loopback(f"ws://{host}:1")
