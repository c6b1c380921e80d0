"""How a Face asks: a typed command is carried by a `Request` and answered by one `Response`."""

from typing import Annotated, ClassVar, Generic, Literal, TypeVar

from pydantic import ConfigDict, Field, JsonValue, StringConstraints

from gateway_core.wire._base import ONE_LINE, JsonObject, Message, Record

A = TypeVar("A")
_Name = Annotated[str, StringConstraints(min_length=1, max_length=200, pattern=ONE_LINE)]
_Cursor = Annotated[int, Field(ge=0, lt=2**62)]
_Count = Annotated[int, Field(ge=1, le=1000)]


class Request(Message):
    type: Literal["request"] = "request"
    call: int
    """Matches the response to the request, on this link."""
    op: str
    args: JsonObject
    request_id: str | None = None
    """Needed by commands that change something. The same id gives the same answer."""
    epoch: str | None = None
    """The store's epoch when the request was first sent."""


class Failure(Record):
    code: str
    message: str


class Response(Message):
    type: Literal["response"] = "response"
    call: int
    result: JsonValue = None
    error: Failure | None = None


class Abandon(Message):
    """Nobody waits for that response any more. It ends a wait, and never undoes a change."""

    type: Literal["abandon"] = "abandon"
    call: int


class Command(Record, Generic[A]):
    """A request's arguments; `A` is the type of its answer. Unknown fields are refused: they might restrict it."""

    model_config = ConfigDict(extra="forbid")

    op: ClassVar[str]
    changes: ClassVar[bool] = False

    @classmethod
    def answer_type(cls) -> type[A]:
        (parent,) = cls.__bases__
        answer: type[A] = parent.__pydantic_generic_metadata__["args"][0]  # type: ignore[attr-defined]
        return answer
