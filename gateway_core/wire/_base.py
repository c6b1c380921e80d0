"""What all messages share, and their encoding: one JSON object whose `type` names its class."""

import sys
from functools import cache
from typing import Annotated, ClassVar, get_args

from pydantic import BaseModel, ConfigDict, JsonValue, StringConstraints, ValidationError
from pydantic_core import ErrorDetails, from_json

from gateway_core._errors import ProtocolError

ONE_LINE = r"^[^\x00-\x1f\x7f]*$"

JsonObject = dict[str, JsonValue]
Id = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_]{1,64}$")]
"""A record's permanent id. It is safe as a file name."""


class Record(BaseModel):
    """A frozen value on the wire. Fields from a newer peer are ignored."""

    model_config = ConfigDict(frozen=True, extra="ignore", defer_build=True, allow_inf_nan=False)


class Message(Record):
    """A record that travels by itself. A subclass registers under the default of its `type` field."""

    _classes: ClassVar[dict[str, "type[Message]"]] = {}

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        (name,) = get_args(cls.__annotations__["type"])
        Message._classes[name] = cls


def encode(message: Message) -> bytes:
    return message.model_dump_json().encode()


def decode(data: bytes) -> Message | None:
    """Parse one message; None if its type is unknown here, as a newer peer's may be."""
    try:
        fields = from_json(data, allow_inf_nan=False)
    except ValueError as error:
        raise ProtocolError(f"A message is not JSON: {error}") from None
    if not isinstance(fields, dict) or not isinstance(name := fields.get("type"), str):
        raise ProtocolError("A message has no type.")
    if name == "chunk":  # as JSON it could be too large to be passed on
        raise ProtocolError("A chunk is not in a frame of its own kind.")
    if name not in Message._classes:
        _import_all()
    if (kind := Message._classes.get(name)) is None:
        return None
    try:
        return kind.model_validate(fields)
    except ValidationError as error:
        raise ProtocolError(f"A {name} message is malformed: {explain(error)}") from None


@cache
def _import_all() -> None:
    """A message's class is known only once its module has been imported."""
    wire = sys.modules[__name__.rpartition(".")[0]]
    for name in wire.__all__:
        getattr(wire, name)


def explain(error: ValidationError) -> str:
    """Name each bad field and what it should be, without quoting its value, which may be secret."""
    problems = [f"{'.'.join(map(str, e['loc']))[:80] or 'value'}: {complaint(e)}" for e in error.errors()[:5]]
    return "; ".join(problems)


def complaint(error: ErrorDetails) -> str:
    """What is wrong with one field."""
    if error["type"] == "string_unicode":
        return "it has bytes that are not UTF-8"
    if error["type"] == "string_pattern_mismatch" and error["ctx"]["pattern"] == ONE_LINE:
        return "it must be one line, with no control characters"
    return error["msg"].removeprefix("Value error, ")
