"""Stand-ins for systemctl, loginctl, launchctl and sudo, and readers of the files that the real ones would get.

A stand-in notes its arguments. Asked to start a service, it runs that file's own command line with that file's own
variables and no others. A unit is read by systemd's own parser, through `systemd-analyze`.
"""

import json
import os
import plistlib
import re
import shlex
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

PROGRAMS = ("systemctl", "loginctl", "launchctl", "sudo")
_SYSTEM_PATH = "/usr/bin:/bin"


def analyze(unit, **variables):
    """What `systemd-analyze verify` makes of a unit. It needs no running systemd, and is shown none."""
    with TemporaryDirectory() as empty:
        places = dict.fromkeys(("HOME", "XDG_RUNTIME_DIR", "SYSTEMD_ENVIRONMENT_GENERATOR_PATH"), empty)
        argv = [shutil.which("systemd-analyze", path=_SYSTEM_PATH), "verify", "--user", "--man=no", unit]
        return subprocess.run(argv, env=places | variables, capture_output=True, text=True)


def read_unit(unit):
    """The command line, the variables and the other settings."""
    dump = analyze(unit, SYSTEMD_LOG_LEVEL="debug").stdout
    settings = re.findall(r"^\t+([\w ]+): (.*)$", dump, re.MULTILINE)
    words = shlex.split(dict(settings)["Command Line"].replace("\\$", "$").replace("\\`", "`"))
    assert not any("$" in word.replace("$$", "") for word in words), "systemd would expand a variable"
    variables = dict(value.split("=", 1) for name, value in settings if name == "Environment")
    return [word.replace("$$", "$") for word in words], variables, dict(settings)


class Managers:
    def __init__(self, folder):
        self.folder, self.bin = folder, folder / "bin"

    def put_in_place(self):
        self.bin.mkdir(parents=True)
        for name in PROGRAMS:
            line = shlex.join([sys.executable, "-IS", __file__, str(self.folder), name])
            (self.bin / name).write_text(f'#!/bin/sh\nexec {line} "$@"\n')
            (self.bin / name).chmod(0o755)
        return self

    def calls(self):
        """Those since the last look, each as one line."""
        log = self.folder / "calls"
        lines = [" ".join(json.loads(line)) for line in log.read_text().splitlines()] if log.exists() else []
        log.unlink(missing_ok=True)
        return lines

    def refuse(self, *words):
        """From now on, a call with one of these words fails."""
        (self.folder / "refused").write_text(" ".join(words))

    def status(self, name):
        """The service's exit status, once it has one."""
        path = self.folder / f"{name}.status"
        return path.read_text().strip() if path.exists() else ""

    def act(self, words):
        with (self.folder / "calls").open("a") as log:
            print(json.dumps(words), file=log)
        with suppress(FileNotFoundError):
            if set((self.folder / "refused").read_text().split()) & set(words):
                sys.exit("Access denied")
        match words[1:] if words[0] == "sudo" else words:
            case ["loginctl", _, "enable-linger", _]:
                (self.folder / "lingers").touch()
            case ["loginctl", "show-user", *_]:
                print("Linger=yes" if (self.folder / "lingers").exists() else "Linger=no")
            case ["systemctl", "--user", "restart", unit]:
                self._start(unit, *read_unit(Path.home() / ".config/systemd/user" / unit)[:2])
            case ["systemctl", "--user", "disable", "--now", name] | ["launchctl", "bootout", name]:
                self._stop(Path(name).name)
            case ["install", *_, draft, _]:
                shutil.copy(draft, self.folder)  # never into this machine's /Library
            case ["launchctl", "bootstrap", domain, path]:
                job = plistlib.loads((self.folder / Path(path).name if domain == "system" else Path(path)).read_bytes())
                self._start(job["Label"], job["ProgramArguments"], job["EnvironmentVariables"])
            case ["launchctl", "print", target]:
                sys.exit(0 if (self.folder / f"{Path(target).name}.pid").exists() else 113)

    def _start(self, name, argv, variables):
        self._stop(name)
        (self.folder / f"{name}.status").unlink(missing_ok=True)
        minder = 'at=$1; shift; "$@" & echo $! >"$at.pid"; wait $!; echo $? >"$at.status"'
        with (self.folder.parent / f"{name}.log").open("ab") as log:
            streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            words = ["/bin/sh", "-c", minder, "sh", self.folder / name, *argv]
            subprocess.Popen(words, env=variables, cwd=self.folder, start_new_session=True, **streams)

    def _stop(self, name):
        """Only the main process is signalled, as with KillMode=process."""
        if (pid := self.folder / f"{name}.pid").exists():
            if not self.status(name):
                os.kill(int(pid.read_text()), signal.SIGTERM)
            while not self.status(name):
                time.sleep(0.02)
            pid.unlink()


if __name__ == "__main__":
    Managers(Path(sys.argv[1])).act(sys.argv[2:])
