"""Finding and ending the processes of a run."""

import ctypes
import os
import signal
import sys
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

import psutil

from halfpi_hand import limits
from halfpi_hand.keeper.protocol import RUN_VARIABLE, Identity

_PR_SET_CHILD_SUBREAPER = 36
_START_FIELD = 19  # counted from the one after the name
_SAME_START_S = 0.005
_SWEEP_S = 0.01
_libc = ctypes.CDLL(None)


def adopt_orphans() -> bool:
    """Have descendants whose parent dies become this process's children. False where the system cannot."""
    arguments = map(ctypes.c_ulong, (1, 0, 0, 0))
    return sys.platform == "linux" and not _libc.prctl(_PR_SET_CHILD_SUBREAPER, *arguments)


def signal_pipe(*signals: signal.Signals) -> int:
    """A descriptor that yields the number of each of these signals as it arrives."""
    reader, writer = os.pipe()
    os.set_blocking(writer, False)
    signal.set_wakeup_fd(writer, warn_on_full_buffer=False)
    for number in signals:
        signal.signal(number, lambda *_: None)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, signals)
    return reader


def identify(pid: int) -> Identity | None:
    """The start time counts from boot, so that setting the clock does not change it."""
    try:
        return Identity(pid, round(_started_s(pid), 3))
    except (psutil.Error, OSError, IndexError):
        return None


def _started_s(pid: int) -> float:
    if sys.platform == "linux":  # psutil would read /proc/stat as well, twice for every command
        with Path(f"/proc/{pid}/stat").open("rb", buffering=0) as file:
            return int(file.read().rpartition(b")")[2].split()[_START_FIELD]) / os.sysconf("SC_CLK_TCK")
    else:
        return psutil.Process(pid).create_time() - psutil.boot_time()


def find(identity: Identity | None) -> psutil.Process | None:
    """That very process, if it still exists."""
    if identity and (now := identify(identity.pid)) and abs(now.started_s - identity.started_s) < _SAME_START_S:
        with suppress(psutil.Error):
            return psutil.Process(identity.pid)
    return None


def living(processes: Iterable[psutil.Process]) -> set[psutil.Process]:
    """Those that still run. A process whose first thread has exited looks like a zombie, but has more."""
    alive = set()
    for process in processes:
        with suppress(psutil.Error):
            if process.is_running() and (process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1):
                alive.add(process)
    return alive


def with_descendants(roots: Iterable[psutil.Process]) -> set[psutil.Process]:
    family: set[psutil.Process] = set()
    for root in roots:
        if root not in family:
            with suppress(psutil.Error):
                family |= {root, *root.children(recursive=True)}
    return living(family)


def recognise(spool: str, session: int | None) -> set[psutil.Process]:
    """Processes in the run's session or with its mark in their environment, and their descendants."""
    roots = []
    for pid in psutil.pids():
        with suppress(psutil.Error, OSError):
            process = psutil.Process(pid)
            if os.getsid(pid) == session or process.environ().get(RUN_VARIABLE) == spool:
                roots.append(process)
    return with_descendants(roots) - {psutil.Process()}


def send(processes: Iterable[psutil.Process], *signals: signal.Signals) -> None:
    """Parents get them first. A shell that saw its child die would go on to its next command."""
    for process in _parents_first(processes):
        with suppress(psutil.Error):
            for number in signals:
                process.send_signal(number)


def _parents_first(processes: Iterable[psutil.Process]) -> list[psutil.Process]:
    children: dict[int, list[psutil.Process]] = {}
    for process in processes:
        with suppress(psutil.Error):
            parent = process.ppid()
            children.setdefault(parent, []).append(process)
    pids = {process.pid for family in children.values() for process in family}
    ordered = [process for parent in children.keys() - pids for process in children.pop(parent)]
    for process in ordered:  # which grows as it goes
        ordered += children.pop(process.pid, [])
    return ordered


def end_all(
    search: Callable[[], set[psutil.Process]],
    pause: Callable[[float], object] = time.sleep,
    grace_s: float = limits.KILL_AFTER_S,
) -> int:
    """End whatever `search` finds, until it finds nothing: TERM, then KILL. Returns how many would not end.

    Those that appear after the TERM are left alone until the KILL, since they may be cleaning up.
    """
    found = search()
    send(found, signal.SIGTERM, signal.SIGCONT)
    kill_at = time.monotonic() + grace_s
    while found and time.monotonic() < kill_at + limits.UNKILLABLE_AFTER_S:
        if time.monotonic() >= kill_at:
            found |= search()
            send(found, signal.SIGKILL)
        pause(_SWEEP_S)
        found = living(found) or search()
    return len(found)
