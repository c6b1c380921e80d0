"""What a Hand needs to run a pack's programs, and when it may delete what it keeps for them."""

from typing import Annotated, Literal

from pydantic import Field

from gateway_core.wire._base import Id, Message

_Ids = Annotated[tuple[Id, ...], Field(max_length=20_000)]


class FetchBundle(Message):
    """A Hand asks for the bundle of a run that it holds."""

    type: Literal["fetch_bundle"] = "fetch_bundle"
    run: Id


class FetchedBundle(Message):
    type: Literal["fetched_bundle"] = "fetched_bundle"
    run: Id
    data: str | None = Field(default=None, repr=False)
    """In base64. None if Mind has no such run under way."""


class HeldPacks(Message):
    """What a Hand has folders for. It replaces what the Hand said before."""

    type: Literal["held_packs"] = "held_packs"
    packs: _Ids = ()
    running: _Ids = ()
    """Pack runs with a scratch folder."""
    outputs: _Ids = ()
    """Pack runs that have ended and left files."""


class ReleasedPacks(Message):
    """Those of the held ids that are over. None of them comes back, so a late message does no harm."""

    type: Literal["released_packs"] = "released_packs"
    packs: _Ids = ()
    running: _Ids = ()
    outputs: _Ids = ()
