"""Which company an address belongs to."""

import re
from contextlib import suppress
from functools import cache
from ipaddress import ip_address
from urllib.parse import urlsplit

from publicsuffixlist import PublicSuffixList

from halfpi_core import HalfPiError
from halfpi_core.fetching import parse_url

_PLATFORMS = re.compile(
    r"(?:amazon|ebay|glassdoor|google|indeed|pinterest|tripadvisor|yelp)\.(?:com|(?:com?\.)?[a-z]{2})"
    r"|(?:apple|crunchbase|etsy|facebook|fb|github|instagram|linkedin|medium|reddit|threads|tiktok|tinyurl"
    r"|trustpilot|twitter|vimeo|whatsapp|x|xing|youtube)\.com|g\.page|threads\.net"
    r"|(?:openstreetmap|wikipedia|wordpress)\.org|bit\.ly|bsky\.app|goo\.gl|linktr\.ee|t\.co|t\.me|wa\.me|youtu\.be"
)
_BUILDERS = re.compile(
    r"(?:bigcartel|godaddysites|jimdo(?:free|site)?|mystrikingly|squarespace|substack|tumblr|weebly|wordpress)\.com"
    r"|business\.site"
)
"""They give each customer a subdomain, which the public suffix list does not say."""
_WRITTEN = re.compile(r"(?<![\w.-])(?:[\w-]{1,63}\.){1,8}[\w-]{1,63}(?::\d{1,5})?")


@cache
def _suffixes() -> PublicSuffixList:
    return PublicSuffixList()


def home_of(address: str) -> str | None:
    """The front page of the site of a URL or a bare domain. None if it is neither."""
    address = address.strip()
    try:
        parts = urlsplit(address if "://" in address else f"https://{address}")
        host, port = (parts.hostname or "").rstrip(".")[:300], parts.port
        host = host.encode("idna").decode() if host.isascii() else parse_url(f"http://{host}/").host
    except (ValueError, HalfPiError):
        return None
    if parts.scheme not in ("http", "https") or not re.fullmatch(r"[\w:.-]{1,253}", host):
        return None
    authority = f"[{host}]" if ":" in host else host
    usual = 443 if parts.scheme == "https" else 80
    return f"{parts.scheme}://{authority}{'' if port in (None, usual) else f':{port}'}/"


def domain_of(address: str) -> str:
    """The registrable domain; for a numeric address or a local name, the host and port. Empty if it has no host."""
    if (home := home_of(address)) is None:
        return ""
    parts = urlsplit(home)
    with suppress(ValueError):
        ip_address(parts.hostname or "")
        return parts.netloc
    domain: str = _suffixes().privatesuffix(host := parts.hostname or "") or parts.netloc
    return ".".join(host.removeprefix("www.").split(".")[-3:]) if _BUILDERS.fullmatch(domain) else domain


def domains_in(text: str) -> set[str]:
    """Those of the URLs, e-mail addresses and bare names in any text."""
    return {domain_of(written) for written in set(_WRITTEN.findall(text))} - {""}


def is_platform(domain: str) -> bool:
    """A page there is about a company, and not the company's own."""
    return bool(_PLATFORMS.fullmatch(domain) or _BUILDERS.fullmatch(domain))
