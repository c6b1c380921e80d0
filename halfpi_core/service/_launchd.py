"""A launchd job. An agent ends at logout, so the usual one is a daemon that runs as the user, which takes sudo."""

import os
import plistlib
import re
import shlex
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from halfpi_core._errors import HalfPiError
from halfpi_core.service import _limits as limits
from halfpi_core.service._manager import Job, tell, user_name, write_file
from halfpi_core.service._service import umask
from halfpi_core.supervision import HAND, SERVICE_LOG

_NEEDS_ADMIN = "Only an administrator can add a service that outlasts logout. --session-only needs none."
_NEEDS_SCREEN = "--session-only needs you to be logged in at this Mac's screen."


class LaunchdJob(Job):
    @property
    def path(self) -> Path:
        folder = Path.home() / "Library/LaunchAgents" if self.session_only else Path("/Library/LaunchDaemons")
        return folder / f"{self._label}.plist"

    @property
    def restart_line(self) -> str:
        return f"{'' if self.session_only else 'sudo '}launchctl kickstart -k {self._target}"

    @property
    def log_line(self) -> str:
        return f"tail {shlex.quote(str(self.service.folder / SERVICE_LOG))}"

    @property
    def _label(self) -> str:
        """Daemons of all users share one namespace."""
        return f"local.{self.service.name}.{os.getuid()}"

    @property
    def _domain(self) -> str:
        return f"gui/{os.getuid()}" if self.session_only else "system"

    @property
    def _target(self) -> str:
        return f"{self._domain}/{self._label}"

    def text(self, options: Sequence[str], drain_s: float = 0) -> str:
        log = str(self.service.folder / SERVICE_LOG)
        job = {
            "Label": self._label,
            "ProgramArguments": self.service.argv(options),
            "EnvironmentVariables": self.service.public_variables("launchd"),
            "RunAtLoad": True,
            "KeepAlive": {"SuccessfulExit": False},
            "ThrottleInterval": limits.RESTART_AFTER_S,
            "ExitTimeOut": limits.STOP_S + round(drain_s),
            "AbandonProcessGroup": self.service.part is HAND,
            "ProcessType": "Interactive",  # any other has its CPU and its disk throttled
            "Umask": umask(),
            "StandardOutPath": log,
            "StandardErrorPath": log,
        }
        return plistlib.dumps(job if self.session_only else job | {"UserName": user_name()}).decode()

    def install(self, text: str) -> None:
        (self.service.folder / SERVICE_LOG).touch(mode=0o600)  # or launchd makes it, perhaps as root
        stop_s = self._stop_s()  # the job that runs was loaded from the old file
        if self.session_only:
            write_file(self.path, text)
        else:
            with TemporaryDirectory(dir=self.service.folder) as scratch:
                write_file(draft := Path(scratch, self.path.name), text)
                self._do("install", "-m", "644", "-o", "root", "-g", "wheel", str(draft), str(self.path))
        self._unload(stop_s)
        self._do("launchctl", "enable", self._target)
        self._do("launchctl", "bootstrap", self._domain, str(self.path))

    def uninstall(self) -> None:
        self._unload(self._stop_s())
        self._do("rm", "-f", str(self.path))

    def _stop_s(self) -> int:
        with suppress(OSError):
            if found := re.search(rb"<key>ExitTimeOut</key>\s*<integer>(\d+)<", self.path.read_bytes()):
                return int(found[1])
        return limits.STOP_S

    def _unload(self, stop_s: int) -> None:
        """`bootout` may return before the job has gone, and until then `bootstrap` fails."""
        if not self._is_loaded():
            return
        try:
            self._do("launchctl", "bootout", self._target, stop_s=stop_s)
        except HalfPiError:
            if self._outlasts(limits.UNLOADING_S):
                raise
        if self._outlasts(stop_s + limits.MANAGER_S):
            raise HalfPiError(f"launchd has not stopped {self._label}.", f"See `launchctl print {self._target}`.")

    def _outlasts(self, wait_s: float) -> bool:
        deadline = time.monotonic() + wait_s
        while (loaded := self._is_loaded()) and time.monotonic() < deadline:
            time.sleep(limits.POLL_S)
        return loaded

    def _is_loaded(self) -> bool:
        with suppress(HalfPiError):
            tell("launchctl", "print", self._target)
            return True
        return False

    def _do(self, *argv: str, stop_s: int = 0) -> None:
        if self.session_only:
            tell(*argv, advice=_NEEDS_SCREEN, wait_s=stop_s + limits.MANAGER_S)
        else:
            tell("sudo", *argv, advice=_NEEDS_ADMIN, wait_s=stop_s + limits.PASSWORD_S)
