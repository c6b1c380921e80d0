"""Real Mind, Hands and Faces in scratch homes, around a scripted model. tests/conftest.py has the fixtures.

Devices are paired in this process, and `World.call` and `World.ask` use the Python client, so that a test pays only
for the processes that it is about.
"""

import asyncio
import json
import os
import random
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import threading
import time
import urllib.request
from collections import deque
from contextlib import AsyncExitStack, suppress
from pathlib import Path

import psutil

import halfpi_face
from gateway_core import Caller, Identity, Pairing, Ticket, pair
from gateway_core.wire import Invite, Kind, Role
from halfpi_hand.files import HandFiles
from halfpi_hand.keeper.spool import unfinished
from halfpi_mind.server import files
from halfpi_mind.store.location import Location
from tests.support.forking import popen
from tests.support.model_server import ModelServer
from tests.support.postgresql import default_database, shared_server
from tests.support.relay import Relay

PATIENCE_S = 60
"""How long anything may take on a loaded machine."""
UNTIL_GO = "until [ -e go ]; do sleep 0.02; done"
"""A shell line that pauses until `Hand.go`."""


def until(condition, what="the condition"):
    """The first true value of `condition()`. It asks less often as time passes, since asking may cost Mind work."""
    began = time.monotonic()
    while not (value := condition()):
        waited = time.monotonic() - began
        assert waited < PATIENCE_S, f"gave up waiting for {what}"
        time.sleep(min(0.01 + waited / 10, 0.1))
    return value


_claims = deque()
"""UDP sockets, each of which tells other test processes that the TCP port of its number is spoken for."""


def spare_port():
    """A free port below the ephemeral range, so that no outgoing connection takes it while its server is down."""
    while True:
        address = "127.0.0.1", random.SystemRandom().randrange(10_000, 15_000)
        _claims.append(claim := socket.socket(type=socket.SOCK_DGRAM))
        if len(_claims) > 50:
            _claims.popleft().close()
        with suppress(OSError):
            claim.bind(address)
            with socket.create_server(address):
                return address[1]


class Device:
    """One HALFPI_HOME, and our commands as they run there."""

    def __init__(self, world, name):
        self.world, self.name, self.home = world, name, world.root / name
        self.home.mkdir(mode=0o700, exist_ok=True)

    def environment(self, extra=None):
        path = os.pathsep.join([str(Path(sys.executable).parent), "/usr/local/bin", "/usr/bin", "/bin"])
        clean = {"HALFPI_HOME": str(self.home), "HOME": str(self.world.user_home), "PATH": path, "LANG": "C.UTF-8"}
        if not self.world.has_bundled_packs:
            clean["HALFPI_BUNDLED_PACKS"] = str(self.world.root / "no-packs")
        return clean | (extra or {})

    def argv(self, program, *args):
        """`program` is `face`, `mind` or `hand`."""
        return [sys.executable, "-P", "-m", f"halfpi_{program}", *(a if isinstance(a, bytes) else str(a) for a in args)]

    def spawn(self, program, *args, env=None, **options):
        """A process that the world ends if the test does not. Its output is piped unless `options` say otherwise."""
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        options = {"cwd": self.world.user_home} | pipes | options
        process = popen(self.argv(program, *args), env=self.environment(env), **options)
        self.world.processes.append(process)
        return process

    def run(self, program, *args, ok=True, input=None, env=None, **options):
        """Run a command to its end, which must be good if `ok`, bad if `ok` is False, and no traceback."""
        process = self.spawn(program, *args, env=env, **({} if input is None else {"stdin": subprocess.PIPE}) | options)
        return finish(process, ok=ok, input=input)


def finish(process, *, ok=True, input=None):
    """Wait for a spawned process, and return it as a CompletedProcess with text."""
    output = process.communicate(input.encode() if isinstance(input, str) else input, PATIENCE_S)
    done = subprocess.CompletedProcess(process.args, process.returncode, *((part or b"").decode() for part in output))
    assert "Traceback" not in done.stderr, done.stderr
    assert ok is None or ok == (done.returncode == 0), f"exit {done.returncode}: {done.stderr}{done.stdout}"
    return done


