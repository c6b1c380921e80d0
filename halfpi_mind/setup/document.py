"""Writing answers into mind.toml, around whatever its owner has put there."""

import tomllib
from collections.abc import Mapping, MutableMapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import tomlkit
from tomlkit.exceptions import TOMLKitError
from tomlkit.items import Table

from gateway_core import write_private
from halfpi_core import ConfigError, read_config_text
from halfpi_core.config_editing import editable, faithful_text
from halfpi_mind.setup.choice import Choice

_HEADING = """\
# Mind's settings. Edit them here or with `halfpi-mind setup`, then restart Mind.

"""
_COMMENTS = {
    "model": "the default, among the [models.*] tables",
    "public_url": "where other devices reach Mind; it goes into their tickets",
    "listen": "127.0.0.1 serves this machine only, 0.0.0.0 every network",
    "api": '"openai" for any compatible server, or "anthropic"',
    "api_key_env": "the variable that holds the key",
    "api_key_file": "the file that holds the key, relative to this folder",
    "context_window": "in tokens; requests are shortened to fit",
}
_ASKED = ("api", "name", "base_url", "api_key_env", "api_key_file", "context_window")


def save(path: Path, choice: Choice, top_level: Mapping[str, str | None]) -> None:
    """Write the key file, then mind.toml, each atomically and durably. A value of None removes its key."""
    before = read_config_text(path) if path.exists() else _HEADING
    expected = _apply(tomllib.loads(before), choice, top_level)
    document = tomlkit.document()
    with suppress(TOMLKitError, ValueError):  # it then differs from what is expected
        _apply(document := editable(before), choice, top_level)
    advice = "Give each model a [models.NAME] heading of its own, and try again."
    after = faithful_text(path, document, expected, advice)
    try:
        if choice.new_key and choice.settings.api_key_file:
            write_private(path.parent / choice.settings.api_key_file, f"{choice.new_key}\n".encode())
        write_private(path.resolve(), after.encode())  # through a symbolic link, which stays one
    except OSError as error:
        advice = "Check that the folder is yours and that the disk has room."
        raise ConfigError(f"Cannot write {path}: {error.strerror}.", advice) from None


def _apply(
    document: MutableMapping[str, Any], choice: Choice, top_level: Mapping[str, str | None]
) -> MutableMapping[str, Any]:
    _update(document, {"model": choice.table, **top_level})
    fields = {name: getattr(choice.settings, name) for name in _ASKED}
    if choice.table not in document.setdefault("models", {choice.table: {}}):
        document["models"][choice.table] = {}
    _update(document["models"][choice.table], fields)
    return document


def _update(table: MutableMapping[str, Any], values: Mapping[str, str | int | None]) -> None:
    for name, value in values.items():
        if value is None:
            table.pop(name, None)
        elif name in table:
            if table[name] != value:
                table[name] = value
        elif name in _COMMENTS and isinstance(table, Table | tomlkit.TOMLDocument):
            table[name] = tomlkit.item(value).comment(_COMMENTS[name])
        else:
            table[name] = value
