"""Typed values: a run's inputs, a tool's arguments and a pack's settings."""

import json
import math
import re
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from enum import StrEnum
from typing import Annotated, Self
from urllib.parse import urlsplit

from pydantic import JsonValue, model_validator

from gateway_core.wire import JsonObject
from halfpi_core.packs import _limits as limits
from halfpi_core.packs._base import Key, Line, Many, Part, Text, Variable, shorthand
from halfpi_core.packs._errors import PackError, quoted, suggestion

_ITEM = re.compile(r"(?i)(?:\s*+https?://[^\s,，/?]++[/?][^\s,，]++(?:,(?!https?://)[^\s,，]++)*+|[^,，])[^,，]*+")
"""Up to the next comma that is not within a URL's path or query."""


class ParameterType(StrEnum):
    TEXT = "text"
    TEXTAREA = "textarea"
    NUMBER = "number"
    INTEGER = "integer"
    BOOLEAN = "boolean"
    SELECT = "select"
    URL = "url"
    PATH = "path"
    LIST = "list"


class Option(Part):
    value: Line
    label: Line = ""


class Parameter(Part):
    name: Key
    label: Line = ""
    type: ParameterType = ParameterType.TEXT
    required: bool = False
    options: Many[Annotated[Option, shorthand("value")]] = ()
    """The only values that it takes; for a list, that its items take."""
    description: Text = ""
    default: JsonValue = None
    """Of the parameter's type. None if there is none."""
    split: bool = True
    """Whether a text that is given for a list is cut at its commas or lines. If not, it is one item."""

    @property
    def title(self) -> str:
        return self.label or self.name

    @property
    def choices(self) -> tuple[str, ...]:
        return tuple(option.value for option in self.options)

    def read(self, value: JsonValue) -> JsonValue:
        """The value in this type, from JSON or from typed text. A `ValueError` says what was expected."""
        if self.type is ParameterType.LIST:
            return [self._chosen(item) for item in (_list if self.split else _whole_items)(value)]
        return _READERS[self.type](self._chosen(_text(value)) if self.options else value)

    def _chosen(self, text: str) -> str:
        if not self.options or text in self.choices:
            return text
        for spelling in ("value", "label"):
            for option in self.options:
                if text.strip().casefold() == (getattr(option, spelling) or option.value).casefold():
                    return option.value
        raise ValueError(f"expected one of: {', '.join(self.choices)}")

    @model_validator(mode="after")
    def _coherent(self) -> Self:
        if self.type is ParameterType.SELECT and not self.options:
            raise ValueError("a select needs options")
        try:
            default = None if _is_blank(self.default) else self.read(self.default)
        except ValueError as error:
            raise ValueError(f"its default does not fit: {error}") from None
        self.__dict__["default"] = default  # the model is frozen, and still being made
        return self


class Setting(Parameter):
    """Says what a key of `config` takes. The value in force is in `config`."""

    env_var: Variable | None = None


def _is_blank(value: JsonValue) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def _text(value: JsonValue) -> str:
    if value is None or isinstance(value, list | dict):
        raise ValueError("expected text")
    text = value if isinstance(value, str) else json.dumps(value)
    if re.search("[\0\ud800-\udfff]", text):
        raise ValueError("expected text, without NULs or undecodable bytes")
    return text


def _plain(value: JsonValue) -> str:
    return unicodedata.normalize("NFKC", _text(value)).strip().lower()


def _number(value: JsonValue) -> int | float:
    if re.fullmatch(r"[+-]?[0-9]{1,18}", text := _plain(value)):
        return int(text)
    if re.fullmatch(r"[+-]?([0-9]+(\.[0-9]*)?|\.[0-9]+)(e[+-]?[0-9]+)?", text) and math.isfinite(float(text)):
        return float(text)
    raise ValueError("expected a number in plain digits, with a point for decimals")


def _integer(value: JsonValue) -> int:
    if not (found := re.fullmatch(r"([+-]?[0-9]{1,18})(\.0)?", _plain(value))):
        raise ValueError("expected a whole number in plain digits")
    return int(found[1])


def _boolean(value: JsonValue) -> bool:
    if (text := _plain(value)) not in ("true", "yes", "y", "on", "1", "false", "no", "n", "off", "0"):
        raise ValueError("expected true or false")
    return text in ("true", "yes", "y", "on", "1")


