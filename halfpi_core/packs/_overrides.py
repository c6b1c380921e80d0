"""What a person changes in an installed pack, without touching its files."""

import json
from typing import Any

from pydantic import Field, JsonValue, ValidationError

from gateway_core.wire import JsonObject, Mode
from halfpi_core._config import explain
from halfpi_core.packs._base import Part
from halfpi_core.packs._errors import PackError, quoted, suggestion
from halfpi_core.packs._manifest import Manifest
from halfpi_core.packs._parameters import ParameterType, Setting, as_text, check_size
from halfpi_core.packs._schedule import check_cron, check_interval, is_interval
from halfpi_core.packs._triggers import SCHEDULES, Event, EventType

_TYPES = {
    bool: ParameterType.BOOLEAN,
    int: ParameterType.NUMBER,
    float: ParameterType.NUMBER,
    str: ParameterType.TEXT,
}


class Overrides(Part):
    """None leaves the manifest's value. An empty text takes it away. `configured` checks them."""

    settings: JsonObject = Field(default_factory=dict)
    device: str | None = None
    workspace: str | None = None
    project: str | None = None
    model: str | None = None
    mode: Mode | None = None
    schedule: tuple[str, ...] | None = None
    """Cron expressions and intervals, in place of the manifest's. An empty one is no schedule."""
    timezone: str | None = None
    events: dict[str, tuple[str, ...]] = Field(default_factory=dict)
    """By the type of event, the patterns that take the place of the manifest's."""
    notify: dict[str, bool | int] = Field(default_factory=dict)
    """Keys of the manifest's `notify`."""

    def fitting(self, manifest: Manifest) -> "Overrides":
        """Without the settings that this version of the pack no longer takes."""
        kept = {}
        for name, value in self.settings.items():
            try:
                _setting(manifest, name, value)
            except PackError:
                continue
            kept[name] = value
        return self.model_copy(update={"settings": kept})


def configured(manifest: Manifest, overrides: Overrides) -> Manifest:
    """The manifest with the overrides in it, and settings in their types. Raises `PackError`."""
    check_size(overrides.settings, "setting")
    data: dict[str, Any] = dict(manifest)
    data |= overrides.model_dump(include={"device", "workspace", "project", "model", "mode"}, exclude_none=True)
    data["config"] = manifest.config | dict(_setting(manifest, *pair) for pair in overrides.settings.items())
    data["notify"] = dict(manifest.notify) | overrides.notify
    triggers = data["triggers"] = dict(manifest.triggers)
    if overrides.timezone is not None:
        triggers["timezone"] = overrides.timezone
    events = manifest.triggers.events
    if overrides.schedule is not None:
        priority, others = _without(events, *SCHEDULES)
        events = (*(schedule_event(text, priority) for text in overrides.schedule if text.strip()), *others)
        triggers["schedule"] = True
    for type, patterns in overrides.events.items():
        priority, others = _without(events, _event_type(type))
        events = (*others, *(_event(type, pattern, priority) for pattern in patterns))
    triggers["events"] = events
    try:
        return Manifest.model_validate(data)
    except ValidationError as error:
        raise PackError(" ".join(explain(details, Manifest, data) for details in error.errors()[:5])) from None


def _without(events: tuple[Event, ...], *types: EventType) -> tuple[int, list[Event]]:
    """The highest priority among the events of these types, and the other events."""
    priority = max((event.priority for event in events if event.type in types), default=0)
    return priority, [event for event in events if event.type not in types]


def _event_type(name: str) -> EventType:
    if name not in (types := [type.value for type in EventType if type not in SCHEDULES]):
        raise PackError(f"{quoted(name)} is no event that can be set. They are: {', '.join(types)}.")
    return EventType(name)


def _event(type: str, pattern: str, priority: int) -> Event:
    try:
        return Event(type=EventType(type), pattern=pattern, priority=priority)
    except ValidationError as error:
        why = error.errors()[0]["msg"].removeprefix("Value error, ")
        raise PackError(f"The pattern of {type} cannot be {quoted(pattern)}: {why}.") from None


def schedule_event(text: str, priority: int = 0) -> Event:
    """From a cron expression or an interval, whichever it is. Raises `PackError`."""
    try:
        if is_interval(text):
            return Event(type=EventType.INTERVAL, pattern=check_interval(text), priority=priority)
        return Event(type=EventType.CRON, pattern=check_cron(text), priority=priority)
    except ValueError as error:
        raise PackError(f"{error}.", 'Give a cron expression, or an interval such as "15m", "6h" or "1d".') from None


def _setting(manifest: Manifest, name: str, value: JsonValue) -> tuple[str, JsonValue]:
    declared = {setting.name: setting for setting in manifest.settings}
    known = [*declared, *manifest.config]
    key = name if name in known else next((key for key in known if key.lower() == name.lower()), None)
    if key is None:
        raise PackError(f"{manifest.name} has no setting named {quoted(name)}. {suggestion(name, known)}")
    try:
        return key, read_setting(declared[key], value) if key in declared else _like(manifest.config[key], value)
    except ValueError as error:
        raise PackError(f"The setting {key} cannot be {quoted(as_text(value))}: {error}.") from None


def read_setting(setting: Setting, value: JsonValue) -> JsonValue:
    return setting.default if value in (None, "") and setting.type not in ("text", "textarea") else setting.read(value)


def _like(original: JsonValue, value: JsonValue) -> JsonValue:
    """A free-form setting keeps the kind of value that the manifest gave it."""
    if type(original) in _TYPES:
        return Setting(name="_", type=_TYPES[type(original)]).read(value)
    if isinstance(original, list) and not any(isinstance(item, list | dict) for item in original):
        items = Setting(name="_", type=ParameterType.LIST).read(value)
        return [_like(original[0] if original else "", item) for item in items] if isinstance(items, list) else items
    try:
        value = json.loads(value) if isinstance(value, str) else value
        json.dumps(value, allow_nan=False)
    except (ValueError, RecursionError):
        value = None
    if type(value) is not type(original):
        raise ValueError(f"expected JSON like {quoted(as_text(original))}")
    return value
