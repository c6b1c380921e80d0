"""Dialling out with the websockets library, and saying why that failed."""

import os
import re
import socket
import ssl
from typing import Any
from urllib.parse import urlsplit

from websockets import exceptions
from websockets.asyncio.client import ClientConnection, connect
from websockets.http11 import Response
from websockets.proxy import get_proxy, parse_proxy
from websockets.typing import Subprotocol
from websockets.uri import parse_uri

from gateway_core._errors import GatewayError, LinkClosed, ProtocolError, Unreachable, VersionMismatch
from gateway_core._limits import MAX_FRAME_BYTES
from gateway_core._tcp import answering_address, connect_tcp
from gateway_core._urls import check_url, is_loopback
from gateway_core._version import PROTOCOL, PROTOCOL_HEADER, SUBPROTOCOL, VERSION, protocol_number

_PROXY_ADVICE = "Check HTTPS_PROXY, or list Mind's host in NO_PROXY."
_ADDRESS_ADVICE = "Check that the address is Mind's, and that any reverse proxy passes WebSockets on to it."


class ClientSocket:
    """A `Socket` on a dialled connection."""

    def __init__(self, connection: ClientConnection) -> None:
        self._connection = connection

    async def send(self, data: bytes, /) -> None:
        try:
            await self._connection.send(data)
        except exceptions.ConnectionClosed:
            raise LinkClosed("The connection to Mind was lost.") from None

    async def recv(self) -> bytes:
        try:
            data = await self._connection.recv()
        except exceptions.ConnectionClosed:
            raise LinkClosed("The connection to Mind was lost.") from None
        if isinstance(data, str):
            raise ProtocolError("A frame is text, not binary.")
        return data

    async def close(self) -> None:
        try:
            await self._connection.close()
        finally:
            self._connection.transport.abort()


class _Connection(ClientConnection):
    def connection_lost(self, exc: Exception | None) -> None:
        # When TLS fails behind a proxy, this is called without `connection_made`, and would print a traceback.
        if hasattr(self, "transport"):
            super().connection_lost(exc)


class _Connect(connect):
    def process_redirect(self, exc: Exception) -> Exception:
        """Follow none: a device dials only the address that its owner gave it."""
        return exc


async def open_socket(url: str) -> ClientSocket:
    """Raises Unreachable, VersionMismatch or BadUrl. The caller sets the deadline."""
    proxy = _proxy_for(check_url(url))
    try:
        connection = await _Connect(
            url,
            subprotocols=[Subprotocol(SUBPROTOCOL)],
            compression=None,
            user_agent_header=f"halfpi/{VERSION}",
            open_timeout=None,
            ping_interval=None,
            max_size=MAX_FRAME_BYTES,
            create_connection=_Connection,
            **await _route(url, proxy),
        )
    except exceptions.InvalidStatus as error:
        raise _refusal(url, error.response) from None
    except (OSError, EOFError, ImportError, ValueError, exceptions.WebSocketException) as error:
        cause, advice = _diagnose(error)
        if proxy:
            via = parse_proxy(proxy)  # its password stays out of the text
            advice = advice if isinstance(error, ssl.SSLError) else _PROXY_ADVICE
            url += f" through the proxy {via.host}:{via.port}"
        raise Unreachable(f"Cannot reach Mind at {url}: {cause}.", advice) from None
    if connection.subprotocol != SUBPROTOCOL:
        connection.transport.abort()
        raise Unreachable(f"The WebSocket server at {url} is not a Half-Pi Mind.", _ADDRESS_ADVICE)
    return ClientSocket(connection)


async def _route(url: str, proxy: str | None) -> dict[str, Any]:
    if proxy is None:
        goal = parse_uri(url)
        return {"proxy": None, "sock": await connect_tcp(goal.host, goal.port)}
    # websockets takes no socket to a proxy, so it is given the address that answers.
    via = parse_proxy(proxy)
    host, port = await answering_address(via.host, via.port)
    login, at, _ = urlsplit(proxy).netloc.rpartition("@")
    place = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
    named = {"proxy_server_hostname": via.host} if via.scheme == "https" else {}
    return {"proxy": f"{via.scheme}://{login}{at}{place}", **named}


def _proxy_for(url: str) -> str | None:
    if urlsplit(url).scheme == "ws" and is_loopback(url):
        return None
    if not (proxy := get_proxy(parse_uri(url))):
        return None
    proxy = proxy.strip() if "://" in proxy else f"http://{proxy.strip()}"
    try:
        parse_proxy(proxy)
    except (exceptions.InvalidProxy, ValueError):
        raise Unreachable("The proxy setting is not a URL like http://HOST:PORT.", _PROXY_ADVICE) from None
    return proxy


def _refusal(url: str, response: Response) -> GatewayError:
    theirs = protocol_number(",".join(response.headers.get_all(PROTOCOL_HEADER)))
    if response.status_code == 426 and theirs is not None and theirs != PROTOCOL:
        side = "this device" if theirs > PROTOCOL else "Mind"
        return VersionMismatch(
            f"Mind speaks protocol {theirs} and this device speaks {PROTOCOL}, so {side} is too old.",
            f"Upgrade Half-Pi on {side}.",
        )
    advice = "" if response.status_code >= 500 else _ADDRESS_ADVICE
    return Unreachable(f"Cannot reach Mind at {url}: the server answered HTTP {response.status_code}.", advice)


def _diagnose(error: Exception) -> tuple[str, str]:
    """The cause, and the advice where the usual one would mislead."""
    match error:
        case ssl.SSLCertVerificationError():
            cause = f"its TLS certificate is not trusted ({error.verify_message.rstrip('.')})"
            return cause, "Check the certificate and this device's clock. Name a private authority in SSL_CERT_FILE."
        case ssl.SSLError():
            return f"the TLS handshake failed ({error.reason})", "If Mind is not behind TLS, use ws:// and not wss://."
        case socket.gaierror():
            return f"the DNS look-up failed ({error.strerror})", "Check the host's name and this device's network."
        case OSError(errno=int(number)):
            return os.strerror(number).lower(), ""
        case OSError() if numbers := re.findall(r"\[Errno (\d+)\]", str(error)):
            # asyncio tried several addresses, and kept only the text of each failure.
            return " or ".join(dict.fromkeys(os.strerror(int(number)).lower() for number in numbers)), ""
        case exceptions.InvalidProxyStatus():
            return f"the proxy answered HTTP {error.response.status_code}", ""
        case ImportError():
            return "a SOCKS proxy needs the python-socks package", ""
        case exceptions.InvalidHandshake() if not isinstance(error.__cause__, EOFError | OSError):
            return "the answer was not a WebSocket handshake", _ADDRESS_ADVICE
    return "the connection closed without an answer", ""
