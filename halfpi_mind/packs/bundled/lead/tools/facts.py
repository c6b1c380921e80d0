"""What code can tell of a company from its pages. People are left out."""

import re
from collections.abc import Iterable, Sequence
from html import unescape
from typing import Any
from urllib.parse import unquote, urlsplit

from . import limits
from .domains import domain_of
from .markup import Markup, listed, squeezed

FACTS = ("name", "description", "email", "phone", "address", "founded", "employees", "profiles")

_EMAIL = re.compile(r"(?<![\w.+-])[\w.+-]{1,64}@(?:[\w-]{1,63}\.){1,8}[^\W\d_]{2,63}")
_ROLE = re.compile(
    r"(?:admin|bonjour|business|buero|careers?|ciao|comercial|commercial|contacto?|contatti|[ei]nquir(?:y|ies)|export"
    r"|hallo|hello|help|hi|hola|info|jobs|kontakt|mail|marketing|media|office|orders?|partners?|partnerships|post"
    r"|press|reception|sales|service|shop|support|team|trade|ventas|vertrieb|wholesale)(?:[.-](?:[a-z]{2}|usa))?@"
)
_ORGANISATION = re.compile(
    r".*(?:Organization|Corporation|Business|Store|Shop|Service|Agency|Contractor|Establishment)"
    r"|NGO|Bakery|Brewery|Dentist|Distillery|Electrician|Hotel|Plumber|Restaurant|Winery"
)
_ADDRESS = ("streetAddress", "postalCode", "addressLocality", "addressRegion", "addressCountry")
_PROFILE = re.compile(r"https?://(?:\w+\.)?(?:linkedin\.com/company|crunchbase\.com/organization)/[\w%.-]+")


def facts_of(domain: str, pages: Sequence[Markup]) -> dict[str, str]:
    """The first page is the home page."""
    home = pages[0]
    own = [thing for page in pages for thing in page.things if _is_company(thing, domain)]

    def stated(key: str) -> list[Any]:
        return [value for thing in own for value in listed(thing.get(key))]

    points = [point for point in stated("contactPoint") if isinstance(point, dict)]
    links = [link.url for page in pages for link in page.links]
    declared = _role_addresses(map(_text, stated("email") + [point.get("email") for point in points]))
    linked = [unquote(url.partition("?")[0]) for url in links if url.startswith("mailto:")]
    shown = _role_addresses(linked + [text for page in pages for text in page.mail])
    own_mail = declared + [address for address in shown if domain_of(address) == domain]
    phones = stated("telephone") + [point.get("telephone") for point in points if "name" not in point]
    profiles = (_PROFILE.match(url) for url in [*map(_text, stated("sameAs")), *links])
    found = (
        _first([*stated("name"), *stated("legalName"), home.meta.get("og:site_name"), home.title, domain]),
        _first([*stated("description"), home.meta.get("description"), home.meta.get("og:description")]),
        _few(own_mail or shown),
        _first(phones) or _switchboard(pages),
        _first(map(_address, stated("address"))),
        _first(stated("foundingDate")),
        _first(map(_quantity, stated("numberOfEmployees"))),
        _few(match[0] for match in profiles if match),
    )
    return {name: without_people(value)[: limits.FACT_CHARS] for name, value in zip(FACTS, found, strict=True)}


def without_people(text: str) -> str:
    """Every e-mail address that is not plainly a role's is taken out."""
    return _EMAIL.sub(lambda match: match[0] if _ROLE.match(match[0].lower()) else "[address left out]", text)


def _role_addresses(texts: Iterable[str]) -> list[str]:
    return [address for text in texts for address in _EMAIL.findall(text.lower()) if _ROLE.match(address)]


def _is_company(thing: dict[str, Any], domain: str) -> bool:
    """A page may also describe a customer, or the agency that built it."""
    kinds = (kind[-100:].rpartition("/")[2] for kind in listed(thing.get("@type")) if isinstance(kind, str))
    url = _text(thing.get("url"))
    is_own = "://" not in url or domain_of(url) == domain
    return is_own and any(kind != "Service" and _ORGANISATION.fullmatch(kind) for kind in kinds)


def _switchboard(pages: Sequence[Markup]) -> str:
    """The number in the site's header or footer. One in the body of a page may be a person's."""
    links = (link.url for page in pages for link in page.links if link.in_frame and link.url.startswith("tel:"))
    return _first(unquote(urlsplit(url).path) for url in links)


def _text(value: Any) -> str:
    value = next(iter(listed(value)), None)
    if isinstance(value, dict):
        value = value.get("name", value.get("@value"))
    if not isinstance(value, str | int | float):
        return ""
    return squeezed(unescape(str(value)).encode(errors="replace").decode())


def _first(values: Iterable[Any]) -> str:
    return next(filter(None, map(_text, values)), "")


def _few(values: Iterable[str]) -> str:
    return " ".join(list(dict.fromkeys(values))[: limits.CONTACTS])


def _address(value: Any) -> str:
    return (
        ", ".join(filter(None, (_text(line) for key in _ADDRESS for line in listed(value.get(key)))))
        if isinstance(value, dict)
        else _text(value)
    )


def _quantity(value: Any) -> str:
    """A range is written with a word, since a spreadsheet takes 10-20 for a date."""
    if isinstance(value, dict):
        least, most = _text(value.get("minValue")), _text(value.get("maxValue"))
        value = value.get("value") or (f"{least or 1} to {most}" if most else least and f"{least} or more")
    return re.sub(r"(?<=\d) ?[-–] ?(?=\d)", " to ", _text(value))
