"""The fork server. It forks a keeper for each request, and ends what a keeper that dies leaves behind.

A request is one byte with two descriptors: a socket on which the keeper talks to the daemon, and the run's news FIFO.
So the FIFO has a writer from before the request is sent until the run's processes are gone, whoever dies in between.
The server exits once the daemon has gone and no keeper is left.
"""

import gc
import os
import select
import signal
import socket
from contextlib import suppress

import psutil

from halfpi_hand.keeper import processes
from halfpi_hand.keeper.run import keep
from halfpi_hand.sandbox.jail.choice import prepare_jails


class _Server:
    def __init__(self, daemon: socket.socket) -> None:
        self._daemon = daemon
        self._signals = processes.signal_pipe(signal.SIGCHLD)
        self._news: dict[int, int] = {}  # by the keeper's pid

    def serve(self) -> None:
        watched = [self._signals, self._daemon.fileno()]
        while self._news or self._daemon.fileno() in watched:
            ready, _, _ = select.select(watched, [], [])
            if self._signals in ready:
                os.read(self._signals, 4096)
                self._reap()
            if self._daemon.fileno() in ready and not self._accept():
                watched.remove(self._daemon.fileno())

    def _accept(self) -> bool:
        """False once the daemon has gone."""
        request, descriptors, _, _ = socket.recv_fds(self._daemon, 1, 2)
        with suppress(OSError, ValueError):  # the daemon sees the descriptors close, and reports that
            channel, news = descriptors
            self._news[self._fork(channel, news)] = news
            descriptors.remove(news)
        for descriptor in descriptors:
            os.close(descriptor)
        return bool(request)

    def _fork(self, channel: int, news: int) -> int:
        if pid := os.fork():
            return pid
        status = 1
        try:
            for descriptor in (self._daemon.detach(), self._signals, signal.set_wakeup_fd(-1), *self._news.values()):
                os.close(descriptor)
            os.set_inheritable(channel, False)
            os.set_inheritable(news, False)
            os.setsid()
            keep(socket.socket(fileno=channel), news)
            status = 0
        finally:
            os._exit(status)

    def _reap(self) -> None:
        with suppress(ChildProcessError):
            while (changed := os.waitpid(-1, os.WNOHANG | os.WUNTRACED))[0]:
                pid, status = changed
                if pid not in self._news:
                    continue
                if os.WIFSTOPPED(status):  # a stopped keeper would hold no deadline
                    os.kill(pid, signal.SIGCONT)
                    continue
                news = self._news.pop(pid)
                if status:
                    processes.end_all(self._orphans, grace_s=0)
                os.close(news)

    def _orphans(self) -> set[psutil.Process]:
        return processes.with_descendants(child for child in psutil.Process().children() if child.pid not in self._news)


def main() -> None:
    """Serve the daemon, whose socket is standard input."""
    daemon = socket.socket(fileno=os.dup(0))
    os.dup2(1, 0)
    processes.adopt_orphans()
    prepare_jails()
    gc.freeze()  # so that keepers share these pages
    _Server(daemon).serve()
