"""Configuration files: read as any editor saves them, with mistakes explained and values never quoted."""

import os
import re
import stat
import tomllib
from collections.abc import Iterator, Mapping, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import TypeVar, get_args, get_origin

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic_core import ErrorDetails

from halfpi_core import _limits as limits
from halfpi_core._encodings import decode_text
from halfpi_core._errors import ConfigError, HalfPiError

_Key = tuple[str | int, ...]
_ADVICE = "Correct the file and try again."
_BACKSLASHES = "Inside double quotes a backslash starts an escape: put a Windows path in 'single quotes', or use /."
_SYNTAX_HINTS = (
    (r"[“”‘’„«»]", "That line has typographic quotes: use straight ones (\" or ')."),
    (r"[＝，［］＃\u3000]", "That line has full-width punctuation: use plain = , [ ] # and spaces."),
    (r"[\xa0\u200b-\u200f\u2060\ufeff]", "That line has an invisible character, such as a no-break space: retype it."),
    (r"^\s*```", "Remove the ``` lines, which came along with pasted text."),
    (r"^\s*(//|;)", "A comment starts with #."),
    (r"^\s*[\w.-]+\s*:", "Write key = value, with an equals sign."),
    (r"=\s*(?i:true|false|yes|no|on|off)\s*(#|$)", "Write true or false, in lower case."),
    (r"=\s*\d[\d,. ]*[kKmM]?\s*(#|$)", "Write a number in plain digits, with a point for decimals; text needs quotes."),
    (r"=\s*\[?\s*[^\s\"'\[{]", 'Text needs quotes: key = "value".'),
)
_EXPECTED = {
    "string_type": "text in quotes",
    "path_type": "a path in quotes",
    **dict.fromkeys(("int_type", "int_parsing", "int_from_float"), "a whole number"),
    **dict.fromkeys(("float_type", "float_parsing"), "a number"),
    **dict.fromkeys(("bool_type", "bool_parsing"), "true or false"),
    **dict.fromkeys(("list_type", "tuple_type", "set_type", "frozen_set_type"), "a list in [square brackets]"),
    **dict.fromkeys(("dict_type", "model_type", "model_attributes_type"), "a table"),
}


class Settings(BaseModel):
    """A table of a configuration file. An unknown key is a mistake, since ignoring it could drop a restriction."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", defer_build=True, allow_inf_nan=False, hide_input_in_errors=True
    )


T = TypeVar("T", bound=BaseModel)


def read_config_text(path: Path) -> str:
    """The file's text, without a BOM and with LF line endings. Raises `ConfigError`."""
    try:
        with open(path, "rb", opener=lambda name, flags: os.open(name, flags | getattr(os, "O_NONBLOCK", 0))) as file:
            if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
                raise ConfigError(f"{path} is not a regular file.", "Put a text file there.")
            data = file.read(limits.CONFIG_BYTES + 1)
    except OSError as error:
        raise ConfigError(f"Cannot read {path}: {error.strerror}.", "Check the path and its permissions.") from None
    return config_text(path, data)


def config_text(path: Path | str, data: bytes) -> str:
    """As `read_config_text`, for bytes that came from `path`."""
    if len(data) > limits.CONFIG_BYTES:
        raise ConfigError(f"{path} is over {limits.CONFIG_BYTES:,} bytes.", "Check that it is the right file.")
    try:
        text = decode_text(data)
    except HalfPiError:
        raise ConfigError(f"{path} is not a text file.", "Save it as plain text, in UTF-8.") from None
    for number, line in enumerate(lines := re.split(r"\r*\n|\r", text.lstrip("\ufeff").rstrip("\x1a")), 1):
        if "\ufffd" in line and not line.lstrip().startswith("#"):
            raise ConfigError(f"{path}, line {number}: some characters cannot be decoded.", "Retype them, in UTF-8.")
    return "\n".join(lines)


def load_config(path: Path, model: type[T]) -> T:
    """Read a TOML file into `model`. A `ConfigError` names the file, the key or line, and what was expected.

    The text of a `ValueError` from one of the model's validators is shown as it is, so it must not quote a secret.
    """
    data = parse_toml(path, read_config_text(path))
    try:
        config = model.model_validate(data)
    except ValidationError as error:
        problems = [explain(details, model, data) for details in error.errors()]
    else:
        if not (problems := list(_misreadings(data, config, ()))):
            return config
    raise mistakes(path, problems)


def mistakes(path: Path | str, problems: Sequence[str]) -> ConfigError:
    """One error for all that is wrong with a file."""
    problems = list(dict.fromkeys(problems))
    lines = [f"{path}: {problem}" for problem in problems[: limits.CONFIG_PROBLEMS_SHOWN]]
    if more := len(problems) - len(lines):
        lines.append(f"There are {more} more.")
    return ConfigError("\n".join(lines), _ADVICE)


