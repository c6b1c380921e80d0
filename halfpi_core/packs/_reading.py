"""From a manifest's text, in either dialect, to a `Manifest`."""

import itertools
from collections.abc import Mapping
from typing import TypeVar

from pydantic import ValidationError

from halfpi_core._config import explain, mistakes, parse_toml
from halfpi_core._errors import ConfigError
from halfpi_core.packs import _limits as limits
from halfpi_core.packs._base import Part
from halfpi_core.packs._doubts import doubts
from halfpi_core.packs._errors import PackError
from halfpi_core.packs._manifest import Manifest
from halfpi_core.packs._openfang import OpenFang, is_openfang, translate
from halfpi_core.packs._overrides import Overrides, configured
from halfpi_core.packs._tidying import Notes, Place, Table, folded, tidy
from halfpi_core.packs._words import settle_words

MANIFEST, PROMPT, SKILL = "HAND.toml", "PROMPT.md", "SKILL.md"

P = TypeVar("P", bound=Part)


def read_manifest(texts: Mapping[str, str], label: str) -> tuple[Manifest, tuple[str, ...]]:
    """The manifest and its warnings, from those of the three texts that a pack has. Errors call the file `label`."""
    notes = Notes()
    try:
        table, place = _hand_table(parse_toml(label, texts[MANIFEST]), notes, label)
        if not table:
            raise ConfigError(f"{label} describes no pack.", "`halfpi pack new NAME` writes a starter.")
        if is_openfang(table):
            source = _validate(OpenFang, tidy(table, OpenFang, place, notes), place, notes, label)
            data = translate(source, texts.get(SKILL, ""), notes)
        else:
            data = _ours(table, texts.get(PROMPT), place, notes)
        manifest = _with_settings(_validate(Manifest, data, place, notes, label), label)
    except ConfigError as error:
        raise PackError(str(error), error.advice) from None
    warnings = list(itertools.islice(itertools.chain(notes.warnings, doubts(manifest)), limits.WARNINGS + 1))
    warnings[limits.WARNINGS :] = ["There are more."] * (len(warnings) > limits.WARNINGS)
    return manifest, tuple(warnings)


def _hand_table(document: Table, notes: Notes, label: str) -> tuple[Table, Place]:
    """Both dialects may sit under [hand], or at the top, or partly in each."""
    table: Table = {}
    place: Place = ()
    for key, value in document.items():
        entries = {key: value}
        if folded(key) == "hand":
            if not isinstance(value, dict):
                raise ConfigError(f"{label}: {key} is not one table.", "Write [hand], in single brackets.")
            entries, place = value, ("hand",)
        for name in entries.keys() & table.keys():
            notes.refuse((name,), "it is given twice, in [hand] and outside it. Keep one.")
        table |= entries
    return table, place


def _ours(table: Table, prompt: str | None, place: Place, notes: Notes) -> Table:
    data: Table = tidy(table, Manifest, place, notes)
    settle_words(data, place, notes)
    if data.pop("dialect", None):
        notes.warn((*place, "dialect"), "ignored. The keys tell the dialect.")
    if prompt is not None and data.get("prompt"):
        notes.warn((*place, "prompt"), f"it is used, and {PROMPT} is not.")
    elif prompt is not None:
        data["prompt"] = prompt
    return data


def _validate(model: type[P], data: Table, place: Place, notes: Notes, label: str) -> P:
    try:
        valid = model.model_validate(data)
    except ValidationError as error:
        prefix = "".join(f"{step}." for step in place)
        found = [prefix * bool(e["loc"]) + explain(e, model, data) for e in error.errors() if not _is_echo(e)]
        # A misspelt key is the usual reason for a missing one.
        raise mistakes(label, notes.problems + found + [w for w in notes.warnings if "Did you mean" in w]) from None
    if notes.problems:
        raise mistakes(label, notes.problems)
    return valid


def _is_echo(details: Mapping[str, object]) -> bool:
    """A list whose items are wrong is also reported as too short."""
    return details["type"] == "too_short" and bool(details["input"])


def _with_settings(manifest: Manifest, label: str) -> Manifest:
    """`config` gets each declared setting's default, or its own value in the declared type."""
    declared = {setting.name.lower() for setting in manifest.settings}
    given = {name: value for name, value in manifest.config.items() if name.lower() in declared}
    config: Table = {setting.name: setting.default for setting in manifest.settings if setting.default is not None}
    config |= {name: value for name, value in manifest.config.items() if name not in given}
    try:
        return configured(manifest.model_copy(update={"config": config}), Overrides(settings=given))
    except PackError as error:
        raise mistakes(label, [str(error)]) from None
