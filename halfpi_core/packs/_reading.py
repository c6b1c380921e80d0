"""From a manifest's text to a `Manifest`."""

from collections.abc import Mapping

from pydantic import ValidationError

from halfpi_core._config import explain, mistakes, parse_toml
from halfpi_core._errors import ConfigError
from halfpi_core.packs._errors import PackError
from halfpi_core.packs._manifest import Manifest
from halfpi_core.packs._tidying import Notes, folded, tidy

MANIFEST, PROMPT, SKILL = "HAND.toml", "PROMPT.md", "SKILL.md"


def read_manifest(texts: Mapping[str, str], label: str) -> tuple[Manifest, tuple[str, ...]]:
    """The manifest and its warnings, from those of the three texts that a pack has. Errors call the file `label`."""
    notes = Notes()
    try:
        document = parse_toml(label, texts[MANIFEST])
        table = next((value for key, value in document.items() if folded(key) == "hand"), document)
        data = tidy(table, Manifest, ("hand",), notes)
        if PROMPT in texts:
            data.setdefault("prompt", texts[PROMPT])
        try:
            manifest = Manifest.model_validate(data)
        except ValidationError as error:
            notes.problems += [explain(details, Manifest, data) for details in error.errors()]
        if notes.problems:
            raise mistakes(label, notes.problems)
    except ConfigError as error:
        raise PackError(str(error), error.advice) from None
    defaults = {s.name: s.default for s in manifest.settings if s.default is not None}
    return manifest.model_copy(update={"config": defaults | manifest.config}), tuple(notes.warnings)
