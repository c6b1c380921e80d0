"""One run's keeper. It starts the command at most once, and owns its pipe, deadline, log and exit status."""

import errno
import json
import os
import select
import signal
import socket
import time
from contextlib import suppress
from pathlib import Path

import psutil

from halfpi_hand import limits
from halfpi_hand.keeper import processes
from halfpi_hand.keeper.claim import Claim
from halfpi_hand.keeper.log import LogWriter
from halfpi_hand.keeper.pipes import pipes_for
from halfpi_hand.keeper.protocol import VERSION, End, Identity, Request, Result
from halfpi_hand.keeper.spool import CANCELS, NEWS_OUTPUT, NEWS_RESULT, Spool
from halfpi_hand.sandbox.jail.choice import jail_for

_ENDING_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)


def keep(daemon: socket.socket, news: int) -> bool:
    """Read one request and see it through. `daemon` closes once the run is claimed, or gets the errno of why not.

    True if this process could keep another run: nothing is left of this one but descriptors.
    """
    with daemon.makefile("rb") as stream:
        fields = json.load(stream)
    if fields.pop("version") != VERSION:
        daemon.sendall(b"%d" % errno.EPROTONOSUPPORT)
        return False
    request = Request(**fields)
    spool = Spool(Path(request.spool))
    try:
        command = _Command(request, spool, news)
        claim = Claim(spool.claim, processes.identify(os.getpid()) or Identity(0, 0), request.excerpt_bytes)
    except FileExistsError:
        return False
    except OSError as error:
        daemon.sendall(b"%d" % (error.errno or errno.EIO))
        return False
    daemon.close()
    claim.record_result(result := command.run(claim))
    _tell(news, NEWS_RESULT)
    claim.sync()
    return result.end is End.EXITED and command.leave()


def _tell(news: int, what: bytes) -> None:
    with suppress(BlockingIOError):  # full, because no daemon is reading; the next one looks for itself
        os.write(news, what)


class _Command:
    def __init__(self, request: Request, spool: Spool, news: int) -> None:
        self._request, self._spool, self._news = request, spool, news
        self._adopts = processes.adopt_orphans()
        self._signals = processes.signal_pipe(signal.SIGCHLD, *_ENDING_SIGNALS)
        self._nudge = os.open(spool.nudge, os.O_RDWR | os.O_NONBLOCK)
        self._log = LogWriter(spool.folder, request.excerpt_bytes)
        self._pipes = pipes_for(request, self._log)
        self._told, self._tell_at = 0, 0.0
        self._jail = jail_for(request)
        self._shell = 0
        self._exit_code: int | None = None
        self._interrupted: End | None = None

    def run(self, claim: Claim) -> Result:
        """Returns once the command and everything that it started have ended."""
        if reason := self._spool.cancelled():
            return Result(reason)
        try:
            self._spawn()
        except (OSError, ValueError) as error:
            self._jail.clean_up()
            return Result(End.UNSTARTABLE, error=str(error)[:500])
        if shell := processes.identify(self._shell):
            claim.record_shell(shell)
        end = self._wait(time.monotonic() + self._request.timeout_s)
        left_behind = self._linger() if end is End.EXITED else 0
        survivors = self._end_tree()
        self._pipes.finish()
        log = self._log
        removed = len(self._jail.clean_up())
        if end is End.EXITED and self._exit_code == 1 and self._jail.failed_to_start():
            said = log.head.decode(errors="replace").strip()[:500]
            return Result(End.UNSTARTABLE, error=f"the sandbox did not start: {said}")
        return Result(end, self._exit_code, "", left_behind, survivors, log.size, log.head, log.tail, removed)

    def leave(self) -> bool:
        """True if the command certainly has no process left, and the keeper is as it was before."""
        for number in _ENDING_SIGNALS:  # first, so that each is either in the pipe or ends this process
            signal.signal(number, signal.SIG_DFL)
        if select.select([self._signals], [], [], 0)[0]:
            self._read_signals()
        return self._adopts and not self._interrupted and not self._reap() and self._jail.release_keeper()

    def _spawn(self) -> None:
        os.chdir(self._request.cwd)
        self._shell = self._jail.start(self._pipes.theirs)
        for descriptor in set(self._pipes.theirs):
            os.close(descriptor)
        os.chdir("/")

    def _wait(self, deadline: float) -> End:
        while self._exit_code is None:
            if self._interrupted:
                return self._interrupted
            if self._spool.is_gone():  # nobody could cancel the command any more, or learn how it ended
                return End.CANCELLED
            if (left := deadline - time.monotonic()) <= 0:
                self._reap()
                return End.TIMED_OUT if self._exit_code is None else End.EXITED
            self._attend(min(left, limits.SPOOL_CHECK_S))
        return End.EXITED

    def _linger(self) -> int:
        """Give the shell's children a moment to finish. Returns how many did not."""
        until = time.monotonic() + limits.LINGER_S
        while (self._reap() or self._pipes.open) and (left := until - time.monotonic()) > 0:
            self._attend(left)
        return len(self._commands_own())

    def _attend(self, timeout_s: float) -> None:
        """Wait for one round of events, and handle them."""
        readers, writers = self._pipes.wanted()
        if self._pipes.progress > self._told:
            if (early := self._tell_at - time.monotonic()) > 0:
                timeout_s = min(timeout_s, early)
            else:
                _tell(self._news, NEWS_OUTPUT)
                self._told, self._tell_at = self._pipes.progress, time.monotonic() + limits.LIVE_INTERVAL_S
        questions = [] if self._jail.questions is None else [self._jail.questions]
        ready, writable, _ = select.select([self._signals, self._nudge, *readers, *questions], writers, [], timeout_s)
        if self._jail.questions in ready:
            self._jail.answer()
        self._pipes.serve(ready + writable)
        if self._nudge in ready:
            nudges = os.read(self._nudge, limits.READ_BYTES)
            reason = next((reason for reason, byte in CANCELS.items() if byte in nudges), None)
            self._interrupted = self._interrupted or reason
        if self._signals in ready:
            self._read_signals()
            self._reap()

    def _read_signals(self) -> None:
        if set(os.read(self._signals, limits.READ_BYTES)).intersection(_ENDING_SIGNALS):
            self._interrupted = self._interrupted or End.SIGNALLED

    def _reap(self) -> bool:
        """Collect the children that have ended. True if any remain."""
        try:
            while (ended := os.waitpid(-1, os.WNOHANG))[0]:
                if ended[0] == self._shell and self._exit_code is None:
                    self._exit_code = os.waitstatus_to_exitcode(ended[1])
        except ChildProcessError:
            return False
        return True

    def _remaining(self) -> set[psutil.Process]:
        if not self._adopts:
            return processes.recognise(self._request.spool, self._shell)
        # A scan can miss a process that keeps forking and exiting, but the kernel knows whether children remain.
        give_up_at = time.monotonic() + limits.KILL_AFTER_S
        while self._reap() and time.monotonic() < give_up_at:
            if found := processes.living(psutil.Process().children(recursive=True)):
                return found
        return set()

    def _commands_own(self) -> set[psutil.Process]:
        return {process for process in self._remaining() if process.pid not in self._jail.own_processes()}

    def _end_tree(self) -> int:
        survivors = processes.end_all(self._commands_own, self._attend)
        if self._jail.own_processes():  # the sandbox goes last, and takes with it a command that was just starting
            survivors = processes.end_all(self._remaining, self._attend, grace_s=0)
        children_remain = self._reap()
        return survivors or int(children_remain)
