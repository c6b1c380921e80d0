"""A Face has Mind announce a new address, and learns who has heard."""

from datetime import datetime

from gateway_core.wire._addresses import Keeping, _Urls
from gateway_core.wire._base import Record
from gateway_core.wire._requests import Command
from gateway_core.wire._words import Kind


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