def _url(value: JsonValue) -> str:
    text = _text(value).strip()
    try:
        if re.fullmatch(r"(?i)https?://[^\s\0-\x1f]+", text) and urlsplit(text).hostname:
            return text
    except ValueError:
        pass
    raise ValueError("expected an address that starts with http:// or https://")


def _path(value: JsonValue) -> str:
    if re.search("[\1-\x1f]", text := _text(value).strip()):
        raise ValueError("expected a path on one line")
    return text


def _list(value: JsonValue) -> list[str]:
    """From a list, its JSON, one item a line, or items between commas."""
    if isinstance(value, str) and value.lstrip().startswith("["):
        try:
            value = json.loads(value)
        except (ValueError, RecursionError):
            raise ValueError('expected a list such as a, b or ["a", "b"]') from None
    if isinstance(value, list):
        return [_text(item) for item in value]
    text = _text(value).strip()
    return [item.strip() for item in (text.split("\n") if "\n" in text else _ITEM.findall(text)) if item.strip()]


def _whole_items(value: JsonValue) -> list[str]:
    if isinstance(value, str) and not re.match(r'\s*\[\s*("|\]\s*$)', value):
        return [_text(value)]
    return _list(value)


_READERS: dict[ParameterType, Callable[[JsonValue], JsonValue]] = {
    ParameterType.TEXT: _text,
    ParameterType.TEXTAREA: _text,
    ParameterType.SELECT: _text,
    ParameterType.NUMBER: _number,
    ParameterType.INTEGER: _integer,
    ParameterType.BOOLEAN: _boolean,
    ParameterType.URL: _url,
    ParameterType.PATH: _path,
}


def as_text(value: JsonValue) -> str:
    """A value as a form, a prompt or a variable holds it. `Parameter.read` takes it back."""
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, list) and all(
        isinstance(i, str) and re.fullmatch(r"[^\s,，\[]([^,，\n]*[^\s,，])?", i) for i in value
    ):
        return ", ".join(map(str, value))
    return json.dumps(value, ensure_ascii=False)


def check_size(values: Mapping[str, JsonValue], what: str) -> None:
    if len(json.dumps(dict(values), ensure_ascii=False).encode(errors="replace")) > limits.INPUT_BYTES:
        raise PackError(f"The {what}s are over {limits.INPUT_BYTES:,} bytes.", "Put long text in a file and name that.")


def check_values(parameters: Sequence[Parameter], given: Mapping[str, JsonValue], what: str) -> JsonObject:
    """The values in their types, with defaults. One that is left out or blank, and has no default, is absent."""
    check_size(given, what)
    names = {parameter.name.lower(): parameter.name for parameter in parameters}
    problems = [
        f"There is no {what} named {quoted(name)}. {suggestion(name, names.values())}"
        for name in [name for name in given if name.lower() not in names][:5]
    ]
    values: JsonObject = {}
    for parameter in parameters:
        found = [value for name, value in given.items() if name.lower() == parameter.name.lower()]
        value = parameter.default if not found or _is_blank(found[0]) else found[0]
        try:
            if len(found) > 1:
                raise ValueError("it is given twice")
            if value is not None:
                values[parameter.name] = parameter.read(value)
            elif parameter.required:
                problems.append(f"The {what} {parameter.name} is required.")
        except ValueError as error:
            problems.append(f"The {what} {parameter.name} cannot be {quoted(as_text(value))}: {error}.")
    if problems:
        raise PackError(" ".join(problems))
    return values


def schema_of(parameters: Sequence[Parameter]) -> JsonObject:
    required: list[JsonValue] = [p.name for p in parameters if p.required and p.default is None]
    schema: JsonObject = {"type": "object", "properties": {p.name: _property(p) for p in parameters}}
    return schema | {"required": required} if required else schema


def _property(parameter: Parameter) -> JsonObject:
    kind = parameter.type.value if parameter.type in ("number", "integer", "boolean") else "string"
    schema: JsonObject = {"type": kind}
    notes = [parameter.description or parameter.label]
    if parameter.options and kind == "string":
        schema["enum"] = list(parameter.choices)
    elif parameter.options:
        notes.append(f"One of: {', '.join(parameter.choices)}.")
    if parameter.type is ParameterType.LIST:
        schema = {"type": "array", "items": schema}
    if parameter.default is not None:
        notes.append(f"Default: {as_text(parameter.default)}")
    return schema | {"description": note} if (note := " ".join(filter(None, notes))) else schema
