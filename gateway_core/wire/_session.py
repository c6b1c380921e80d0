"""Messages that open and close a link."""

from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from gateway_core.wire._base import Id, Message
from gateway_core.wire._words import Kind, Role

_Short = Annotated[str, StringConstraints(max_length=64)]


class Hello(Message):
    """A device's first transport message. With `secret` it also redeems a ticket."""

    type: Literal["hello"] = "hello"
    kind: Kind
    version: _Short
    capabilities: tuple[_Short, ...] = ()
    requires: tuple[_Short, ...] = ()
    secret: _Short | None = Field(default=None, repr=False)
    signing_key: _Short | None = None
    reading_key: Annotated[str, StringConstraints(pattern="^[0-9a-f]{64}$")] | None = None
    """With a Face's ticket: a second public key, which Mind will admit as this device, but only to read."""
    check_only: bool = False
    """The device wants the answer and no link, so a Hand's live link stays as it is."""
    no_operator: bool = False
    """A ticket that would make the device an operator is to be refused, and left unused."""


class Welcome(Message):
    """Mind's answer to an accepted `Hello`."""

    type: Literal["welcome"] = "welcome"
    device: Id
    name: str
    role: Role
    epoch: str
    term: int | None = None
    """The token of Mind's lease, which rises with each takeover. None on a store that has no lease."""
    reading: bool = False
    """The link was made with the device's reading key. Its role is then observer, and it changes nothing."""
    reads_as: Role | None = None
    """On such a link, the device's own role, which decides what it is shown of memory."""
    version: str = ""
    capabilities: tuple[str, ...] = ()


class Goodbye(Message):
    """Why Mind refuses or ends a link."""

    type: Literal["goodbye"] = "goodbye"
    code: str
    message: str
