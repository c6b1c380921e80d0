"""A process that imports one of our programs once, and forks to run it: `python -P server.py PACKAGE LISTENER_FD`.

It ends, with all that it started, when its standard input does.
"""

import atexit
import gc
import importlib
import json
import os
import pkgutil
import runpy
import select
import signal
import socket
import sys
import tempfile
import threading
import time
from contextlib import suppress

_SERVING = "uvicorn.lifespan uvicorn.protocols.http.auto anyio._backends._asyncio"
PRELOADED = {
    "halfpi_face": f"halfpi_face._cli halfpi_face._web halfpi_face._copy rich.console rich.table tzlocal {_SERVING}",
    "halfpi_hand": "halfpi_hand.cli halfpi_hand.daemon halfpi_hand.sandbox.backends halfpi_hand.packs "
    "halfpi_hand.agents",
    "halfpi_mind": "halfpi_mind.server halfpi_mind.models alembic.config sqlalchemy.dialects.sqlite aiosqlite httpcore "
    f"psutil uvicorn.protocols.websockets.websockets_sansio_impl {_SERVING}",
}
"""What each program imports late, with all the modules below. Leaving one out costs only time."""


def preload(package):
    for name in (f"{package}.__main__", "gateway_core", *PRELOADED[package].split()):
        with suppress(Exception):  # the program will meet the same error, and show it where a test can see it
            for below in pkgutil.walk_packages(getattr(importlib.import_module(name), "__path__", ()), f"{name}."):
                importlib.import_module(below.name)
    for name in [name for name in sys.modules if name.endswith(".__main__")]:
        del sys.modules[name]
    models = importlib.import_module("pydantic").BaseModel.__subclasses__()
    for model in models:
        models += model.__subclasses__()
        if model.__module__.startswith(("halfpi_", "gateway_core")):
            with suppress(Exception):
                model.model_rebuild()
    assert threading.active_count() == 1, "an import started a thread, which a fork would lack"
    gc.freeze()


def serve(listener):
    """Returns only in a child: the connection that asked for it."""
    children = {}
    ended, wake = socket.socketpair()
    wake.setblocking(False)
    signal.set_wakeup_fd(wake.fileno(), warn_on_full_buffer=False)
    signal.signal(signal.SIGCHLD, lambda *_: None)
    while sys.stdin not in (ready := select.select([sys.stdin, listener, ended], [], [])[0]):
        if ended in ready:
            ended.recv(4096)
        while children and (reaped := os.waitpid(-1, os.WNOHANG))[0]:
            with suppress(OSError), children.pop(reaped[0]) as asker:
                asker.sendall(b"%d" % os.waitstatus_to_exitcode(reaped[1]))
        if listener in ready:
            asker, _ = listener.accept()
            if not (pid := os.fork()):
                signal.set_wakeup_fd(-1)
                signal.signal(signal.SIGCHLD, signal.SIG_DFL)
                for inherited in (listener, ended, wake, *children.values()):
                    inherited.close()
                return asker
            children[pid] = asker
    for pid in children:
        os.kill(pid, signal.SIGKILL)
    os._exit(0)


def become(asker):
    """Take on what a new process would have been given. Returns the module to run."""
    with asker:
        request, streams, _, _ = socket.recv_fds(asker, 2**20, 3)
        (module, *arguments), environment, folder, umask = json.loads(request)
        os.setsid()
        for number, stream in enumerate(streams):
            os.dup2(stream, number)
            os.close(stream)
        os.chdir(folder)
        os.umask(umask)
        asker.sendall(b"%d" % os.getpid())
    os.environ.clear()
    os.environ.update(environment)
    time.tzset()
    tempfile.tempdir = None
    if "HALFPI_CRASH_AT" in environment:
        importlib.reload(importlib.import_module("halfpi_core._crashpoints"))
    sys.argv[1:] = arguments
    for number, name in enumerate(("stdin", "stdout", "stderr")):
        errors, buffering = ("backslashreplace", 1) if name == "stderr" else ("surrogateescape", -1)
        stream = os.fdopen(number, "w" if number else "r", buffering, errors=errors, newline="\n", closefd=False)
        setattr(sys, name, stream)
        setattr(sys, f"__{name}__", stream)
    return module


def run(module):
    """As `python -m` does, but for taking the modules apart at the end, which would copy every shared page."""
    try:
        runpy.run_module(module, run_name="__main__", alter_sys=True)
        status = 0
    except SystemExit as leaving:
        if not isinstance(status := leaving.code or 0, int):
            raise
    threading._shutdown()
    atexit._run_exitfuncs()
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)


if __name__ == "__main__":
    package, listener = sys.argv[1], socket.socket(fileno=int(sys.argv[2]))
    if sys.stdin not in select.select([sys.stdin, listener], [], [])[0]:  # a run that starts nothing pays nothing
        gc.disable()
        preload(package)
        gc.enable()
        run(become(serve(listener)))
