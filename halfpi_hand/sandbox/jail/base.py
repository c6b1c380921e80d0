"""Starting a command in a fork of its keeper, and what every kind of sandbox has in common."""

import os
import signal
import socket
import stat
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from shutil import rmtree

from halfpi_hand.keeper.protocol import RUN_VARIABLE, Request, Streams
from halfpi_hand.sandbox.jail.plan import Plan

_RESETTABLE_SIGNALS = signal.valid_signals() - {signal.SIGKILL, signal.SIGSTOP}
_IGNORED_SIGNALS = [number for number in _RESETTABLE_SIGNALS if signal.getsignal(number) == signal.SIG_IGN]
_TEMP_LINK = "temp"


class Jail:
    """No sandbox at all; each back end overrides what it needs."""

    def __init__(self, request: Request) -> None:
        self._request = request
        self._environment = request.environment | {RUN_VARIABLE: request.spool}
        self.questions: int | None = None
        """A descriptor that is readable when the command waits for `answer`."""

    def start(self, streams: Streams) -> int:
        """Returns the process whose exit status is the command's. On an error, the command has not run."""
        return spawn(self._request.argv, self._environment, streams)

    def answer(self) -> None:
        """Serve `questions`."""

    def own_processes(self) -> set[int]:
        """Those that belong to the sandbox, and not to the command."""
        return set()

    def failed_to_start(self) -> bool:
        """Whether the exit status and the output are the sandbox's own, because the command never ran."""
        return False

    def clean_up(self) -> list[str]:
        """Once no process is left. Returns the forbidden files that the command had made."""
        return []

    def release_keeper(self) -> bool:
        """Last of all, undo what `start` did to the keeper itself. False if that cannot be done."""
        return True


def spawn(argv: list[str], environment: dict[str, str], streams: Streams) -> int:
    """Much cheaper than `fork_into`, since nothing of this process is copied."""
    return os.posix_spawn(
        argv[0],
        argv,
        environment,
        file_actions=[(os.POSIX_SPAWN_DUP2, source, target) for target, source in enumerate(streams)],
        setsid=True,
        setsigmask=(),
        setsigdef=_RESETTABLE_SIGNALS,
    )


def fork_into(
    argv: list[str], environment: dict[str, str], streams: Streams, confine: Callable[[], list[int]]
) -> tuple[int, list[int]]:
    """Run a program once `confine` has returned in the child. Returns its pid, and the descriptors from `confine`."""
    ours, theirs = socket.socketpair(type=socket.SOCK_SEQPACKET)
    if not (pid := os.fork()):
        try:
            _detach(streams)
            socket.send_fds(theirs, [b"+"], confine())
            os.execve(argv[0], argv, environment)
        except BaseException as error:
            theirs.send(b"-" + str(error).encode(errors="replace"))
        finally:
            os._exit(127)
    theirs.close()
    with ours:
        said, descriptors, _, _ = socket.recv_fds(ours, 4096, 1)
        if failure := ours.recv(4096) if said == b"+" else said or b"-its process died":
            os.waitpid(pid, 0)
            raise OSError(f"the sandbox did not start: {failure[1:].decode(errors='replace')}")
    return pid, descriptors


def _detach(streams: Streams) -> None:
    os.setsid()
    signal.set_wakeup_fd(-1)
    for number in _IGNORED_SIGNALS:  # the others are reset by running a program
        signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_SETMASK, ())
    for target, source in enumerate(streams):
        os.dup2(source, target)


def make_temp(plan: Plan, spool: str) -> str:
    """A private temp folder on disk. The spool folder points to it, in case the keeper dies."""
    problem = OSError()
    for parent in ("/tmp", "/var/tmp", "/dev/shm"):  # short, for sockets' sake; the later ones for a full disk
        temp = None
        try:
            # Not tempfile's: it brings in `random`, which seeds itself anew in every fork.
            os.mkdir(made := f"{os.path.realpath(parent)}/halfpi-{os.urandom(6).hex()}", 0o700)
            temp = Path(made)
            for name, text in plan.temp_files.items():
                (temp / name).write_bytes(os.fsencode(text))
        except OSError as error:
            problem = error
            if temp:
                remove_tree(str(temp))
        else:
            with suppress(OSError):
                Path(spool, _TEMP_LINK).symlink_to(temp)
            return str(temp)
    raise problem


def remove_temp(spool: str) -> None:
    with suppress(OSError):
        link = Path(spool, _TEMP_LINK)
        remove_tree(str(link.readlink()))
        link.unlink()


def remove_tree(path: str) -> None:
    """Also of folders that were made read-only, as Go does with its modules."""
    with suppress(OSError, RecursionError):
        rmtree(path, ignore_errors=True)
        if stat.S_ISDIR(os.lstat(path).st_mode):
            os.chmod(path, 0o700)
            for folder, names, _ in os.walk(path):
                for inner in (Path(folder, name) for name in names):
                    if not inner.is_symlink():
                        inner.chmod(0o700)
            rmtree(path, ignore_errors=True)
