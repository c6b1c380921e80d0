"""Checks a command's arguments, and sends it."""

from collections.abc import Mapping
from typing import Any, TypeVar

from pydantic import ValidationError

from gateway_core import Caller
from gateway_core.wire import AwaitChange, Command, Record, explain
from halfpi_face._errors import InvalidArgument, as_face_errors

A = TypeVar("A")
C = TypeVar("C", bound=Command[Any])


async def send(caller: Caller, kind: type[Command[A]], /, request_id: str | None = None, **arguments: object) -> A:
    """Send one command until it is answered. One that waits for something outlasts any absence of Mind.

    Cancelling ends the wait, and never undoes a change.
    """
    if request_id is not None and not (isinstance(request_id, str) and request_id):
        raise InvalidArgument("A request id must be a string, and not an empty one.")
    _check_text("request_id", request_id)
    command = checked(kind, arguments)
    with as_face_errors():
        patient = isinstance(command, AwaitChange) or bool(arguments.get("wait"))
        return await caller.call(command, request_id=request_id, patient=patient)


async def send_since(caller: Caller, epoch: str | None, kind: type[Command[A]], /, **arguments: object) -> A:
    """As `send`, for a reading whose cursor is from that epoch. Mind refuses it if it has been restored since."""
    command = checked(kind, arguments)
    with as_face_errors():
        return await caller.call(command, patient=bool(arguments.get("wait")), epoch=epoch)


def checked(kind: type[C], arguments: Mapping[str, object]) -> C:
    """Raises `InvalidArgument`."""
    for name, value in arguments.items():
        _check_text(name, value)
    try:
        return kind.model_validate(arguments)
    except ValidationError as error:
        raise InvalidArgument(f"Cannot use this {explain(error)}.") from None


def _check_text(name: str, value: object) -> None:
    if isinstance(value, list | tuple | Record):  # a record gives its fields as pairs
        for part in value:
            _check_text(name, part)
    elif isinstance(value, str):
        try:
            value.encode()
        except UnicodeEncodeError:
            raise InvalidArgument(f"The {name} has bytes that are not text.", "Give it in UTF-8.") from None
