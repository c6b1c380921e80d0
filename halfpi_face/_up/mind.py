"""This home's Mind: found running, or started."""

import signal
import socket
import time
from urllib.parse import urlsplit

from pydantic import BaseModel

from gateway_core import Pairing, is_loopback
from gateway_core.wire import DeviceInfo, Invitation, Kind
from halfpi_core import HalfPiError, home
from halfpi_core.console import warn
from halfpi_face._limits import START_S
from halfpi_face._up.programs import Daemon, Program, ProgramFailed

_HOST, _DEFAULT_PORT = "127.0.0.1", 15708


class Status(BaseModel):
    """The answer of `halfpi-mind status`."""

    running: bool
    url: str | None = None
    pid: int | None = None
    model: str | None = None
    key_variables: tuple[str, ...] = ()


class LocalMind:
    def __init__(self, listen: str | None) -> None:
        self.status = Status(running=False)
        self.daemon: Daemon | None = None
        """The process, if we started it."""
        self._listen = self._served_at = listen
        self._program = Program("mind")
        self._known: list[DeviceInfo] | None = None

    @property
    def url(self) -> str:
        return self.status.url or ""

    def ensure_running(self, usual_url: str | None) -> None:
        """`usual_url` is where this home's devices have been reaching it."""
        self.status, self._known = self._program.query(Status, "status"), None
        if self.status.running:
            if self._listen and not self.daemon and not self._listens_as_asked(self._listen):
                raise HalfPiError(
                    f"Mind is already running at {self.url} (process {self.status.pid}), so --listen cannot apply.",
                    "Stop that one first, or leave out --listen.",
                )
            return
        if self.status.model is None:
            self._program.interact("setup", "--if-needed")
        try:
            self._serve(self._listen)
        except ProgramFailed:
            if self._listen or is_free(_DEFAULT_PORT):
                raise
            port = urlsplit(usual_url).port if usual_url and is_loopback(usual_url) else None
            self._serve(f"{_HOST}:{port if port and is_free(port) else _any_port()}")
            warn(f"Port {_DEFAULT_PORT} is busy, so Mind listens at {self.url}.")

    def restart_if_crashed(self) -> None:
        """If it is ours and has crashed, start it again at the same address."""
        if self.daemon and self.daemon.crashed:
            host = (self._served_at or "").rpartition(":")[0]
            address = f"{host}:{urlsplit(self.url).port}" if self._served_at else None
            self.status = Status(running=False)
            self._serve(address)

    def recognise(self, pairing: Pairing) -> None:
        """Refuse a pairing that is not with this Mind."""
        if not any(device.id == pairing.device for device in self._devices()):
            raise foreign(pairing, ", or has been revoked")

    def invite(self, kind: Kind, name: str) -> str:
        """A ticket under that name, or a numbered one if it is taken."""
        taken = {device.name.casefold() for device in self._devices()}
        names = (name, *(f"{name}-{number}" for number in range(2, len(taken) + 2)))
        free = next(name for name in names if name not in taken)
        return self._program.query(Invitation, "invite", kind, free, "--url", self.url).ticket

    def stop(self) -> None:
        if self.daemon:
            self.daemon.stop(signal.SIGTERM)

    def _devices(self) -> list[DeviceInfo]:
        if self._known is None:
            self._known = self._program.query(list[DeviceInfo], "devices")
        return self._known

    def _listens_as_asked(self, listen: str) -> bool:
        host, _, port = listen.rpartition(":")
        return host in (urlsplit(self.url).hostname, "localhost") and port in ("0", str(urlsplit(self.url).port))

    def _serve(self, listen: str | None) -> None:
        self.stop()
        self._served_at = listen
        self.daemon = Daemon(self._program, "serve", *([f"--listen={listen}"] if listen else []))
        deadline = time.monotonic() + START_S
        while not self.status.running:
            self.daemon.await_news()  # asking costs a process, which would slow the one that we wait for
            if not self.daemon.alive or time.monotonic() > deadline:
                raise self.daemon.failure()
            self.status = self._program.query(Status, "status")


def _any_port() -> int:
    """Chosen here, so that Mind has it again when it restarts itself after an upgrade."""
    with socket.create_server((_HOST, 0)) as server:
        return int(server.getsockname()[1])


def foreign(pairing: Pairing, otherwise: str = "") -> HalfPiError:
    chat = "Run `halfpi` to chat with that Mind. " if pairing.kind == Kind.FACE else ""
    return HalfPiError(
        f"This home's {pairing.kind.title()} {pairing.name} is paired with another Mind, at {pairing.url}{otherwise}.",
        f"{chat}To start a separate one here, set another HALFPI_HOME; "
        f"to give up that pairing, remove {home() / pairing.kind}.",
    )


def is_free(port: int) -> bool:
    try:
        socket.create_server((_HOST, port)).close()
    except OSError:
        return False
    return True
