"""What the parts of a manifest are made of."""

import re
import unicodedata
from collections.abc import Iterable
from typing import Annotated, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints

from halfpi_core.packs import _limits as limits
from halfpi_core.packs._errors import quoted

T = TypeVar("T")


class Part(BaseModel):
    """A table of a manifest."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", defer_build=True, allow_inf_nan=False, coerce_numbers_to_str=True
    )


def _visible(text: str) -> str:
    """What a person is asked to grant has to read as it will run."""
    if found := re.search("[\0-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]", text):
        advice = " A backslash inside double quotes starts an escape: use 'single quotes'." * (found[0] in "\b\f\r")
        raise ValueError(f"it holds the control character U+{ord(found[0]):04X}.{advice}")
    return text


def _no_nul(text: str) -> str:
    if "\0" in text:
        raise ValueError("it holds a NUL character")
    return text


def _one_line(text: str) -> str:
    if "\n" in text:
        raise ValueError("expected one line")
    return text


def pack_name(text: str) -> str:
    """The one spelling of a pack's name: lower case, with hyphens for spaces."""
    return "-".join(unicodedata.normalize("NFKC", text).lower().split())


def _named(pattern: str, expected: str) -> AfterValidator:
    def check(name: str) -> str:
        if len(name) > limits.NAME_CHARS or not re.fullmatch(pattern, name):
            raise ValueError(f"expected up to {limits.NAME_CHARS} {expected}")
        return name

    return AfterValidator(check)


def _not_ours(name: str) -> str:
    if name.upper().startswith("HALFPI_"):
        raise ValueError("names that start with HALFPI_ are reserved")
    return name


def unique(what: str, names: Iterable[str]) -> None:
    seen: set[str] = set()
    for name in names:
        if name.lower() in seen:
            raise ValueError(f"there are two {what} named {quoted(name)}")
        seen.add(name.lower())


Text = Annotated[str, StringConstraints(strip_whitespace=True, max_length=limits.TEXT_CHARS), AfterValidator(_visible)]
Line = Annotated[
    str,
    StringConstraints(strip_whitespace=True, max_length=limits.LINE_CHARS),
    AfterValidator(_visible),
    AfterValidator(_one_line),
]
Prompt = Annotated[
    str, StringConstraints(strip_whitespace=True, max_length=limits.PROMPT_CHARS), AfterValidator(_no_nul)
]
Argument = Annotated[str, StringConstraints(max_length=limits.TEXT_CHARS), AfterValidator(_visible)]
Word = Annotated[Line, AfterValidator(lambda word: unicodedata.normalize("NFKC", word).lower())]
Choice = Annotated[Line | None, AfterValidator(lambda text: text or None)]
"""A name of something on Mind. An empty one is none."""
PackName = Annotated[
    str, AfterValidator(pack_name), _named(r"[^\W_]([\w.-]*\w)?", "letters, digits, hyphens, points and underscores")
]
Key = Annotated[Line, _named(r"\w[\w-]*", "letters, digits, hyphens and underscores")]
ToolName = Annotated[Line, _named(r"[A-Za-z][A-Za-z0-9_-]*", "ASCII letters, digits, hyphens and underscores")]
Variable = Annotated[
    Line, _named(r"[A-Za-z_][A-Za-z0-9_]*", "ASCII letters, digits and underscores"), AfterValidator(_not_ours)
]
Seconds = Annotated[int, Field(gt=0, le=limits.DURATION_S)]
Count = Annotated[int, Field(gt=0, le=limits.COUNT)]
Many = Annotated[tuple[T, ...], Field(max_length=limits.LIST_ITEMS)]


def shorthand(key: str, *, many: bool = False) -> BeforeValidator:
    """Lets a plain value stand for a table that has only this key."""
    return BeforeValidator(
        lambda value: {key: [value] if many else value} if isinstance(value, str | int | float) else value
    )
