"""A Chat Completions request, in the dialect of the server at hand."""

import re
from collections.abc import Sequence
from enum import Enum

from gateway_core.wire import Image
from halfpi_mind.models.catalog import DEEPSEEK, GEMINI, OPENAI, OPENROUTER
from halfpi_mind.models.draft import Body
from halfpi_mind.models.interface import Entry, Prompt, Reply, ToolResult, is_reply
from halfpi_mind.models.settings import ModelSettings


class Quirk(Enum):
    """A way in which a server differs from the common dialect. Its value matches that server's complaint."""

    COMPLETION_TOKENS = r"use .?max_completion_tokens"
    OWN_OUTPUT_LIMIT = r"max_(completion_)?tokens.{0,80}(too large|range|at most|less than|exceed|must be)"
    NO_STREAM_OPTIONS = r"stream_options|include_usage"
    NO_REASONING_WITH_TOOLS = r"set reasoning_effort to .?none"
    ALWAYS_REASONING_CONTENT = r"reasoning_content.{0,60}(passed back|missing)|missing.{0,20}reasoning_content"
    NEVER_REASONING_CONTENT = r"reasoning_content.{0,80}(unsupported|not (permitted|allowed|supported))"
    NO_TEMPERATURE = r"temperature"
    SIGNED_CALLS = r"missing a .?thought_signature"


_KNOWN_QUIRKS = {
    OPENAI: Quirk.COMPLETION_TOKENS,
    DEEPSEEK: Quirk.ALWAYS_REASONING_CONTENT,
    GEMINI: Quirk.SIGNED_CALLS,
}
_UNSIGNED = {"google": {"thought_signature": "skip_thought_signature_validator"}}
"""What Gemini takes in place of a signature, on a call that it did not make itself."""


def known_quirks(settings: ModelSettings) -> frozenset[Quirk]:
    return frozenset(quirk for provider, quirk in _KNOWN_QUIRKS.items() if provider == settings.provider)


def quirks_in(complaint: str) -> frozenset[Quirk]:
    return frozenset(quirk for quirk in Quirk if re.search(quirk.value, complaint, re.IGNORECASE))


def request_body(prompt: Prompt, settings: ModelSettings, quirks: frozenset[Quirk]) -> Body:
    messages: list[Body] = [{"role": "system", "content": prompt.system}] if prompt.system.strip() else []
    messages += prompt.memo.converted(("chat", quirks), prompt.entries, is_reply, lambda it, _: _messages(it, quirks))
    body: Body = {"model": settings.name, "stream": True, "messages": messages}
    if prompt.tools:
        functions = [{"name": t.name, "description": t.description, "parameters": t.schema} for t in prompt.tools]
        body["tools"] = [{"type": "function", "function": function} for function in functions]
    if Quirk.NO_STREAM_OPTIONS not in quirks:
        body["stream_options"] = {"include_usage": True}
    most = min(settings.reply_tokens, prompt.reply_tokens or settings.reply_tokens)
    if settings.max_output_tokens or Quirk.OWN_OUTPUT_LIMIT not in quirks:
        body["max_completion_tokens" if Quirk.COMPLETION_TOKENS in quirks else "max_tokens"] = most
    if prompt.temperature is not None and Quirk.NO_TEMPERATURE not in quirks:
        body["temperature"] = prompt.temperature
    if settings.reasoning_effort and settings.provider == OPENROUTER:
        body["reasoning"] = {"effort": settings.reasoning_effort}
    elif settings.reasoning_effort:
        body["reasoning_effort"] = settings.reasoning_effort
    elif prompt.tools and Quirk.NO_REASONING_WITH_TOOLS in quirks:
        body["reasoning_effort"] = "none"
    return body | settings.extra_body


def _messages(entries: Sequence[Entry], quirks: frozenset[Quirk]) -> list[Body]:
    """A tool's message holds only text, so its images wait for a user's message after all of the batch's results."""
    messages: list[Body] = []
    waiting: list[Body] = []
    for entry in entries:
        if isinstance(entry, ToolResult):
            messages.append({"role": "tool", "tool_call_id": entry.call, "content": entry.text})
            if entry.images:
                waiting += _parts(f"From the result of the call {entry.call}, not from the user:", entry.images)
            continue
        if isinstance(entry, Reply):
            messages += [*_carrier(waiting), _assistant_message(entry, quirks)]
        elif waiting or entry.images:
            messages += _carrier(waiting + _parts(entry.text, entry.images))
        else:
            messages.append({"role": "user", "content": entry.text})
        waiting = []
    return messages + _carrier(waiting)


def _carrier(parts: list[Body]) -> list[Body]:
    return [{"role": "user", "content": parts}] if parts else []


def _parts(text: str, images: Sequence[Image]) -> list[Body]:
    urls = [f"data:{image.media_type};base64,{image.data}" for image in images]
    return [{"type": "text", "text": text}, *({"type": "image_url", "image_url": {"url": url}} for url in urls)]


def _assistant_message(reply: Reply, quirks: frozenset[Quirk]) -> Body:
    native: Body = dict(reply.native.data) if reply.native else {}
    extras = native.pop("call_extras", [])
    message: Body = {"role": "assistant", "content": reply.text or None, **native}
    if Quirk.ALWAYS_REASONING_CONTENT in quirks:
        message.setdefault("reasoning_content", "")
    if Quirk.NEVER_REASONING_CONTENT in quirks:
        message.pop("reasoning_content", None)
    calls: list[Body] = [
        {"id": call.id, "type": "function", "function": {"name": call.name, "arguments": call.arguments}}
        for call in reply.calls
    ]
    for call, extra in zip(calls, extras, strict=False):
        if extra:
            call["extra_content"] = extra
    if calls:
        if Quirk.SIGNED_CALLS in quirks:
            calls[0].setdefault("extra_content", _UNSIGNED)
        message["tool_calls"] = calls
    return message
