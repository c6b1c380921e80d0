"""A webhook's HTTP request, as GitHub makes it."""

import hmac
import re
from dataclasses import dataclass
from hashlib import sha256
from urllib.parse import parse_qs

from starlette.datastructures import Headers
from starlette.requests import Request

from halfpi_mind.packs.triggers import limits

_EVENT = re.compile(r"[A-Za-z0-9_.-]{1,64}")
_DELIVERY = re.compile(rf"[!-~]{{1,{limits.DELIVERY_ID_CHARS}}}")


class Rejected(Exception):
    """The delivery was not counted, so it may be sent again."""

    def __init__(self, status: int, message: str, retry_after_s: float | None = None) -> None:
        super().__init__(message)
        self.status, self.retry_after_s = status, retry_after_s


@dataclass(frozen=True)
class Post:
    """Only its body is signed. `delivery` and `event` are whatever the last sender chose."""

    delivery: str
    event: str
    text: str
    body_digest: str

    @classmethod
    def parse(cls, headers: Headers, body: bytes) -> "Post":
        delivery, event = headers.get("x-github-delivery", ""), headers.get("x-github-event", "")
        if not _DELIVERY.fullmatch(delivery):
            size = f"1 to {limits.DELIVERY_ID_CHARS} ASCII characters without spaces"
            raise Rejected(400, f"Give each delivery an id of its own in the header X-GitHub-Delivery: {size}.")
        if event and not _EVENT.fullmatch(event):
            raise Rejected(400, "X-GitHub-Event must be up to 64 letters, digits, dots, dashes and underscores.")
        return cls(delivery, event, _text(headers.get("content-type", ""), body), sha256(body).hexdigest())

    @property
    def detail(self) -> str:
        return f"{self.event} {self.delivery}".strip()


def is_signed(headers: Headers, body: bytes, secret: str) -> bool:
    expected = b"sha256=" + hmac.new(secret.encode(), body, sha256).hexdigest().encode()
    return hmac.compare_digest(expected, headers.get("x-hub-signature-256", "").encode("latin-1").lower())


async def read_body(request: Request) -> bytes:
    too_large = Rejected(413, f"The body is over the limit of {limits.BODY_BYTES:,} bytes.")
    declared = int(request.headers.get("content-length", 0))
    if declared > (limits.BODY_BYTES if "expect" in request.headers else limits.DRAINED_BYTES):
        raise too_large
    body, size = bytearray(), 0
    async for piece in request.stream():
        if (size := size + len(piece)) <= limits.BODY_BYTES:
            body += piece
        elif size > limits.DRAINED_BYTES:
            break
    if size > limits.BODY_BYTES:
        raise too_large
    return bytes(body)


def _text(content_type: str, body: bytes) -> str:
    """GitHub's form is the one field `payload`. Any other is left as it is, since curl labels JSON a form too."""
    try:
        text = body.decode("utf-8-sig")
        is_form = content_type.partition(";")[0].strip().lower() == "application/x-www-form-urlencoded"
        if is_form and text.startswith("payload=") and "&" not in text:
            text = parse_qs(text, keep_blank_values=True, errors="strict")["payload"][0]
    except UnicodeDecodeError:
        text = "\0"
    if "\0" in text:
        raise Rejected(400, "The body is not text. Send it in UTF-8, and uncompressed.")
    return text
