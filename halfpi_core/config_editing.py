"""Changing a configuration file around its owner's comments, and never into one that means something else."""

import tomllib
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

import tomlkit

from halfpi_core._errors import ConfigError

__all__ = ["editable", "faithful_text"]


def editable(text: str) -> tomlkit.TOMLDocument:
    """Many editors leave the last line open, and tomlkit would go on writing in it."""
    return tomlkit.parse(text if not text or text.endswith("\n") else text + "\n")


def faithful_text(path: Path | str, document: tomlkit.TOMLDocument, meant: Mapping[str, object], advice: str) -> str:
    """The text to save. tomlkit can put a heading among dotted keys, which takes all later keys into that table."""
    with suppress(tomllib.TOMLDecodeError):
        if tomllib.loads(text := document.as_string()) == meant:
            return text
    raise ConfigError(f"{path} is laid out in a way that Half-Pi cannot edit safely, so nothing was saved.", advice)
