"""What a backup says of itself, and which names it may hold."""

from typing import Annotated, Self

from pydantic import AfterValidator, AwareDatetime, Field, StringConstraints, model_validator

from gateway_core.wire import Record
from halfpi_mind.backup import limits
from halfpi_mind.server import files

NAME = "halfpi-backup.json"
FORMAT = 1

_RESERVED = (".", NAME, f"{files.DATABASE}-", files.RESTORING, files.BEFORE)
_Word = Annotated[str, StringConstraints(pattern=r"^[\w.+!-]{1,64}$")]


def can_hold(name: str) -> bool:
    """Whether it is a plain path below Mind's folder, and none that Mind or a restore works with."""
    parts = name.split("/")
    return (
        name.isprintable()
        and len(name.encode()) <= limits.NAME_BYTES
        and not {"", ".", ".."} & set(parts)
        and not name.casefold().startswith(_RESERVED)
        and parts[0].casefold() not in (files.LOCK, files.ADDRESS)
    )


def _holdable(name: str) -> str:
    if not can_hold(name):
        raise ValueError("no backup holds a file of that name")
    return name


class Member(Record):
    name: Annotated[str, AfterValidator(_holdable)]
    size: Annotated[int, Field(ge=0, lt=2**60)]
    sha256: Annotated[str, StringConstraints(pattern="^[0-9a-f]{64}$")]


class Manifest(Record):
    format: Annotated[int, Field(ge=1)]
    version: _Word
    """Of the Half-Pi that made it."""
    revision: _Word
    """Of the store's schema."""
    made_at: AwareDatetime
    files: Annotated[tuple[Member, ...], Field(max_length=limits.FILES)]
    left_out: tuple[str, ...] = ()
    """The keys that the settings name and that it does not hold, in words."""

    @model_validator(mode="after")
    def _is_a_whole_mind(self) -> Self:
        names = [member.name.casefold() for member in self.files]
        if len(set(names)) < len(names) or any(one.startswith(f"{other}/") for one in names for other in names):
            raise ValueError("a name is there twice")
        if missing := {files.DATABASE, files.MIND_KEY} - {member.name for member in self.files}:
            raise ValueError(f"{min(missing)} is missing")
        if any(each.size > limits.SMALL_FILE_BYTES for each in self.files if each.name != files.DATABASE):
            raise ValueError(f"a file is over the limit of {limits.SMALL_FILE_BYTES:,} bytes")
        return self
