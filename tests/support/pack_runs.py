"""Running packs, and looking at what Mind keeps of that."""

from tests.support.store import stored, tables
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
    return {name for name, rows in tables(world).items() if text in rows}


def is_on_minds_disk(world, text):
    return text.encode() in stored(world)


def holding(text, *folders):
    """The files under these folders that have the text in them."""
    files = (path for folder in folders for path in folder.rglob("*") if path.is_file() and not path.is_symlink())
    return [path for path in files if text.encode() in path.read_bytes()]
