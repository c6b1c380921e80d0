"""The daemon's side of the keeper: starting a command, and following one whoever started it."""

import asyncio
import json
import os
import signal
import socket
import subprocess
import sys
from collections.abc import Awaitable, Callable
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from halfpi_core.supervision import restart_if_upgraded
from halfpi_hand import limits
from halfpi_hand.keeper.claim import read_processes, read_result
from halfpi_hand.keeper.protocol import VERSION, Request, Result
from halfpi_hand.keeper.spool import NEWS_RESULT, Spool

_BOOT = "import sys; sys.path += sys.argv[1:]; from halfpi_hand.keeper.server import main; main()"
_LOCALE_VARIABLES = ("LANG", "LC_ALL", "LC_CTYPE")


class ForkServer:
    """The fork server, started on first use and again if it has died."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._socket: socket.socket | None = None

    async def start(self, spool: Spool, request: Request) -> None:
        """Hand a command to a keeper and wait for its claim. Raises `OSError` if the keeper could not make one.

        Cancelling leaves it either never started or with its keeper; the spool folder tells which.
        """
        loop = asyncio.get_running_loop()
        ours, theirs = socket.socketpair()
        with ours:
            with theirs, os.fdopen(os.open(spool.news, os.O_RDWR | os.O_NONBLOCK), "wb", buffering=0) as news:
                self._send([theirs.fileno(), news.fileno()])
            ours.setblocking(False)
            with suppress(ConnectionError):
                await loop.sock_sendall(ours, json.dumps(request._asdict() | {"version": VERSION}).encode())
                ours.shutdown(socket.SHUT_WR)
                if failure := await loop.sock_recv(ours, 16):
                    raise OSError(int(failure), os.strerror(int(failure)))

    def close(self, wait_s: float = 0) -> None:
        """Let go of the fork server, which exits after its last keeper."""
        if self._socket and self._process:
            self._socket.close()
            with suppress(subprocess.TimeoutExpired):
                self._process.wait(wait_s)
        self._socket = None

    def _send(self, descriptors: list[int]) -> None:
        if self._socket and self._process:
            self._process.send_signal(signal.SIGCONT)  # stopped, it would hold up every command
            with suppress(ConnectionError):
                socket.send_fds(self._socket, [b"r"], descriptors)
                return
        self.close()
        socket.send_fds(self._launch(), [b"r"], descriptors)

    def _launch(self) -> socket.socket:
        restart_if_upgraded()
        # Isolated, and told where our two packages are: nothing in a workspace or the environment can be imported.
        roots = [Path(spec.origin or "").parents[1] for spec in map(find_spec, ("psutil", "halfpi_hand")) if spec]
        ours, theirs = socket.socketpair()
        with theirs:
            self._process = subprocess.Popen(
                [sys.executable, "-I", "-S", f"-Xutf8={sys.flags.utf8_mode}", "-c", _BOOT, *roots],
                stdin=theirs.fileno(),
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                cwd="/",
                env={name: os.environ[name] for name in _LOCALE_VARIABLES if name in os.environ},
                start_new_session=True,
            )
        ours.setblocking(False)
        self._socket = ours
        return ours


async def follow(spool: Spool, on_news: Callable[[], Awaitable[object]] | None = None) -> Result | None:
    """Wait for the run's result; None if it has no keeper and left none. Cancelling leaves the run alone."""
    try:
        news = os.open(spool.news, os.O_RDONLY | os.O_NONBLOCK)
    except FileNotFoundError:
        return read_result(spool.claim)
    loop, readable = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(news, readable.set)
    try:
        while _keeper_is_busy(news):
            if on_news:
                await on_news()
            readable.clear()
            timer = loop.call_later(limits.KEEPER_CHECK_S, readable.set)
            await readable.wait()
            timer.cancel()
    finally:
        loop.remove_reader(news)
        os.close(news)
    return read_result(spool.claim)


def _keeper_is_busy(news: int) -> bool:
    try:
        while (said := os.read(news, limits.READ_BYTES)) and NEWS_RESULT not in said:
            pass
    except BlockingIOError:
        return True
    return False


def wake_keeper(spool: Spool) -> None:
    """Continue a keeper that was stopped. Its fork server does that too, but may be dead."""
    from halfpi_hand.keeper import processes

    if keeper := processes.find(read_processes(spool.claim)[0]):
        processes.send([keeper], signal.SIGCONT)


def end_leftovers(spool: Spool) -> int:
    """End what can still be recognised of a run that has no result, its keeper included. Returns how many remain."""
    from halfpi_hand.keeper import processes
    from halfpi_hand.sandbox.jail.base import remove_temp

    keeper, shell = map(processes.find, read_processes(spool.claim))
    session = shell.pid if shell else None
    # A keeper that has let go of this run may have another by now.
    known = [process for process in (keeper if spool.has_keeper() else None, shell) if process]
    survivors = processes.end_all(
        lambda: processes.recognise(str(spool.folder), session) | processes.with_descendants(known)
    )
    remove_temp(str(spool.folder))
    return survivors
