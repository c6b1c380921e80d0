"""Opening a connection. A name is looked up once, and the very address that was checked is dialled."""

import asyncio
import base64
import re
import socket
from collections.abc import Awaitable, Callable, Iterable, Mapping
from dataclasses import dataclass, field
from ipaddress import ip_address
from itertools import chain, zip_longest
from urllib.parse import unquote, urlsplit
from urllib.request import getproxies_environment, proxy_bypass_environment  # type: ignore[attr-defined]

import httpcore

from halfpi_core._errors import ToolFailed, ToolRefused
from halfpi_core.fetching import _limits as limits
from halfpi_core.fetching._addresses import Address, Guard, is_public
from halfpi_core.fetching._urls import Url

Stream = httpcore.AsyncNetworkStream


async def _resolve(host: str) -> list[str]:
    answers = await asyncio.get_running_loop().getaddrinfo(host, None, type=socket.SOCK_STREAM)
    return [str(answer[4][0]) for answer in answers]


async def _connect(host: str, port: int) -> Stream:
    return await httpcore.AnyIOBackend().connect_tcp(host, port, limits.CONNECT_TIME_S)


@dataclass(frozen=True)
class Network:
    """The ways out of this machine."""

    resolve: Callable[[str], Awaitable[list[str]]] = _resolve
    connect: Callable[[str, int], Awaitable[Stream]] = _connect
    proxies: Mapping[str, str] = field(default_factory=getproxies_environment)


class Dialler(httpcore.AsyncNetworkBackend):
    """Connects for one URL. httpcore still knows the host's name, and checks the certificate against that."""

    def __init__(self, network: Network, guard: Guard, url: Url) -> None:
        self._network, self._guard, self._url = network, guard, url

    async def connect_tcp(
        self,
        host: str,
        port: int,
        timeout: float | None = None,
        local_address: str | None = None,
        socket_options: Iterable[object] | None = None,
    ) -> Stream:
        *others, last = await self._permitted()
        for address in others:
            try:
                return await self._dial(address)
            except (httpcore.ConnectError, httpcore.ConnectTimeout):
                continue
        return await self._dial(last)

    async def _permitted(self) -> list[Address]:
        """IPv6 and IPv4 take turns, since often only one of them works."""
        host = self._url.host
        found = await self._addresses(host)
        if not (permitted := [address for address in found if self._guard.permits(host, address)]):
            what = host if host == str(found[0]) else f"{host} is at {found[0]}, which"
            raise ToolRefused(f"{what} is not a public address.", self._guard.advice)
        families = (
            [address for address in permitted if address.version == version][: limits.ADDRESSES_PER_FAMILY]
            for version in dict.fromkeys(address.version for address in permitted)
        )
        return [address for address in chain(*zip_longest(*families)) if address is not None]

    async def _addresses(self, host: str) -> list[Address]:
        try:
            return [ip_address(host)]
        except ValueError:
            pass
        try:
            answers = await self._network.resolve(host)
        except OSError:
            answers = []
        if not answers:
            raise ToolFailed(f"No address was found for {host}.", "Check its spelling.")
        return [ip_address(answer) for answer in dict.fromkeys(answers)]

    async def _dial(self, address: Address) -> Stream:
        url, proxies = self._url, self._network.proxies
        proxy = proxies.get(url.scheme) or proxies.get("all")
        if proxy and is_public(address) and not proxy_bypass_environment(url.authority, proxies):
            return await self._tunnel(proxy, f"[{address}]" if address.version == 6 else str(address))
        return await self._network.connect(str(address), url.port)

    async def _tunnel(self, proxy: str, address: str) -> Stream:
        """The proxy is given the address, since it might resolve the name to another."""
        host, port, authorization = _parse_proxy(proxy)
        goal = f"{address}:{self._url.port}"
        try:
            stream = await self._network.connect(host, port)
        except (httpcore.ConnectError, httpcore.ConnectTimeout):
            raise ToolFailed(f"The proxy at {host}:{port} cannot be reached.") from None
        try:
            await stream.write(f"CONNECT {goal} HTTP/1.1\r\nHost: {goal}\r\n{authorization}\r\n".encode())
            answer = b""
            while b"\r\n\r\n" not in answer and (more := await stream.read(limits.PROXY_ANSWER_BYTES)):
                if len(answer := answer + more) > limits.PROXY_ANSWER_BYTES:
                    break
            status = found[1].decode() if (found := re.match(rb"HTTP/1\.\d (\d{3})", answer)) else "none"
            if not (status.startswith("2") and answer.endswith(b"\r\n\r\n")):
                raise httpcore.ConnectError(f"the proxy opened no tunnel (status: {status})")
        except BaseException:
            await stream.aclose()
            raise
        return stream


def _parse_proxy(proxy: str) -> tuple[str, int, str]:
    """Its host, its port and any header line that it needs. Errors do not quote it, as it may hold a password."""
    unusable = ToolFailed("The proxy cannot be used.", "HTTPS_PROXY and HTTP_PROXY should be http:// URLs.")
    try:
        parts = urlsplit(proxy if "://" in proxy else f"http://{proxy}")
        port = parts.port or 80
    except ValueError:
        raise unusable from None
    if parts.scheme != "http" or not parts.hostname:
        raise unusable
    login = base64.b64encode(unquote(f"{parts.username}:{parts.password or ''}").encode()).decode()
    return parts.hostname, port, f"Proxy-Authorization: Basic {login}\r\n" if parts.username else ""
