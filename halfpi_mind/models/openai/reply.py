"""From Chat Completions chunks to a reply."""

import json
from dataclasses import dataclass, field
from typing import Any

from halfpi_mind.models import limits
from halfpi_mind.models.draft import Body, Draft, Received, Stop, whole_calls
from halfpi_mind.models.failures import Failure, cut_short, reported_failure, too_large
from halfpi_mind.models.interface import Native, Progress, Prompt, Reply
from halfpi_mind.models.openai.arguments import Arguments
from halfpi_mind.models.text import compact, portable_object, well_formed

_STOPS: dict[str, Stop] = {
    "length": "length",
    "max_tokens": "length",
    "model_length": "length",
    "content_filter": "refused",
    "safety": "refused",
}
_BREAKDOWNS = ("error", "abort", "aborted", "network_error", "insufficient_system_resource")


class _Function(Received):
    name: str | None = None
    arguments: Any = None


class _CallDelta(Received):
    index: int | None = None
    id: str | None = None
    function: _Function | None = None
    extra_content: Body | None = None


class _Part(Received):
    text: str | None = None


class _Delta(Received):
    content: str | list[_Part] | None = None
    refusal: str | None = None
    reasoning_content: str | None = None
    reasoning: str | None = None
    reasoning_details: list[Body] | None = None
    extra_content: Body | None = None
    tool_calls: list[_CallDelta] | None = None


class _Choice(Received):
    delta: _Delta | None = None
    message: _Delta | None = None
    finish_reason: str | None = None
    error: Any = None


class _PromptDetails(Received):
    cached_tokens: int | None = None


class _Usage(Received):
    prompt_tokens_details: _PromptDetails | None = None
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    total_tokens: int | None = None


class _Chunk(Received):
    choices: list[_Choice] | None = None
    usage: _Usage | None = None
    error: Any = None
    object: str | None = None


@dataclass
class _Call:
    id: str
    name: str = ""
    arguments: Arguments = field(default_factory=Arguments)
    extra: Body | None = None


