"""A Messages request, with cache breakpoints and the model's own thinking put back where it was."""

import json
from collections.abc import Callable, Sequence

from gateway_core.wire import Image
from halfpi_mind.models.draft import Body
from halfpi_mind.models.interface import Entry, Prompt, Reply, ToolResult
from halfpi_mind.models.settings import ModelSettings

_CACHED = {"type": "ephemeral"}

Usable = Callable[[Body], bool]
"""Whether a thinking block may be sent back."""


def request_body(prompt: Prompt, settings: ModelSettings, usable: Usable) -> Body:
    messages = _messages(prompt.entries, usable)
    # One breakpoint writes the cache for the next request. The other reads what the last one wrote, which the
    # provider would not look back for across a large batch of calls.
    for message in [message for message in messages if message["role"] == "user"][-2:]:
        message["content"][-1]["cache_control"] = _CACHED
    wanted = prompt.reply_tokens + (settings.thinking_budget or 0) if prompt.reply_tokens else settings.reply_tokens
    body: Body = {"model": settings.name, "max_tokens": min(settings.reply_tokens, wanted), "messages": messages}
    if prompt.system.strip():
        body["system"] = [{"type": "text", "text": prompt.system, "cache_control": _CACHED}]
    if prompt.tools:
        body["tools"] = [{"name": t.name, "description": t.description, "input_schema": t.schema} for t in prompt.tools]
    if prompt.temperature is not None:
        body["temperature"] = min(prompt.temperature, 1)
    return body | _thinking(settings, messages)


def is_thinking(block: Body) -> bool:
    return block["type"] in ("thinking", "redacted_thinking")


def _thinking(settings: ModelSettings, messages: list[Body]) -> Body:
    effort = settings.reasoning_effort
    if effort == "none":
        return {"thinking": {"type": "disabled"}}
    fields: Body = {"thinking": {"type": "adaptive"}, "output_config": {"effort": effort}} if effort else {}
    if settings.thinking_budget and _turn_may_think(messages):
        fields["thinking"] = {"type": "enabled", "budget_tokens": settings.thinking_budget}
    elif settings.thinking_budget:
        fields.pop("thinking", None)
    return fields


def _turn_may_think(messages: list[Body]) -> bool:
    """With a fixed budget, thinking cannot be switched on in the middle of a turn that began without it."""
    opening = None
    for message in reversed(messages):
        if message["role"] == "assistant":
            opening = message["content"][0]
        elif message["content"][0]["type"] != "tool_result":
            break
    return opening is None or is_thinking(opening)


def _messages(entries: Sequence[Entry], usable: Usable) -> list[Body]:
    messages: list[Body] = []
    for entry in entries:
        role = "assistant" if isinstance(entry, Reply) else "user"
        if isinstance(entry, Reply):
            blocks = _reply_blocks(entry, usable)
        elif isinstance(entry, ToolResult):
            blocks = [_result_block(entry)]
        else:
            blocks = [*map(_image_block, entry.images), {"type": "text", "text": entry.text}]
        if messages and messages[-1]["role"] == role:
            messages[-1]["content"] += blocks
        else:
            messages.append({"role": role, "content": blocks})
    return messages


def _result_block(result: ToolResult) -> Body:
    block: Body = {"type": "tool_result", "tool_use_id": result.call}
    if result.images:  # one that is marked as an error may hold only text
        return block | {"content": [{"type": "text", "text": result.text}, *map(_image_block, result.images)]}
    return block | {"content": result.text, "is_error": result.failed}


def _image_block(image: Image) -> Body:
    return {"type": "image", "source": {"type": "base64", "media_type": image.media_type, "data": image.data}}


def _reply_blocks(reply: Reply, usable: Usable) -> list[Body]:
    """The native layout holds thinking verbatim, but only the places of text and calls, which the reply has."""
    native: Body = reply.native.data if reply.native else {}
    text = reply.text
    calls = [{"type": "tool_use", "id": c.id, "name": c.name, "input": json.loads(c.arguments)} for c in reply.calls]
    layout: list[Body] = native.get("layout", [])
    if sum(place["chars"] for place in layout if place["type"] == "text") != len(text):  # it was masked or shortened
        layout = [place for place in layout if is_thinking(place)]
    blocks: list[Body] = []
    for place in [*layout, {"type": "text", "chars": len(text)}]:
        if place["type"] == "text":
            piece, text = text[: place["chars"]], text[place["chars"] :]
            if piece.strip():
                blocks.append({"type": "text", "text": piece})
        elif place["type"] == "tool_use":
            blocks += calls[:1]
            del calls[:1]
        elif usable(place):
            blocks.append(place)
    return blocks + calls
