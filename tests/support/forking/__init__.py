"""Starts our programs by forking a process that has imported them, which saves most of the cost of a start.

A fork has its own process id, session, environment, folder, streams and exit status, and takes signals directly. It is
not the test's child, /proc shows the server's command line and environment for it, and it shows nothing about what a
program imports or how much memory that takes. A test of such things takes the mark `real_start`.

This is a pytest plugin, for Linux. Outside pytest, as in the benchmarks, every start is real.
"""

import json
import os
import select
import socket
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest

_PACKAGES = ("halfpi_face", "halfpi_hand", "halfpi_mind")
_READ_AT_START = ("LANG", "LC_", "LD_", "PYTHON", "SSL_")
_USUAL = {"LANG": "C.UTF-8"}
_FOLDER = pytest.StashKey[str]()

_sockets = None
"""The folder in which the servers listen, while the present test may use them."""


def popen(argv, *, env, **options):
    """`subprocess.Popen`, by a fork if that gives the same."""
    can_fork = (
        _sockets
        and argv[:3] == [sys.executable, "-P", "-m"]
        and argv[3].partition(".")[0] in _PACKAGES
        and {name: value for name, value in env.items() if name.startswith(_READ_AT_START)} == _USUAL
        and options.keys() <= {"cwd", "stdin", "stdout", "stderr", "bufsize", "text", "start_new_session"}
    )
    return (Fork if can_fork else subprocess.Popen)(argv, env=env, **options)


class Fork(subprocess.Popen):
    def _execute_child(self, argv, _program, _preexec, _close, _passed, cwd, env, _info, _flags, _shell, *rest):
        pipes = rest[:6]
        streams = [number if end == -1 else end for number, end in enumerate((pipes[0], pipes[3], pipes[5]))]
        umask = int(Path("/proc/self/status").read_text().partition("Umask:")[2].split()[0], 8)
        request = json.dumps([argv[3:], env, Path(cwd or ".").absolute(), umask], default=os.fsdecode)
        self._server = socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)
        self._server.connect(f"{_sockets}/{argv[3].partition('.')[0]}")
        socket.send_fds(self._server, [request.encode()], streams)
        self._close_pipe_fds(*pipes)
        self.pid = int(self._server.recv(32) or 0)
        assert self.pid > 1, f"could not fork {argv}"

    def poll(self):
        return self._status(0)

    def wait(self, timeout=None):
        if self._status(timeout) is None:
            raise subprocess.TimeoutExpired(self.args, timeout)
        return self.returncode

    def _status(self, timeout):
        if self.returncode is None:
            poller = select.poll()
            poller.register(self._server, select.POLLIN)
            if poller.poll(timeout and max(timeout, 0) * 1000):
                self.returncode = int(self._server.recv(32, socket.MSG_PEEK))  # another thread may be waiting too
        return self.returncode

    def __del__(self):
        self._server.close()


def pytest_addoption(parser):
    parser.addoption("--real-start", action="store_true", help="start every program anew, and none by a fork")


def pytest_configure(config):
    if hasattr(config, "workerinput"):
        config.stash[_FOLDER] = config.workerinput["fork_servers"]
    elif sys.platform == "linux" and not config.option.real_start:
        stack = ExitStack()
        config.add_cleanup(stack.close)
        folder = config.stash[_FOLDER] = stack.enter_context(tempfile.TemporaryDirectory(prefix="hp-forks"))
        for package in _PACKAGES:
            stack.enter_context(_server(package, folder))


def _server(package, folder):
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as listener:
        listener.bind(f"{folder}/{package}")
        listener.listen()
        return subprocess.Popen(
            [sys.executable, "-P", Path(__file__).with_name("server.py"), package, str(listener.fileno())],
            env=_USUAL | {"HOME": folder},
            cwd=folder,
            stdin=subprocess.PIPE,
            pass_fds=[listener.fileno()],
            start_new_session=True,
        )


@pytest.hookimpl(optionalhook=True)
def pytest_configure_node(node):
    node.workerinput["fork_servers"] = node.config.stash.get(_FOLDER, None)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    global _sockets
    _sockets = None if item.get_closest_marker("real_start") else item.config.stash.get(_FOLDER, None)
