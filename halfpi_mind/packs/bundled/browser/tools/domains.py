"""Lists of domains, as a person writes them in a setting. No I/O."""

import re
from collections.abc import Iterable
from contextlib import suppress
from ipaddress import ip_address
from typing import NamedTuple
from urllib.parse import urlsplit

import httpx

from halfpi_core.packkit import Failure

_PORTS = {"http": 80, "https": 443}
_NAME = re.compile(r"([a-z0-9_-]+\.)*[a-z0-9_-]*[a-z][a-z0-9_-]*")


class _Entry(NamedTuple):
    host: str
    ports: tuple[int, ...]
    subdomains: bool
    plain: bool
    """It was written with http://."""

    def covers(self, host: str, port: int) -> bool:
        return port in self.ports and (host == self.host or (self.subdomains and host.endswith(f".{self.host}")))


class Domains:
    def __init__(self, entries: Iterable[str], setting: str = "allowed_domains") -> None:
        self._written = [word for entry in entries for word in re.split(r"[\s;]+", entry) if word]
        self._entries = [_entry(word, setting) for word in self._written]

    def __str__(self) -> str:
        return ", ".join(self._written)

    @property
    def hosts(self) -> list[str]:
        return [entry.host for entry in self._entries]

    def allow(self, host: str, port: int) -> bool:
        return bool(self._covering(host, port))

    def allow_password(self, origin: str) -> bool:
        """Only over HTTPS, unless an entry says http://."""
        with suppress(ValueError, KeyError):
            url = urlsplit(origin)
            entries = self._covering(url.hostname or "", url.port or _PORTS[url.scheme])
            return any(url.scheme == "https" or (url.scheme == "http" and entry.plain) for entry in entries)
        return False

    def _covering(self, host: str, port: int) -> list[_Entry]:
        host = host.lower().removesuffix(".")
        if not (_NAME.fullmatch(host) or _is_address(host)):
            return []
        return [entry for entry in self._entries if entry.covers(host, port)]


def _entry(word: str, setting: str) -> _Entry:
    """A name of one label covers no subdomains, so that `com` does not open half of the web."""
    text = word.removeprefix("*.").removeprefix(".")
    text = text if "://" in text else f"https://{text}"
    with suppress(ValueError, httpx.InvalidURL):
        url, port = httpx.URL(text), urlsplit(text).port
        host = url.raw_host.decode().lower().removesuffix(".")
        if url.scheme in _PORTS and not url.userinfo and (_is_address(host) or _NAME.fullmatch(host)):
            ports = tuple(_PORTS.values()) if port is None else (port,)
            if _is_address(host):
                return _Entry(str(ip_address(host)), ports, subdomains=False, plain=url.scheme == "http")
            return _Entry(host, ports, subdomains="." in host, plain=url.scheme == "http")
    raise Failure(
        f"The setting {setting} has {word[:100]!r}, which is not a domain.",
        f"Run `halfpi pack configure browser --set {setting}=example.com,nas:8443` with your own.",
    )


def _is_address(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host) is not None
    return False
