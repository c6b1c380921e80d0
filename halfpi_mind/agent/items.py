"""Stored messages, turned into what a model is sent, with their size."""

from dataclasses import dataclass, replace
from functools import cached_property

from pydantic import TypeAdapter

from gateway_core.wire import Image, Outcome, RunStatus
from halfpi_mind import limits
from halfpi_mind.conversations.history import Kind, Message
from halfpi_mind.models.interface import Entry, Reply, ToolResult, UserMessage
from halfpi_mind.models.tokens import estimate_tokens
from halfpi_mind.runs import wording

_FRAMING_TOKENS = 30
"""What a provider wraps around one message or call."""
_IMAGES = TypeAdapter(tuple[Image, ...])


@dataclass(frozen=True)
class Item:
    kind: Kind
    entry: Entry
    tokens: int
    position: int = 0
    upto: int = 0
    """Of a summary: the last position that it stands for."""

    @classmethod
    def of(cls, kind: Kind, entry: Entry, position: int = 0) -> "Item":
        tokens = estimate_tokens(entry.text) + _FRAMING_TOKENS
        if isinstance(entry, Reply):
            tokens += sum(estimate_tokens(c.id + c.name + c.arguments) + _FRAMING_TOKENS for c in entry.calls)
            tokens += estimate_tokens(entry.native.model_dump_json()) if entry.native else 0
        else:
            tokens += len(entry.images) * limits.IMAGE_TOKENS
        return cls(kind, entry, tokens, position)

    @cached_property
    def images(self) -> tuple[Image, ...]:
        return () if isinstance(self.entry, Reply) else self.entry.images

    def is_reply(self) -> bool:
        return isinstance(self.entry, Reply)

    def saying(self, text: str) -> "Item":
        """With this text, and no images."""
        return Item.of(self.kind, self.entry.model_copy(update={"text": text, "images": ()}), self.position)


def item_of(message: Message) -> Item:
    upto = int(message.body or 0) if message.kind is Kind.SUMMARY else 0
    return replace(Item.of(message.kind, _entry(message)), position=message.position, upto=upto)


def note(text: str) -> UserMessage:
    return UserMessage(text=f"(From Half-Pi: {text})")


def _entry(message: Message) -> Entry:
    text, body = message.shown.text or "", message.body
    match message.kind:
        case Kind.REPLY:
            return Reply.model_validate_json(body) if body else Reply(text=text)
        case Kind.RESULT if body:
            outcome = Outcome.model_validate_json(body)
            failed, said = outcome.status is not RunStatus.SUCCEEDED, wording.result_for_model(outcome)
            return ToolResult(call=message.call or "", text=said, failed=failed, images=outcome.images)
        case Kind.RESULT:
            return ToolResult(call=message.call or "", text=text)
        case Kind.REQUEST | Kind.STEERING:
            return UserMessage(text=text, images=_IMAGES.validate_json(body) if body else ())
        case Kind.SUMMARY:
            return note(f"The earlier part of this conversation was replaced by this summary of it.\n{text}\n")
        case _:
            return note(body or text)
