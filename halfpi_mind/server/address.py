"""Where Mind listens, and how its admin commands and this home's web Face find that out."""

import os
from pathlib import Path

from gateway_core import write_private
from gateway_core.wire import Record
from halfpi_core import lock_holder
from halfpi_core.listening import Address
from halfpi_mind.server import files


class Announcement(Record):
    url: str
    pid: int
    public_key: str
    standby: str | None = None
    """Why it is standing by, if it is."""


def announce(folder: Path, address: Address, public_key: str, standby: str | None = None) -> None:
    announcement = Announcement(url=address.local_url, pid=os.getpid(), public_key=public_key, standby=standby)
    write_private(folder / files.ADDRESS, announcement.model_dump_json().encode())


def announced(folder: Path) -> Announcement | None:
    """What the Mind that holds this folder's lock has announced, if there is one and it has."""
    try:
        announcement = Announcement.model_validate_json((folder / files.ADDRESS).read_bytes())
    except (OSError, ValueError):
        return None
    return announcement if lock_holder(folder / files.LOCK) == announcement.pid else None
