"""A unit of the user's own systemd."""

import os
import re
import shlex
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from halfpi_core._errors import HalfPiError
from halfpi_core.service import _limits as limits
from halfpi_core.service._manager import Job, tell, user_name, write_file
from halfpi_core.service._service import umask
from halfpi_core.supervision import HAND, Exit

_NO_SYSTEMD = (
    "This needs a systemd for your user: log in as that user, not through su or sudo. "
    "With another init system, give it the command and the variables that `install-service --print` shows."
)
_PLAIN_PROGRAM = re.compile(r"/[\w/.+@ -]*")


class SystemdJob(Job):
    @property
    def path(self) -> Path:
        chosen = Path(os.environ.get("XDG_CONFIG_HOME", ""))
        return (chosen if chosen.is_absolute() else Path.home() / ".config") / "systemd/user" / self._unit

    @property
    def restart_line(self) -> str:
        return f"systemctl --user restart {self.service.name}"

    @property
    def log_line(self) -> str:
        return f"journalctl --user-unit {self.service.name}"

    @property
    def _unit(self) -> str:
        return f"{self.service.name}.service"

    def text(self, options: Sequence[str], drain_s: float = 0) -> str:
        argv, variables = self.service.argv(options), self.service.public_variables("systemd")
        if not _PLAIN_PROGRAM.fullmatch(argv[0]):  # systemd refuses a quote or a backslash in the program's name
            argv = ["/bin/sh", "-c", 'exec "$0" "$@"', *argv]
        lines = [
            "# `install-service` writes this file anew. Keep your own settings in a drop-in: systemctl --user edit",
            "[Unit]",
            f"Description=Half-Pi {self.service.part.name}",
            "StartLimitIntervalSec=0",
            "",
            "[Service]",
            "ExecStart=" + " ".join(_quoted(word).replace("$", "$$") for word in argv),
            *(f"Environment={_quoted(f'{name}={value}')}" for name, value in variables.items()),
            f"SyslogIdentifier={self.service.name}",
            f"UMask={umask():04o}",
            "Restart=on-failure",
            f"RestartSec={limits.RESTART_AFTER_S}",
            f"# {Exit.UPGRADED}: its files were upgraded. {Exit.DISMISSED}: only a new pairing can help.",
            f"SuccessExitStatus={Exit.UPGRADED}",
            f"RestartForceExitStatus={Exit.UPGRADED}",
            f"RestartPreventExitStatus={Exit.DISMISSED}",
            f"TimeoutStopSec={limits.STOP_S + round(drain_s)}",
            "OOMPolicy=continue",
            *(_FOR_A_HAND if self.service.part is HAND else ["KillMode=mixed"]),
            "",
            "[Install]",
            "WantedBy=default.target",
        ]
        return "\n".join(lines) + "\n"

    def install(self, text: str) -> None:
        if not self.session_only:
            with suppress(HalfPiError):  # `shortfall` says so. First, since it also starts the user's systemd
                tell("loginctl", "--no-ask-password", "enable-linger", user_name())
        self._systemctl("show", "--property=Version")
        write_file(self.path, text)
        self._systemctl("daemon-reload")
        self._systemctl("enable", str(self.path))  # by its path, since systemd may have another XDG_CONFIG_HOME
        self._systemctl("restart", self._unit, stop_s=self._stop_s())

    def uninstall(self) -> None:
        if self.path.exists():
            self._systemctl("disable", "--now", self._unit, stop_s=self._stop_s())
            self.path.unlink(missing_ok=True)
            self._systemctl("daemon-reload")

    def shortfall(self) -> HalfPiError | None:
        if self.session_only:
            return None
        with suppress(HalfPiError):
            if tell("loginctl", "show-user", user_name(), "--property=Linger").strip() == "Linger=yes":
                return None
        advice = f"Run `sudo loginctl enable-linger {shlex.quote(user_name())}`."
        return HalfPiError("The service ends when you log out, since your user does not linger.", advice)

    def _stop_s(self) -> int:
        found = re.search(rb"^TimeoutStopSec=(\d+)$", self.path.read_bytes(), re.MULTILINE)
        return int(found[1]) if found else limits.STOP_S

    def _systemctl(self, *words: str, stop_s: int = 0) -> None:
        variables, wait_s = {"XDG_RUNTIME_DIR": f"/run/user/{os.getuid()}"}, stop_s + limits.MANAGER_S
        tell("systemctl", "--user", *words, advice=_NO_SYSTEMD, variables=variables, wait_s=wait_s)


_FOR_A_HAND = (
    "# Commands and their keepers outlive the daemon. Add no Protect…, Private… or Restrict… setting:",
    "# commands would inherit it, and their sandbox needs namespaces.",
    "KillMode=process",
)


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("%", "%%") + '"'
