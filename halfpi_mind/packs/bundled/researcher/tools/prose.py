"""Finding the citations, links and quotations in the model's Markdown, as a reader would see them."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

from . import limits
from .words import length

_PLACE = r"(?:[,:]? ?(?:pp?\.?|pages?|§|section|chapter|table) ?\d++(?:[.–-]\d++)*+|†[^\]】]{0,80}+)"
"""Where in a source, as in [1, p. 4]."""
_CITED = rf"(?:\^|sources?:? ?|s)?\d{{1,3}}{_PLACE}?"
_ALL_CITED = rf"{_CITED}(?:\s*(?:,? and|[,;，、&–-])\s*{_CITED})*"
_CITATION = re.compile(rf"[\[【] ?{_ALL_CITED} ?[\]】]|\((?=source){_ALL_CITED}\)", re.IGNORECASE)
_URL = re.compile(
    r"(?:https?://|\bwww\.)(?:[^\s<>\"“”«»()\[\]\u3000-\u303f\uff00-\uffef]|\([^\s()]*\))+", re.IGNORECASE
)
_QUOTATION = re.compile(
    r"„[^“”\"]*[“”\"]|“[^”]*”|(?<!\d)[\"“”][^\"“”]*[\"”]|«[^»]*»|»[^«]*«|‹[^›]*›|「[^」]*」|『[^』]*』|＂[^＂]*＂"
    r"|‚[^‘’]*[‘’]|(?:‘|(?<![\w)\]])')(?!\d0s|\s).+?(?<=\S)['’](?![a-zà-ÿ])"
)
_OPENING = re.compile(r"[„“«「『]|(?<!\d)\"")
_OWN_LIST = re.compile(r"(?i)(?:sources|references|bibliography|works cited|参考文献|参考资料|来源)\s*[:：]?")
_SENTENCE_END = re.compile(r"[.!?][\"”’')]*\s+(?![a-z\s])|[。！？]")
_SET_APART = re.compile(r"[.!?。！？\"”»(\]—–\n] ?\Z")
_LIST_IS_ADDED = "Take out your list of sources: it is added for you."


class Reference(NamedTuple):
    """A citation by number, a link, or both."""

    start: int
    end: int
    numbers: tuple[int, ...] = ()
    url: str | None = None


class Quotation(NamedTuple):
    start: int
    end: int
    text: str


@dataclass
class Block:
    """A paragraph, a heading, a table's row or a whole block quotation."""

    text: str = ""
    masked: str = ""
    """The text with its code blanked out."""
    quoted: bool = False
    links: list[Reference] = field(default_factory=list)

    def add(self, text: str, *, code: bool = False) -> None:
        self.text += text
        self.masked += "x" * len(text) if code else text

    def references(self) -> list[Reference]:
        found = list(self.links)
        found += [Reference(*each.span(), _numbers(each[0])) for each in _CITATION.finditer(self.masked)]
        found += [Reference(*each.span(), url=each[0].rstrip(".,;:!?'’")) for each in _URL.finditer(self.masked)]
        return sorted(found, key=lambda each: each.start)

    def quotations(self) -> list[Quotation]:
        marked = [Quotation(*each.span(), self.text[slice(*each.span())]) for each in _QUOTATION.finditer(self.masked)]
        if not self.quoted:
            return marked
        unmarked = length(_QUOTATION.sub("", self.masked))
        if marked and not self.text[: marked[0].start].strip() and unmarked <= limits.CREDIT_WORDS:
            return marked
        # What follows a dash on a line of its own, or the last citation, says whose words they are.
        credit = re.search(r"\n\s*(?:—|–|--)[^\n]*\s*\Z", self.text)
        end = credit.start() if credit and length(credit[0]) <= limits.CREDIT_WORDS else len(self.text)
        for reference in reversed(self.references()):
            is_last = reference.end <= end and not re.search(r"\w", self.text[reference.end : end])
            if is_last and self._is_credit(reference):
                end = reference.start
        return [Quotation(0, end, _CITATION.sub("", self.text[:end]))]

    def _is_credit(self, reference: Reference) -> bool:
        """A link's words are part of the quotation, unless they are few and set apart from it."""
        label = self.text[reference.start : reference.end]
        if reference.numbers or _URL.fullmatch(label):
            return reference.start > 0
        return length(label) <= limits.CREDIT_WORDS and bool(_SET_APART.search(self.text[: reference.start]))

    def unclosed(self) -> bool:
        return not self.quoted and bool(_OPENING.search(_QUOTATION.sub("", self.masked)))

    def one_sentence(self, start: int, end: int) -> bool:
        return not _SENTENCE_END.search(self.masked[start:end].rstrip())


class Prose(NamedTuple):
    blocks: list[Block]
    faults: list[str]
    """What a report may not hold, each as an instruction."""


class _Parser(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        """Every link is to be seen, and judged by its address."""
        return True


def parse(markdown: str) -> Prose:
    found: dict[str, Any] = {}
    # Indented text is checked as prose. The line that is added shows whether a fence was left open.
    *tokens, last = _Parser("commonmark").enable("table").disable("code").parse(f"{markdown}\n\n***", found)
    prose = Prose([], [] if last.type == "hr" else ["Close the code block, and take out any HTML."])
    if found.get("references") or re.search(r"(?m)^\s*\[\^\w+\]:", markdown):
        prose.faults.append(_LIST_IS_ADDED)
    depth = 0
    for token in tokens:
        if not depth and token.type in ("paragraph_open", "heading_open", "tr_open", "blockquote_open"):
            prose.blocks.append(Block(quoted=token.type == "blockquote_open"))
        depth += token.nesting if token.tag == "blockquote" else 0
        prose.faults.extend(_faults(token))
        if token.type == "inline":
            _take(token, prose.blocks[-1])
    prose.faults.extend(_LIST_IS_ADDED for block in prose.blocks if _OWN_LIST.fullmatch(block.text.split("\n")[0]))
    return prose


def _take(inline: Token, block: Block) -> None:
    start, url = 0, ""
    for token in inline.children or ():
        if token.type == "link_open":
            start, url = len(block.text), str(token.attrs["href"])
        elif token.type == "link_close":
            label = re.fullmatch(r"\[?(\d{1,3})\]?", block.text[start:])
            block.links.append(Reference(start, len(block.text), _numbers(label[1]) if label else (), url))
        elif token.type.endswith("break"):
            block.add("\n" if block.quoted else " ")
        else:
            block.add(token.content, code=token.type == "code_inline")
    block.add("\n")


def _faults(token: Token) -> Iterator[str]:
    if token.type == "heading_open" and token.tag in ("h1", "h2"):
        yield "Take out the heading, or start it with ###."
    if token.level >= 18:  # at 20 the parser stops looking
        yield "Nest lists and quotations less deeply."
    for each in (token, *(token.children or ())):
        if each.type == "image" or each.type.startswith("html"):
            yield "Take out images and HTML. Put code in backticks."


def _numbers(text: str) -> tuple[int, ...]:
    numbers: list[int] = []
    for first, last in re.findall(r"(\d+)(?:\s*[–-]\s*(\d+))?", re.sub(f"(?i){_PLACE}", "", text)):
        low, high = sorted((int(first), int(last or first)))
        numbers += range(low, high + 1)
    return tuple(numbers)
