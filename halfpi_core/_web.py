"""The web Face's address, as Mind and the commands need it for links."""

import re
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Annotated
from urllib.parse import urlsplit

from pydantic import AfterValidator

from gateway_core import GatewayError, is_loopback, write_private
from halfpi_core._errors import HalfPiError
from halfpi_core._home import exclusive, home, lock_holder, private_folder

_LOCK, _ADDRESS = "web.lock", "web.url"
_PORTS = {"http": 80, "https": 443}


def check_web_url(url: str) -> str:
    """The URL as a browser writes its origin. Raises ValueError, which does not quote it."""
    try:
        parts = urlsplit(url.strip())
        host, port = (parts.hostname or "").encode("idna").decode(), parts.port
    except ValueError:
        host, port = "", None
    if not re.fullmatch(r"[\w.:-]{1,253}", host) or parts.scheme not in _PORTS or port == 0 or "@" in parts.netloc:
        raise ValueError("expected the address that a browser opens, such as https://halfpi.example.org")
    if parts.path.strip("/") or parts.query or parts.fragment:
        raise ValueError("the web Face cannot be served under a path: give it a host name or a port of its own")
    origin = f"{parts.scheme}://" + (f"[{host}]" if ":" in host else host)
    if parts.scheme == "http" and not is_loopback(origin):
        raise ValueError("beyond this machine the web Face needs TLS, so its address starts with https://")
    return origin if port in (None, _PORTS[parts.scheme]) else f"{origin}:{port}"


WebUrl = Annotated[str, AfterValidator(check_web_url)]


def pairing_link(web_url: str, ticket: str) -> str:
    """The ticket is in the fragment, which a browser sends to no server and no proxy."""
    return f"{web_url}/pair#{ticket}"


@contextmanager
def announcing_web(url: str) -> Iterator[None]:
    """Let this home's other programs find a web Face while it runs. Of several, the first is found."""
    with ExitStack() as stack:
        with suppress(HalfPiError, GatewayError, OSError):
            folder = private_folder("face")
            stack.enter_context(exclusive(folder / _LOCK, "The web Face"))
            write_private(folder / _ADDRESS, url.encode())
            stack.callback((folder / _ADDRESS).unlink, missing_ok=True)
        yield


def running_web_process() -> int | None:
    return lock_holder(home() / "face" / _LOCK)


def running_web_url() -> str | None:
    """The address of the web Face that runs in this home, if one does."""
    folder = home() / "face"
    with suppress(OSError, ValueError):
        url = check_web_url((folder / _ADDRESS).read_text())
        return url if lock_holder(folder / _LOCK) else None
    return None
