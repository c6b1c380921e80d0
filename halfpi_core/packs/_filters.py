"""Which of a webhook's deliveries start a pack."""

import json
from collections.abc import Iterator, Mapping, Sequence
from fnmatch import fnmatchcase
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, model_validator

from halfpi_core.packs._base import Line, Many, Part


def _flat(table: Mapping[str, object], prefix: str = "") -> Iterator[tuple[str, list[object]]]:
    """TOML reads `a.b = 1` as a table in a table, and `"a.b" = 1` as one key. Both mean the same here."""
    for key, value in table.items():
        if isinstance(value, dict) and value:
            yield from _flat(value, f"{prefix}{key}.")
        else:
            wanted = value if isinstance(value, list | tuple) else [value]
            yield prefix + key, [json.dumps(each) if isinstance(each, bool) else each for each in wanted]


_Patterns = Annotated[
    dict[Line, Annotated[Many[Line], Field(min_length=1)]],
    BeforeValidator(lambda value: dict(_flat(value)) if isinstance(value, dict) else value),
]


class WebhookFilter(Part):
    event: Many[Line] = ()
    fields: _Patterns = Field(default_factory=dict)
    """Each must match, by its path in the JSON body."""
    unless: _Patterns = Field(default_factory=dict)
    """None may match."""

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        if not (self.event or self.fields or self.unless):
            raise ValueError("a filter needs event, fields or unless")
        return self

    def takes_event(self, event: str) -> bool:
        return not self.event or _matches(event, self.event)

    def takes_body(self, body: object) -> bool:
        def holds(path: str, patterns: Sequence[str]) -> bool:
            return any(_matches(text, patterns) for text in _texts_at(body, path))

        wanted = all(holds(*pair) for pair in self.fields.items())
        return wanted and not any(holds(*pair) for pair in self.unless.items())


def _matches(text: str, patterns: Sequence[str]) -> bool:
    """Brackets stand for themselves, as they do in `dependabot[bot]` and `[skip ci]`."""
    return any(fnmatchcase(text.casefold(), pattern.casefold().replace("[", "[[]")) for pattern in patterns)


def _texts_at(body: object, path: str) -> list[str]:
    """A list on the way, or at the end, stands for each of its items."""
    found = [body]
    for key in path.split("."):
        found = [item.get(key) for item in _items(found) if isinstance(item, dict)]
    scalars = (item for item in _items(found) if isinstance(item, str | int | float))
    return [item if isinstance(item, str) else json.dumps(item) for item in scalars]


def _items(values: Sequence[object]) -> Iterator[object]:
    for value in values:
        yield from value if isinstance(value, list) else [value]
