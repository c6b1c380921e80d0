"""The options that configure a pack, which several commands take."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

from gateway_core.wire import JsonObject, Mode
from halfpi_face._errors import InvalidArgument

_OWN = ("device", "workspace", "project", "model", "mode", "schedule", "timezone", "events")
_NOTIFY = {"notify-result": "result", "notify-failure": "failure", "pause-after": "pause_after"}


def _patch(
    settings: Annotated[
        list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="One of the pack's settings; repeatable.")
    ] = None,
    device: Annotated[
        str | None, typer.Option("--device", "--hand", metavar="NAME", help="The Hand that it works on.")
    ] = None,
    workspace: Annotated[str | None, typer.Option(metavar="NAME", help="One of that Hand's workspaces.")] = None,
    project: Annotated[str | None, typer.Option(metavar="NAME", help="From `halfpi project`.")] = None,
    model: Annotated[str | None, typer.Option(metavar="NAME", help="From `halfpi models`.")] = None,
    mode: Annotated[Mode | None, typer.Option(help="How much its runs do without asking.")] = None,
    schedule: Annotated[
        list[str] | None,
        typer.Option(metavar="WHEN", help='A cron expression, an interval such as 6h, or "off"; repeatable.'),
    ] = None,
    timezone: Annotated[str | None, typer.Option(metavar="ZONE", help="Such as Europe/Berlin.")] = None,
    events: Annotated[
        list[str] | None,
        typer.Option("--on", metavar="EVENT=PATTERN", help="Such as pack.completed=collector, or =off; repeatable."),
    ] = None,
    notify_result: Annotated[
        bool | None, typer.Option("--notify-result/--no-notify-result", help="Send each run's result.")
    ] = None,
    notify_failure: Annotated[
        bool | None, typer.Option("--notify-failure/--no-notify-failure", help="Tell of failed and missed runs.")
    ] = None,
    pause_after: Annotated[
        int | None, typer.Option(min=0, metavar="N", help="Pause after this many failures in a row; 0 is never.")
    ] = None,
    reset: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Give an option or a setting back to the manifest; repeatable."),
    ] = None,
) -> JsonObject:
    own: JsonObject = {"device": device, "workspace": workspace, "project": project, "model": model, "mode": mode}
    own["timezone"] = timezone
    own["schedule"] = [when for when in schedule if when.strip().lower() != "off"] if schedule else None
    own["events"] = _events(events) if events else None
    told: JsonObject = {"result": notify_result, "failure": notify_failure, "pause_after": pause_after}
    patch, notify = _given(own), _given(told)
    values: JsonObject = dict(map(_pair, settings or ()))
    for name in ("events" if name == "on" else name for name in reset or ()):
        into, key = (patch, name) if name in _OWN else (notify, _NOTIFY[name]) if name in _NOTIFY else (values, name)
        if into.setdefault(key.removeprefix("settings."), None) is not None:
            raise InvalidArgument(f"{name} is both given and reset.", "Leave one out.")
    return patch | {key: part for key, part in (("settings", values), ("notify", notify)) if part}


def _events(pairs: list[str]) -> JsonObject:
    patterns: dict[str, list[str]] = {}
    for pair in pairs:
        type, equals, pattern = pair.partition("=")
        if not equals:
            raise InvalidArgument("--on takes EVENT=PATTERN.", "For example: --on pack.completed=collector")
        patterns.setdefault(type.strip().lower(), []).extend([] if pattern.strip().lower() == "off" else [pattern])
    return {type: list(each) for type, each in patterns.items()}


def _given(options: JsonObject) -> JsonObject:
    return {key: value for key, value in options.items() if value is not None}


def _pair(text: str) -> tuple[str, str]:
    key, equals, value = text.partition("=")
    if not (equals and key.strip()):
        raise InvalidArgument("--set takes KEY=VALUE.", "`halfpi pack show PACK` lists the settings.")
    return key.strip(), value


def with_overrides(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command these options, gathered in its parameter `overrides`."""
    options = inspect.signature(_patch).parameters

    @functools.wraps(command)
    def run(**arguments: Any) -> None:
        overrides = _patch(**{name: arguments.pop(name) for name in options})
        command(overrides=overrides, **arguments)

    own = [each for each in inspect.signature(command).parameters.values() if each.name != "overrides"]
    parameters = [each.replace(kind=each.KEYWORD_ONLY) for each in (*options.values(), *own)]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return run
