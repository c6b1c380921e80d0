"""The bubblewrap back end: namespaces in which only the plan's paths exist.

bubblewrap is not told to die with its parent, which is unreliable while it starts. The keeper adopts its processes
like any others, and kills them last, so that the command gets its TERM and its time to clean up.
"""

import os
import re
import stat
from contextlib import suppress

from halfpi_hand.keeper.protocol import RUN_VARIABLE, Request, Streams
from halfpi_hand.sandbox.jail import kernel, landlock, seccomp
from halfpi_hand.sandbox.jail.base import Jail, spawn
from halfpi_hand.sandbox.jail.devices import protect_devices, return_to
from halfpi_hand.sandbox.jail.plan import CACHE_MOUNT, GUEST_MOUNT, Plan, Rule, is_within

ISOLATION = ("--unshare-user", "--unshare-pid", "--unshare-ipc", "--unshare-uts", "--new-session", "--cap-drop", "ALL")
_TEMP = "/tmp"


class Bubblewrap(Jail):
    def __init__(self, request: Request, plan: Plan) -> None:
        super().__init__(request)
        self._plan = plan
        self._passed: list[int] = []
        self._pid, self._reports, self._reported = 0, -1, b""
        self._former_mounts: int | None = None
        self._scoped = plan.network and plan.landlock_abi >= landlock.ABI_SCOPES

    @staticmethod
    def prepare() -> None:
        for unix in (False, True):
            seccomp.for_bubblewrap(unix=unix)

    def start(self, streams: Streams) -> int:
        plan = self._plan
        self._reports, theirs = os.pipe()
        os.set_blocking(self._reports, False)
        # A read-only mount does not stop a connection, and the host's abstract sockets come with its network.
        unix = not plan.inspects and (not plan.network or self._scoped)
        options = [*ISOLATION, *([] if plan.network else ["--unshare-net"]), *self._mounts()]
        options += ["--chdir", self._request.cwd, "--json-status-fd", self._pass(theirs)]
        options += ["--seccomp", self._data(seccomp.for_bubblewrap(unix=unix))]
        for name, value in (plan.variables(_TEMP) | self._environment).items():  # LD_* must not act on bubblewrap
            options += ["--setenv", name, value]
        if any("\0" in option for option in options):
            raise ValueError("a path or variable holds a NUL character")
        packed = self._data(b"".join(os.fsencode(option) + b"\0" for option in options))
        argv = [plan.program, "--args", packed, "--", *self._request.argv]
        try:
            self._confine()
            self._pid = spawn(argv, {RUN_VARIABLE: self._request.spool}, streams)
        except OSError as error:
            raise OSError(f"the sandbox did not start: {error}") from None
        for descriptor in self._passed:
            os.close(descriptor)
        return self._pid

    def own_processes(self) -> set[int]:
        return {self._pid, *map(int, re.findall(rb'"child-pid": *(\d+)', self._report()))}

    def failed_to_start(self) -> bool:
        return b'"exit-code"' not in self._report()

    def clean_up(self) -> list[str]:
        removed = []
        for path in self._plan.forbidden:
            folder, name = os.path.split(path)
            with suppress(OSError):
                handle = kernel.open_exactly(folder)
                os.chmod(f"/proc/self/fd/{handle}", os.fstat(handle).st_mode | stat.S_IRWXU)
                os.unlink(name, dir_fd=handle)
                removed.append(path)
        return removed

    def release_keeper(self) -> bool:
        return not self._scoped and (self._former_mounts is None or return_to(self._former_mounts))

    def _confine(self) -> None:
        """The keeper takes these on itself, for bubblewrap to inherit. It has no use for what they forbid."""
        if os.geteuid() == 0:
            self._former_mounts = protect_devices()
        if self._scoped:
            landlock.close_abstract_sockets()

    def _mounts(self) -> list[str]:
        plan = self._plan
        shown = plan.paths(Rule.READ, Rule.WRITE)
        options = ["--dev", "/dev", "--perms", "1777", "--tmpfs", _TEMP, "--dir", "/var"]
        # From a user namespace of its own, a command cannot open the environment, memory or files of the host's.
        options += ["--ro-bind", "/proc", "/proc"] if plan.inspects else ["--proc", "/proc"]
        sealed = ["/"] if plan.inspects else ["/", "/proc"]  # root could write to /proc/sys with no capability
        if plan.home != _TEMP and is_within(plan.home, _TEMP) and not any(is_within(plan.home, path) for path in shown):
            options += ["--tmpfs", plan.home]  # so that a write there fails, as it would anywhere else
            sealed.append(plan.home)
        for path, rule in plan.rules.items():
            with suppress(FileNotFoundError):
                if rule in (Rule.READ, Rule.WRITE):
                    options += self._bind(path, path, writable=rule == Rule.WRITE)
                elif stat.S_ISDIR(os.lstat(path).st_mode):
                    passable = any(is_within(inner, path) for inner in (*shown, *plan.links))
                    options += ["--perms", "0111" if passable else "0000", "--tmpfs", path]
                    sealed.append(path)
                else:
                    options += ["--ro-bind", os.devnull, path]  # mounted without devices, so it cannot be opened
        for path, target in plan.links.items():
            options += ["--symlink", target, path]
        if plan.cache:
            options += self._bind(plan.cache, CACHE_MOUNT, writable=plan.writes)
        if plan.guest:
            options += self._bind(plan.guest, GUEST_MOUNT, writable=True)
        if _TEMP not in plan.rules:
            for name, text in plan.temp_files.items():
                options += ["--file", self._data(os.fsencode(text)), f"{_TEMP}/{name}"]
        return options + [word for path in sealed for word in ("--remount-ro", path)]

    def _bind(self, source: str, target: str, *, writable: bool) -> list[str]:
        option, handle = "--bind" if writable else "--ro-bind", kernel.open_exactly(source)
        if self._plan.binds_descriptors:
            return [f"{option}-fd", self._pass(handle), target]
        os.close(handle)
        return [option, source, target]

    def _data(self, data: bytes) -> str:
        descriptor = os.memfd_create("halfpi")
        os.pwrite(descriptor, data, 0)
        return self._pass(descriptor)

    def _pass(self, descriptor: int) -> str:
        os.set_inheritable(descriptor, True)
        self._passed.append(descriptor)
        return str(descriptor)

    def _report(self) -> bytes:
        with suppress(BlockingIOError):
            self._reported += os.read(self._reports, 4096)
        return self._reported
