"""Running packs, and looking at what Mind keeps of that."""

import sqlite3
from contextlib import closing

from tests.support.world import until


def ended(world, run):
    return until(lambda: (now := world.call("pack_run", run.id)).status.ended and now, "the pack run's end")


def run_pack(world, pack, **inputs):
    return ended(world, world.call("run_pack", pack, inputs))


def completed(world, pack, **inputs):
    run = run_pack(world, pack, **inputs)
    assert run.status == "completed", run.error
    return run


def tables_with(world, text):
    with closing(sqlite3.connect(f"{(world.mind.folder / 'mind.db').as_uri()}?mode=ro", uri=True)) as store:
        names = [name for (name,) in store.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        return {name for name in names if any(text in repr(row) for row in store.execute(f'SELECT * FROM "{name}"'))}


def is_on_minds_disk(world, text):
    return any(text.encode() in path.read_bytes() for path in world.mind.folder.glob("mind.db*"))


def holding(text, *folders):
    """The files under these folders that have the text in them."""
    files = (path for folder in folders for path in folder.rglob("*") if path.is_file() and not path.is_symlink())
    return [path for path in files if text.encode() in path.read_bytes()]
