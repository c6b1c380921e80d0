import itertools
import json
import subprocess
import sys
from pathlib import Path

import pytest

from halfpi_core.packkit import Call, Failure, Result
from halfpi_mind.packs.bundled.twitter.tools import commands
from tests.support.x_server import KEYS, ME, XServer


class Pack:
    """Calls the tools as a Hand would, always against the stand-in."""

    def __init__(self, folder, x):
        self.folder, self.settings = folder, {"api_url": x.url, "read": True}
        self.run, self.steps = {"id": "r0", "last_completed_at": None}, {"look": {"account": ME}}
        self._runs = itertools.count(1)

    def look(self, **inputs):
        """Begins a new run."""
        self.run["id"] = f"r{next(self._runs)}"
        result = self.call("look", inputs=inputs)
        self.steps["look"] = result.data or self.steps["look"]
        return result

    def complete(self):
        self.run["last_completed_at"] = f"2030-01-01T00:{next(self._runs):02}:00+00:00"

    def call(self, tool, inputs=None, **args):
        folders = dict.fromkeys(("state", "scratch", "output"), self.folder)
        try:
            return getattr(commands, tool)(Call(**folders, **self._given(args), inputs=inputs or {}))
        except Failure as failure:
            return Result(f"{failure} {failure.advice}", failed=True, done=failure.done)

    def spawn(self, tool, crash_at="", **args):
        env = {f"HALFPI_{name}": str(self.folder) for name in ("STATE", "SCRATCH", "OUTPUT")}
        env |= KEYS | {"HALFPI_RESULT": str(self.folder / "result"), "HALFPI_CRASH_AT": crash_at}
        env["PYTHONPATH"] = str(Path(commands.__file__).parents[1])
        (given := self.folder / "given").write_text(json.dumps(self._given(args)))
        with given.open() as stdin:
            return subprocess.Popen([sys.executable, "-B", "-P", "-m", "tools", tool], stdin=stdin, env=env)

    def _given(self, args):
        return {"args": args, "settings": self.settings, "run": self.run, "steps": self.steps}


@pytest.fixture
def x():
    with XServer() as server:
        yield server


@pytest.fixture
def pack(tmp_path, x, monkeypatch):
    for name, value in KEYS.items():
        monkeypatch.setenv(name, value)
    return Pack(tmp_path, x)
