"""`{{name}}` in a prompt or in a prepare step's arguments."""

import re
from collections.abc import Mapping

from pydantic import JsonValue

from halfpi_core.packs._manifest import Manifest
from halfpi_core.packs._parameters import as_text

PLACEHOLDER = re.compile(r"\{\{ *([\w-]+) *\}\}")


def template_values(manifest: Manifest, inputs: Mapping[str, JsonValue]) -> dict[str, JsonValue]:
    """What each name stands for: an input, else a setting, else None for one that was left blank."""
    blank = dict.fromkeys(parameter.name for parameter in (*manifest.parameters, *manifest.settings))
    return {**blank, **manifest.config, **inputs}


def fill_text(template: str, values: Mapping[str, JsonValue]) -> str:
    """Unknown names stay as they are, and what is inserted is not looked at again."""
    return PLACEHOLDER.sub(lambda found: as_text(_value(found, values)), template)


def fill(template: JsonValue, values: Mapping[str, JsonValue]) -> JsonValue:
    """`fill_text` on each string inside. One that is a single placeholder becomes that value, in its own type."""
    if isinstance(template, dict):
        return {key: fill(item, values) for key, item in template.items()}
    if isinstance(template, list):
        return [fill(item, values) for item in template]
    if not isinstance(template, str):
        return template
    whole = PLACEHOLDER.fullmatch(template)
    return _value(whole, values) if whole else fill_text(template, values)


def _value(found: re.Match[str], values: Mapping[str, JsonValue]) -> JsonValue:
    name = found[1] if found[1] in values else next((n for n in values if n.lower() == found[1].lower()), None)
    return found[0] if name is None else values[name]
