"""Which Face the server is. An operator's key only ever invites it."""

import asyncio
import itertools
import os
import shutil
import sqlite3
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, closing, suppress
from dataclasses import replace
from pathlib import Path

from gateway_core import DeviceRevoked, Pairing, PairingBook, Ticket, fitting, pair, set_url
from gateway_core.wire import Kind, Role
from halfpi_core import home, private_folder
from halfpi_face._client.connecting import connect
from halfpi_face._errors import FaceError, NotPaired, as_face_errors
from halfpi_face._mcp import limits

TICKET_ADVICE = "`halfpi invite face NAME --role agent` elsewhere, then `halfpi mcp --pair --ticket TICKET` here"


def _given_folder() -> Path:
    """Of the pairing that a ticket made."""
    return home() / "face" / "mcp" / "given"


async def find() -> tuple[Pairing, Path]:
    """The pairing and its folder: a ticket's, else this home's if that is no operator, else one made for the purpose.

    Its address is this home's, so it follows whatever moves that.
    """
    own = _load(home() / "face")
    if given := _load(_given_folder()):
        return _following(given, own), _given_folder()
    if own is None:
        advice = f"The user can run `halfpi up` or `halfpi join` on this machine; or {TICKET_ADVICE}."
        raise NotPaired(f"Half-Pi is not paired with a Mind: {home() / 'face'} holds no Face.", advice)
    if own.role is not Role.OPERATOR:
        return own, home() / "face"
    folder = _made_folder(own)
    if (made := _load(folder)) is None:
        async with _one_at_a_time():
            made = _load(folder) or await _invite(own, folder)
    return _following(made, own), folder


async def redeem(text: str) -> None:
    """Pair with a ticket, which may be one that did so before. An operator's is refused, and stays unused."""
    with as_face_errors():
        ticket, own = Ticket.parse(text), _load(home() / "face")
        async with _one_at_a_time():
            _given_folder().mkdir(mode=0o700, exist_ok=True)
            if given := _load(_given_folder()):
                _following(given, own).save(_given_folder())
            if own and own.mind_key == ticket.mind_key:
                ticket = replace(ticket, url=fitting(own.address))
            await pair(ticket, _given_folder(), Kind.FACE, no_operator=True)


async def renew() -> None:
    """Give up a revoked pairing, for one that this home's operator makes."""
    own = _load(home() / "face")
    if own is None or own.role is not Role.OPERATOR:
        raise NotPaired("The server's Face was revoked, and this home has no operator's.", f"Run {TICKET_ADVICE}.")
    async with _one_at_a_time():
        if Pairing.exists(_given_folder()):
            shutil.rmtree(_given_folder())
        else:
            await _invite(own, _made_folder(own))


def move_given(url: str, *, fixed: bool = False) -> Pairing | None:
    """Record Mind's new address, if a ticket's pairing is the only one in this home."""
    if Pairing.exists(home() / "face") or not Pairing.exists(_given_folder()):
        return None
    with as_face_errors():
        return set_url(_given_folder(), Kind.FACE, url, fixed=fixed)


def book_for(pairing: Pairing, folder: Path) -> PairingBook:
    """This home's, if that is of the same Mind."""
    own = _load(home() / "face")
    if own and own.mind_key == pairing.mind_key:
        return PairingBook(home() / "face", own)
    return PairingBook(folder, pairing)


def was_revoked(error: FaceError) -> bool:
    return isinstance(error.__cause__, DeviceRevoked)


async def _invite(own: Pairing, folder: Path) -> Pairing:
    async with connect(connect_s=0) as operator:
        taken = {device.name for device in await operator.devices()}
        names = (f"{own.name[:50]}-mcp{f'-{number}' if number > 1 else ''}" for number in itertools.count(1))
        name = next(name for name in names if name not in taken)
        invitation = await operator.invite(Kind.FACE, name, role=Role.AGENT, url=own.url)
    folder.mkdir(mode=0o700, exist_ok=True)
    with as_face_errors():
        return await pair(
            replace(Ticket.parse(invitation.ticket), url=fitting(own.address)), folder, Kind.FACE, no_operator=True
        )


def _made_folder(own: Pairing) -> Path:
    """There is one for each Mind. A revoked pairing stays in it, which keeps the server from pairing again."""
    return _given_folder().with_name(own.mind_key[:16])


def _following(pairing: Pairing, own: Pairing | None) -> Pairing:
    return replace(pairing, url=own.url, news=own.news) if own and own.mind_key == pairing.mind_key else pairing


def _load(folder: Path) -> Pairing | None:
    with as_face_errors():
        return Pairing.load(folder, Kind.FACE) if Pairing.exists(folder) else None


@asynccontextmanager
async def _one_at_a_time() -> AsyncIterator[None]:
    """SQLite's lock works on every system that a Face runs on, and ends with its process."""
    (folder := private_folder("face") / "mcp").mkdir(mode=0o700, exist_ok=True)
    if not (path := folder / "pairing.lock").exists():
        os.close(os.open(path, os.O_CREAT, 0o600))
    deadline = asyncio.get_running_loop().time() + limits.PAIRING_S
    with closing(sqlite3.connect(path, timeout=0, isolation_level=None)) as lock:
        while True:
            with suppress(sqlite3.Error):
                lock.execute("BEGIN IMMEDIATE")
                break
            if asyncio.get_running_loop().time() > deadline:
                raise FaceError(f"Cannot lock {path}.", "Stop any other `halfpi mcp` that is pairing, and try again.")
            await asyncio.sleep(limits.PAIRING_POLL_S)
        yield
