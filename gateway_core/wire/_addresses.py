"""Mind tells its devices of a new address."""

from enum import StrEnum, auto
from typing import Annotated, Literal

from pydantic import StringConstraints

from gateway_core.wire._base import Id, Message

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
