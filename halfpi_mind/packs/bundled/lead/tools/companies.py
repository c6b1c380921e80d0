"""Reading a company's own pages, and showing them to the model."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Self
from urllib.parse import unquote, urlsplit

from pydantic import BaseModel

from halfpi_core.packkit import Failure

from . import limits
from .crawler import Crawler
from .domains import domain_of
from .facts import facts_of, without_people
from .markup import Markup

_WANTED = {
    "about": r"about(?: us)?|(?:our )?(?:story|company)|who we are|(?:ü|ue?)ber uns|unternehmen|[aà] propos"
    r"|qui sommes nous|qui[eé]nes somos|(?:sobre )?nosotros|chi siamo|over ons|关于(?:我们)?|会社概要",
    "contact": r"contacts?(?: us)?|get in touch|kontakt|contacto|contatti|contactez nous|联系我们|お問い合わせ",
    "careers": r"careers?|jobs|vacancies|join us|work with us|karriere|carri[eè]res|empleo|vacatures|加入我们|採用情報",
}


class Source(BaseModel):
    url: str
    lines: list[str]


class Company(BaseModel):
    domain: str
    facts: dict[str, str]
    pages: dict[str, Source]
    """By the names that the model cites."""

    @classmethod
    def read(cls, crawler: Crawler, url: str) -> Self:
        """Raises `Failure` if the home page cannot be had. Any other page is optional."""
        domain, pages = domain_of(url), {"home": (home := crawler.read(url))}
        for name, wanted in _WANTED.items():
            if link := _link_to(wanted, home, {page.url for page in pages.values()}):
                with suppress(Failure):
                    pages[name] = crawler.read(link)
        facts = facts_of(domain, list(pages.values()))
        sources = {name: Source(url=page.url, lines=[*map(without_people, page.lines)]) for name, page in pages.items()}
        if not (facts["description"] or any(line != home.title for page in sources.values() for line in page.lines)):
            raise Failure("Its pages have no text. They may need JavaScript.")
        for name, page in pages.items():  # so that a fact is quoted from the page that states it
            stated = facts_of(domain, [page]).items()
            sources[name].lines[:0] = [f"{key}: {value}" for key, value in stated if value and value == facts[key]]
        return cls(domain=domain, facts=facts, pages=sources)

    def shown(self, topics: str) -> Iterator[str]:
        """Its pages, without the lines that they repeat."""
        earlier: set[str] = set()
        for name, page in self.pages.items():
            pieces = dict.fromkeys(piece for line in page.lines for piece in _pieces(line))
            chosen = _excerpt([piece for piece in pieces if piece not in earlier], topics)
            earlier.update(chosen)
            yield f"Page {name} ({page.url}):"
            yield from (f"> {line}" for line in chosen)


def _link_to(wanted: str, home: Markup, taken: set[str]) -> str | None:
    """The shortest address on the site whose link text, or the end of whose path, is a wanted name."""
    found = []
    for link in home.links:
        if not link.url.startswith("http") or link.url in taken:
            continue
        last = unquote(urlsplit(link.url).path).rstrip("/").rpartition("/")[2].partition(".")[0]
        names = (re.sub(r"[\W_]+", " ", name).strip().lower() for name in (link.text, last))
        if any(re.fullmatch(wanted, name) for name in names) and domain_of(link.url) == domain_of(home.url):
            found.append(link.url)
    return min(found, key=len, default=None)


def _pieces(line: str) -> list[str]:
    most = limits.LINE_CHARS
    return [piece.strip() for piece in re.findall(rf".{{1,{most}}}$|.{{1,{most}}}[.。!?](?:\s|$)|.{{1,{most}}}", line)]


def _excerpt(lines: Sequence[str], topics: str) -> list[str]:
    """If not all fit: those with the most words of the topics, then prose before menu items, in the page's order."""
    stems = {word[:5] for word in re.findall(r"\w{4,}", topics.lower())}
    room, kept = limits.SHOWN_CHARS, set()
    for line in sorted(lines, key=lambda line: (-sum(stem in line.lower() for stem in stems), len(line.split()) < 3)):
        if len(line) < room:
            kept.add(line)
            room -= len(line) + 1
    return [line for line in lines if line in kept]
