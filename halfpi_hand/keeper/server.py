"""The fork server. It finds a keeper for each request, and ends what a keeper that dies leaves behind.

A request is one byte with two descriptors: a socket on which the keeper talks to the daemon, and the run's news FIFO.
So the FIFO has a writer from before the request is sent until the run's processes are gone, whoever dies in between.

A new fork spends longer on copying pages than a short command takes. So a keeper that has nothing left of its run
offers itself for another: it sends its pid and a socket, on which it gets the next request, or which is closed.
The server exits once the daemon has gone and no keeper is left.
"""

import gc
import os
import select
import signal
import socket
import sys
import time
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import psutil

from halfpi_hand import limits
from halfpi_hand.keeper import processes
from halfpi_hand.keeper.inheritance import inheritance
from halfpi_hand.keeper.run import keep
from halfpi_hand.sandbox.jail.choice import prepare_jails

_OWN_DESCRIPTORS = Path("/proc/self/fd" if sys.platform == "linux" else "/dev/fd")


class _Spare(NamedTuple):
    pid: int
    line: socket.socket
    until: float


class _Server:
    def __init__(self, daemon: socket.socket) -> None:
        self._daemon = daemon
        self._signals = processes.signal_pipe(signal.SIGCHLD)
        self._offers, self._offering = socket.socketpair(type=socket.SOCK_DGRAM)
        self._keepers: set[int] = set()
        self._news: dict[int, int] = {}  # by the pid of each keeper that has a run
        self._spare: _Spare | None = None

    def serve(self) -> None:
        daemon, offers = self._daemon.fileno(), self._offers.fileno()
        watched = [self._signals, offers, daemon]
        while self._keepers or daemon in watched:
            wait_s = max(0, self._spare.until - time.monotonic()) if self._spare else None
            ready, _, _ = select.select(watched, [], [], wait_s)
            if offers in ready:
                self._take_offer()
            if self._signals in ready:
                os.read(self._signals, 4096)
                self._reap()
            if daemon in ready and not self._accept():
                watched.remove(daemon)
            if not ready or daemon not in watched:
                self._dismiss_spare()

    def _accept(self) -> bool:
        """False once the daemon has gone."""
        request, descriptors, _, _ = socket.recv_fds(self._daemon, 1, 2)
        with suppress(OSError, ValueError):  # the daemon sees the descriptors close, and reports that
            channel, news = descriptors
            self._news[self._give_to_spare(channel, news) or self._fork(channel, news)] = news
            descriptors.remove(news)
        for descriptor in descriptors:
            os.close(descriptor)
        return bool(request)

    def _give_to_spare(self, channel: int, news: int) -> int | None:
        spare, self._spare = self._spare, None
        if spare:
            with spare.line, suppress(OSError):  # it has died
                socket.send_fds(spare.line, [b"r"], [channel, news])
                return spare.pid
        return None

    def _fork(self, channel: int, news: int) -> int:
        if pid := os.fork():
            self._keepers.add(pid)
            return pid
        status = 1
        try:
            os.setsid()
            _work(self._offering, [channel, news])
            status = 0
        finally:
            os._exit(status)

    def _take_offer(self) -> None:
        said, descriptors, _, _ = socket.recv_fds(self._offers, 32, 1)
        self._dismiss_spare()
        self._close_news(pid := int(said))
        for descriptor in descriptors:
            self._spare = _Spare(pid, socket.socket(fileno=descriptor), time.monotonic() + limits.SPARE_KEEPER_S)

    def _dismiss_spare(self) -> None:
        if self._spare:
            self._spare.line.close()
            self._spare = None

    def _reap(self) -> None:
        with suppress(ChildProcessError):
            while (changed := os.waitpid(-1, os.WNOHANG | os.WUNTRACED))[0]:
                pid, status = changed
                if pid not in self._keepers:
                    continue
                if os.WIFSTOPPED(status):  # a stopped keeper would hold no deadline
                    os.kill(pid, signal.SIGCONT)
                    continue
                self._keepers.remove(pid)
                if status:
                    processes.end_all(self._orphans, grace_s=0)
                self._close_news(pid)

    def _close_news(self, keeper: int) -> None:
        if keeper in self._news:
            os.close(self._news.pop(keeper))

    def _orphans(self) -> set[psutil.Process]:
        children = psutil.Process().children()
        return processes.with_descendants(child for child in children if child.pid not in self._keepers)


def _work(server: socket.socket, request: list[int]) -> None:
    """A keeper's life. It holds nothing of the server's, or of an earlier run's, that a command could inherit."""
    _start_afresh(server.fileno(), *request)
    at_first = inheritance()
    while request:
        channel, news = request
        for descriptor in request:
            os.set_inheritable(descriptor, False)
        with socket.socket(fileno=channel) as daemon:
            if not keep(daemon, news) or at_first is None or inheritance() != at_first:
                return
        _start_afresh(server.fileno())
        request = _next_request(server)


def _next_request(server: socket.socket) -> list[int]:
    """Empty if the server has none, or has gone."""
    ours, theirs = socket.socketpair()
    with ours, suppress(OSError):
        with theirs:
            socket.send_fds(server, [b"%d" % os.getpid()], [theirs.fileno()])
        return socket.recv_fds(ours, 1, 2)[1]
    return []


def _start_afresh(*kept: int) -> None:
    signal.set_wakeup_fd(-1)
    bounds = [2, *sorted(kept), max(int(entry.name) for entry in _OWN_DESCRIPTORS.iterdir()) + 1]
    for below, above in pairwise(bounds):
        os.closerange(below + 1, above)


def main() -> None:
    """Serve the daemon, whose socket is standard input."""
    daemon = socket.socket(fileno=os.dup(0))
    os.dup2(1, 0)
    processes.adopt_orphans()
    prepare_jails()
    gc.freeze()  # so that keepers share these pages
    _Server(daemon).serve()
