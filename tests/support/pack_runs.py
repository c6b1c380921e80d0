"""Running packs, and looking at what Mind keeps of that."""

import json
import sqlite3
from contextlib import closing

from tests.support.world import until


def tool(name, script, more=""):
    """A tool that runs a shell line."""
    return f'[[hand.tools]]\nname = "{name}"\ncommand = ["sh", "-c", {json.dumps(script)}]\n{more}\n'


def ended(world, run):
    return until(lambda: (now := world.call("pack_run", run.id)).status.ended and now, "the pack run's end")


def completed(world, pack, **inputs):
    run = ended(world, world.call("run_pack", pack, inputs))
    assert run.status == "completed", run.error
    return run


def tables_with(world, text):
    with closing(sqlite3.connect(f"{(world.mind.folder / 'mind.db').as_uri()}?mode=ro", uri=True)) as store:
        names = [name for (name,) in store.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        return {name for name in names if any(text in repr(row) for row in store.execute(f'SELECT * FROM "{name}"'))}


def is_on_minds_disk(world, text):
    return any(text.encode() in path.read_bytes() for path in world.mind.folder.glob("mind.db*"))
