"""A prompt's entries, put into a shape that every provider accepts, whichever of them wrote it."""

import hashlib
import re
from collections.abc import Sequence
from functools import partial

from halfpi_mind.models.interface import Entry, Reply, ToolCall, ToolResult, UserMessage, is_reply
from halfpi_mind.models.memo import Memo
from halfpi_mind.models.settings import ModelSettings
from halfpi_mind.models.text import compact, parse_object, well_formed

_PORTABLE_ID = re.compile(r"[A-Za-z0-9_-]{1,40}")
_NOT_IN_A_NAME = re.compile(r"[^A-Za-z0-9_-]")
_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")


def acceptable(entries: Sequence[Entry], settings: ModelSettings, memo: Memo) -> list[Entry]:
    """No empty text, no two user messages in a row, valid and unique calls, and no other model's reasoning.

    An entry's form depends only on those before it, so that providers' caches keep hitting as a history grows.
    """
    model = settings.api, settings.name
    history = memo.converted(("acceptable", model), entries, is_reply, partial(_acceptable, model))
    if history and isinstance(history[-1], Reply):
        history.append(UserMessage(text="Continue."))
    return history


def _acceptable(model: tuple[str, str], entries: Sequence[Entry], used: set[str]) -> list[Entry]:
    history: list[Entry] = []
    renamed: dict[str, str] = {}
    for entry in entries:
        text = well_formed(entry.text) if entry.text.strip() else ""
        if isinstance(entry, UserMessage):
            text, images = text or "(empty message)", entry.images
            if history and isinstance(before := history[-1], UserMessage):
                text, images = f"{history.pop().text}\n\n{text}", before.images + images
            history.append(UserMessage(text=text, images=images))
        elif isinstance(entry, ToolResult):
            call = renamed.get(entry.call, entry.call)
            history.append(ToolResult(call=call, text=text or "(no output)", failed=entry.failed, images=entry.images))
        else:
            native = entry.native
            if native and (native.api, native.model) != model:
                native = None
            # Reasoning may refer to its calls by id, so beside it the provider's own ids stay as they are.
            renamed = {call.id: _unique_id(call.id, used, trusted=native is not None) for call in entry.calls}
            calls = tuple(_acceptable_call(call, renamed[call.id]) for call in entry.calls)
            history.append(Reply(text=text or ("" if calls else "(no reply)"), calls=calls, native=native))
    return history


def _unique_id(call_id: str, used: set[str], *, trusted: bool) -> str:
    while call_id in used or not (trusted or _PORTABLE_ID.fullmatch(call_id)):
        call_id = "call_" + hashlib.sha256(f"{len(used)} {call_id!a}".encode()).hexdigest()[:24]
    used.add(call_id)
    return call_id


def _acceptable_call(call: ToolCall, call_id: str) -> ToolCall:
    arguments = well_formed(call.arguments)
    if (parsed := parse_object(arguments)) is None or _SURROGATE_ESCAPE.search(arguments):
        arguments = compact(parsed or {})
    return ToolCall(id=call_id, name=_NOT_IN_A_NAME.sub("_", call.name)[:64] or "unnamed", arguments=arguments)
