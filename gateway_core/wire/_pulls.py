"""A copy as its two ends see it. The receiver pulls ranges from the source, and Mind relays both ways."""

from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from gateway_core._limits import PULL_BYTES
from gateway_core.wire._base import Id, Message, Record

_Number = Annotated[int, Field(ge=0, lt=2**62)]
Sha256 = Annotated[str, StringConstraints(pattern=r"^[0-9a-f]{64}$")]


class Pull(Message):
    """Asks for a range. The answer is chunks up to a last one, or `Withheld` at any point."""

    type: Literal["pull"] = "pull"
    query: _Number
    run: Id
    """The run of the Hand that sends or gets this message. Towards or from a Face, the copy's only run."""
    part: Literal["head", "listing", "content", "end"]
    offset: _Number = 0
    size: Annotated[int, Field(ge=0, le=PULL_BYTES)] = 0
    sha256: Sha256 | None = None
    """Of the listing that the receiver goes by."""
    total: _Number = 0
    """The length of the content, for showing progress."""


class Chunk(Message):
    """Bytes that answer a pull. It travels as a frame of its own kind, behind every other message."""

    type: Literal["chunk"] = "chunk"
    query: _Number
    data: bytes = Field(repr=False)
    last: bool


class Withheld(Message):
    type: Literal["withheld"] = "withheld"
    query: _Number
    state: Literal["busy", "away", "failed"]
    """Only `failed` is final."""
    reason: Annotated[str, StringConstraints(max_length=4000)] = ""


class Supply(Message):
    """A Face will answer the pulls of its upload on this link."""

    type: Literal["supply"] = "supply"
    run: Id


class CopySummary(Record):
    files: int
    folders: int
    links: int
    size: int
    """In bytes, of all the files."""
    sha256: str
    """Of the file if one was copied, and otherwise of the listing, which holds that of each file."""
    path: str
    """Where it went."""
    skipped: tuple[str, ...] = ()
    """What was left out and why, as sentences."""
