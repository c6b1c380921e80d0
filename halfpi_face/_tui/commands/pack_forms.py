"""The forms that run a pack and configure it."""

import itertools
from collections.abc import Callable, Sequence
from datetime import UTC, datetime

from pydantic import JsonValue
from rich.text import Text

from gateway_core.wire import JsonObject, Mode, PackDetail, PackRunInfo
from halfpi_core.packs import Manifest, Overrides, PackError, Parameter, ParameterType, as_text, configured, firings
from halfpi_face._client.pack_managing import PackChange
from halfpi_face._tui import text as t
from halfpi_face._tui.commands.context import Context
from halfpi_face._tui.dialogs.consent import Consent
from halfpi_face._tui.dialogs.form import Changes, Entry, Form
from halfpi_face._tui.limits import PREVIEWED_FIRINGS

_YES_OR_NO = {"true": "yes", "false": "no"}
_HINTS = {
    ParameterType.LIST: "several, with commas",
    ParameterType.URL: "https://…",
    ParameterType.INTEGER: "whole number",
    ParameterType.NUMBER: "number",
}


async def run(context: Context, pack: PackDetail) -> PackRunInfo | None:
    entries = [_entry(each, each.default) for each in Manifest.model_validate(pack.manifest).parameters]

    async def start(inputs: Changes) -> PackRunInfo:
        return await context.face.run_pack(pack.name, inputs)

    return await context.show(Form(f"Run {pack.name}", entries, "run", start)) if entries else await start({})


async def settings(context: Context, pack: PackDetail) -> PackDetail | None:
    manifest = Manifest.model_validate(pack.manifest)
    entries = {each.name: _entry(each, manifest.config.get(each.name)) for each in manifest.settings}
    for name, value in manifest.config.items():
        entries.setdefault(
            name, Entry(name, name, as_text(value), choices=_YES_OR_NO if isinstance(value, bool) else {})
        )

    def patch(changes: Changes) -> JsonObject:
        """One that is emptied goes back to the manifest's value."""
        return {"settings": {name: text if text.strip() else None for name, text in changes.items()}}

    return await _configure(context, pack, "Settings", list(entries.values()), patch)


async def place(context: Context, pack: PackDetail) -> PackDetail | None:
    manifest = Manifest.model_validate(pack.manifest)
    hands = {"": "the default"} | {hand.name: hand.name for hand in context.session.survey.hands}
    entries = [
        Entry("device", "Device", manifest.device or "", choices=hands),
        Entry("workspace", "Workspace", manifest.workspace or "", "empty for the default"),
        Entry("project", "Project", manifest.project or ""),
        Entry("model", "Model", manifest.model or ""),
        Entry("mode", "Mode", manifest.mode, choices={mode: mode for mode in Mode}),
    ]
    return await _configure(context, pack, "Device, model and mode", entries, lambda changes: {**changes})


async def schedule(context: Context, pack: PackDetail) -> PackDetail | None:
    manifest = Manifest.model_validate(pack.manifest)
    hint = "cron, such as 0 8 * * 1-5, or an interval, such as 6h; several with ; between"
    entries = [
        Entry("schedule", "When", "; ".join(event.pattern for event in manifest.triggers.schedules), hint),
        Entry("timezone", "Time zone", pack.timezone),
    ]

    def patch(changes: Changes) -> JsonObject:
        times: list[JsonValue] = [each for each in changes.get("schedule", "").split(";") if each.strip()]
        return {**changes, "schedule": times} if "schedule" in changes else {**changes}

    def preview(changes: Changes) -> list[Text]:
        try:
            changed = configured(manifest, Overrides.model_validate(patch(changes)))
        except PackError as error:
            return t.lines(str(error), t.WARN)
        coming = itertools.islice(firings(changed, pack.timezone, datetime.now(UTC)), PREVIEWED_FIRINGS)
        rows = [t.label(f"  {time:%a %Y-%m-%d %H:%M %Z}") for time in coming]
        return [t.label("Next firings" if rows else "No schedule: it does not start by the clock.", t.DIM), *rows]

    return await _configure(context, pack, "Schedule", entries, patch, preview)


async def _configure(
    context: Context,
    pack: PackDetail,
    what: str,
    entries: Sequence[Entry],
    patch: Callable[[Changes], JsonObject],
    preview: Callable[[Changes], Sequence[Text]] = lambda _: (),
) -> PackDetail | None:
    async def review(changes: Changes) -> PackChange | None:
        return await context.face.review_pack(pack.name, overrides=patch(changes)) if changes else None

    change = await context.show(Form(f"{what} of {pack.name}", entries, "save", review, preview))
    if change is None:
        return None
    if change.review.more and not await context.show(Consent(change.review, change.review.more, "grant and save")):
        return None
    return await context.face.configure_pack(change)


def _entry(parameter: Parameter, value: JsonValue) -> Entry:
    choices = {option.value: option.label or option.value for option in parameter.options}
    hints = ["required" * parameter.required, _HINTS.get(parameter.type, ""), parameter.description]
    if parameter.type is ParameterType.LIST and choices:
        hints.append(f"from: {', '.join(choices)}")
        choices = {}
    elif parameter.type is ParameterType.BOOLEAN:
        choices = _YES_OR_NO
    multiline = parameter.type is ParameterType.TEXTAREA
    return Entry(parameter.name, parameter.title, as_text(value), " · ".join(filter(None, hints)), choices, multiline)
