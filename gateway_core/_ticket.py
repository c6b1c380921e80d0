"""The one pasteable word that lets a new device join."""

import base64
import hashlib
import re
import struct
from dataclasses import dataclass, field
from typing import Self

from gateway_core._errors import BadTicket, BadUrl
from gateway_core._limits import MAX_TICKET_CHARS
from gateway_core._urls import check_urls
from gateway_core.wire import Kind

_FORMAT = 1
_HEAD = struct.Struct(">HB32sB")  # the whole length, the kind, Mind's key, the secret's length
_KINDS = (Kind.HAND, Kind.FACE)
_CHECKSUM_BYTES = 4
_MAX_SECRET_BYTES = 64
_PASTE_DEBRIS = re.compile(r"""[\s"'`<>\\\u00ab\u00ad\u00bb\u200b-\u200f\u2018-\u201f\u2060\ufeff]""")
_CUT_SHORT = "The ticket is truncated: its end is missing."
_DAMAGED = "The ticket is damaged: some of its characters are wrong or missing."


@dataclass(frozen=True)
class Ticket:
    url: str
    """One, or several with commas between them."""
    mind_key: str
    secret: str = field(repr=False)
    kind: Kind

    def encode(self) -> str:
        """Letters, digits and one underscore: safe in a shell, and selected whole by a double click."""
        secret, url = self.secret.encode(), self.url.encode()
        size = _HEAD.size + len(secret) + len(url) + _CHECKSUM_BYTES
        body = _HEAD.pack(size, _KINDS.index(self.kind), bytes.fromhex(self.mind_key), len(secret)) + secret + url
        return f"halfpi{_FORMAT}_{_to_base32(body + _checksum(body))}"

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read a ticket as it was pasted. Raises BadTicket, which never quotes it."""
        body = _unwrap(text)
        try:
            _, kind, key, secret_bytes = _HEAD.unpack_from(body)
            secret, url = body[_HEAD.size :][:secret_bytes], body[_HEAD.size + secret_bytes :]
            if secret_bytes > _MAX_SECRET_BYTES:
                raise BadTicket(_DAMAGED)
            return cls(check_urls(url.decode()), key.hex(), secret.decode(), _KINDS[kind])
        except (struct.error, IndexError, UnicodeDecodeError):
            raise BadTicket(_DAMAGED) from None
        except BadUrl as error:
            raise BadTicket(
                f"The ticket's address cannot be used. {error}", "Ask for one with another --url."
            ) from None


def _unwrap(text: str) -> bytes:
    """The bytes that the checksum vouches for."""
    found = None
    if len(text) <= MAX_TICKET_CHARS:
        found = re.fullmatch(r"halfpi([1-9][0-9]{0,5})_(.*?)[.,;]?", _PASTE_DEBRIS.sub("", text).lower())
    if not found:
        raise BadTicket(f"That is not a ticket: a ticket is one word that starts with halfpi{_FORMAT}_.")
    if int(found[1]) > _FORMAT:
        raise BadTicket("The ticket is from a newer version of Half-Pi.", "Upgrade Half-Pi on this device.")
    digits = found[2]
    if digits.endswith(("\u2026", "..")):
        raise BadTicket(_CUT_SHORT)
    if not re.fullmatch("[a-z2-7]*", digits):
        raise BadTicket(_DAMAGED)
    data = base64.b32decode(digits + "a" * (-len(digits) % 8), casefold=True)[: len(digits) * 5 // 8]
    if len(data) < max(int.from_bytes(data[:2]), _HEAD.size):
        raise BadTicket(_CUT_SHORT)
    body, checksum = data[:-_CHECKSUM_BYTES], data[-_CHECKSUM_BYTES:]
    if checksum != _checksum(body) or digits != _to_base32(data):
        raise BadTicket(_DAMAGED)
    return body


def _to_base32(data: bytes) -> str:
    return base64.b32encode(data).decode().rstrip("=").lower()


def _checksum(body: bytes) -> bytes:
    return hashlib.sha256(body).digest()[:_CHECKSUM_BYTES]
