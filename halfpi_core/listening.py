"""The port of a server: Mind's, or the web Face's."""

import errno
import ipaddress
import re
import socket
import sys
from contextlib import suppress
from dataclasses import dataclass

from halfpi_core import _limits as limits
from halfpi_core._errors import HalfPiError

__all__ = ["Address", "listen", "split_address"]


@dataclass(frozen=True)
class Address:
    host: str
    port: int

    def __str__(self) -> str:
        return f"[{self.host}]:{self.port}" if ":" in self.host else f"{self.host}:{self.port}"

    @property
    def loopback_only(self) -> bool:
        return ipaddress.ip_address(self.host).is_loopback

    @property
    def local_url(self) -> str:
        """For programs on this machine."""
        return f"ws://{Address({'0.0.0.0': '127.0.0.1', '::': '::1'}.get(self.host, self.host), self.port)}"

    @property
    def guessed_url(self) -> str:
        """For other machines, when the owner has named none. It sends nothing to find out."""
        if not ipaddress.ip_address(self.host).is_unspecified:
            return f"ws://{self}"
        import psutil

        up = {name for name, state in psutil.net_if_stats().items() if state.isup}
        own = [
            entry.address
            for name, entries in psutil.net_if_addrs().items()
            if name in up and not name.startswith(("lo", "docker", "br-", "virbr", "veth"))
            for entry in entries
            if entry.family == socket.AF_INET
        ]
        return f"ws://{own[0] if own else socket.gethostname()}:{self.port}"


def split_address(address: str, usual_port: int) -> tuple[str, int]:
    host, _, port = address.strip().rpartition(":")
    is_host = re.fullmatch(r"[^\s/:\[\]]+|\[[^\s/\[\]]+\]", host) or _is_ipv6(host)
    if not (is_host and port.isdecimal() and len(port) <= 5 and int(port) <= 65_535):
        raise ValueError(
            f"expected HOST:PORT, such as 127.0.0.1:{usual_port}, or 0.0.0.0:{usual_port} for every interface"
        )
    return host.strip("[]"), int(port)


def _is_ipv6(host: str) -> bool:
    """What is left of `::1` without its "port" is not."""
    with suppress(ValueError):
        return bool(ipaddress.IPv6Address(host))
    return False


def listen(host: str, port: int, advice: str) -> tuple[socket.socket, Address]:
    _allow_many_sockets()
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        both = host == "::" and socket.has_dualstack_ipv6()
        listener = socket.create_server((host, port), family=family, backlog=2048, dualstack_ipv6=both)
    except (OSError, UnicodeError, TypeError) as error:
        taken = getattr(error, "errno", None) == errno.EADDRINUSE
        cause = "another program uses that port" if taken else str(getattr(error, "strerror", None) or error)
        raise HalfPiError(f"Cannot listen on {Address(host, port)}: {cause.partition(' (while')[0]}.", advice) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # its connections inherit that
    return listener, Address(*listener.getsockname()[:2])


def _allow_many_sockets() -> None:
    if sys.platform == "win32":
        return
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = limits.OPEN_FILES if hard == resource.RLIM_INFINITY else min(hard, limits.OPEN_FILES)
    if 0 <= soft < wanted:
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
