"""How the admin commands reach a running Mind: as a Face like any other, with the key in Mind's folder."""

import asyncio
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from gateway_core import Caller, DeviceRevoked, Identity, Pairing, Unreachable
from gateway_core.wire import Command, Kind, ListDevices, Role, explain
from halfpi_core import HalfPiError, home, private_folder
from halfpi_mind.server import files
from halfpi_mind.server.address import Announcement, announced

A = TypeVar("A")
_ON_THE_ACTIVE = f"Run this on the active Mind, or give this one its {files.OWNER_KEY} and its URL in `public_url`."


def device_names() -> dict[str, str]:
    return {device.name: device.kind for device in call_mind(ListDevices)}


def call_mind(kind: type[Command[A]], /, **arguments: object) -> A:
    try:
        command = kind.model_validate(arguments)
    except ValidationError as error:
        raise HalfPiError(f"Invalid {kind.op}: {explain(error)}.") from None
    pairing = owner_pairing()

    async def call() -> A:
        async with Caller(pairing) as caller:
            return await caller.call(command)

    try:
        return asyncio.run(call())
    except (DeviceRevoked, Unreachable) as error:
        if not ((running := announced(private_folder("mind"))) and running.standby):
            raise
        cause = f"The active Mind has another {files.OWNER_KEY}." if isinstance(error, DeviceRevoked) else error
        raise HalfPiError(f"This Mind is standing by. {running.standby} {cause}", _ON_THE_ACTIVE) from None


def owner_pairing() -> Pairing:
    folder = home() / "mind"
    if (running := announced(folder)) is None:
        advice = "Start it with `halfpi-mind serve` or `halfpi up`, or set HALFPI_HOME to its home."
        raise HalfPiError(f"No Mind is running on {folder}.", advice)
    return Pairing(
        identity=Identity.load(folder / files.OWNER_KEY),
        kind=Kind.FACE,
        url=_urls_of_the_active(folder, running) if running.standby else running.url,
        mind_key=Identity.load(folder / files.MIND_KEY).public_key,
        device="",
        name="mind",
        role=Role.OPERATOR,
    )


def _urls_of_the_active(folder: Path, standby: Announcement) -> str:
    from halfpi_mind.config import load_mind_config

    if (urls := load_mind_config(folder).public_url) is None:
        raise HalfPiError(f"This Mind is standing by. {standby.standby}", _ON_THE_ACTIVE)
    return urls
