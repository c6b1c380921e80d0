"""From tables as people write them to tables as the models take them, with a warning for all that is left out."""

import re
import types
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date, time
from difflib import get_close_matches
from enum import Enum
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from pydantic import BaseModel

from halfpi_core._config import spell
from halfpi_core.packs import _limits as limits
from halfpi_core.packs._errors import suggestion

Place = tuple[str | int, ...]
Table = dict[str, Any]


def folded(key: str) -> str:
    """One spelling for max_tokens, Max-Tokens, maxTokens and MAX_TOKENS."""
    return re.sub(r"[\s_-]", "", key.lower())


@dataclass
class Notes:
    """What reading a manifest found. Problems make it unusable, and warnings do not."""

    warnings: list[str] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    root: tuple[Place, type[BaseModel]] | None = None
    """The outermost table, where a stray key may belong."""

    def warn(self, place: Place, text: str) -> None:
        self.warnings.append(f"{spell(place)}: {text}" if place else text)

    def refuse(self, place: Place, text: str) -> None:
        self.problems.append(f"{spell(place)}: {text}" if place else text)


def tidy(value: Any, annotation: Any, place: Place, notes: Notes) -> Any:
    """`value` with the keys and fixed words of `annotation` spelled its way, and without unknown keys."""
    kind = _bare(annotation)
    if get_origin(kind) is tuple:
        items = value if isinstance(value, list) else [value]
        if len(items) > limits.LIST_ITEMS:
            notes.refuse(place, f"a list holds up to {limits.LIST_ITEMS} items.")
            return []
        return [tidy(item, get_args(kind)[0], (*place, index), notes) for index, item in enumerate(items)]
    if isinstance(kind, type) and issubclass(kind, BaseModel) and isinstance(value, dict):
        return _table(value, kind, place, notes)
    if isinstance(value, str) and (get_origin(kind) is Literal or (isinstance(kind, type) and issubclass(kind, Enum))):
        return value.strip().lower()
    if isinstance(value, bool) and kind in (int, float):
        notes.refuse(place, "expected a number.")
    return _as_json(value, place, notes)


def _bare(annotation: Any) -> Any:
    """Without its constraints, and without None."""
    if get_origin(annotation) in (Annotated, Union, types.UnionType):
        return _bare(get_args(annotation)[0])
    return annotation


def _table(table: Table, model: type[BaseModel], place: Place, notes: Notes) -> Table:
    names = {folded(name): name for name in model.model_fields}
    tidied: Table = {}
    notes.root = notes.root or (place, model)
    for key, value in table.items():
        name = names.get(folded(key))
        if name is None and len(notes.warnings) > limits.WARNINGS:
            notes.warn((*place, key), "unknown key, ignored.")
        elif name is None:
            notes.warn((*place, key), f"unknown key, ignored. {_instead(key, model, place, notes)}")
        elif name in tidied:
            notes.refuse((*place, key), f"{name} is given twice, in different spellings. Keep one.")
        else:
            tidied[name] = tidy(value, model.model_fields[name].annotation, (*place, name), notes)
    return tidied


def _instead(key: str, model: type[BaseModel], place: Place, notes: Notes) -> str:
    if place and (near := get_close_matches(key[:100].lower(), model.model_fields, 1, 0.8)):
        return f"Did you mean {near[0]}?"
    top, outermost = notes.root or (place, model)
    if folded(key) in map(folded, outermost.model_fields):
        return f"It belongs in [{spell(top)}]: move it up." if top else "It belongs at the top of the file."
    for name, inner in model.model_fields.items():
        kind = _bare(inner.annotation)
        if isinstance(kind, type) and issubclass(kind, BaseModel) and folded(key) in map(folded, kind.model_fields):
            return f"It belongs in [{spell((*place, name))}]."
    hint = suggestion(key, model.model_fields)
    return hint if hint.endswith("?") or len(model.model_fields) < 12 else "docs/pack-manifest.md lists the keys."


def _as_json(value: Any, place: Place, notes: Notes, depth: int = 0) -> Any:
    """TOML also has dates, times and numbers that are none."""
    if depth > limits.NESTING:
        notes.refuse(place[:-depth], f"values nest up to {limits.NESTING} deep.")
        return ""
    if isinstance(value, dict):
        return {key: _as_json(item, (*place, key), notes, depth + 1) for key, item in value.items()}
    if isinstance(value, list):
        return [_as_json(item, (*place, index), notes, depth + 1) for index, item in enumerate(value)]
    if isinstance(value, float) and value - value != 0:
        notes.refuse(place, "expected a finite number.")
    return value.isoformat() if isinstance(value, date | time) else value


def tables_in(table: Any, key: str) -> Iterator[tuple[int, Table]]:
    """The tables in a tidied table's list, with their positions. Anything else there is for validation to report."""
    items = table.get(key) if isinstance(table, dict) else None
    return ((index, item) for index, item in enumerate(items or ()) if isinstance(item, dict))
