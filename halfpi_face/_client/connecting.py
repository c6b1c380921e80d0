"""A Face's pairing, and the connection that it makes."""

from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import halfpi_core
from gateway_core import Caller, GatewayError, Pairing, PairingBook, Ticket, pair, set_url
from gateway_core.wire import Kind
from halfpi_face._client.connection import Connection
from halfpi_face._errors import FaceError, NotPaired, as_face_errors
from halfpi_face._limits import CONNECT_S, PATIENCE_S

if TYPE_CHECKING:
    from halfpi_face._client.face import Face

C = TypeVar("C", bound=Connection)
Home = str | PathLike[str] | None


@asynccontextmanager
async def connect(
    home: Home = None,
    *,
    connect_s: float = CONNECT_S,
    patience_s: float | None = PATIENCE_S,
    on_link: Callable[[bool], None] | None = None,
) -> AsyncIterator["Face"]:
    """Connect as the Face that is paired in `home`, by default `$HALFPI_HOME`. Leaving cancels no turn.

    Mind must answer within `connect_s`. If it goes away later, a command waits `patience_s` for it (None: for ever),
    and one that waits for something waits for ever. `on_link` hears False when the link is lost, and True when it
    is back.
    """
    from halfpi_face._client.face import Face

    async with connect_as(Face, home, connect_s=connect_s, patience_s=patience_s, on_link=on_link) as face:
        yield face


@asynccontextmanager
async def connect_as(
    methods: type[C],
    home: Home = None,
    *,
    connect_s: float = CONNECT_S,
    patience_s: float | None = PATIENCE_S,
    on_link: Callable[[bool], None] | None = None,
) -> AsyncIterator[C]:
    """As `connect`, with one group of a Face's methods. A short command is spared the import of the others."""

    def on_state(outage: GatewayError | None) -> None:
        if on_link:
            on_link(outage is None)

    pairing = load_pairing(home)
    async with AsyncExitStack() as stack:
        with as_face_errors():
            book = PairingBook(_folder(home), pairing)
            caller = Caller(pairing, connect_s=connect_s, patience_s=patience_s, on_state=on_state, book=book)
            await stack.enter_async_context(caller)
        yield methods(caller, pairing, _folder(home))


async def join(ticket: str, home: Home = None, *, replace: bool = False) -> None:
    """Pair this home's Face. A pairing with another Mind is given up only with `replace`.

    The pairing is on disk when this returns. After a failure or cancellation the same ticket can be tried again.
    """
    with as_face_errors():
        parsed = Ticket.parse(ticket)
    folder = _folder(home)
    if not replace and (present := _usable_pairing(folder)) and present.mind_key != parsed.mind_key:
        raise FaceError(
            f"This Face is paired with another Mind, at {present.url}.",
            "Give that up with `halfpi join --replace`, or keep both by setting another HALFPI_HOME.",
        )
    try:
        folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        folder.mkdir(mode=0o700, exist_ok=True)
        folder.chmod(0o700)
    except OSError as error:
        raise FaceError(f"Cannot use {folder}: {error.strerror}.", "Set HALFPI_HOME to a folder of yours.") from None
    with as_face_errors():
        await pair(parsed, folder, Kind.FACE)


def load_pairing(home: Home = None) -> Pairing:
    folder = _folder(home)
    if not Pairing.exists(folder):
        raise NotPaired(f"This device is not paired with a Mind: {folder} holds no Face.")
    with as_face_errors():
        return Pairing.load(folder, Kind.FACE)


def move(url: str, *, fixed: bool = False) -> Pairing:
    """Durably record another address for the same Mind."""
    load_pairing()
    with as_face_errors():
        return set_url(_folder(None), Kind.FACE, url, fixed=fixed)


def _folder(home: Home) -> Path:
    return (halfpi_core.home() if home is None else Path(home).expanduser()) / "face"


def _usable_pairing(folder: Path) -> Pairing | None:
    try:
        return Pairing.load(folder, Kind.FACE)
    except GatewayError:
        return None