class Daemon(Device):
    process = None

    @property
    def log(self):
        """All that it has printed, over every start."""
        path = self.world.root / f"{self.name}.log"
        return path.read_text(errors="replace") if path.exists() else ""

    @property
    def alive(self):
        return self.process is not None and self.process.poll() is None

    def kill(self, how=signal.SIGKILL):
        """Signal it, wait for its end, and return its exit status."""
        self.process.send_signal(how)
        return self.wait()

    def wait(self):
        return self.process.wait(PATIENCE_S)

    def restart(self, **options):
        self.kill()
        self.start(**options)

    def _launch(self, args, env, ready):
        assert not self.alive, f"{self.name} is running already"
        with (self.world.root / f"{self.name}.log").open("ab") as log:
            self.process = self.spawn(*args, env=env, stdout=log, stderr=log, start_new_session=True)
        if ready:
            until(lambda: not self.alive or ready(), f"{self.name} to be ready")
            crashing = "HALFPI_CRASH_AT" in (env or {})
            assert self.alive or crashing, f"{self.name} exited {self.process.returncode}: {self.log}"


class Mind(Daemon):
    def __init__(self, world, name="host"):
        super().__init__(world, name)
        self.port = spare_port()
        self.url = f"ws://127.0.0.1:{self.port}"
        self.folder = self.home / "mind"
        self.folder.mkdir(mode=0o700)

    @property
    def location(self):
        return Location.of(self.world.database, self.folder)

    def configure(self, api="openai", top="", tables=""):
        """Write mind.toml: `top` holds top-level settings, and `tables` comes after the model's table."""
        if self.world.database:
            top = f'database = "{self.world.database}"\n{top}'
        text = f'public_url = "{self.url}"\n{top}\n{self.world.model.config(api)}{tables}\n'
        (self.folder / "mind.toml").write_text(text)

    def start(self, env=None, wait=True):
        """With HALFPI_CRASH_AT in `env`, it may have died by the time this returns."""
        env = {"MODEL_KEY": self.world.model.key} | (env or {})
        self._launch(("mind", "serve", "--listen", f"127.0.0.1:{self.port}"), env, wait and self.healthy)

    async def first_ticket(self, name):
        """What `halfpi-mind invite face` gives, without the cost of a process."""
        owner, mind = Identity.load(self.folder / files.OWNER_KEY), Identity.load(self.folder / files.MIND_KEY)
        pairing = Pairing(
            identity=owner,
            kind=Kind.FACE,
            url=self.url,
            mind_key=mind.public_key,
            device="",
            name="mind",
            role=Role.OPERATOR,
        )
        async with Caller(pairing, connect_s=PATIENCE_S) as caller:
            return (await caller.call(Invite(kind=Kind.FACE, name=name))).ticket

    def healthy(self):
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with suppress(OSError), direct.open(f"http://127.0.0.1:{self.port}/healthz", timeout=5):
            return True
        return False

    def cli(self, *args, **options):
        return self.run("mind", *args, **options)


class Hand(Daemon):
    def __init__(self, world, name, relay):
        super().__init__(world, name)
        self.relay = Relay(world.mind.port) if relay else None
        self.folder = self.home / "hand"
        self.work = world.root / f"{name}-work"
        """Its one workspace, which is called `work`."""
        self.work.mkdir()

    def configure(self, max_access="host", top="", tables=""):
        """Write hand.toml."""
        workspace = f'[[workspaces]]\nname = "work"\npath = {json.dumps(str(self.work))}'
        (self.folder / "hand.toml").write_text(f'max_access = "{max_access}"\n{top}\n{workspace}\n{tables}\n')

    def start(self, env=None, wait=True):
        """With HALFPI_CRASH_AT in `env`, it may have died by the time this returns. `wait` needs Mind."""
        self._launch(("hand", "run"), env, wait and self.online)

    def online(self):
        return any(hand.name == self.name and hand.online for hand in self.world.call("hands"))

    def go(self):
        (self.work / "go").touch()

    def read(self, name):
        """A file of the workspace, or None."""
        return path.read_text() if (path := self.work / name).exists() else None

    def process_of(self, line):
        """The running process with exactly that command line. In a sandbox, `$$` is not the id that we see."""

        def find():
            for process in self.world.strays():
                with suppress(psutil.Error):
                    if process.cmdline() == line.split():
                        return process
            return None

        return until(find, line)

    def cli(self, *args, **options):
        return self.run("hand", *args, **options)


class Face(Device):
    _client = None

    def connect(self, **options):
        """The Python client, for async tests."""
        return halfpi_face.connect(self.home, **options)

    def call(self, method, /, *args, **options):
        """A method of the Python client, called and awaited. One that yields gives a list."""

        async def calling():
            if self._client is None:
                self._client = await self.world.connections.enter_async_context(self.connect(connect_s=PATIENCE_S))
            result = getattr(self._client, method)(*args, **options)
            return [item async for item in result] if hasattr(result, "__anext__") else await result

        return self.world.wait_for(calling())

    def cli(self, *args, **options):
        return self.run("face", *args, **options)

    def json(self, *args, **options):
        return json.loads(self.cli(*args, "--json", **options).stdout)


