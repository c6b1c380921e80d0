"""Warnings about a manifest that is valid, but can hardly be what its writer meant."""

import json
import re
from collections.abc import Iterator

from halfpi_core.packs._errors import suggestion
from halfpi_core.packs._manifest import Manifest
from halfpi_core.packs._templates import PLACEHOLDER, template_values
from halfpi_core.packs._triggers import EventType

_OUTSIDE = re.compile(r"!?(?:~/|\$\{?HOME\b|\.\./|[A-Za-z]:[/\\]|/(?:home|Users|mnt|Volumes)/)")
_SEVERAL = re.compile(r"\{[^{}]*,[^{}]*\}|\*\.\w+[,;| ]+[\w/-]*\*")


def doubts(manifest: Manifest) -> Iterator[str]:
    triggers = manifest.triggers
    if not (manifest.prompt or manifest.workflow or manifest.description or manifest.prepare):
        yield "It has no instructions. Give it a prompt, a PROMPT.md or workflow steps."
    events = triggers.of(*EventType)
    if not (triggers.manual or triggers.webhook or events):
        yield "Nothing starts it: manual starts are off, and it has no other trigger."
    if len(events) < len(triggers.events):
        yield "Its schedule never fires, since triggers.schedule is false."
    if triggers.webhook_filters and not triggers.webhook:
        yield "Its webhook filters do nothing, since triggers.webhook is false."
    if triggers.webhook or any(event.type is not EventType.CHAT_INTENT for event in events):
        for parameter in manifest.parameters:
            if parameter.required and parameter.default is None:
                yield f"The input {parameter.name} is required and has no default, so automatic starts are refused."
    for event in triggers.of(EventType.FILE_CHANGED):
        if _OUTSIDE.match(event.pattern):
            yield f"The pattern {event.pattern} is looked for inside the pack's workspace. Write it relative to that."
        elif _SEVERAL.search(event.pattern):
            yield f"The pattern {event.pattern} is read as one name. Give each pattern an event of its own."
    if manifest.dialect == "halfpi":
        yield from _unknown_placeholders(manifest)


def _unknown_placeholders(manifest: Manifest) -> Iterator[str]:
    known = template_values(manifest, {})
    texts = [manifest.prompt, *(step.description for step in manifest.workflow)]
    texts += [json.dumps(step.args, ensure_ascii=False) for step in manifest.prepare]
    for name in dict.fromkeys(name for text in texts for name in PLACEHOLDER.findall(text)):
        if name.lower() not in map(str.lower, known):
            yield f"{{{{{name}}}}} is no input or setting, so it stays as it is. {suggestion(name, known)}"
