"""What the user asked for, checked."""

import hashlib
import re
import unicodedata
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

from charset_normalizer import from_bytes

from halfpi_core.packkit import Call, Failure

from . import limits
from .domains import domain_of, domains_in, home_of

_CRITERION = re.compile(r"(?:(must|[-+]?\d+(?:[.,]\d+)?)\s*%?\s*:(?!\d\d)\s*)?(.*)", re.IGNORECASE)
_MISPLACED_WEIGHT = re.compile(r"[:=]\s*\d+\s*%?$|\(\d+\s*%?\)$|,\s*(?:\d+|must)\s*:\s", re.IGNORECASE)
_EXAMPLE = '"must: is in Europe; 3: roasts coffee; 1: is hiring"'


@dataclass(frozen=True)
class Criterion:
    text: str
    weight: float | None
    """None for one that a lead must meet."""

    def __str__(self) -> str:
        return f"{self.text} ({'must' if self.weight is None else f'weight {self.weight:g}'})"


@dataclass(frozen=True)
class Brief:
    profile: str
    criteria: list[Criterion]
    directories: list[str]
    search: bool
    companies: int
    min_score: int
    delay_s: float
    private_hosts: list[str]
    again: bool

    @classmethod
    def of(cls, call: Call) -> Self:
        directories = call.option("directories") or []
        if len(directories) > limits.DIRECTORIES:
            raise _wrong("directories", f"has more than {limits.DIRECTORIES} pages")
        for url in directories:
            if not ("://" in url and home_of(url)):
                raise _wrong("directories", f"has {url[:100]!r}, which does not start with http:// or https://")
        if not (directories or call.option("search")):
            raise _wrong("directories", "is empty while search is off, so there is nowhere to look")
        return cls(
            profile=call.option("profile"),
            criteria=read_criteria(call.option("criteria")),
            directories=directories,
            search=call.option("search"),
            companies=_between(call, "companies", 1, limits.COMPANIES),
            min_score=_between(call, "min_score", 0, 100),
            delay_s=_between(call, "delay", 0, limits.DELAY_S),
            private_hosts=[*directories, *(call.option("private_hosts") or [])],
            again=bool(call.option("again")),
        )

    @property
    def fingerprint(self) -> str:
        """Of all that decides whether a company fits."""
        criteria = [str(criterion) for criterion in self.criteria]
        return hashlib.sha256(repr((self.profile, criteria, self.min_score)).encode()).hexdigest()


def read_criteria(text: str) -> list[Criterion]:
    criteria = []
    for line in re.split(r"[;\r\n]", unicodedata.normalize("NFKC", text)):
        if not (line := re.sub(r"^(?:[-*•]|\d+[.)])\s+", "", line.strip())):
            continue
        written, wording = _CRITERION.findall(line)[0]
        weight = None if written.lower() == "must" else float(written.replace(",", ".") or 1)
        if not wording or _MISPLACED_WEIGHT.search(wording):
            raise _wrong("criteria", f"has {line[:100]!r}, which is not written as in {_EXAMPLE}")
        if weight is not None and not 0 < weight <= limits.WEIGHT:
            raise _wrong("criteria", f"has {line[:100]!r}, but a weight is above 0 and at most {limits.WEIGHT}")
        criteria.append(Criterion(wording, weight))
    if not 0 < len(criteria) <= limits.CRITERIA:
        raise _wrong("criteria", f"needs 1 to {limits.CRITERIA} criteria, as in {_EXAMPLE}")
    return criteria


def read_exclusions(call: Call) -> set[str]:
    excluded = set()
    for entry in call.option("exclude") or []:
        for word in re.findall(r"[^\s;,]+", entry):
            if "." not in (domain := domain_of(word.removeprefix("*."))):
                raise _wrong("exclude", f"has {entry[:100]!r}, which is no domain such as example.com")
            excluded.add(domain)
    if name := call.option("exclude_file"):
        excluded |= _domains_of_file(Path(name))
    return excluded


def _domains_of_file(path: Path) -> set[str]:
    try:
        if path.stat().st_size > limits.EXCLUDE_FILE_BYTES:
            raise _wrong("exclude_file", f"names {path}, which is over {limits.EXCLUDE_FILE_BYTES >> 20} MiB")
        text = from_bytes(path.read_bytes()).best()
    except OSError as error:
        raise _wrong("exclude_file", f"names {path}, which cannot be read: {error.strerror}") from None
    if text is None or "\0" in str(text):
        raise _wrong("exclude_file", f"names {path}, which is not text: save it as CSV")
    if not (found := domains_in(str(text))) and str(text).strip():
        raise _wrong("exclude_file", f"names {path}, which holds no domain such as example.com")
    return found


def _between(call: Call, name: str, least: int, most: int) -> Any:
    if not least <= (value := call.option(name)) <= most:
        raise _wrong(name, f"is {value}, and must be from {least} to {most}")
    return value


def _wrong(name: str, what: str) -> Failure:
    return Failure(f"`{name}` {what}.", f"Set it with `halfpi pack configure lead --set {name}=…`.", done=True)
