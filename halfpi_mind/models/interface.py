"""What the agent loop knows of a model, whichever provider serves it."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal, Protocol

from gateway_core.wire import Image, JsonObject, Record, Usage
from halfpi_mind.models.memo import Memo


class ToolCall(Record):
    id: str
    """Never empty, and unique within its reply."""
    name: str
    arguments: str
    """As the model wrote them, which may not be valid JSON."""


class Native(Record):
    """Blocks that only their provider understands, such as signed reasoning. They go back to it verbatim."""

    api: str
    model: str
    data: JsonObject


class UserMessage(Record):
    text: str
    images: tuple[Image, ...] = ()


class Reply(Record):
    """A whole reply. A stream that was cut never becomes one."""

    text: str = ""
    calls: tuple[ToolCall, ...] = ()
    native: Native | None = None
    stop: Literal["finished", "length", "refused"] = "finished"
    """Unless it finished, `calls` is empty: a call from a cut-off reply never runs."""
    usage: Usage = Usage()


class ToolResult(Record):
    call: str
    text: str
    failed: bool = False
    images: tuple[Image, ...] = ()


Entry = UserMessage | Reply | ToolResult


def is_reply(entry: Entry) -> bool:
    return isinstance(entry, Reply)


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    schema: JsonObject


@dataclass(frozen=True)
class Prompt:
    system: str
    tools: Sequence[ToolSpec]
    entries: Sequence[Entry]
    """They start with a user's message, and each call's one result follows its reply."""
    reply_tokens: int | None = None
    """It can only lower the model's own setting."""
    temperature: float | None = None
    """A model that takes none is asked without."""
    memo: Memo = field(default_factory=Memo, compare=False, repr=False)


Heard = Literal["text", "thinking", "unshown", "retry"]
Progress = Callable[[Heard, str], None]
"""Hears the reply as it streams, and its calls as `unshown`. `retry` gives a reason, and voids what came before it."""
Permit = Callable[[], Awaitable[None]]
"""Awaited before each attempt but the first. What it raises ends the call."""


class ModelError(Exception):
    """The model gave no reply, and retries are used up or cannot help. The text quotes the provider, without keys."""


class ContextOverflow(ModelError):
    """The provider says that the request is too long for the model."""


class Model(Protocol):
    name: str
    prompt_tokens: int
    """How large a request may be: the context window, less the room kept for the reply."""

    async def reply(self, prompt: Prompt, progress: Progress, permit: Permit | None = None) -> Reply:
        """Stream one reply, retrying what is worth retrying. Cancelling closes the stream."""

    async def cost_usd(self, usage: Usage) -> float | None:
        """None if the price is unknown."""

    async def close(self) -> None: ...
