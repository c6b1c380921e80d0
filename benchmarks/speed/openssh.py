"""The yardstick: an sshd of our own on loopback, with scratch keys. It reads none of the user's files."""

import os
import pwd
import shutil
import socket
import subprocess
import tempfile
from contextlib import ExitStack, suppress
from pathlib import Path

from benchmarks.speed.errors import BenchError
from tests.support.world import spare_port, until

SSHD = "/usr/sbin/sshd"

# bash reads its start-up files under sshd unless it takes itself for a subshell, hence SHLVL. zsh looks in ZDOTDIR.
_SERVER = """\
ListenAddress 127.0.0.1:{port}
HostKey {folder}/host_key
AuthorizedKeysFile {folder}/user_key.pub
AuthenticationMethods publickey
PidFile none
UsePAM no
StrictModes no
PermitUserRC no
LogLevel ERROR
SetEnv HOME={folder} ZDOTDIR={folder} SHLVL=2
Subsystem sftp internal-sftp
"""
_CLIENT = """\
Host shared
    ControlPath {folder}/control
Host jumped
    ProxyJump fresh
Host *
    HostName 127.0.0.1
    Port {port}
    User {user}
    IdentityFile {folder}/user_key
    IdentitiesOnly yes
    IdentityAgent none
    UserKnownHostsFile {folder}/known_hosts
    GlobalKnownHostsFile none
    BatchMode yes
"""


class OpenSsh(ExitStack):
    """Three hosts, all that one sshd: `shared` over a ControlMaster, `fresh`, and `jumped` through itself."""

    def __enter__(self):
        if not (Path(SSHD).exists() and shutil.which("ssh")):
            raise BenchError(f"The yardstick needs ssh and {SSHD}. Install OpenSSH's client and server.")
        try:
            self._start()
        except BaseException:
            self.close()
            raise
        return self

    def run(self, host, *command):
        """Run a command there, and return its output."""
        return self._finish("ssh", "-F", self.config, host, *command)

    def copy(self, source, host, destination):
        self._finish("scp", "-q", "-F", self.config, source, f"{host}:{destination}")

    def _start(self):
        self.folder = folder = Path(self.enter_context(tempfile.TemporaryDirectory(prefix="hp-ssh")))
        self.config, port = folder / "ssh_config", spare_port()
        self._environment = {"PATH": os.environ["PATH"], "HOME": str(folder), "SHELL": "/bin/sh"}
        for key in ("host_key", "user_key"):
            self._finish("ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key)
        (folder / "known_hosts").write_text(f"[127.0.0.1]:{port} {(folder / 'host_key.pub').read_text()}")
        (folder / "sshd_config").write_text(_SERVER.format(folder=folder, port=port))
        self.config.write_text(_CLIENT.format(folder=folder, port=port, user=pwd.getpwuid(os.getuid()).pw_name))
        if os.getuid() == 0 and Path("/run").is_dir():  # root's sshd needs this empty folder, which its service makes
            Path("/run/sshd").mkdir(mode=0o755, exist_ok=True)
        self._keep([SSHD, "-D", "-e", "-f", folder / "sshd_config"], lambda: _listening(port))
        self._keep(["ssh", "-F", self.config, "-M", "-N", "shared"], (folder / "control").exists)

    def _keep(self, argv, ready):
        with (log := self.folder / "log").open("ab") as out:
            process = subprocess.Popen(argv, stdin=subprocess.DEVNULL, stdout=out, stderr=out, env=self._environment)
        self.callback(process.wait)
        self.callback(process.terminate)
        until(lambda: process.poll() is not None or ready(), f"{argv[0]} to be ready")
        if process.poll() is not None:
            raise BenchError(f"{argv[0]} did not start: {log.read_text().strip()}")

    def _finish(self, *argv):
        done = subprocess.run(argv, stdin=subprocess.DEVNULL, capture_output=True, env=self._environment, check=False)
        if done.returncode:
            raise BenchError(f"{argv[0]} exited with {done.returncode}: {done.stderr.decode().strip()}")
        return done.stdout


def _listening(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False
