"""Checking the model's verdicts against the pages, and the score that follows from them."""

import math
from collections.abc import Sequence

from pydantic import BaseModel

from halfpi_core.packkit import Failure, Quotable, words_of

from . import limits
from .brief import Criterion
from .companies import Company

FORM = "NUMBER | yes, partly, no or unknown | reason | page | exact quotation"
_CREDIT = {"yes": 1, "partly": 0.5, "no": 0, "unknown": 0}


class Verdict(BaseModel):
    answer: str
    reason: str
    source: str = ""
    quotation: str = ""


def check(lines: Sequence[str], criteria: Sequence[Criterion], company: Company) -> list[Verdict]:
    """One verdict for each criterion, in their order. `Failure` names everything that is wrong."""
    given: dict[str, list[list[str]]] = {str(number): [] for number in range(1, len(criteria) + 1)}
    verdicts, problems = [], []
    for line in lines:
        number, *rest = (part.strip() for part in line.strip().strip("|").split("|", 4))
        if (number := number.strip("#.)")) in given:
            given[number].append(rest + [""] * (4 - len(rest)))
        else:
            problems.append(f"{line[:40]!r} does not start with a criterion's number.")
    for number, rows in given.items():
        try:
            if len(rows) != 1:
                raise ValueError(f"it has {len(rows)} verdicts, and needs one.")
            verdicts.append(_verdict(company, *rows[0]))
        except ValueError as error:
            problems.append(f"Criterion {number}: {error}")
    if problems:
        advice = f"Nothing was recorded. Call judge again with a list of all {len(criteria)} verdicts, each as: {FORM}"
        raise Failure(" ".join(problems[: 2 * limits.CRITERIA]), advice)
    return verdicts


def score(criteria: Sequence[Criterion], verdicts: Sequence[Verdict]) -> int:
    """The share of the weights that was earned, from 0 to 100. With no weights at all it is 100."""
    pairs = [(each.weight, _CREDIT[it.answer]) for each, it in zip(criteria, verdicts, strict=True) if each.weight]
    total = sum(weight for weight, _ in pairs)
    return math.floor(100 * sum(weight * credit for weight, credit in pairs) / total + 0.5) if total else 100


def unmet(criteria: Sequence[Criterion], verdicts: Sequence[Verdict]) -> list[str]:
    """The musts that did not get a yes."""
    return [each.text for each, it in zip(criteria, verdicts, strict=True) if not each.weight and it.answer != "yes"]


def _verdict(company: Company, answer: str, reason: str, page: str, quotation: str) -> Verdict:
    if (answer := answer.lower()) not in _CREDIT:
        raise ValueError("the verdict must be yes, partly, no or unknown.")
    if not 0 < len(reason) <= limits.REASON_CHARS:
        raise ValueError(f"give a reason of up to {limits.REASON_CHARS} characters.")
    if answer == "unknown":
        return Verdict(answer=answer, reason=reason)
    pages = company.pages
    cited = [it for name, it in pages.items() if page.lower().rstrip("/") in (name, it.url.lower().rstrip("/"))]
    if not cited:
        raise ValueError(f"{page[:80]!r} was not fetched. Cite one of {', '.join(pages)}, or answer unknown.")
    quotation = quotation.removeprefix("> ").strip("\"'“”‘’ ")
    if len(" ".join(words_of(quotation)).encode()) < limits.QUOTE_MIN_BYTES or len(quotation) > limits.QUOTE_CHARS:
        raise ValueError(f"quote a few words, up to {limits.QUOTE_CHARS} characters, or answer unknown.")
    holding = [name for name, it in pages.items() if Quotable(" ".join(it.lines)).holds(quotation)]
    if not any(pages[name] is cited[0] for name in holding):
        hint = f"It is on the page {holding[0]}." if holding else "Copy the words exactly, or answer unknown."
        raise ValueError(f"the quotation is not on that page. {hint}")
    return Verdict(answer=answer, reason=reason, source=cited[0].url, quotation=quotation)
