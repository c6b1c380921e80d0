"""A provider's answer, from its bytes to a reply. The first byte names the API: `a` for Messages, else Chat."""

import json
import re
from collections.abc import AsyncIterator
from typing import cast

from benchmarks.fuzz.oracles import finish, pieces, require
from halfpi_mind.models import limits
from halfpi_mind.models.anthropic.reply import MessageDraft
from halfpi_mind.models.failures import Failure
from halfpi_mind.models.interface import Prompt, Reply, UserMessage
from halfpi_mind.models.openai.reply import ChatDraft
from halfpi_mind.models.response import Watchdog, read_reply

WORDS = (
    *("\n\n", "\r", "\r\n", "\ufeff", " ", "\n: ping\n", "data: ", "error: ", "data: [DONE]\n\n", "<title>", "&#1;"),
    *("error", "message", "code", "429", "length", "refusal", "max_tokens", "tool_use", "text", "thinking", "{", "}"),
    *("reasoning.summary", "redacted_thinking", "context length", '"retryDelay": "1.s"', "\\ud83d", "metadata", "raw"),
)
_PROMPT = Prompt("", (), (UserMessage(text="Hello"),))
_MADE_UP_ID = re.compile("call_[0-9a-f]{24}")


def _stream(*events: object) -> str:
    return "".join(f"data: {json.dumps(event)}\n\n" for event in events)


def _chat(*deltas: object, reason: str | None) -> str:
    usage = {"prompt_tokens": 9, "completion_tokens": 4, "total_tokens": 13}
    end = {"choices": [{"finish_reason": reason}], "usage": usage | {"prompt_tokens_details": {"cached_tokens": 2}}}
    return _stream(*({"choices": [{"delta": delta}]} for delta in deltas), end) + "data: [DONE]\n\n"


def _block(index: int, start: object, *deltas: object) -> str:
    began = {"type": "content_block_start", "index": index, "content_block": start}
    return _stream(began, *({"type": "content_block_delta", "index": index, "delta": delta} for delta in deltas))


def seeds() -> list[bytes]:
    call = {"index": 0, "id": "c1", "function": {"name": "grep", "arguments": '{"a":'}, "extra_content": {"k": "v"}}
    rest = {"index": 0, "function": {"arguments": "1}"}}
    detail = {"type": "reasoning.text", "index": 0, "text": "so"}
    use = {"type": "tool_use", "id": "t1", "name": "grep", "input": {"a": 1}}
    usage = {"input_tokens": 5, "cache_read_input_tokens": 2, "cache_creation_input_tokens": 1, "output_tokens": 1}
    message = {"content": [{"type": "text", "text": "Hi"}, {"type": "redacted_thinking", "data": "x"}, use]}
    chat = [
        _chat({"reasoning_content": "hm"}, {"content": "Hi \ud83d"}, {"content": "\ude00"}, reason="stop"),
        _chat(
            {"tool_calls": [call]}, {"tool_calls": [rest, {"function": {"name": "ls", "arguments": {}}}]}, reason=None
        ),
        _chat(*({"reasoning_details": [d]} for d in (detail, detail, detail | {"signature": "s"})), reason="stop"),
        ": hello\r\n\r\n"
        + _chat({"content": [{"text": "a"}]}, {"refusal": "no"}, reason="length").replace("\n", "\r\n"),
        json.dumps({"choices": [{"message": {"content": "Hi", "tool_calls": [call]}, "finish_reason": "tool_calls"}]}),
    ]
    messages = [
        "event: message_start\n"
        + _stream({"type": "message_start", "message": {"content": [], "usage": usage}}, {"type": "ping"})
        + _block(0, {"type": "thinking", "thinking": ""}, {"thinking": "hm"}, {"signature": "s"})
        + _block(1, {"type": "text", "text": ""}, {"text": "Hi \ud83d"}, {"text": "\ude00"})
        + _block(2, use, {"partial_json": '{"a":'}, {"partial_json": "1}"})
        + _stream({"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": usage})
        + _stream({"type": "message_stop"}),
        "\ufeff\n" + json.dumps(message | {"stop_reason": "end_turn", "usage": usage}),
    ]
    return [*(f"o{text}".encode() for text in chat), *(f"a{text}".encode() for text in messages)]


def check(data: bytes) -> bool:
    kind = MessageDraft if data[:1] == b"a" else ChatDraft
    whole = finish(_outcome(kind, [data[1:]]))
    require(finish(_outcome(kind, pieces(data[1:]))) == whole, "an answer is the same however its bytes arrive")
    return whole[0] == "reply"


class _NoWatchdog:
    def heard(self, reply_size: int) -> None:
        pass


async def _outcome(kind: type[MessageDraft | ChatDraft], chunks: list[bytes]) -> tuple[object, ...]:
    shown: list[tuple[str, str]] = []

    async def arriving() -> AsyncIterator[bytes]:
        for chunk in filter(None, chunks):
            yield chunk

    try:
        draft = kind("m", _PROMPT, lambda sort, text: shown.append((sort, text)))
        reply = await read_reply(arriving(), draft, cast(Watchdog, _NoWatchdog()), ConnectionError)
    except Failure as failure:
        return "failure", str(failure), failure.retry, failure.overflow, shown
    finally:
        "".join(text for sort, text in shown if sort != "unshown").encode()  # Faces are sent these
    _require_sound(reply)
    return "reply", _MADE_UP_ID.sub("", reply.model_dump_json()), shown


def _require_sound(reply: Reply) -> None:
    require(Reply.model_validate_json(reply.model_dump_json()) == reply, "a reply survives being stored")
    require(reply.stop == "finished" or not reply.calls, "a reply that did not finish has no calls")
    ids = {call.id for call in reply.calls if call.id and call.id.isprintable()}
    require(len(ids) == len(reply.calls) <= limits.REPLY_MAX_CALLS, "each call has an id of its own")
    require(all(0 <= count <= limits.USAGE_MAX_TOKENS for _, count in reply.usage), "token counts are in range")
    cached = reply.usage.cache_read_tokens + reply.usage.cache_write_tokens
    require(cached <= reply.usage.input_tokens, "cached tokens are among the input's")
