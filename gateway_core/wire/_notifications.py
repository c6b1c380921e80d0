"""Notifications, and the sign that a person needs none."""

from datetime import datetime
from enum import StrEnum, auto
from typing import Annotated, Literal

from pydantic import Field, StringConstraints

from gateway_core.wire._base import ONE_LINE, Record
from gateway_core.wire._requests import Command, _Name

_Url = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=4000, pattern=ONE_LINE)]


class NotificationKind(StrEnum):
    APPROVAL = auto()
    ENDED = auto()
    BUDGET = auto()
    PACK = auto()


class Undelivered(Record):
    """A notification that its target has not taken."""

    title: str
    status: Literal["waiting", "failed"]
    created_at: datetime
    attempts: int
    reason: str


class TargetInfo(Record):
    """Where notifications go. Its URL never leaves Mind."""

    name: str
    service: str
    kinds: tuple[str, ...]
    details: bool
    last_sent_at: datetime | None = None
    waiting: int = 0
    failed: int = 0
    undelivered: tuple[Undelivered, ...] = ()
    """The newest of those that wait or have failed."""
    warnings: tuple[str, ...] = ()


class TargetResult(Record):
    name: str
    sent: bool
    reason: str = ""


class AddTarget(Command[TargetInfo]):
    op = "add_target"
    changes = True
    url: _Url = Field(repr=False)
    name: _Name | None = None
    kinds: Annotated[tuple[NotificationKind, ...], Field(max_length=20)] = ()
    """None stands for all."""
    details: bool = False


class ListTargets(Command[list[TargetInfo]]):
    op = "targets"


class RemoveTarget(Command[None]):
    op = "remove_target"
    changes = True
    name: _Name


class TryTargets(Command[list[TargetResult]]):
    """Send a test message to that target, or to all."""

    op = "try_targets"
    changes = True
    name: _Name | None = None


class Look(Command[None]):
    """A person sees this conversation now. Its notifications are held back for `for_s`."""

    op = "look"
    conversation: _Name
    for_s: Annotated[float, Field(ge=0, le=60)] = 20
