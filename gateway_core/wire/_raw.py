"""Raw runs: commands whose own bytes pass between a Hand and the Face that started them. Mind only carries those."""

import hashlib
from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from gateway_core.wire._base import ONE_LINE, Id, Message, Record

_Name = Annotated[str, StringConstraints(min_length=1, max_length=200, pattern=ONE_LINE)]
_Offset = Annotated[int, Field(ge=0, lt=2**62)]
_Base64 = Annotated[str, StringConstraints(max_length=1024 * 1024)]


class RawInput(Record):
    """A stretch of a command's stdin. Sending it twice does no harm."""

    offset: _Offset
    data: _Base64 = ""
    last: bool = False
    signer: _Name | None = None
    signature: _Name | None = None
    """Of `statement`, for a Hand with approvers: input can do as much as the command that reads it."""

    def statement(self, hand_key: str, run: str) -> bytes:
        digest = hashlib.sha256(self.data.encode()).hexdigest()
        return f"halfpi.input.1 {hand_key} {run} {self.offset} {int(self.last)} {digest}".encode()


class FetchRaw(Message):
    """Mind asks for output from `offset` on, which lets the Hand forget what lies before."""

    type: Literal["fetch_raw"] = "fetch_raw"
    query: int
    run: Id
    offset: _Offset = 0
    discard: bool = False


class FeedRaw(Message):
    type: Literal["feed_raw"] = "feed_raw"
    query: int
    run: Id
    input: RawInput


class RawAnswer(Message):
    """The answer to either. docs/protocol.md has the meaning of each state."""

    type: Literal["raw_answer"] = "raw_answer"
    query: int
    state: Literal["open", "again", "idle", "complete", "gone", "refused"]
    data: _Base64 = ""
    error: Annotated[str, StringConstraints(max_length=2000)] = ""
