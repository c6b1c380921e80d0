"""Holding the model's text to what was read in this run."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache

from halfpi_core.packkit import Failure, Quotable, words_of

from . import limits
from .notebook import Notebook
from .passages import nearest_sentence
from .prose import Block, Quotation, Reference, parse
from .words import length, shortened


@dataclass
class Findings:
    problems: list[str] = field(default_factory=list)
    cited: set[int] = field(default_factory=set)
    quoted: set[int] = field(default_factory=set)
    """The sources of which a passage, and not just a term, is quoted."""
    quotations: int = 0
    words: int = 0


class Checker:
    def __init__(self, notebook: Notebook) -> None:
        self._notebook, self._sources = notebook, notebook.sources()
        self._quotable = cache(lambda source: Quotable(notebook.text_of(source)))

    def heading(self, text: str) -> list[str]:
        if not words_of(text) or len(text) > limits.HEADING_CHARS:
            return [f"Give it 1 to {limits.HEADING_CHARS} characters."]
        return self.text(f"### {text}", must_cite=False).problems

    def text(self, markdown: str, *, must_cite: bool = True) -> Findings:
        if not markdown.strip() or len(markdown) > limits.PART_CHARS:
            return Findings([f"Give it 1 to {limits.PART_CHARS:,} characters."])
        prose = parse(markdown)
        found = Findings(prose.faults)
        earlier: list[Reference] = []
        for block in prose.blocks:
            references = [self._resolved(each, found) for each in block.references()]
            lead_in = earlier[-1:] if block.quoted else []
            found.words += length(block.text)
            if block.unclosed():
                found.problems.append(f"Close the quotation in the paragraph {_shown(block.text)}.")
            if must_cite and not (references or lead_in) and length(block.text) > limits.UNCITED_WORDS:
                found.problems.append(f"Cite a source in the paragraph {_shown(block.text)}.")
            for quotation in block.quotations():
                self._quotation(quotation, block, references, lead_in, found)
            earlier = references
        if must_cite and not found.cited and not found.problems:
            found.problems.append("It cites nothing. Put a source's number, such as [1], after what that source says.")
        return found

    def _resolved(self, reference: Reference, found: Findings) -> Reference:
        """With the numbers of the sources that it stands for, if they were read."""
        numbers = reference.numbers
        if reference.url is not None:
            url, source = shortened(reference.url, 200), self._notebook.source_at(reference.url)
            if source is None:
                found.problems.append(f"The link {url} was not read in this run. Read it, or take it out.")
            elif numbers not in ((), (source,)):
                found.problems.append(f"{url} is source [{source}], not [{numbers[0]}].")
            numbers = (source,) if source else ()
        if unknown := [number for number in numbers if number not in self._sources]:
            found.problems.append(f"There is no source [{unknown[0]}]. {sources_so_far(len(self._sources))}")
        known = tuple(number for number in numbers if number in self._sources)
        found.cited.update(known)
        return reference._replace(numbers=known)

    def _quotation(
        self, quotation: Quotation, block: Block, references: list[Reference], lead_in: list[Reference], found: Findings
    ) -> None:
        if not words_of(quotation.text):
            return
        credited = _credited(quotation, block, references) or lead_in
        numbers = [number for reference in credited for number in reference.numbers]
        if source := next((each for each in numbers if self._quotable(each).holds(quotation.text)), None):
            found.quotations += 1
            found.quoted.update([source] if length(quotation.text) >= limits.PASSAGE_WORDS else [])
        elif numbers:
            if len(found.problems) <= limits.PROBLEMS:  # the rest are not shown, and a hint takes time
                found.problems.append(self._misquoted(quotation.text, numbers[0]))
        elif not credited and not Quotable(self._notebook.question).holds(quotation.text):
            found.problems.append(
                f"The quotation {_shown(quotation.text)} has no citation. "
                "Put its source's number right after it, or take the quotation marks away."
            )

    def _misquoted(self, quotation: str, source: int) -> str:
        problem = f"The quotation {_shown(quotation)} is not in source [{source}]."
        if other := next((each for each in self._sources if self._quotable(each).holds(quotation)), None):
            return f"{problem} It is in [{other}]: cite that."
        nearest = shortened(nearest_sentence(self._notebook.text_of(source), quotation), 400)
        advice = "Copy the exact words, or say it in your own without quotation marks."
        return f"{problem} {advice} The nearest there is: {nearest}" if nearest else f"{problem} {advice}"


def sources_so_far(count: int) -> str:
    return f"The last that you read is [{count}]." if count else "You have read none yet: call read with a URL."


def refuse(problems: Sequence[str], tool: str) -> None:
    """Raises `Failure` if there are any."""
    if problems := list(dict.fromkeys(problems)):
        lines = [f"- {problem}" for problem in problems[: limits.PROBLEMS]]
        more = ["There are more like these."] if len(problems) > limits.PROBLEMS else []
        raise Failure("\n".join([f"Not accepted. Fix this, and call {tool} again:", *lines, *more]))


def _credited(quotation: Quotation, block: Block, references: list[Reference]) -> list[Reference]:
    """The nearest run of references in the quotation's sentence, or one that stands alone after it."""
    after = [each for each in references if each.start >= quotation.end]
    before = [each for each in reversed(references) if each.start < quotation.end]
    if after and (block.quoted or block.one_sentence(quotation.end - 2, after[0].start)):
        side = after
    elif before and block.one_sentence(before[0].end, quotation.start + 1):
        side = before
    else:
        return []
    run = side[:1]
    for reference in side[1:]:
        if words_of(block.text[min(reference.end, run[-1].end) : max(reference.start, run[-1].start)]):
            break
        run.append(reference)
    return run


def _shown(text: str) -> str:
    return "“" + shortened(text, 100).strip('"“”') + "”"
