"""Mind tells its devices of a new address."""

from datetime import datetime
from enum import StrEnum, auto
from typing import Annotated, Literal

from pydantic import StringConstraints

from gateway_core.wire._base import Id, Message, Record
from gateway_core.wire._face import Command
from gateway_core.wire._words import Kind

_Urls = Annotated[str, StringConstraints(max_length=2000)]


class Keeping(StrEnum):
    """What a device has done with an announced address."""

    STORED = auto()
    HELD = auto()
    """Only in memory, so Mind tells it again on each link."""
    DECLINED = auto()


class NewAddress(Message):
    """An empty `url` withdraws the last one."""

    type: Literal["new_address"] = "new_address"
    announcement: Id
    url: _Urls


class Heard(Message):
    type: Literal["heard"] = "heard"
    announcement: Id
    keeping: Keeping


class Hearer(Record):
    name: str
    kind: Kind
    online: bool
    keeping: Keeping | None = None
    """None until it has heard."""


class Announcement(Record):
    url: str
    by: str
    at: datetime
    devices: tuple[Hearer, ...]
    warnings: tuple[str, ...] = ()


class Announce(Command[Announcement]):
    op = "announce"
    changes = True
    url: _Urls


class ShowAnnouncement(Command[Announcement | None]):
    op = "announcement"
