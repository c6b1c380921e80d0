"""`announce`, as `halfpi-mind` and `halfpi` both offer it."""

from collections.abc import Sequence
from typing import Annotated

import typer

from gateway_core import check_announced
from gateway_core.wire import Announcement, Keeping
from halfpi_core._errors import HalfPiError
from halfpi_core.console import print_json, print_table, printable, warn

__all__ = ["Urls", "Withdraw", "address_from", "print_announcement"]

Urls = Annotated[
    list[str] | None, typer.Argument(metavar="[URL]...", help="Where Mind will be. With none, show who has heard.")
]
Withdraw = Annotated[bool, typer.Option("--withdraw", help="Take back an address that Mind will not move to.")]

_HEARD = {
    None: "not yet",
    Keeping.STORED: "yes",
    Keeping.HELD: "until its web Face restarts",
    Keeping.DECLINED: "keeps its own address",
}


def address_from(urls: Sequence[str] | None, withdraw: bool) -> str | None:
    """What to announce: empty to withdraw, and None to announce nothing."""
    if urls and withdraw:
        raise HalfPiError("--withdraw takes no URL.", "A new announcement replaces the last by itself.")
    return check_announced(*urls) if urls else "" if withdraw else None


def print_announcement(announcement: Announcement | None, problems: Sequence[str], *, as_json: bool) -> None:
    """`problems` are those of trying its URLs from here."""
    if as_json:
        print_json(announcement)
    elif announcement is None:
        print("No address has been announced. `announce URL` tells every device of a new one.")
    else:
        what = f"announced {announcement.url}" if announcement.url else "withdrew the announced address"
        print(printable(f"{announcement.by} {what} at {announcement.at.astimezone():%Y-%m-%d %H:%M}.\n"))
        devices = sorted(announcement.devices, key=lambda device: device.keeping is Keeping.STORED)
        rows = [(d.name, d.kind, "online" if d.online else "offline", _HEARD[d.keeping]) for d in devices]
        print_table(("NAME", "KIND", "STATE", "HEARD"), rows, "There are no devices yet.")
        if announcement.url and any(device.keeping is not Keeping.STORED for device in devices):
            print("\nKeep the old address until all have heard, or run `set-url` on the others afterwards.")
    for problem in problems:
        warn(f"Warning: {problem} That is to be expected if Mind has not moved yet.")
    for warning in announcement.warnings if announcement else ():
        warn(f"Warning: {warning}")