class World:
    """Nothing runs until `start`. Leaving the `with` block ends every process, and checks the logs and the model."""

    has_bundled_packs = False
    """True for the tests in tests/packs. All others start with no pack, and can use any name."""

    def __init__(self, database=None):
        """`database` is a PostgreSQL URL for Mind's store."""
        self.database = database or default_database()
        self._owns_database = self.database is not database
        self.root = Path(tempfile.mkdtemp(prefix="hp")).resolve()
        self.user_home = self.root / "user"
        self.user_home.mkdir()
        self.processes, self.hands = [], {}
        self.model = ModelServer()
        self.mind = Mind(self)
        self.minds = [self.mind]
        self.face = self.hand = None
        """The first of each: `laptop` and `study`."""
        self.connections = AsyncExitStack()
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()

    def start(self, api="openai", top="", tables="", env=None, hand=True, **hand_options):
        """Mind (see `Mind.configure` and `start`), an operator's Face and, unless `hand` is False, a Hand."""
        self.mind.configure(api, top, tables)
        self.mind.start(env)
        self.face = Face(self, "laptop")
        self.wait_for(halfpi_face.join(self.wait_for(self.mind.first_ticket("laptop")), self.face.home))
        if hand:
            self.add_hand("study", **hand_options)
        return self

    def add_face(self, name, role="operator"):
        face = Face(self, name)
        self.wait_for(halfpi_face.join(self.call("invite", "face", name, role=role).ticket, face.home))
        return face

    def add_hand(self, name, *, relay=False, start=True, hand_env=None, max_access="host", policy=""):
        """`policy` holds further top-level settings of hand.toml. With `relay`, it dials through `hand.relay`."""
        hand = self.hands[name] = Hand(self, name, relay)
        self.hand = self.hand or hand
        invitation = self.call("invite", "hand", name, url=(hand.relay or self.mind).url)
        hand.folder.mkdir(mode=0o700)
        self.wait_for(pair(Ticket.parse(invitation.ticket), hand.folder, Kind.HAND))
        hand.configure(max_access, policy)
        if start:
            hand.start(hand_env)
        return hand

    def call(self, method, /, *args, **options):
        """`Face.call` on the first Face."""
        return self.face.call(method, *args, **options)

    def begin(self, *steps, mode="yolo", **options):
        """Start a turn in which the model plays the steps. Returns the Turn, for its `id` and `conversation`."""
        return self.call("ask", self.model.script(*steps), mode=mode, **options)

    def result(self, turn):
        return self.call("card", turn.id, wait=True)

    def ask(self, *steps, **options):
        """`begin`, and the card once the turn has ended."""
        return self.result(self.begin(*steps, **options))

    def approval(self, turn=None):
        """The oldest pending approval, of that turn if one is given, once there is one."""
        return until(lambda: [a for a in self.call("approvals") if not turn or a.turn == turn.id], "an approval")[0]

    def wait_for(self, coroutine):
        """Run a coroutine on the world's own loop, where the Faces' connections live."""
        return asyncio.run_coroutine_threadsafe(asyncio.wait_for(coroutine, PATIENCE_S), self._loop).result()

    def in_background(self, coroutine):
        """Start a coroutine on that loop, and return its future."""
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop)

    def strays(self):
        """Live processes that work in this world's folders: daemons and commands, whoever their parent is now."""
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.pid != os.getpid() and Path(process.cwd()).is_relative_to(self.root):
                    found.append(process)
        return found

    def __enter__(self):
        return self

    def __exit__(self, *_):
        try:
            self._shut_down()
            logs = {
                log: log.read_text(errors="replace") for log in (*self.root.glob("*.log"), *self.root.glob("*/*/*.log"))
            }
            for log, text in logs.items():
                print(f"--- {log.relative_to(self.root)}\n{text[-6000:]}")  # pytest shows this when a test fails
            crashed = [str(log.relative_to(self.root)) for log, text in logs.items() if "Traceback" in text]
            assert not crashed, f"there is a traceback in {crashed}"
            assert not self.model.violations, f"a provider would have refused: {self.model.violations}"
        finally:
            shutil.rmtree(self.root, ignore_errors=True)

    def _shut_down(self):
        self.wait_for(self.connections.aclose())
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()
        for process in self.processes:
            with process:
                process.kill()
        for hand in self.hands.values():
            if unfinished(HandFiles(hand.folder).spools):
                hand.cli("stop", ok=None)  # keepers outlive their daemon
            if hand.relay:
                hand.relay.close()
        for process in self.strays():
            with suppress(psutil.Error):
                process.kill()
        self.model.close()
        if self._owns_database:
            shared_server().drop_database(self.database)
