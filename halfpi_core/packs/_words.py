"""The fixed words in a manifest of our dialect. One that we do not know costs a warning, and never gives more."""

from typing import Any

from halfpi_core.packs._capabilities import CAPABILITIES, MCP, ROLES
from halfpi_core.packs._errors import quoted, suggestion
from halfpi_core.packs._parameters import ParameterType
from halfpi_core.packs._schedule import whole_seconds_in
from halfpi_core.packs._tidying import Notes, Place, Table, folded, tables_in
from halfpi_core.packs._triggers import EventType

_TYPE_ALIASES = {
    ParameterType.TEXT: ("string", "str", "email", "date", "datetime"),
    ParameterType.TEXTAREA: ("multiline", "longtext", "markdown"),
    ParameterType.NUMBER: ("float", "double", "decimal"),
    ParameterType.INTEGER: ("int",),
    ParameterType.BOOLEAN: ("bool", "toggle", "checkbox", "switch"),
    ParameterType.SELECT: ("enum", "choice", "dropdown", "radio"),
    ParameterType.URL: ("uri", "link"),
    ParameterType.PATH: ("file", "folder", "directory", "dir"),
    ParameterType.LIST: ("array", "multiselect", "tags"),
}
_TYPES = {name: kind for kind, aliases in _TYPE_ALIASES.items() for name in (kind.value, *aliases)}


def settle_words(hand: Table, place: Place, notes: Notes) -> None:
    """Rewrite a tidied table in place."""
    _spans(hand, "timeout", "wait_for_device")
    _spans(hand.get("rate_limit"), "window_seconds")
    _types(hand, "parameters", place, notes)
    _types(hand, "settings", place, notes)
    for index, tool in tables_in(hand, "tools"):
        _spans(tool, "timeout")
        _types(tool, "arguments", (*place, "tools", index), notes)
        match tool.get("command"):
            case [str(line)] if " " in line.strip() and not line.startswith("/"):
                notes.refuse((*place, "tools", index, "command"), 'expected its words one by one: ["ls", "-l"].')
    if isinstance(permissions := hand.get("permissions"), dict):
        _permissions(permissions, (*place, "permissions"), notes)
    if isinstance(triggers := hand.get("triggers"), dict):
        _events(triggers, (*place, "triggers"), notes)


def _spans(table: Any, *keys: str) -> None:
    for key in keys:
        if isinstance(table, dict) and isinstance(text := table.get(key), str):
            table[key] = whole_seconds_in(text) or text


def _types(table: Table, key: str, place: Place, notes: Notes) -> None:
    for index, parameter in tables_in(table, key):
        if not isinstance(word := parameter.get("type", "select" if parameter.get("options") else "text"), str):
            continue
        parameter["type"] = _TYPES.get(folded(word), ParameterType.TEXT)
        if word in ("password", "secret"):
            advice = "The model would see it: declare it in [[hand.secrets]] instead."
            notes.refuse((*place, key, index, "type"), f"a {word} cannot be an input or a setting. {advice}")
        elif folded(word) not in _TYPES:
            text = f"unknown type {quoted(word)}, taken as text. {suggestion(word, ParameterType)}"
            notes.warn((*place, key, index, "type"), text)


def _permissions(permissions: Table, place: Place, notes: Notes) -> None:
    kept: list[Any] = []
    for given in permissions.get("requires", ()):
        if not isinstance(given, str):
            kept.append(given)
        elif (name := given.strip()).lower() in CAPABILITIES:
            kept.append(name.lower())
        elif name.lower().startswith(MCP) and name[len(MCP) :] and "." not in name[len(MCP) :]:
            kept.append(MCP + name[len(MCP) :])
        else:
            hint = suggestion(name, [*CAPABILITIES, "mcp.SERVER"])
            notes.warn((*place, "requires"), f"unknown capability {quoted(name)}, not granted. {hint}")
    permissions["requires"] = [name for index, name in enumerate(kept) if name not in kept[:index]]
    for role in permissions.get("roles", ()):
        if isinstance(role, str) and role.strip().lower() not in ROLES:
            text = f"nobody holds the role {quoted(role)}, so nobody can start the pack. {suggestion(role, ROLES)}"
            notes.warn((*place, "roles"), text)


def _events(triggers: Table, place: Place, notes: Notes) -> None:
    if isinstance(text := triggers.get("schedule"), str) and " " in text:
        advice = 'Put the times in [[hand.triggers.events]], with type = "schedule.cron" and a pattern.'
        notes.refuse((*place, "schedule"), f"this is only a switch. {advice}")
        del triggers["schedule"]
    unknown = {
        index: kind
        for index, event in tables_in(triggers, "events")
        if isinstance(kind := event.get("type"), str) and kind not in tuple(EventType)
    }
    for index, kind in unknown.items():
        text = f"unknown event {quoted(kind)}, which never fires. {suggestion(kind, EventType)}"
        notes.warn((*place, "events", index, "type"), text)
    triggers["events"] = [event for index, event in enumerate(triggers.get("events", ())) if index not in unknown]
