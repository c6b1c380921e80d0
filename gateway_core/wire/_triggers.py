"""A pack's webhook."""

from pydantic import Field

from gateway_core.wire._base import Record
from gateway_core.wire._requests import Command, _Name


class PackWebhook(Record):
    pack: str
    url: str
    secret: str = Field(repr=False)
    same_bodies: bool = False
    """A body that it has already had starts another run, under a new delivery id."""
    warnings: tuple[str, ...] = ()


class OpenPackWebhook(Command[PackWebhook]):
    """Give a pack's URL and secret. The first time makes them."""

    op = "pack_webhook"
    changes = True
    pack: _Name
    rotate: bool = False
    """Replace the secret. The old one stops working at once."""
    same_bodies: bool | None = None
