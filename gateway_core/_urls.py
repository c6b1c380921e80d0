"""Mind's address: a URL, or several with commas between them."""

import ipaddress
import re
from urllib.parse import SplitResult, urlsplit

from gateway_core._errors import BadUrl
from gateway_core._limits import MAX_URL_CHARS, MAX_URLS


def check_urls(*lists: str) -> str:
    """Return the URLs as one list, each once and in their order, or raise BadUrl."""
    if sum(map(len, lists)) > 2 * MAX_URL_CHARS:
        raise BadUrl(f"The address is over the limit of {MAX_URL_CHARS:,} characters.")
    urls = [check_url(url) for url in split_urls(*lists) or ("",)]
    if len(urls) > MAX_URLS:
        raise BadUrl(f"{len(urls)} URLs are over the limit of {MAX_URLS}.", "List fewer, or use a load balancer.")
    if len(address := ",".join(urls)) > MAX_URL_CHARS:
        raise BadUrl(f"Together the URLs are over the limit of {MAX_URL_CHARS:,} characters.", "List fewer.")
    return address


def fitting(*lists: str) -> str:
    """As many of these checked URLs as one list may hold."""
    urls = list(split_urls(*lists)[:MAX_URLS])
    while len(",".join(urls)) > MAX_URL_CHARS:
        urls.pop()
    return ",".join(urls)


def split_urls(*lists: str) -> tuple[str, ...]:
    """Each URL once, unchecked."""
    return tuple(dict.fromkeys(url for text in lists for part in text.split(",") if (url := part.strip())))


def check_url(url: str) -> str:
    """Return a ws:// or wss:// URL without surrounding space, or raise BadUrl."""
    url = url.strip()
    if len(url) > MAX_URL_CHARS:
        raise BadUrl(f"The URL is over the limit of {MAX_URL_CHARS:,} characters.")
    if not url.isprintable() or " " in url:
        raise BadUrl("The URL holds a space or a control character.")
    try:
        parts = urlsplit(url)
        host = _host(parts)
    except ValueError:
        raise BadUrl("The URL's host is not a valid name or address.") from None
    if "@" in parts.netloc:
        raise BadUrl("The URL holds a user name or password.", "Leave it out: a device proves itself with its key.")
    if parts.scheme in ("http", "https"):
        raise BadUrl(f"{url} is not a WebSocket URL.", f"Use ws{url[4:]} instead.")
    if parts.scheme not in ("ws", "wss"):
        raise BadUrl(f"{url!r} does not start with ws:// or wss://.")
    if not host:
        raise BadUrl(f"{url} names no host.")
    if "#" in url:
        raise BadUrl(f"{url} has a #fragment, which a WebSocket URL cannot have.")
    if not _has_usable_port(url):
        raise BadUrl(f"The port in {url} is not a number from 1 to 65535.")
    return url


def is_loopback(url: str) -> bool:
    """Whether the URL can only mean the machine on which it is dialled. No name is looked up."""
    try:
        host = (urlsplit(url).hostname or "").removesuffix(".")
        if host == "localhost" or host.endswith(".localhost"):
            return True
        address = ipaddress.ip_address(host)
    except ValueError:
        return False
    address = getattr(address, "ipv4_mapped", None) or address
    return address.is_loopback or address.is_unspecified


def _host(parts: SplitResult) -> str:
    """As it is looked up. Raises ValueError for what urlsplit lets through, or IDNA turns into punctuation."""
    host = (parts.hostname or "").encode("idna").decode()
    host.encode("idna")  # the resolver does it again, and finds the empty labels that "\u2026" has become
    written = parts.netloc.rpartition("@")[2]
    if bracketed := re.fullmatch(r"\[([!-~]*)\](:[^\[\]]*)?", written):
        ipaddress.IPv6Address(bracketed[1])
    elif re.search(r"[\[\]]", written) or not re.fullmatch(r"[A-Za-z0-9._-]*", host):
        raise ValueError(host)
    return host


def _has_usable_port(url: str) -> bool:
    try:
        return urlsplit(url).port != 0
    except ValueError:
        return False
