"""Where and when a released home lives. Checkpoints hold a workspace's path and they expire, so both are fixed."""

import fcntl
import shutil
import sys
import time
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from unittest.mock import patch

from pydantic_core import to_jsonable_python

from tests.support.model_server import call, say, shell
from tests.support.world import Device, World

HOMES = Path(__file__).parent / "homes"
ROOT = Path("/tmp/halfpi-released-home")
MADE_AT = datetime(2026, 1, 15, 12, tzinfo=UTC).timestamp()
MODEL_KEY = "test-key-of-the-released-home"
PACK_SECRET = "test-secret-of-the-released-pack"

_PASSING = {"online", "version", "last_heard_at", "busy"}


@contextmanager
def staged(hours_later=0):
    """A world in `ROOT`, whose processes start that long after the home was made."""
    shift = round(MADE_AT + 3600 * hours_later - time.time())

    def argv(_, program, *args):
        return [sys.executable, "-P", str(Path(__file__).with_name("shifted.py")), str(shift), program, *map(str, args)]

    with ROOT.with_suffix(".lock").open("a") as lock, patch.object(Device, "argv", argv):
        fcntl.flock(lock, fcntl.LOCK_EX)
        shutil.rmtree(ROOT, ignore_errors=True)
        ROOT.mkdir(mode=0o700)
        with patch("tempfile.mkdtemp", return_value=str(ROOT)):
            world = World()
        with world:
            world.model.key = MODEL_KEY
            # A home refers to these by their numbers, so their order stays.
            world.pack_prompt = world.model.script(call("set_state", key="last", value="counted"), say("Counted."))
            world.unfinished = world.model.script(shell("echo approved >> late.txt"), say("Approved at last."))
            yield world


def answer(world, method, args, options):
    """What the Python client says, as JSON, without what changes by itself."""
    return _lasting(to_jsonable_python(world.call(method, *args, **options), bytes_mode="hex"))


def _lasting(value):
    if isinstance(value, dict):
        return {key: _lasting(it) for key, it in value.items() if key not in _PASSING and not key.endswith("_in_s")}
    return [_lasting(each) for each in value] if isinstance(value, list) else value
