"""What Mind has said of its own address. It adds to the URLs that a device's owner gave, and never removes one."""

import ipaddress
from dataclasses import dataclass, replace
from typing import Protocol, Self
from urllib.parse import urlsplit

from gateway_core._errors import BadUrl
from gateway_core._urls import check_urls, is_loopback, split_urls
from gateway_core.wire import Keeping


class AddressBook(Protocol):
    """Where a device that stays connected looks Mind up. None of these raises."""

    def locate(self) -> str:
        """The URLs to dial now."""

    def reached(self, url: str) -> None:
        """Mind has proved its key and admitted the device there."""

    def hear(self, announced: str) -> Keeping | None:
        """None if it could not be kept just now."""


@dataclass(frozen=True)
class News:
    announced: str = ""
    """The latest announcement, which may be mistyped."""
    moved: str = ""
    """The latest one that a link was made through."""

    def address(self, own: str) -> str:
        """Loopback first, since it is Mind's own machine or a tunnel; then what has worked; then what has yet to."""
        if not (self.announced or self.moved):
            return own
        return ",".join(split_urls(*filter(is_loopback, split_urls(own)), self.moved, own, self.announced))

    def reaching(self, url: str) -> Self:
        return replace(self, moved=self.announced) if url in split_urls(self.announced) else self

    def hearing(self, announced: str, own: str) -> tuple[Self, bool]:
        """The news, and whether any of it can be followed. To a remote Mind, this machine's loopback is closed."""
        try:
            urls = split_urls(check_announced(announced))
        except BadUrl:
            urls = ()
        local = any(map(is_loopback, split_urls(own)))
        usable = ",".join(url for url in urls if local or not is_loopback(url))
        return replace(self, announced=usable), bool(usable or not announced)


def check_announced(*lists: str) -> str:
    """As `check_urls`, with further limits on where Mind can send its devices."""
    address = check_urls(*lists)
    for url in split_urls(address):
        if "?" in url:
            raise BadUrl(f"{url} has a ?query, which an announced URL cannot have.", "Use `set-url` on each device.")
        if _is_link_local(url):
            raise BadUrl(f"{url} is link-local, which an announced URL cannot be.", "Use `set-url` on each device.")
    return address


def _is_link_local(url: str) -> bool:
    try:
        address = ipaddress.ip_address(urlsplit(url).hostname or "")
    except ValueError:
        return False
    return (getattr(address, "ipv4_mapped", None) or address).is_link_local
