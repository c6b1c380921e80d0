"""Tickets and lists of URLs. An input's first byte says what the rest is:

p  pasted text       u  a list of URLs       b  a ticket's bytes, which get their length and a valid checksum
"""

import base64
import hashlib
import random
import re

from websockets.uri import parse_uri

from benchmarks.fuzz.oracles import pieces, require
from gateway_core import BadTicket, BadUrl, Ticket
from gateway_core._limits import MAX_URL_CHARS, MAX_URLS
from gateway_core._urls import check_urls, fitting, is_loopback, split_urls
from gateway_core.wire import Kind

WORDS = (
    *("ws://", "wss://", "http://", ",", ", ws://b", "[::1]", "[v1.a]", "%25eth0", "xn--", ":0", ":65536", ".."),
    *"@#?%[]\\:/ß。／：，℀İ²\u200b\u202e\xad…`",
    "halfpi2_",
)
_KEY, _SECRET = "ab" * 32, "5ec2e7" * 5
_LISTS = ("ws://127.0.0.1:7700", "wss://a.example/halfpi?x=1, ws://[::1]:7700,wss://bücher.example.:443/路")


def seeds() -> list[bytes]:
    tickets = [Ticket(check_urls(urls), _KEY, _SECRET, Kind.HAND).encode() for urls in _LISTS]
    head = b"\1" + bytes.fromhex(_KEY) + bytes([len(_SECRET)]) + _SECRET.encode()
    return [
        *(f"p{text}".encode() for text in (*tickets, f" “{tickets[0].upper()}”.\r\n")),
        *(f"u{urls}".encode() for urls in _LISTS),
        *(b"b" + head + urls.encode() for urls in _LISTS),
    ]


def check(data: bytes) -> bool:
    text = data[1:].decode(errors="surrogateescape")  # as a command line gives it
    if data[:1] == b"u":
        return _urls(text)
    return _pasted(_wrapped(data[1:]) if data[:1] == b"b" else text)


def _wrapped(body: bytes) -> str:
    body = ((len(body) + 6) % 2**16).to_bytes(2) + body
    return "halfpi1_" + base64.b32encode(body + hashlib.sha256(body).digest()[:4]).decode().rstrip("=").lower()


def _parsed(text: str) -> Ticket | None:
    try:
        return Ticket.parse(text)
    except BadTicket as error:
        _require_fit(error)
        require(len(text) < 80 or text[20:80] not in str(error), "an error does not quote the ticket")
        return None


def _pasted(text: str) -> bool:
    if (ticket := _parsed(text)) is None:
        return False
    _require_usable(ticket.url)
    word = ticket.encode()
    require(_parsed(word) == ticket, "a ticket survives being written again")
    wrapped = b"\r\n> ".join(pieces(word.encode())).decode()
    require(_parsed(wrapped) == ticket, "a ticket is the same however its lines are wrapped")
    at = random.Random(word).randrange(len(word))
    require(_parsed(word[:at]) is None, "a ticket that is cut short is refused")
    require(_parsed(word[:at] + "ab"[word[at] == "a"] + word[at + 1 :]) is None, "a mistyped ticket is refused")
    return True


def _urls(text: str) -> bool:
    try:
        address = check_urls(text)
    except BadUrl as error:
        _require_fit(error)
        return False
    _require_usable(address)
    ticket = Ticket(address, _KEY, _SECRET, Kind.FACE)
    require(_parsed(ticket.encode()) == ticket, "a ticket can carry any checked list")
    return True


def _require_usable(address: str) -> None:
    urls = split_urls(address)
    require(0 < len(urls) <= MAX_URLS and len(address) <= MAX_URL_CHARS, "a list is within its limits")
    require(check_urls(address) == fitting(address) == address, "checking a list again changes nothing")
    for url in urls:
        is_loopback(url)
        target = parse_uri(url)  # what dialling begins with; nothing is looked up or dialled
        require(target.host and target.user_info is None, "a URL has a host and no password")
        require(target.resource_name.isascii() and target.host.encode("idna"), "a URL can be put in a request")
        require(re.fullmatch(r"[\w.-]+|[0-9a-f.]*:[!-~]+", target.host, re.ASCII), "a host is a name or an address")


def _require_fit(error: BadTicket | BadUrl) -> None:
    require(f"{error} {error.advice}".isprintable() and error.advice, "an error is printable, and has advice")
