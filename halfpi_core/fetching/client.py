"""HTTP with bounds. Each request has a connection of its own, and carries nothing over from any other."""

import asyncio
import re
import ssl
import zlib
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from http import HTTPStatus

import httpcore
import httpx

from halfpi_core._errors import HalfPiError, ToolFailed
from halfpi_core.fetching import _limits as limits
from halfpi_core.fetching._addresses import Guard
from halfpi_core.fetching._dialling import Dialler, Network
from halfpi_core.fetching._urls import Url

__all__ = ["Client", "Network", "Response"]

_HEADERS = {
    "User-Agent": "Mozilla/5.0 (compatible; halfpi)",
    "Accept": "text/html, text/markdown, text/plain, application/json, */*;q=0.5",
    "Accept-Encoding": "gzip",
}
_HARMLESS = ("accept", "accept-language", "user-agent", "if-none-match", "if-modified-since")
"""The caller's headers that may follow a redirect to another site. Any other may hold a key."""
_MEDIA_TYPE = re.compile(r"[a-z0-9.+-]{1,40}/[a-z0-9.+-]{1,80}")
_LOOKS_LIKE_HTML = re.compile(r"\s*<(?:!doctype html|html|head|body)\b", re.IGNORECASE)
_PHRASES = {status.value: status.phrase for status in HTTPStatus}
_REDIRECTS = (301, 302, 303, 307, 308)
_BROKEN = (httpcore.NetworkError, httpcore.TimeoutException, httpcore.ProtocolError, OSError)


@dataclass(frozen=True)
class Response:
    url: Url
    status: int
    headers: Mapping[str, str] = field(default_factory=dict)
    """By their names in lower case."""
    location: str | None = None
    body: bytes = b""
    cut: bool = False
    """The body went on past `BODY_BYTES`."""

    @property
    def content_type(self) -> str:
        return self.headers.get("content-type", "")

    @property
    def media_type(self) -> str:
        return found[0] if (found := _MEDIA_TYPE.match(self.content_type.lower())) else ""

    @property
    def status_line(self) -> str:
        return f"HTTP {self.status} {_PHRASES.get(self.status, '')}".strip()

    def is_html(self, text: str) -> bool:
        kind = self.media_type
        return kind in ("text/html", "application/xhtml+xml") if kind else bool(_LOOKS_LIKE_HTML.match(text))


class Client:
    """Its methods raise `ToolFailed`, or `ToolRefused` for an address. Cancelling one closes its connection."""

    def __init__(self, network: Network, extensions: Mapping[str, object] | None = None) -> None:
        """`extensions` are httpcore's, for every request."""
        self._network, self._extensions = network, dict(extensions or {})
        self._tls: ssl.SSLContext | None = None

    async def get(self, url: Url, guard: Guard, headers: Mapping[str, str] | None = None) -> Response:
        """Follows redirects, each through the guard."""
        sent = dict(headers or {})
        async with _in_time(url):
            response = await self._exchange(url, guard, sent, None)
            for _ in range(limits.REDIRECTS):
                if response.location is None:
                    break
                try:
                    goal = response.url.follow(response.location)
                    if (goal.scheme, goal.authority) != (url.scheme, url.authority):
                        sent = {name: value for name, value in sent.items() if name.lower() in _HARMLESS}
                    response = await self._exchange(goal, guard, sent, None)
                except HalfPiError as error:
                    raise ToolFailed(f"{response.url.host} redirected elsewhere. {error}", error.advice) from None
        if response.location is not None:
            raise ToolFailed(f"{url.host} redirected more than {limits.REDIRECTS} times.", "It may need cookies.")
        return response

    async def send(self, url: Url, guard: Guard, headers: Mapping[str, str], body: bytes | None = None) -> Response:
        """One GET, or with a body one POST. The headers may hold a key, so no redirect is followed."""
        async with _in_time(url):
            return await self._exchange(url, guard, headers, body)

    async def _exchange(self, url: Url, guard: Guard, headers: Mapping[str, str], body: bytes | None) -> Response:
        if url.scheme == "https" and self._tls is None:
            self._tls = await asyncio.to_thread(_tls_context)
        goal = httpcore.URL(scheme=url.scheme, host=url.host, port=url.port, target=url.target)
        given = {"Host": url.authority, **_HEADERS, **headers}
        sent = {name.lower(): (_raw(name), _raw(value)) for name, value in given.items()}.values()
        method = "GET" if body is None else "POST"
        try:
            async with (
                httpcore.AsyncConnectionPool(self._tls, network_backend=Dialler(self._network, guard, url)) as pool,
                pool.stream(method, goal, headers=[*sent], content=body, extensions=self._extensions) as response,
            ):
                got = {_text(name).lower(): _text(value) for name, value in response.headers}
                if response.status in _REDIRECTS and "location" in got:
                    return Response(url, response.status, location=got["location"])
                data, cut = await _read(response.aiter_stream(), got.get("content-encoding", "").strip().lower())
                return Response(url, response.status, got, body=data, cut=cut)
        except _BROKEN as error:
            raise ToolFailed(f"{url.authority} {_what_broke(error)}.") from None


def _raw(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


def _text(raw: bytes) -> str:
    return raw.decode(errors="surrogateescape")


def _tls_context() -> ssl.SSLContext:
    try:
        return httpx.create_ssl_context()
    except OSError as error:
        raise ToolFailed(f"The certificates cannot be loaded: {error}.", "Check SSL_CERT_FILE.") from None


@asynccontextmanager
async def _in_time(url: Url) -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(limits.REQUEST_TIME_S):
            yield
    except TimeoutError:
        raise ToolFailed(f"{url.authority} did not finish answering in {limits.REQUEST_TIME_S:g} s.") from None


async def _read(chunks: AsyncIterator[bytes], encoding: str) -> tuple[bytes, bool]:
    if encoding in ("br", "zstd", "compress") or "," in encoding:
        raise ToolFailed("The server compressed its answer in a way that was not asked for.")
    data = bytearray()
    async for chunk in chunks:
        data += chunk
        if len(data) > limits.BODY_BYTES:
            break
    body = await asyncio.to_thread(_inflate, data) if encoding in ("gzip", "x-gzip", "deflate") else bytes(data)
    return body[: limits.BODY_BYTES], max(len(data), len(body)) > limits.BODY_BYTES


def _inflate(data: bytearray) -> bytes:
    for window in (zlib.MAX_WBITS | 32, -zlib.MAX_WBITS):  # with either header, or with none
        try:
            return zlib.decompressobj(window).decompress(data, limits.BODY_BYTES + 1)
        except zlib.error:
            continue
    raise ToolFailed("The server's compressed answer is damaged.")


def _what_broke(error: BaseException) -> str:
    root = error
    while cause := root.__cause__ or (root.args[0] if root.args and isinstance(root.args[0], Exception) else None):
        root = cause.exceptions[0] if isinstance(cause, BaseExceptionGroup) else cause
    if isinstance(root, ssl.SSLCertVerificationError):
        return f"has a certificate that cannot be trusted: {root.verify_message.rstrip('.')}"
    if isinstance(error, httpcore.ConnectTimeout):
        return "cannot be reached: connecting timed out"
    reason = "the connection was refused" if isinstance(root, ConnectionRefusedError) else str(root)
    what = "cannot be reached" if isinstance(error, httpcore.ConnectError) else "gave no whole answer"
    return f"{what}: {reason[: limits.QUOTE_CHARS].rstrip('.') or type(root).__name__}"
