"""A real gateway Hub that a test drives by hand, and a real Hand process for it to talk to."""

import asyncio
import itertools
import json
import os
import subprocess
import sys
from contextlib import asynccontextmanager

from gateway_core import pair
from gateway_core.wire import Ack, Advert, Call, Dispatch, FetchedLog, FetchLog, Halt, Kind, Report
from tests.gateway.stage import Stage, listening, until
from tests.support.forking import popen

ACCESS = {"exec_command": "host", "write_file": "write", "edit_file": "write"}
UNCONFINED = {"max_access": "host", "sandbox": "none"}


def call(tool, **args):
    return Call(tool=tool, args=args, access=ACCESS.get(tool, "read"))


def sh(command, **args):
    return call("exec_command", command=command, **args)


class FakeMind(Stage):
    """Sends only what the test tells it to. `heard` holds all that the present link has carried."""

    def __init__(self):
        super().__init__()
        self.serve = self._listen
        self.heard = []
        self.link = None
        self.journal = None
        self._numbers = itertools.count(1)

    def all(self, kind, **fields):
        matching = (message for message in self.heard if isinstance(message, kind))
        return [m for m in matching if all(getattr(m, name) == value for name, value in fields.items())]

    async def take(self, kind, **fields):
        """Wait for the next such message."""
        await until(lambda: self.all(kind, **fields))
        message = self.all(kind, **fields)[0]
        self.heard.remove(message)
        return message

    async def dispatch(self, run, call, **fields):
        await self.link.send(Dispatch(run=run, call=call, **{"journal": self.journal} | fields))

    async def halt(self, run, **fields):
        await self.link.send(Halt(run=run, **{"journal": self.journal} | fields))

    async def outcome(self, run, *, ack=True):
        report = await self.take(Report, run=run)
        if ack:
            await self.link.send(Ack(run=run))
        return report.outcome

    async def run(self, call, run=None, **fields):
        run = run or f"auto{next(self._numbers)}"
        await self.dispatch(run, call, **fields)
        return await self.outcome(run)

    async def fetch_log(self, run, **fields):
        query = next(self._numbers)
        await self.link.send(FetchLog(query=query, run=run, **fields))
        return await self.take(FetchedLog, query=query)

    async def next_link(self, cause):
        """Await `cause`, and then the advert on the link that follows it."""
        before = self.link
        await cause
        await until(lambda: self.link is not before)
        return await self.take(Advert)

    async def _listen(self, peer):
        advert = await peer.link.receive()
        self.link, self.journal, self.heard = peer.link, advert.journal, [advert]
        async for message in peer.link:
            self.heard.append(message)


@asynccontextmanager
async def fake_mind():
    mind = FakeMind()
    async with listening(mind.hub.asgi) as port:
        mind.url = f"ws://127.0.0.1:{port}"
        try:
            yield mind
        finally:
            await mind.close()


class _Awaitable:
    """A Popen with the manners of asyncio's processes."""

    def __init__(self, process):
        self._process = process

    def __getattr__(self, name):
        return getattr(self._process, name)

    @property
    def returncode(self):
        return self.poll()

    async def wait(self):
        await until(lambda: self.returncode is not None)
        return self.returncode


class HandProcess:
    """A Hand in a scratch home, with a clean environment and one workspace, `work`."""

    def __init__(self, mind, root, home=None):
        self.mind, self.root, self.work = mind, root, root / "work"
        self.folder = (home or root / "halfpi") / "hand"
        self.policy = self.folder / "hand.toml"
        self.env = {"HALFPI_HOME": str(self.folder.parent), "HOME": str(root / "user"), "PATH": os.defpath}
        self.env["LANG"] = "C.UTF-8"
        self.process = None
        for folder in (self.work, root / "user"):
            folder.mkdir(exist_ok=True)

    async def pair(self):
        """What `join` does, without the cost of a process."""
        await pair(self.mind.invite(), self.folder, Kind.HAND)
        self.allow()

    def allow(self, **keys):
        lines = [f"{key} = {json.dumps(value)}" for key, value in (UNCONFINED | keys).items()]
        self.policy.write_text("\n".join([*lines, f'workspaces = [{{ name = "work", path = "{self.work}" }}]\n']))

    async def spawn(self, *args, wrapper=(), **env):
        with (self.root / "hand.log").open("ab") as log:
            argv = [*wrapper, *self.argv(*args or ["run"])]
            self.process = _Awaitable(await self._popen(argv, self.env | env, self.work, log))

    async def _popen(self, argv, env, cwd, output):
        streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
        return await asyncio.to_thread(popen, argv, env=env, cwd=cwd, **streams)

    async def start(self, *args, **options):
        """Run the daemon, and return its advert."""
        try:
            return await self.mind.next_link(self.spawn(*args, **options))
        except TimeoutError:
            raise AssertionError(f"The Hand did not connect. It said: {self.said()}") from None

    async def kill(self):
        self.process.kill()
        await self.process.wait()

    async def command(self, *args, ok=True, cwd=None):
        """Run a command to its end; return its output, or its errors if it should fail."""
        process = await self._popen(self.argv(*args), self.env, cwd or self.work, subprocess.PIPE)
        out, err = (stream.decode() for stream in await asyncio.to_thread(process.communicate, timeout=60))
        assert (process.returncode == 0) == ok and "Traceback" not in err, out + err
        return out if ok else err

    def argv(self, *args):
        return [sys.executable, "-P", "-m", "halfpi_hand", *map(str, args)]

    def said(self):
        log = self.root / "hand.log"
        return log.read_text() if log.exists() else ""

    def text(self, name):
        return path.read_text() if (path := self.work / name).exists() else None

    async def line(self, name):
        """Wait for a command to write a whole line to that file."""
        await until(lambda: (self.text(name) or "").endswith("\n"))
        return self.text(name).strip()

    async def close(self):
        if self.process:
            await self.kill()
        if any(self.folder.glob("runs/*/news")):
            await self.command("stop")
        assert "Traceback" not in self.said(), self.said()