class ChatDraft(Draft):
    def __init__(self, model: str, prompt: Prompt, progress: Progress) -> None:
        super().__init__(prompt, progress)
        self._model = model
        self._text: list[str] = []
        self._reasoning: list[str] = []
        self._reasoning_field = ""
        self._details: list[Body] = []
        self._detail_pieces: dict[tuple[int, str], list[str]] = {}
        """What follows the start of a detail's text, by the detail's place and the text's field."""
        self._extra: Body | None = None
        self._calls: list[_Call] = []
        self._call_at: dict[int | None, _Call] = {}
        self._refused = False
        self._finish_reason = ""
        self._reported = _Usage()

    def add_event(self, data: str) -> None:
        if data == "[DONE]":
            self.ended = True
        else:
            self._add_chunk(json.loads(data))

    def add_document(self, data: str) -> None:
        document = json.loads(data)
        chunk = self._add_chunk(document[0] if isinstance(document, list) and document else document)
        self.ended = bool(chunk.choices)

    def finish(self) -> Reply:
        # Some servers give no finish reason, but some proxies also say [DONE] after their upstream broke off.
        done = self.ended and self.size
        if not self._finish_reason and not (done and all(call.arguments.whole for call in self._calls)):
            raise cut_short()
        stop = "refused" if self._refused else _STOPS.get(self._finish_reason, "finished")
        text, used = well_formed("".join(self._text)), self._reported
        # Gemini counts its thinking only in the total.
        output_tokens = max(used.completion_tokens or 0, (used.total_tokens or 0) - (used.prompt_tokens or 0))
        output = [text, *self._reasoning, *(str(call.arguments) for call in self._calls)]
        cached = used.prompt_tokens_details.cached_tokens if used.prompt_tokens_details else 0
        usage = self._usage(used.prompt_tokens or 0, output_tokens, output, cached or 0)
        if stop != "finished":
            return Reply(text=text, stop=stop, usage=usage)
        calls = whole_calls((call.id, call.name, str(call.arguments)) for call in self._calls)
        return Reply(text=text, calls=calls, native=self._native(), usage=usage)

    def _add_chunk(self, fields: object) -> _Chunk:
        chunk = _Chunk.model_validate(fields)
        if chunk.error or chunk.object == "error":
            raise reported_failure(chunk.error or fields)
        self._reported = chunk.usage or self._reported
        for choice in (chunk.choices or [])[:1]:
            if choice.error:
                raise reported_failure(choice.error)
            if choice.delta:
                self._add_delta(choice.delta)
            elif choice.message and not self.size:
                self._add_delta(choice.message, whole=True)
            reason = (choice.finish_reason or "").lower()
            if reason in _BREAKDOWNS or "malformed_function_call" in reason:
                raise Failure(f"stopped before the end of its reply: {reason}", retry=True)
            if reason and self._finish_reason not in _STOPS:
                self._finish_reason = reason.partition(":")[0]
        return chunk

    def _add_delta(self, delta: _Delta, *, whole: bool = False) -> None:
        if reasoning := delta.reasoning_content or delta.reasoning:
            self._reasoning_field = "reasoning_content" if delta.reasoning_content else "reasoning"
            self._reasoning.append(self._grow(reasoning, "thinking"))
        for detail in delta.reasoning_details or ():
            self._add_detail(detail)
        if delta.extra_content:
            self._grow(compact(delta.extra_content))
            self._extra = delta.extra_content
        content = "".join(p.text or "" for p in delta.content) if isinstance(delta.content, list) else delta.content
        if text := (content or "") + (delta.refusal or ""):
            self._text.append(self._grow(text, "text"))
        self._refused = self._refused or bool(delta.refusal)
        for part in delta.tool_calls or ():
            self._add_to_call(part, whole=whole)

    def _add_detail(self, detail: Body) -> None:
        """OpenRouter streams a block of reasoning in pieces, with its signature last, and wants it back whole."""
        last = self._details[-1] if self._details else {}
        name = {"reasoning.text": "text", "reasoning.summary": "summary"}.get(str(detail.get("type")))
        if name and all(last.get(key) == detail.get(key) for key in ("type", "index")) and not last.get("signature"):
            news = {key: value for key, value in detail.items() if value and key != name and value != last.get(key)}
            self._grow(compact(news) if news else "")
            last.update(news)
            pieces = self._detail_pieces.setdefault((len(self._details) - 1, name), [])
            pieces.append(self._grow(str(detail.get(name) or "")))
        else:
            self._grow(compact(detail))
            self._details.append(detail)

    def _add_to_call(self, part: _CallDelta, *, whole: bool) -> None:
        function = part.function or _Function()
        written = function.arguments
        arguments = written if isinstance(written, str) else "" if written is None else compact(written)
        if not (part.id or function.name or arguments or part.extra_content):
            return
        if whole or (call := self._continued(part, function.name, arguments)) is None:
            if len(self._calls) == limits.REPLY_MAX_CALLS:
                raise too_large(f"over {limits.REPLY_MAX_CALLS} calls in one reply")
            self._calls.append(call := _Call(""))
        self._call_at[part.index] = self._call_at[None] = call
        call.id = call.id or self._grow(part.id or "")
        if function.name and function.name != call.name:
            call.name += self._grow(function.name)
        if arguments:
            call.arguments.pieces.append(self._grow(arguments))
        if part.extra_content:
            self._grow(compact(part.extra_content))
            call.extra = part.extra_content

    def _continued(self, part: _CallDelta, name: str | None, arguments: str) -> _Call | None:
        """The call that this piece belongs to, if not a new one. Indexes and ids may each be missing or reused."""
        call = self._call_at.get(part.index)
        if part.index is None and part.id:
            call = next((earlier for earlier in reversed(self._calls) if earlier.id == part.id), call)
        if call is None:
            return None if name or part.id else self._call_at.get(None)
        if not (name and call.name):
            return call
        if part.id and call.id and part.id != call.id:
            return None
        begins_anew = name != call.name or arguments.lstrip().startswith("{") or (not arguments and part.index is None)
        return None if begins_anew and call.arguments.whole else call

    def _native(self) -> Native | None:
        data: Body = {}
        while self._detail_pieces:
            (place, name), pieces = self._detail_pieces.popitem()
            self._details[place][name] = str(self._details[place].get(name) or "") + "".join(pieces)
        if self._details:
            data["reasoning_details"] = self._details
        elif self._reasoning:
            data[self._reasoning_field] = "".join(self._reasoning)
        if self._extra:
            data["extra_content"] = self._extra
        if any(call.extra for call in self._calls):
            data["call_extras"] = [call.extra for call in self._calls]
        return Native(api="openai", model=self._model, data=portable_object(data)) if data else None
