"""A pack from a catalogue: `catalogue:CATALOGUE/PACK`, or its name alone."""

import asyncio
import base64
import os
import re

from gateway_core import Caller, wire
from halfpi_core.packs import Bundle
from halfpi_face._client.sending import send
from halfpi_face._errors import Refused
from halfpi_face._packs.fetching import FetchedPack

PREFIX = "catalogue:"


def source_for(pack: str, catalogue: str | None) -> str:
    """One that is never looked for on a disk."""
    return f"{PREFIX}{catalogue}/{pack}" if catalogue else f"{PREFIX}{pack}"


def is_listed(source: str) -> bool:
    """A file or folder goes before a catalogue's pack of that name."""
    if source.startswith(PREFIX):
        return True
    return bool(re.fullmatch(r"(?i)\w[\w.-]{0,63}(?<!\.toml)(?<!\.txt)", source)) and not os.path.lexists(source)


async def fetch_listed(caller: Caller, source: str) -> FetchedPack:
    catalogue, _, pack = source.removeprefix(PREFIX).rpartition("/")
    try:
        found = await send(caller, wire.ReadListing, pack=pack, catalogue=catalogue or None)
    except Refused as error:
        if error.code != "not_found" or source.startswith(PREFIX):
            raise
        raise Refused(f"There is no file or folder {source} here.", str(error), error.code) from None
    bundle = await asyncio.to_thread(Bundle.from_bytes, base64.b64decode(found.bundle))
    return FetchedPack(bundle, source_for(bundle.manifest.name, found.catalogue))