def parse_toml(path: Path | str, text: str) -> dict[str, object]:
    try:
        return _with_usable_numbers(tomllib.loads(text + "\n"))
    except tomllib.TOMLDecodeError as error:
        cause, _, place = str(error).rpartition(" (at ")
    except (RecursionError, ValueError):
        raise ConfigError(f"{path}: a value is too long or too deeply nested.", _ADVICE) from None
    lines = text.rstrip().split("\n")
    if not (found := re.match(r"line (\d+)", place)):
        raise ConfigError(f"{path}, line {len(lines)}: the file ends inside a quote or a bracket.", "Close it.")
    line = lines[min(int(found[1]), len(lines)) - 1]
    unquoted = re.sub(r"""\"[^"]*"|'[^']*'""", '""', line[:500])
    hint = next((hint for sign, hint in _SYNTAX_HINTS if re.search(sign, unquoted)), _ADVICE)
    if "overwrite" in cause or "twice" in cause:
        cause, hint = "This key or table is given twice", "Keep one of them."
    elif re.search(r'=.*"[^"]*\\', line[:500]):
        hint = _BACKSLASHES
    elif cause.endswith("'\\n'"):
        cause = "A quote is not closed"
    key = re.match(r"\s*([\w.-]+)\s*=", line)
    named = f" ({spell(tuple(key[1].split('.')))})" if key else ""
    raise ConfigError(f"{path}, line {found[1]}{named}: not valid TOML. {cause}.", hint)


def _with_usable_numbers(document: dict[str, object]) -> dict[str, object]:
    """In hexadecimal, TOML can spell a number that Python refuses to print. Raises `ValueError`."""
    waiting: list[object] = [document]
    while waiting:
        if isinstance(value := waiting.pop(), dict | list):
            waiting += value.values() if isinstance(value, dict) else value
        elif isinstance(value, int) and abs(value) >= 10**limits.CONFIG_NUMBER_DIGITS:
            raise ValueError
    return document


def explain(error: ErrorDetails, model: type[BaseModel], data: object) -> str:
    kind, location = error["type"], error["loc"]
    if kind == "extra_forbidden":
        return f"{spell(_as_written(location, data))}: unknown key. {_instead(location, model)}"
    if kind == "missing":
        return f"{spell((*_as_written(location[:-1], data), location[-1]))}: this key is required."
    if kind in ("enum", "literal_error"):
        expected = error["ctx"]["expected"]
        near = get_close_matches(str(error["input"])[:100].lower(), re.findall("'([^']*)'", expected), 1)
        problem = f"expected {expected}." + (f" Did you mean {near[0]!r}?" if near else "")
    elif kind == "union_tag_invalid":  # pydantic's own sentence quotes the value
        problem = f"expected {error['ctx']['discriminator']} to be one of {error['ctx']['expected_tags']}."
    elif kind in _EXPECTED:
        problem = f"expected {_EXPECTED[kind]}."
    else:
        problem = re.sub("^Input should be", "expected", error["msg"].removeprefix("Value error, ")).rstrip(".") + "."
    key = spell(_as_written(location, data))
    return f"{key}: {problem}" if key else problem


def _as_written(location: _Key, data: object) -> _Key:
    """A location without the steps that pydantic adds for the members of a union."""
    key: list[str | int] = []
    for step in location:
        if (isinstance(data, dict) and step in data) or (isinstance(data, list) and step in range(len(data))):
            data = data[step]  # type: ignore[index]
            key.append(step)
    return tuple(key)


def spell(key: _Key) -> str:
    def step(name: str | int) -> str:
        if isinstance(name, int):
            return f"[{name + 1}]"
        if len(name) > 60 or (re.search(r"[A-Za-z0-9]{16}", name) and re.search(r"\d", name)):
            return f".{name[:3]}…"  # a pasted secret, perhaps
        return f".{name}" if re.fullmatch(r"[\w-]+", name) else f".{name!r}"

    return "".join(map(step, key)).removeprefix(".")


def _instead(location: _Key, model: type[BaseModel]) -> str:
    name = str(location[-1])
    known = list(_keys_at(model, location[:-1]))
    if f"{name}_env" in known:
        others = " or ".join(key for key in known if key.startswith(f"{name}_"))
        return f"Secrets are not kept in this file: say where it is with {others}."
    if len(location) > 1 and name in _keys_at(model, ()):
        return "It belongs at the top of the file, above the first [table]."
    near = get_close_matches(name[:100].lower(), known, 1)
    return f"Did you mean {near[0]}?" if near else f"Expected one of: {', '.join(known)}."


def _keys_at(annotation: object, location: _Key) -> Iterator[str]:
    """The keys that the table at this location takes."""
    origin = get_origin(annotation)
    if origin is None and isinstance(annotation, type) and issubclass(annotation, BaseModel):
        fields = {field.alias or name: field.annotation for name, field in annotation.model_fields.items()}
        if not location:
            yield from fields
        else:
            yield from _keys_at(fields.get(str(location[0]), annotation), location[1:])
        return
    holds_items = isinstance(origin, type) and issubclass(origin, Mapping | Sequence)
    for member in get_args(annotation):
        yield from _keys_at(member, location[1:] if holds_items else location)


def _misreadings(written: object, read: object, key: _Key) -> Iterator[str]:
    """Values that are valid, but cannot be what the writer meant."""
    if isinstance(read, BaseModel):
        read = dict(read)
    if isinstance(written, dict):
        for name, value in written.items():
            yield from _misreadings(value, read.get(name) if isinstance(read, Mapping) else None, (*key, name))
    elif isinstance(written, list):
        for index, value in enumerate(written):
            yield from _misreadings(value, None, (*key, index))
    elif isinstance(written, bool) and type(read) in (int, float):
        yield f"{spell(key)}: expected a number."
    elif isinstance(written, str) and re.match(r"([A-Za-z]:|~|\.\.?)[\b\t\n\f\r]", written):
        yield f"{spell(key)}: expected a path. {_BACKSLASHES}"
