"""The fields of a pack's forms."""

import json
from dataclasses import dataclass

from pydantic import JsonValue

from halfpi_core.packs import Manifest, Option, Parameter, ParameterType, as_text


@dataclass(frozen=True)
class FormField:
    name: str
    type: ParameterType
    value: JsonValue
    label: str = ""
    description: str = ""
    options: tuple[Option, ...] = ()
    required: bool = False

    @property
    def chosen(self) -> list[str]:
        return [as_text(item) for item in (self.value if isinstance(self.value, list) else [self.value])]

    @property
    def text(self) -> str:
        return "\n".join(self.chosen)


def input_fields(manifest: Manifest) -> list[FormField]:
    return [_declared(each, each.default) for each in manifest.parameters]


def setting_fields(manifest: Manifest) -> list[FormField]:
    """A setting that the manifest does not describe takes the type of its value."""
    fields = {each.name: _declared(each, manifest.config.get(each.name)) for each in manifest.settings}
    return [*fields.values(), *(_free(name, value) for name, value in manifest.config.items() if name not in fields)]


def _declared(each: Parameter, value: JsonValue) -> FormField:
    required = each.required and each.default is None
    return FormField(each.name, each.type, value, each.label, each.description, each.options, required)


def _free(name: str, value: JsonValue) -> FormField:
    match value:
        case bool():
            return FormField(name, ParameterType.BOOLEAN, value)
        case int() | float():
            return FormField(name, ParameterType.NUMBER, value)
        case str():
            return FormField(name, ParameterType.TEXT, value)
        case list() if not any(isinstance(item, list | dict) or "\n" in str(item) for item in value):
            return FormField(name, ParameterType.LIST, value)
    return FormField(name, ParameterType.TEXTAREA, json.dumps(value, ensure_ascii=False), description="As JSON.")
